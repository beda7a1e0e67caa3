"""What a held proposal, or an undo, would do if it were committed now. Nothing is recorded."""

import sys
from collections.abc import Sequence
from typing import NamedTuple, cast

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.tools import added_checks
from t2a.capsule.tools.case import Case
from t2a.capsule.tools.comparison import Foreseen
from t2a.capsule.tools.registry import Registry
from t2a.capsule.tools.task import Erased, Task, find_task, observed_in
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.approvals import Held
from t2a.capsule.workflow.policy import policy_at
from t2a.constraints.model.policy import Policy
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

SHOWN = 20
_NO_EVENT = Event("", "", [], 0, "", "", None, "", {}, {}, {}, b"", 0)


class Preview(NamedTuple):
    refusals: Sequence[Violation] = ()
    holds: Sequence[Violation] = ()
    changes: Sequence[Foreseen] = ()
    """The first few, those that were flagged before the others. Of a held undo, all."""
    total: int = 0
    is_undo: bool = False

    def lines(self) -> list[str]:
        if self.refusals:
            return ["It would now be rejected:", *(f"  [{v.check}] {v.message}" for v in self.refusals)]
        lines = [f"It makes {self.total:,} change{'s' * (self.total != 1)}:"] if self.total else []
        for change in self.changes:
            lines.append(f"  {change.name} {change.label}")
            # Every line of a text takes its sign, so that none can pass for another entry.
            lines += (f"    {sign} {line}" for sign, text in change.lines for line in text.split("\n"))
        more = self.total - len(self.changes)
        return [*lines, f"  and {more:,} more"] if more else lines


def preview_undo(
    tools: Registry, view: View, task_ids: Sequence[str], policy: Policy | None = None
) -> Preview:
    """Preview the undoing of tasks. `policy` saves a caller who asks often from working it out each time."""
    tasks = [find_task(view, task_id) for task_id in task_ids]
    tool = tools.named(tasks[0].tool) if tasks else RecordType()
    if (reversal := tool.reversal(*(task.id for task in tasks))) is None:
        return Preview([Violation("revert", "not_reversible", "", "it cannot be undone.")])
    return preview_direct(tool, view, reversal, policy)


def preview_direct(
    tool: RecordType,
    view: View,
    proposal: Json,
    policy: Policy | None = None,
    limit: int = SHOWN,
    observes: bool = False,
) -> Preview:
    """Preview a direct change. With `observes`, the tool also looks at the files that it cites."""
    task = Task("", tool.name, _NO_EVENT, None, [])
    case = Case(view, task, _NO_EVENT, proposal, policy or policy_at(view))
    return _preview(tool, case._replace(observed=tool.observe(case)) if observes else case, limit)


def preview_hold(tools: Registry, view: View, held: Held) -> Preview:
    """Preview a held proposal, if its tool can. Of a large one, only an excerpt is checked again."""
    tool = tools.named(held.task.tool)
    if not tool.presenter.foresees:
        return Preview()
    if held.is_applied and (commit := view.commit_of(held.task.id)):
        total = len(tool.presenter.touched(commit))
        made = tool.presenter.changes_in(view, commit, total if "reverts" in commit.data["effect"] else SHOWN)
        return Preview(changes=cast("Sequence[Foreseen]", made), total=total)
    try:
        seen = observed_in(view, held.validation)
        case = Case(view, held.task, held.proposal, parse_json(held.output), policy_at(view), seen)
        places = (reason.path.split("/")[2:3] for reason in held.reasons)
        flagged = [int(place[0]) for place in places if place and place[0].isdecimal()]
        excerpt, left_out = tool.presenter.excerpt(case, flagged, SHOWN)
        found = _preview(tool, excerpt, SHOWN)
        if found.is_undo and found.total + left_out > len(found.changes):  # Its proposal names only tasks.
            return _preview(tool, case, sys.maxsize)
    except Erased as error:
        return Preview([Violation("purge", "text_purged", "", str(error))])
    return found._replace(total=found.total + left_out)


def _preview(tool: RecordType, case: Case, limit: int) -> Preview:
    review = added_checks.run(tool.name, case, tool.review(case), {})
    if review.violations:
        return Preview(review.violations[:SHOWN])
    changes = tool.presenter.foresee(case.view, review, limit)
    total = len(review.effect.get("changes", changes))
    return Preview((), review.holds, changes, total, is_undo="reverts" in review.effect)
