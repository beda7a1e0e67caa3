"""Record that a person accepts a change that escaped review, or differences that `verify` listed."""

from collections.abc import Collection, Mapping
from typing import Any

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.task import INPUT_TEXT, find_task
from t2a.capsule.tools.tool import RecordType
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.format.event import Event


class _AcknowledgePresenter(Presenter):
    def describe(self, view: View, commit: Event) -> str:
        effect = commit.data["effect"]
        if kept := _kept_task(view, effect["events"]):
            return f"keep {kept}, which had escaped review"
        return f"acknowledge {_decisions(effect['events'])} under other rules, up to {effect['head'][:12]}"

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        listing = view.text(find_task(view, validation.task_id or "").input, INPUT_TEXT)
        return (listing or b"").decode(errors="replace").splitlines()[1:]


class AcknowledgeTool(RecordType):
    """A proposal has `head`, a checkpoint, and `events`: the validations that were listed, or one commit."""

    name = "t2a-acknowledge"
    task_prefix = "acknowledge"
    ruleset = "1"
    presenter = _AcknowledgePresenter()

    def review(self, case: Case) -> Review:
        head, events = case.output["head"], case.output["events"]
        if not (events and all(map(case.view.event, [head, *events]))):
            message = "use `t2a verify --acknowledge` to propose this."
            return Review([Violation("schema", "fields", "", message)])
        message = f"`t2a verify --strict` will pass {_decisions(events)} with which today's rules disagree."
        if kept := _kept_task(case.view, events):
            message = f"it keeps {kept}, which escaped review."
        hold = Violation("audit", "acknowledges_differences", "", message)
        return Review(holds=[hold], effect={"head": head, "events": sorted(events)})

    def needs_approval(self, view: View, commit: Event) -> bool:
        return True

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return f"acknowledge {len(effect['events'])}"


def acknowledged_by(view: View, commit: Event) -> Collection[str]:
    applies = commit.data.get("tool") == AcknowledgeTool.name and not view.refusal_of(commit.id)
    return set(commit.data["effect"]["events"]) if applies else ()


def _kept_task(view: View, events: Collection[str]) -> str | None:
    return ", ".join(commit.task_id or "" for commit in view.admitted(events)) or None


def _decisions(events: Collection[str]) -> str:
    return f"{len(events):,} decision{'' if len(events) == 1 else 's'}"
