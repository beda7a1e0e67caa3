"""The statements that a person denied or undid, so that they cannot come back unnoticed."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from t2a.capsule.tools.task import OUTPUT_TEXT, reverted_by
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.versions import TOOL_NAME, memories_in, text_name
from t2a.memory.tables.stored import tables_in
from t2a.store.cache.view import View
from t2a.store.format.event import Event

DENIED, WITHDRAWN, REVERTED = "denied", "withdrawn", "reverted"
_INSERT = "INSERT OR IGNORE INTO memory_turned_down VALUES (?, ?, ?, ?, ?, ?, ?)"
_SAMENESS = (
    "SELECT sameness FROM memory_versions WHERE memory_id = ? AND event_id = ? AND sameness IS NOT NULL"
)


class TurnedDown(NamedTuple):
    depth: int
    decision: str
    """The denial, or the commit that undid it."""
    how: str
    task_id: str
    event_id: str
    text_name: str
    """With `event_id`, the text that held the statement."""


def exists(view: View) -> bool:
    return bool(tables_in(view).execute("SELECT 1 FROM memory_turned_down").fetchone())


def saying(view: View, sameness: int) -> list[TurnedDown]:
    """List the denials and undos of a statement, newest first, but for those before a person approved it."""
    db = tables_in(view)
    query = """SELECT * FROM memory_turned_down WHERE sameness = ?
        ORDER BY depth DESC, decision, event_id, text_name"""
    rows = (TurnedDown(*row[1:]) for row in db.execute(query, (sameness,)))
    found = [row for row in rows if view.sees(row.decision) and row.decision not in view.void]
    if not found:
        return []
    query = "SELECT event_id, approved FROM memory_versions WHERE sameness = ? AND approved"
    stated = db.execute(query, (sameness,))
    approvals = [depth for commit, depth in stated if view.sees(commit) and commit not in view.void]
    return [row for row in found if row.depth > max(approvals, default=0)]


def brought_back(view: View, commit: Event) -> Iterator[tuple[str, TurnedDown]]:
    """List the memories to which a commit gave a statement that had been reverted."""
    query = """SELECT DISTINCT memory_id, sameness FROM json_each(?)
        CROSS JOIN memory_versions ON memory_id = value CROSS JOIN memory_turned_down USING (sameness)
        WHERE memory_versions.event_id = ?"""
    names = memories_in(commit) if exists(view) else []
    for memory_id, key in tables_in(view).execute(query, (json.dumps(names), commit.id)).fetchall():
        yield from ((memory_id, row) for row in saying(view, key)[:1] if row.depth < commit.depth)


def record_denial(view: View, denial: Event) -> None:
    """Record a denied proposal's statements. Nothing has checked either event, so they may have any shape."""
    proposal, validation = (view.event(str(denial.data.get(role))) for role in ("proposal", "validation"))
    if not (proposal and validation and validation.data.get("tool") == TOOL_NAME):
        return
    from t2a.capsule.protocol.json_text import BadJson, parse_json

    try:
        operations = parse_json(view.text(proposal, OUTPUT_TEXT) or b"")["operations"]
        statements = [op.get("statement") for op in operations if isinstance(op, dict)]
    except (BadJson, TypeError, KeyError):
        return
    facts = denial.depth, denial.id, DENIED, denial.task_id, proposal.id, OUTPUT_TEXT
    rows = [(sameness_key(statement), *facts) for statement in statements if isinstance(statement, str)]
    tables_in(view).executemany(_INSERT, rows)


def record_revert(view: View, revert: Event) -> None:
    """Record the statements of the undone commits, but for those that the revert itself puts back."""
    db, how = tables_in(view), WITHDRAWN if revert.data["effect"].get("withdraws") else REVERTED
    for commit in view.admitted(reverted_by(revert)):
        for memory_id in memories_in(commit):
            said = db.execute(_SAMENESS, (memory_id, commit.id)).fetchone()
            if said and said != db.execute(_SAMENESS, (memory_id, revert.id)).fetchone():
                row = *said, *revert.order, how, revert.task_id, commit.id, text_name(memory_id)
                db.execute(_INSERT, row)
