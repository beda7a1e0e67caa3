"""`t2a-memory check FILE...`: what a Markdown file names that its project has lost."""

import os
from collections.abc import Sequence
from pathlib import Path

from t2a.cli.memory.publishing import annotation, publish
from t2a.cli.output import indented, plural, say, warn
from t2a.memory.documents.losses import Loss, MarkdownFile
from t2a.store.format.event import Json

_SHALLOW = (
    "This clone is shallow, so what was lost before its first commit cannot be seen. "
    "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
)


def check_documents(files: Sequence[str], base: str | None = None, form: str = "text") -> Json:
    """Report what some files have lost. One that is named twice, as through a link, is reported once."""
    distinct = {os.path.realpath(file): Path(file) for file in files}
    documents = [MarkdownFile(path) for path in distinct.values()]
    if any(document.is_shallow for document in documents):
        warn(_SHALLOW)
    losses = [loss for document in documents for loss in document.losses(base)]
    lines = [indented(f"{loss.file}:{loss.line}: {_what(loss)}") for loss in losses]
    summary = f"Checked {plural(len(files), 'file')}: {plural(len(losses), 'stale reference')}."
    if form == "text":
        say(*lines, summary)
    else:
        annotations = [annotation(loss.file, loss.line, "Stale reference", _what(loss)) for loss in losses]
        publish(form, {"Stale references": [f"- {line}" for line in lines]}, annotations, summary)
    return {"files": list(files), "lost": [loss._asdict() for loss in losses]}


def _what(loss: Loss) -> str:
    fate = f"renamed to {loss.renamed_to}" if loss.renamed_to else "removed"
    when = f"in {loss.commit[:10]} ({loss.subject})" if loss.commit else "in the working tree"
    return f"the {loss.kind} {loss.name} was {fate} {when}"
