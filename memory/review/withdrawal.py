"""Undo all that one actor did, and keep what others did."""

from collections.abc import Collection, Sequence

from t2a.capsule.tools.case import Case
from t2a.capsule.tools.reverts import reverts_of, undone_by
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import (
    ALIVE,
    FORGOTTEN,
    NO_TEXT,
    PURGED,
    RENEW,
    State,
    Version,
    resolve,
)
from t2a.memory.review import revert
from t2a.memory.review.operations import REVERT
from t2a.memory.review.revert import AT_COMMIT, RevertPlan
from t2a.memory.review.without import Without
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.progress import counted


def plan(case: Case, task_ids: Sequence[str]) -> RevertPlan:
    """Plan the undo of these tasks. Nothing that others did since can block it."""
    view = case.view
    commits, states, violations = revert.reverted(case, task_ids)
    living = [state for state in states.values() if state.life != PURGED]
    without = None if revert.is_before_rule_3(case) else Without(view, commits)
    wanted = {
        now.id: _wanted(view, without, now) if without else _wanted_by_rule_2(view, commits, now)
        for now in counted("Checking", living, len(living))
    }
    for now in living:
        # A merge stands as long as its result does, which somebody may have corrected.
        result = wanted.get(now.merged_into or "")
        if without and now.merged_into and not result and wanted[now.id].life == ALIVE:
            result = queries.state_of(view, now.merged_into)
        if result and result.life != FORGOTTEN:
            wanted[now.id] = wanted[now.id]._replace(life=now.life, merged_into=now.merged_into)
    twins = dict(revert.duplicates(view, states, wanted))
    for memory_id, twin in twins.items():
        if wanted.get(twin.id, wanted[memory_id]).life == ALIVE:  # The right words have been stored anew.
            wanted[memory_id] = wanted[memory_id]._replace(life=FORGOTTEN)
    changed = [now for now in living if revert.registers(wanted[now.id]) != revert.registers(now)]
    # Work that others have overwritten is undone too, so that no later undo brings it back.
    has_standing_work = without and not all(undone_by(view, commit_id) for commit_id in commits)
    if not (violations or changed or has_standing_work):
        violations.append(revert.refusal("nothing_to_undo", "nothing of their work is left in force."))
    changes = [revert.change_for(case, now, wanted[now.id]) for now in changed]
    return RevertPlan(violations, changes, list(commits), states, twins)


def _wanted(view: View, without: Without, now: State) -> State:
    wanted = without.state(now)
    if now.pinned and not wanted.pinned and without.is_undone(stored.versions_of(view, now.id)[0].event_id):
        return _decaying_from_now(wanted)
    return wanted


def _decaying_from_now(state: State) -> State:
    """Start a corrected rule's decay as `unpin` does, or it could go at once."""
    return state._replace(strength=state.strength._replace(since=AT_COMMIT))


def _wanted_by_rule_2(view: View, commits: Collection[str], now: State) -> State:
    """Give each register the latest value that somebody else wrote, as the undos of t2a 0.2 did."""
    versions = stored.standing(view, stored.versions_of(view, now.id))
    dropped = {each.event_id for each in versions if each.event_id in commits and each.op != RENEW}
    dropped |= _cancelling_out(view, versions)
    wrong = _carrying_words_of(versions, dropped)
    rest = [_blank(each) if each.event_id in dropped else each for each in versions]
    rest = [each._replace(text=None) if each.event_id in wrong else each for each in rest]
    is_worded = any(version.text for version in rest)
    wanted = resolve(rest, view.void) if is_worded else None
    if wanted is None or wanted.text == NO_TEXT:  # Nobody else's words are there to go back to.
        return now._replace(life=FORGOTTEN) if now.life == ALIVE else now
    if wanted.rivals:
        # One text settles a conflict for good, so none is written while others' sides are still open.
        wanted = wanted._replace(text=now.text if now.rivals else wanted.text, rivals=now.rivals)
    if now.pinned and not wanted.pinned and versions[0].event_id in dropped:
        return _decaying_from_now(wanted)
    return wanted


def _blank(version: Version) -> Version:
    """Keep a version's place and nothing that it wrote, but for the strength that a first one must have."""
    strength = None if version.bases else version.strength
    return version._replace(text=None, pinned=None, strength=strength, life=None, merged_into=None)


def _cancelling_out(view: View, versions: list[Version]) -> set[str]:
    """Find each undo that was itself undone, with its undoer. The pair must not count as new work."""
    reverts = [version.event_id for version in versions if version.op == REVERT]
    unpaired = set(reverts)
    for undo in reversed(reverts) if reverts[1:] else ():
        if redos := unpaired.intersection(reverts_of(view, undo)):
            unpaired -= {undo, *redos}
    return set(reverts) - unpaired


def _carrying_words_of(versions: list[Version], dropped: set[str]) -> set[str]:
    """Find the dropped versions, and others' versions that only keep or bring back their words."""
    wrong = set(dropped)
    is_wrong: dict[int, bool] = {}
    previous = None
    for version in versions:
        if version.text and version.text != NO_TEXT:
            key = sameness_key(version.text.statement)
            if key not in is_wrong or not (key == previous or version.op == REVERT):
                is_wrong[key] = version.event_id in dropped
            if is_wrong[key]:
                wrong.add(version.event_id)
            previous = key
    return wrong
