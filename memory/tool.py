"""Memory as a tool of the one workflow."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.tool import RecordType
from t2a.memory.model.bookkeeping import PIPELINE_ACTOR
from t2a.memory.model.versions import RETURNED, TOOL_NAME
from t2a.memory.sessions.projection import ReceiptProjection
from t2a.memory.tables import queries
from t2a.memory.tables.projection import MemoryProjection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.capsule.tools.rules import Rule
    from t2a.capsule.tools.task import Task
    from t2a.constraints.model.violation import Violation


class MemoryTool(RecordType):
    name = TOOL_NAME
    task_prefix = "memory"
    copy_finder = "t2a.memory.purge_finder:MemoryFinder"
    ruleset = "3"
    projections = (MemoryProjection(), ReceiptProjection())
    validate_command = ("t2a-memory", "validate", "{task_dir}")
    resume_command = ("t2a-memory", "commit", "{task_dir}")

    @cached_property
    def presenter(self) -> Presenter:
        from t2a.memory.presenter import MemoryPresenter

        return MemoryPresenter()

    def rules(self) -> Mapping[str, Rule]:
        from t2a.memory.review.review import rules

        return rules()

    def excess(self, proposal: Any) -> Sequence[Violation]:
        from t2a.memory.review.excess import excess

        return excess(proposal)

    def can_leave_out(self, task: Task, fault: Violation) -> bool:
        from t2a.memory.review.checks import is_repair

        return is_repair(task) and fault.path.startswith("/operations/")

    def observe(self, case: Case) -> Any:
        operations = case.output.get("operations") if isinstance(case.output, dict) else None
        if not isinstance(operations, list) or case.proposal.actor == PIPELINE_ACTOR:
            return None
        from t2a.memory.review.observing import observe

        return observe(case, operations)

    def review(self, case: Case) -> Review:
        from t2a.memory.review.review import review

        return review(case)

    def is_recheckable(self, view: View, validation: Event) -> bool:
        # Any version may matter: a conflict keeps several, and a revert rests on earlier ones.
        if any(queries.has_lost_text(view, name) for name, _ in _versions_read(validation)):
            return False
        return all(view.stored_text(*text) for text in validation.data.get("read", {}).get(RETURNED, ()))

    def misstatement(self, past: View, event: Event) -> str | None:
        if event.type == "handoff":
            shown, question = event.data.get("shown", {}), past.text(event, "input.json")
            related = shown if question is None else [each["id"] for each in json.loads(question)["related"]]
            if shown.keys() != set(related):
                return "the memories that it says were shown are not those in its capsule"
            counts = list(shown.items())
        else:
            counts = _versions_read(event)
        for memory_id, count in counts:
            if count != queries.version_count(past, memory_id) or not count:
                return (
                    f"it says that {memory_id[:40]} had {count!r:.20} versions, which is not true of its past"
                )
        return None

    def needs_approval(self, view: View, commit: Event) -> bool:
        if not view.governing_ids(commit.parents):
            return False
        from t2a.capsule.workflow.policy import policy_at
        from t2a.memory.model.reviewed import is_reviewed

        if (level := policy_at(view.governing(commit)).review) == "none":
            return False
        try:
            return any(is_reviewed(view, change, level) for change in commit.data["effect"]["changes"])
        except (KeyError, TypeError, AttributeError):  # Nothing has checked its shape yet.
            return True

    def outcome(self, effect: Mapping[str, Any]) -> str:
        if "reverts" in effect and not effect["changes"]:
            return "revert"
        tally = Counter(change["op"] for change in effect["changes"])
        return ", ".join(op if count == 1 else f"{op} {count}" for op, count in tally.items()) or "skip"

    @staticmethod
    def escaped_review(view: View) -> list[str]:
        from t2a.memory.tables.unreviewed import undecided

        return list(undecided(view))

    def reversal(self, *task_ids: str) -> Json:
        others = {"with_tasks": list(task_ids[1:])} if task_ids[1:] else {}
        return {"operations": [{"op": "revert", "task_id": task_ids[0], **others}]}


def _versions_read(validation: Event) -> list[tuple[str, int]]:
    parts = (facts for name, facts in validation.data.get("read", {}).items() if name != RETURNED)
    return [count for facts in parts for count in facts.items()]
