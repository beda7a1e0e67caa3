"""A task as pages show it: what it was about, where it stands, and whether it can be undone."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from t2a.agents.ask.report import RUN_STATES, run_state
from t2a.capsule.reading.preview import Preview, preview_undo
from t2a.capsule.tools.credit import credit_of
from t2a.capsule.tools.registry import Registry
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import Task, reverted_by
from t2a.capsule.workflow.approvals import violations_of
from t2a.store.cache.view import View
from t2a.store.errors import ProjectionFailed
from t2a.store.format.event import Event
from t2a.web.titles import title_of

_SHOWN = 3
STATES = (
    "committed",
    "needs_approval",
    "rejected",
    "denied",
    "cancelled",
    "accepted",
    "pending",
    *RUN_STATES,
)


class Summary:
    def __init__(self, tools: Registry, view: View, task: Task) -> None:
        self.task, self.title = task, title_of(tools, view, task)
        self.commit = view.commit_of(task.id)
        decisions = [event for event in task.events if event.type in ("validation", "approval")]
        self.state = run_state(view, task) or _outcome(task, self.commit, decisions)
        has_reasons = self.state in ("rejected", "needs_approval")
        self.violations = violations_of(view, decisions[-1]) if has_reasons else []
        self.work = self.commit or [task.input, *task.of_type("proposal")][-1]
        """The event whose author is the task's."""
        self.credit = credit_of(view, self.work)
        self.is_void = self.work.id in view.void
        self.is_undo = bool(self.commit and reverted_by(self.commit))
        self.undone_by = None
        with suppress(ProjectionFailed):
            self.undone_by = undone_by(view, self.work.id) if self.commit else None


def _outcome(task: Task, commit: Event | None, decisions: list[Event]) -> str:
    if commit or task.is_cancelled:
        return "committed" if commit else "cancelled"
    return decisions[-1].outcome if decisions else "pending"


class Undo(NamedTuple):
    task_ids: Sequence[str]
    preview: Preview


def undo_of(tools: Registry, view: View, task_ids: Sequence[str]) -> Undo | None:
    """Say what an Undo button would do. Where it would be refused, there is no button."""
    preview = preview_undo(tools, view, task_ids) if task_ids else None
    return Undo(task_ids, preview) if preview and not preview.refusals else None


def undo_of_task(tools: Registry, view: View, summary: Summary) -> Undo | None:
    task, commit = summary.task, summary.commit
    is_reversible = commit and tools.named(task.tool).presenter.undo_command(commit) and not summary.undone_by
    return undo_of(tools, view, [task.id] if is_reversible else [])


class Done:
    """The result of a form, for the notice on the page that follows it."""

    def __init__(self, tools: Registry, view: View, task: Task) -> None:
        self.summary = Summary(tools, view, task)
        self.undo = undo_of_task(tools, view, self.summary)
        # An undo lists its changes, since its title alone could pass for what is now in force.
        commit = self.summary.commit if self.summary.is_undo else None
        self.changes = tools.named(task.tool).presenter.changes_in(view, commit, _SHOWN) if commit else ()
