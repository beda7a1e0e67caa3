"""Find sound changes that still wait for approval: under the policy `review`, or as a statement returns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from t2a.capsule.tools.case import Case
from t2a.constraints.model.check import Check
from t2a.constraints.model.violation import Violation, pointer
from t2a.memory.model.reviewed import is_reviewed
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE, State, ancestors
from t2a.memory.model.versions import RETURNED
from t2a.memory.review.checks import not_yet
from t2a.memory.review.operations import PlannedChange
from t2a.memory.tables import queries, stored, turned_down
from t2a.memory.tables.turned_down import DENIED, REVERTED
from t2a.store.format.event import Json


class Effect(NamedTuple):
    case: Case
    changes: Sequence[tuple[int, PlannedChange]]
    """Each after the position of its operation."""
    states: Mapping[str, State | None]
    read: Json


def with_pinned_words(effect: Effect, change: PlannedChange) -> PlannedChange:
    """Add to a change that pins, or rewords a pin, the `words` for which that pin holds."""
    fields, text = change
    view, memory_id = effect.case.view, fields["memory"]
    state = effect.states.get(memory_id)
    if not (fields.get("pinned", state and state.pinned) and (text or "pinned" in fields)):
        return change
    # With review off again, a pin that was approved for other words must still follow its new ones.
    is_off = effect.case.policy.review == "none"
    if is_off and ("pinned" in fields or not queries.was_approved_as_pinned(view, memory_id)):
        return change
    versions = [] if text else stored.standing(view, stored.versions_of(view, memory_id))
    worded = [version for version in versions if version.text and version.event_id not in view.void]
    replaced = {version.event_id for version in ancestors(versions, *worded)}
    return {**fields, "words": [v.event_id for v in worded if v.event_id not in replaced]}, text


def review(effect: Effect) -> Iterator[Violation]:
    view, level = effect.case.view, effect.case.policy.review
    # An undo that changes nothing still decides what a later one brings back.
    changes = [change for _, (change, _) in effect.changes] or [{"memory": name} for name in effect.states]
    if any(is_reviewed(view, change, level, effect.states.get(change["memory"])) for change in changes):
        what = "every change" if level == "all" else "each change to a pinned memory"
        message = f"the policy `review` asks a person to approve {what}."
        yield Violation("review", f"review_{level}", "", message)


def returned(effect: Effect) -> Iterator[Violation]:
    view = effect.case.view
    for position, (change, text) in effect.changes if turned_down.exists(view) else ():
        before = effect.states.get(change["memory"])
        after = text or (before and before.text)
        if not after or change.get("life", before.life if before else ALIVE) != ALIVE:
            continue
        key = sameness_key(after.statement)
        if before and before.life == ALIVE and sameness_key(before.text.statement) == key:
            continue
        if found := next((each for each in turned_down.saying(view, key) if each.how != REVERTED), None):
            effect.read.setdefault(RETURNED, []).append([found.event_id, found.text_name])
            fate = "denied this statement" if found.how == DENIED else "undid the work that said this"
            message = f"somebody {fate}. `t2a show {found.task_id}` says who, and why."
            yield Violation(RETURNED, f"was_{found.how}", pointer("operations", position), message)


CHECKS = (
    Check(RETURNED, returned, "2", is_heuristic=True, earlier=(not_yet,), reads=RETURNED),
    Check("review", review, "2", earlier=(not_yet,)),
)
