"""Put on record what each host session was shown, and delete what was kept for it meanwhile."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from t2a.capsule.workflow.workflow import Workflow
from t2a.memory.model.state import State
from t2a.memory.model.versions import TOOL_NAME
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions.contents import RECALLING, RECEIPT, Receipt
from t2a.memory.sessions.journal import LOCK_PATIENCE, Journal, open_journals, sightings_in
from t2a.memory.sessions.pending import QUIET, session_so_far, unreceipted
from t2a.memory.tables import queries
from t2a.store.cache.view import View
from t2a.store.clock import stamp
from t2a.store.errors import T2AError

if TYPE_CHECKING:
    from t2a.store.ledger.transaction import Transaction

_ABANDONED = 12 * 3600
_DUE = 1 / 4
"""The part of its life after which a memory is due for renewal. By default that is nine days."""


def settle(homes: Homes, first: Journal | None = None) -> None:
    """Receipt the sessions that have ended or gone quiet. What cannot be written waits for a later run."""
    others = (each for each in open_journals(homes.own.home) if not first or each.key != first.key)
    for journal in (*filter(None, [first]), *others):
        with suppress(T2AError, OSError):
            if journal.idle_seconds > _ABANDONED:
                journal.end(is_abandoned=True)
            has_ended = journal.has_ended
            # A session that is only quiet is left to its own project, to keep this one's start short.
            if has_ended or (journal.idle_seconds > QUIET and journal.has_read(homes.own.home)):
                for home in journal.homes():
                    with homes.own.for_home(home) as workflow:
                        _receipt(workflow, journal, has_ended, journal is first)
            if has_ended and journal.has_ended:  # Not if it was resumed meanwhile.
                journal.delete()


def _receipt(workflow: Workflow, journal: Journal, has_ended: bool, is_ending: bool) -> None:
    # Git is asked before the writer lock is taken.
    if not (whole := workflow.read(lambda view: session_so_far(view, journal, is_ending=is_ending))):
        return

    def owed(view: View) -> Receipt | None:
        rest = unreceipted(view, journal, whole)
        return rest if any((rest.shown, rest.sent, rest.commits, rest.repeats, rest.firings)) else None

    def record(transaction: Transaction) -> None:
        if receipt := owed(transaction):
            transaction.append("note", None, RECEIPT, **receipt.to_note())
        for folder, versions in _recalled(transaction, journal).items():
            from t2a.memory.review.renewal import renew

            tool = workflow.tools[TOOL_NAME]
            renew(transaction, tool, versions, Path(folder), partial(is_due, transaction.time))

    if workflow.read(lambda view: owed(view) or (has_ended and _recalled(view, journal))):
        with workflow.ledger.locked(LOCK_PATIENCE):
            workflow.write(record, journal.actor)


def is_due(time: float, state: State) -> bool:
    return time - state.strength.since >= _DUE * (state.expiry() - state.strength.since)


def _recalled(view: View, journal: Journal) -> dict[str, dict[str, int]]:
    """By working folder, this home's memories that were called for and not renewed since, if any is due.

    The brief calls for nothing, or it would keep its own facts alive for ever.
    """
    folders: dict[str, dict[str, int]] = {}
    is_any_due = False
    for entry, seen in sightings_in(journal.entries()):
        state = queries.state_of(view, seen.memory) if seen.via in RECALLING else None
        if state and stamp(state.strength.since) < entry["at"] and os.path.isdir(entry["cwd"]):
            folders.setdefault(entry["cwd"], {})[seen.memory] = seen.version
            is_any_due |= is_due(view.time, state)
    return folders if is_any_due else {}
