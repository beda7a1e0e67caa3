"""Say which commit broke a citation, and whether that commit belongs to the present branch."""

from t2a.capsule.protocol.screening import secret_in
from t2a.memory.evidence.history import GitHistory
from t2a.memory.evidence.standing import Standing
from t2a.memory.evidence.text.citing import cited_lines
from t2a.memory.evidence.text.following import hunks_between
from t2a.memory.evidence.text.source import source_of
from t2a.memory.model.citation import Citation, CitationFinding

_CONTEXT = 2
_MOST_LINES = 12
"""On each side of a hunk."""


def with_cause(
    history: GitHistory, citation: Citation, standing: Standing, finding: CitationFinding
) -> CitationFinding:
    """Add the subject and the hunk of the commit that broke a citation, unless they show a secret."""
    if not standing.commit:
        return finding
    subject, hunk = history.subject_of(standing.commit), _hunk_of(history, citation, standing)
    return finding._replace(
        subject=None if secret_in(subject) else subject, hunk=None if secret_in(hunk or "") else hunk
    )


def is_broken_since(history: GitHistory, base: str, citation: Citation, standing: Standing) -> bool:
    """Say whether this branch broke a doubted citation after it left `base`."""
    fork, commits = history.since(base)
    if standing.commit:
        return standing.commit in commits
    is_there = not history.files.absence(standing.path)
    path = next((each for each in (standing.path, citation.path) if history.blob_at(fork, each)), None)
    if path is None:  # The file came with the branch, unless both lack it.
        return is_there
    if not citation.quote:
        return True
    text = None if history.is_filtered(path) else history.text(f"{fork}:./{path}")
    if text is None:  # Then all that can be known is whether the branch touched the file.
        return not is_there or history.blob_at(fork, path) != history.blob_at("HEAD", path)
    return cited_lines(citation, source_of(path, text)) is not None


def _hunk_of(history: GitHistory, citation: Citation, standing: Standing) -> str | None:
    """Show the part of the breaking commit's diff that touches the quote."""
    texts = history.texts([blob for blob in (standing.before, standing.after) if blob])
    sources = [source_of(standing.path, text) for text in texts if text is not None]
    if len(sources) < 2 or not (lines := cited_lines(citation, sources[0])):
        return None
    hunks, (old, new) = hunks_between(*sources), (source.lines for source in sources)
    # A line that is added just above or below a quote can break it too.
    touching = [each for each in hunks if each.old.start <= lines.stop and lines.start <= each.old.stop]
    if not touching:
        return None
    removed = range(touching[0].old.start, touching[-1].old.stop)
    added = range(touching[0].new.start, touching[-1].new.stop)
    skipped = max(0, lines.start - removed.start - _CONTEXT) if len(removed) > _MOST_LINES else 0
    shown = [f"@@ -{removed.start + 1},{len(removed)} +{added.start + 1},{len(added)} @@"]
    shown += [f" {line}" for line in old[max(0, removed.start - _CONTEXT) : removed.start]]
    shown += [f"-{old[at]}" for at in removed[skipped : skipped + _MOST_LINES]]
    shown += [f"+{new[at]}" for at in added[skipped : skipped + _MOST_LINES] or added[-_MOST_LINES:]]
    shown += [f" {line}" for line in old[removed.stop : removed.stop + _CONTEXT]]
    return "\n".join(line[:400] for line in shown)
