"""What a receipt holds, how a note stores it, and the labels by which it is found."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from t2a.memory.model.versions import TOOL_NAME
from t2a.memory.sessions.commits import SessionCommit, files_of
from t2a.memory.sessions.journal import key_of
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

RECEIPT = "shown"
"""The outcome of a receipt, which is a `note`."""
RECALLING = ("prompt", "file", "command", "search")
"""The ways of being shown that mean a memory was called for. The brief calls for nothing."""
COMMIT_DIGITS = 8
_WORK_TEXT = "work.json"
"""Holds the branch and the commits, whose names are free text."""


class Firing(NamedTuple):
    """What one version of a rule did in one session. It holds nothing of a command or a file."""

    session: str
    actor: str
    rule: str
    """The id of the rule's record."""
    version: int
    commit: str
    """The commit that approved this version."""
    at: str
    """When it first fired."""
    stopped: int
    """How many calls it stopped."""
    retried: bool
    """Whether the agent broke it again, after being told."""
    step: int
    """Its place in the session, which tells the commits that came after it."""


_FIRING = dict(zip(Firing._fields[2:], (str, int, str, str, int, bool, int), strict=True))
_COMMIT = dict(zip(SessionCommit._fields, (str, int, str, str, str, str, str, int), strict=True))
_SHOWN = {"memory": str, "commit": str, "via": str, "at": str, "step": int | None}
_SHAPE = {"shown": [_SHOWN], "repeats": [str], "fired": [_FIRING], "branch": str, "commits": [_COMMIT]}


class Receipt(NamedTuple):
    session: str
    actor: str
    at: str
    shown: Sequence[Json]
    sent: int
    """In bytes, from every home."""
    branch: str
    """The one on which the session began, if that is known."""
    commits: Sequence[SessionCommit]
    repeats: Sequence[str] = ()
    """The memories that were called for when the agent had them already."""
    firings: Sequence[Firing] = ()
    event: Event | None = None
    """None while the session is open on this machine."""

    def labels(self) -> Iterator[str]:
        for row in self.shown:
            name, prefix = row["memory"], row["commit"][:COMMIT_DIGITS]
            yield from (f"shown {name}", f"shown {name} {prefix}")
            if row["via"] in RECALLING:
                yield f"recalled {name}"
        for name in self.repeats:
            yield from (f"shown {name}", f"recalled {name}")
        for commit in self.commits:
            yield f"authored {commit.authored}"
            yield from (f"changed {file}" for file in files_of(commit.lines.split()))
        if self.firings:
            yield "fired"

    def to_note(self) -> dict[str, Any]:
        """Give the `data` and the `texts` of its note."""
        from t2a.capsule.protocol.screening import secret_in

        def kept(text: str) -> str:
            return "" if secret_in(text) else text

        fired = [{name: getattr(each, name) for name in _FIRING} for each in self.firings]
        optional = {"repeats": self.repeats, "sent": self.sent, "fired": fired}
        data: Json = {"tool": TOOL_NAME, "session": self.session, "shown": self.shown}
        data |= {name: value for name, value in optional.items() if value}
        commits = [each._replace(branch=kept(each.branch))._asdict() for each in self.commits]
        work = json.dumps({"branch": kept(self.branch), "commits": commits}, ensure_ascii=False)
        return {"data": data, "texts": {_WORK_TEXT: work.encode()} if self.branch or commits else {}}


def index(view: View, note: Event) -> None:
    """Index a note if it is a well-formed receipt. No note is validated, and anyone may have written it."""
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        if note.outcome == RECEIPT and _fits(_fields_of(view, note), _SHAPE):
            db, receipt = view.tables_of("receipts"), _receipt_in(view, note)
            row = note.id, receipt.session, receipt.at, int(receipt.sent)
            number = db.execute("INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            labels = " ".join(map(key_of, receipt.labels()))
            db.execute("INSERT INTO receipt_labels (rowid, labels) VALUES (?, ?)", (number, labels))


def stored(view: View, session: str, since: str) -> list[Receipt]:
    """List a session's receipts from a time on, oldest first."""
    query = "SELECT id FROM receipts WHERE session = ? AND +at >= ? ORDER BY number"
    notes = (view.event(row[0]) for row in view.tables_of("receipts").execute(query, (session, since)))
    return [_receipt_in(view, note) for note in notes if note]


def _receipt_in(view: View, note: Event) -> Receipt:
    fields, session = _fields_of(view, note), str(note.data.get("session"))
    commits = [SessionCommit(*map(row.get, _COMMIT)) for row in fields["commits"]]
    firings = [Firing(session, note.actor, *map(row.get, _FIRING)) for row in fields["fired"]]
    parts = {name: fields[name] for name in ("shown", "repeats", "sent", "branch")}
    return Receipt(session, note.actor, note.at, **parts, commits=commits, firings=firings, event=note)


def _fields_of(view: View, note: Event) -> Json:
    work = json.loads(view.text(note, _WORK_TEXT) or "{}")
    return {"repeats": [], "sent": 0, "fired": [], "branch": "", "commits": [], **work, **note.data}


def _fits(value: Any, shape: Any) -> bool:
    """Compare a value with a type, with a list of one shape, or with a dict of shapes."""
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(each, shape[0]) for each in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(name), each) for name, each in shape.items())
    return isinstance(value, shape)
