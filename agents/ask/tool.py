"""The record type of `ask`. The gate is imported on use, since `t2a log` needs none of it."""

from collections.abc import Mapping
from typing import Any

from t2a.agents.ask.records import TOOL_NAME, committed_proposal
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.rules import Rule
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


class _AskPresenter(Presenter):
    def describe(self, view: View, commit: Event) -> str:
        proposal = committed_proposal(view, commit)
        return f"{commit.data['effect']['kind']}: {proposal['claim'] if proposal else '(purged)'}"

    def describe_note(self, note: Event) -> str:
        data = note.data
        if "specialist" not in data:
            return note.outcome
        score = f", {data['result']}, score {data['score']:g}" if "score" in data else ""
        return f"{note.outcome}: {data['specialist']}{score}"

    def details(self, view: View, commit: Event) -> Json:
        return {"kind": commit.data["effect"]["kind"], "hunks": commit.data["effect"]["hunks"]}


class AskTool(RecordType):
    name = TOOL_NAME
    task_prefix = "ask"
    ruleset = "1"
    presenter = _AskPresenter()
    validate_command = ("t2a", "commit", "--check", "{task_dir}")
    resume_command = ("t2a", "commit", "{task_dir}")

    def rules(self) -> Mapping[str, Rule]:
        from t2a.agents.ask.review import rules

        return rules()

    def observe(self, case: Case) -> Any:
        from t2a.agents.ask.observe import observe

        return observe(case)

    def review(self, case: Case) -> Review:
        from t2a.agents.ask.review import review

        return review(case)

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return f"record {effect['kind']}"

    def after_commit(self, workflow: Workflow, commit: Event) -> None:
        from t2a.agents.ask.notes import close_specialist

        close_specialist(workflow, commit.task_id or "", "committed")
