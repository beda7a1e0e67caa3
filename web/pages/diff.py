"""The diff between two points, and undoing a commit."""

from contextlib import suppress
from datetime import date, timedelta
from functools import cache

from starlette.responses import Response

from t2a.capsule.reading.diff import outline
from t2a.capsule.tools.comparison import DiffEntry, in_full, latest_undo
from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow.policy import policy_at
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.web import listing
from t2a.web.tasks import Summary, undo_of
from t2a.web.visit import Values, Visit


def diff(visit: Visit) -> Response:
    start, prefix, only = visit.query("from") or "7d", visit.query("of"), visit.query("only")

    def look(view: View) -> Values:
        end, by = visit.query("to") or None, visit.query("by") or None
        found = outline(visit.workflow, view, _before(start), end, by)
        changes = {
            section.name: [change for change in section.changes if change.name.startswith(prefix)]
            for _, section in found.sections
        }
        if only in changes:
            pages = {only: visit.paged(listing.sliced(reversed(changes[only]), visit.offset()))}
        else:
            pages = {name: listing.sliced(reversed(listed), 0) for name, listed in changes.items()}
        pages = {name: page._replace(items=in_full(page.items)) for name, page in pages.items()}
        return {
            "diff": found,
            "tools": {section.name: tool for tool, section in found.sections},
            "counts": {name: len(listed) for name, listed in changes.items()},
            "sections": pages,
            **_offers(visit, view, [change for page in pages.values() for change in page.items]),
        }

    return visit.filtered("diff.html", lambda: visit.workflow.read(look), start=start)


def _before(point: str) -> str:
    """A date stands for the end of its day, and a span from a date should include that day."""
    if point == "start":
        return "1970-01-01"
    with suppress(ValueError, OverflowError):
        if "-" in point:
            return str(date.fromisoformat(point) - timedelta(days=1))
    return point


def _offers(visit: Visit, view: View, shown: list[DiffEntry]) -> Values:
    """Check each entry's undo. A commit of many records is checked, and offered, on its own page instead."""
    offer = cache(lambda *task_ids: undo_of(visit.workflow.tools, view, task_ids))
    undos, large = {}, {}
    for change in (change for change in shown if change.undo):
        task_ids = latest_undo(change.steps)
        steps = [step for step in change.steps if step.task_id in task_ids and step.memories > listing.PAGE]
        if steps:
            large[change.name] = steps[0]
        else:
            undos[change.name] = offer(*task_ids)
    return {"undos": undos, "large": large, "settings": policy_at(view).to_json()}


def undo(visit: Visit) -> Response:
    """All of the form's tasks in one commit, or none. If that was done already, it shows by which task."""
    if not (task_ids := visit.form.getlist("task")):
        raise InputError(visit.t("error.form"))

    def undoers(view: View) -> set[str | None]:
        return {Summary(visit.workflow.tools, view, find_task(view, name)).undone_by for name in task_ids}

    earlier = visit.workflow.read(undoers)
    undoer = earlier.pop() if len(earlier) == 1 else None
    return visit.back(undoer or visit.workflow.undo(*task_ids).task_id)
