"""Undo commits with a new one, which writes back the registers that they changed."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from t2a.capsule.tools.case import Case
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import reverted_by
from t2a.constraints.model.violation import Violation
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import (
    FORGOTTEN,
    NO_TEXT,
    PURGED,
    RENEW,
    SUPERSEDED,
    State,
    Version,
    ancestors,
    resolve,
)
from t2a.memory.model.versions import TOOL_NAME
from t2a.memory.review.operations import REVERT, PlannedChange
from t2a.memory.review.without import Without
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.progress import counted

States = dict[str, State]
_TASKS_NAMED = 5
_ENOUGH = 20
AT_COMMIT = -1.0
"""As a strength's `since`, stands for the commit's time, which a review cannot know."""


class RevertPlan(NamedTuple):
    violations: list[Violation]
    changes: list[PlannedChange]
    commit_ids: list[str]
    states: States
    """Of the memories that those commits changed, as they are now."""
    twins: States
    """By the id of one of them, another memory that says what it would."""


def is_before_rule_3(case: Case) -> bool:
    """Tell whether a decision of t2a 0.1 or 0.2 is being made again."""
    return case.versions.get(TOOL_NAME) in ("1", "2")


def plan(case: Case, task_ids: Sequence[str]) -> RevertPlan:
    view = case.view
    commits, states, violations = reverted(case, task_ids)
    without = None if is_before_rule_3(case) else Without(view, commits)
    if without and commits and all(undoers := [undone_by(view, each) for each in commits]):
        return RevertPlan([_already_reverted(undoers[0])], [], [], {}, {})
    wanted: States = {}
    for now in counted("Checking", states.values(), len(states)):
        outcome = _undo(view, commits, now, without)
        if without and now.life != PURGED and not isinstance(outcome, Violation):
            outcome = without.state(now)
        if isinstance(outcome, Violation):
            violations.append(outcome)
            if len(violations) == _ENOUGH:
                break
        elif outcome and registers(outcome) != registers(now):
            wanted[now.id] = outcome
    twins = {} if violations or case.skips("memory", "duplicate") else dict(duplicates(view, states, wanted))
    violations += (_duplicate(name, twin.id, wanted) for name, twin in twins.items())
    # Work that changes nothing now is undone too, so that no later undo brings it back.
    has_standing_work = without and any(state.life != PURGED for state in states.values())
    if not (violations or wanted or has_standing_work):
        named = "these tasks" if task_ids[1:] else f"task {task_ids[0]}"
        violations.append(refusal("nothing_to_undo", f"{named} left nothing to undo."))
    changes = [change_for(case, states[name], state) for name, state in wanted.items()]
    return RevertPlan(list(dict.fromkeys(violations)), changes, list(commits), states, twins)


def reverted(case: Case, task_ids: Sequence[str]) -> tuple[dict[str, Event], States, list[Violation]]:
    """Find these tasks' commits by id, and the memories that they changed, or say why one will not do."""
    view, commits = case.view, {}
    for task_id in task_ids:
        commit = view.commit_of(task_id)
        if commit is None or commit.data["tool"] != TOOL_NAME:
            message = (
                f"task {task_id} committed no change to memory. `t2a log --type commit` lists those that did."
            )
            return {}, {}, [refusal("not_a_commit", message)]
        if commit.id in view.withdrawn:
            return {}, {}, [refusal("nothing_to_undo", f"task {task_id} is void, and so changed nothing.")]
        commits[commit.id] = commit
    reached = dict(commits)
    # An undo may have changed nothing at the time, and still be what keeps a commit out now.
    undos = [] if is_before_rule_3(case) else list(commits.values())
    while undos := view.admitted({each for undo in undos for each in reverted_by(undo)} - reached.keys()):
        reached |= {commit.id: commit for commit in undos}
    changes = (change for commit in reached.values() for change in commit.data["effect"]["changes"])
    names = dict.fromkeys(change["memory"] for change in changes if change["op"] != RENEW)
    return commits, {name: state for name in names if (state := queries.state_of(view, name))}, []


def _undo(
    view: View, commits: Collection[str], now: State, without: Without | None
) -> State | Violation | None:
    """Say why one memory cannot go back, or else give the state to which t2a 0.2 put it back, if any."""
    versions = stored.standing(view, stored.versions_of(view, now.id))
    own = [version for version in versions if version.event_id in commits and version.op != RENEW]
    below = ancestors(versions, *own)
    touched = {version.event_id for version in own}
    for version in versions:
        if not touched.isdisjoint(version.bases):
            touched.add(version.event_id)
    earlier = [version for version in below if version.event_id not in touched]
    if now.life == PURGED:
        return _purged(now) if earlier else None
    if not any(version.text for version in (*below, *own)):
        return None
    after = resolve([*(version for version in below if version.event_id not in commits), *own])
    assert after
    earlier = earlier if any(version.text for version in earlier) else []  # The roster may have taken them.
    before = resolve(earlier) or after._replace(life=FORGOTTEN)
    is_interleaved = any(v.event_id in touched and v.event_id not in commits and v.op != RENEW for v in below)
    # States are compared rather than versions, so that commits can be undone one after another.
    has_moved = is_interleaved or registers(_unrenewed(view, now, versions, after)) != registers(after)
    if without:
        later = (v for v in versions if v.event_id in touched and v.op not in ("reinforce", RENEW, REVERT))
        # An update on another branch does not depend on a text that it left standing.
        later = (v for v in later if not own or not {each.wording_id for each in own} <= set(v.beside))
        has_moved &= not all(without.is_undone(version.event_id) for version in later)
    if has_moved:
        versions = [version for version in versions if version.op != RENEW]
        if not earlier and now.life == FORGOTTEN and versions[-1].op != REVERT:
            return None  # One memory of an import, forgotten since, is already out of use.
        settled = {*commits, *(version.event_id for version in earlier)}
        return _superseded(view, own[-1], now, [v for v in versions if v.event_id not in settled])
    if before.text == NO_TEXT:
        return _purged(now)
    if before.rivals and any(version.text and not version.beside for version in own):
        message = f"it settled a conflict in {now.id}, which cannot be reopened. Use `t2a-memory update`."
        return refusal("settled_conflict", message)
    has_strength = earlier and any(version.strength for version in own)
    return before if has_strength else before._replace(strength=now.strength)


