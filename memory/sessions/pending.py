"""Work out, from the journal of a session, what its next receipt in one home would hold."""

import math
from contextlib import suppress

from t2a.memory.evidence.git import GitFailed
from t2a.memory.sessions import commits
from t2a.memory.sessions.commits import SessionCommit
from t2a.memory.sessions.contents import COMMIT_DIGITS, Firing, Receipt, stored
from t2a.memory.sessions.journal import Journal, sightings_in
from t2a.memory.tables import queries
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.format.event import Json
from t2a.store.home import is_personal

QUIET = 600
"""After so many seconds a session may have been killed, so it gets a receipt. It can still go on."""


def session_so_far(view: View, journal: Journal, *, is_ending: bool = False) -> Receipt | None:
    """Sum up what a session has had from this home. None if it has had nothing.

    Unless it is ending now, it may have been killed, so commits long after its last entry are left out.
    """
    entries = [{**entry, "step": step} for step, entry in enumerate(journal.entries())]
    (shown, repeats), firings = _shown(view, entries), _firings(view, journal.key, entries)
    if not (shown or repeats or firings):
        return None
    until = journal.last_written + (0 if journal.has_ended else QUIET)
    branch, made = _work(view, journal, entries, math.inf if is_ending else until)
    actor, sent = journal.actor or "", sum(entry.get("sent", 0) for entry in entries)
    return Receipt(journal.key, actor, entries[-1]["at"], shown, sent, branch, made, repeats, firings)


def unreceipted(view: View, journal: Journal, whole: Receipt) -> Receipt:
    """Take from a session's sum what its receipts hold. A run that was killed thus repeats nothing."""
    for earlier in _receipts_of(view, journal):
        had = {(row["memory"], row["commit"][:COMMIT_DIGITS]) for row in earlier.shown}
        whole = whole._replace(
            shown=[row for row in whole.shown if (row["memory"], row["commit"]) not in had],
            sent=max(whole.sent - earlier.sent, 0),
            commits=[each for each in whole.commits if each not in earlier.commits],
            repeats=[each for each in whole.repeats if each not in earlier.repeats],
            firings=[each for each in whole.firings if each not in earlier.firings],
        )
    return whole


def _receipts_of(view: View, journal: Journal) -> list[Receipt]:
    """List a journal's receipts. A session that was resumed has older ones, from a journal that is gone."""
    began = min([clock.stamp(view.time), *(entry["at"] for entry in journal.entries()[:1])])
    return stored(view, journal.key, began)


def _shown(view: View, entries: list[Json]) -> tuple[list[Json], list[str]]:
    """Give a row to the first showing of each version, and list the memories that were called for again."""
    shown: dict[tuple[str, str], Json] = {}
    repeats = set()
    for entry, seen in sightings_in(entries):
        commit = queries.commit_of_version(view, seen.memory, seen.version)
        if commit and seen.is_repeat:
            repeats.add(seen.memory)
        elif commit:
            # Most memories are at their first version, and naming its commit would double the row.
            prefix = commit[:COMMIT_DIGITS] if seen.version > 1 else ""
            row = {"memory": seen.memory, "commit": prefix, "via": seen.via}
            shown.setdefault((seen.memory, prefix), {**row, "at": entry["at"], "step": entry["step"]})
    return list(shown.values()), sorted(repeats)


def _firings(view: View, session: str, entries: list[Json]) -> list[Firing]:
    found: dict[tuple[str, str], Firing] = {}
    for entry in entries:
        for rule, version, commit, is_stopped in entry.get("fired", ()):
            if earlier := found.get((rule, commit)):
                found[rule, commit] = earlier._replace(stopped=earlier.stopped + is_stopped, retried=True)
            elif view.admitted([commit]):
                origin = session, entry["actor"], rule, version, commit, entry["at"]
                found[rule, commit] = Firing(*origin, int(is_stopped), retried=False, step=entry["step"])
    return list(found.values())


def _work(view: View, journal: Journal, entries: list[Json], until: float) -> tuple[str, list[SessionCommit]]:
    """Find the branch on which a session began, and those of its commits that no receipt yet holds."""
    checkouts: dict[str, list[Json]] = {}
    for entry in (entry for entry in entries if "checkout" in entry):
        # One project's ledger must not learn of another's commits.
        if view.home and (is_personal(view.home) or view.home.is_at(entry["home"][0])):
            checkouts.setdefault(entry["checkout"], []).append(entry)
    done = {commit.id for receipt in _receipts_of(view, journal) for commit in receipt.commits}
    first_branch, made = "", []
    for top, made_there in checkouts.items():
        with suppress(GitFailed):  # The checkout is gone.
            branch, places = commits.made_since(top, made_there, until)
            first_branch = first_branch or branch
            for patch in commits.patches(top, [each for each in reversed(places) if each not in done]):
                branch, entry = places[patch.id]
                made.append(commits.on_record(patch, branch, journal.key, entry["at"], entry["step"]))
    return first_branch, made