def _unrenewed(view: View, now: State, versions: list[Version], after: State) -> State:
    """Give a state the strength of `after`, if only renewals, or reverts to one, have changed it since."""
    renewed = [version.strength for version in versions if version.op == RENEW]
    if not renewed:
        return now
    plain = resolve([v._replace(strength=None) if v.op == RENEW else v for v in versions], view.void)
    written = [v.strength for v in versions if v.strength and v.op != RENEW and v[:3] <= after.order]
    is_same = plain and plain.strength in (after.strength, *written[-1:], *renewed)
    return now._replace(strength=after.strength) if is_same else now


def registers(state: State) -> tuple[object, ...]:
    texts = state.text, state.rivals, _standing(state)
    return *texts, state.pinned, state.strength, state.life, state.merged_into


def _standing(state: State) -> list[object]:
    return [(each.text, each.marks) for each in state.wordings if state.is_branched]


def change_for(case: Case, now: State, wanted: State) -> PlannedChange:
    change: Json = {"op": REVERT, "memory": now.id, "bases": now.heads}
    if wanted.pinned != now.pinned:
        change["pinned"] = wanted.pinned
    if wanted.strength.since == AT_COMMIT:
        change["base"] = wanted.strength.base
    elif wanted.strength != now.strength:
        change["strength"] = list(wanted.strength)
    if (wanted.life, wanted.merged_into) != (now.life, now.merged_into):
        change |= {"life": wanted.life} | ({"into": wanted.merged_into} if wanted.merged_into else {})
    settles_conflict = len(wanted.rivals) < len(now.rivals)
    if wanted.text == now.text and not settles_conflict and _standing(wanted) == _standing(now):
        return change, None
    if is_before_rule_3(case):
        return change, wanted.text
    if any(each.text.is_watched for each in (*now.wordings, *wanted.wordings)):
        change |= _standing_again(wanted, now.is_branched or wanted.is_branched)
    if wanted.life == SUPERSEDED:  # A text alone would bring it back.
        change |= {"life": SUPERSEDED, "into": wanted.merged_into}
    return change, wanted.text


def _standing_again(wanted: State, is_branched: bool) -> Json:
    """Name the wording that a revert writes again and those beside it, and give all their marks."""
    own = wanted.wording
    marks = {each.commit: list(each.marks) for each in (wanted.wordings if is_branched else [own])}
    return {"revises": own.commit, "beside": [each for each in marks if each != own.commit], "marks": marks}


def duplicates(view: View, states: States, outcomes: States) -> Iterator[tuple[str, State]]:
    """Yield each memory that would be active again while another says the same, with that other."""
    for memory_id, wanted in outcomes.items():
        now, key = states[memory_id], sameness_key(wanted.text.statement)
        is_in_use = now.is_active(view.time) and key == sameness_key(now.text.statement)
        if is_in_use or not wanted.is_active(view.time):
            continue
        for other in queries.with_statement(view, key):
            outcome = outcomes.get(other.id, other)
            if other.id != now.id and outcome.is_active(view.time) and queries.says(outcome, key):
                yield now.id, other
                break


def _duplicate(memory_id: str, other: str, undone: Collection[str]) -> Violation:
    remedy = f"`t2a-memory forget {other}` makes way for it"
    if other in undone:
        remedy = f"`t2a-memory restore {other}` brings back one of them"
    message = f"{memory_id} would say the same as {other}. {remedy}."
    return Violation("duplicate", "already_stored", "/operations/0", message)


def _superseded(view: View, own: Version, now: State, later: list[Version]) -> Violation:
    events = list(filter(None, (view.event(version.event_id) for version in later[::-1][:_TASKS_NAMED])))
    if events and own.event_id in reverted_by(events[0]):
        return _already_reverted(events[0].task_id)
    if now.rivals:
        message = f"{now.id} is in conflict. Settle it with `t2a-memory update {now.id} STATEMENT`."
        return refusal("in_conflict", message)
    named = ", ".join(f"{v.op} in {event.task_id}" for v, event in zip(later[::-1], events, strict=False))
    message = (
        f"later changes to {now.id} depend on it ({named}{', and more' if later[_TASKS_NAMED:] else ''}). "
        "Name those too, or change the memory directly."
    )
    return refusal("later_changes", message)


def _already_reverted(task_id: str | None) -> Violation:
    message = f"task {task_id} has already reverted it. To redo it, run `t2a-memory revert {task_id}`."
    return refusal("already_reverted", message)


def _purged(state: State) -> Violation:
    return refusal("text_purged", f"the earlier text of {state.id} was purged, and can never come back.")


def refusal(code: str, message: str) -> Violation:
    return Violation(REVERT, code, "/operations/0", message)
