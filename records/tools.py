"""Definitions and records as tools of the one workflow. Every command imports this, so it must stay light."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.tool import RecordType
from t2a.constraints.model.violation import Violation
from t2a.records.model import COLLECTION_TOOL, DEFINITION_BYTES, DEFINITION_TEXT, NAME, RECORDS_TOOL
from t2a.records.tables import RecordsProjection
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.capsule.workflow.workflow import Workflow

_LISTED = 20


def _reviews_all(view: View) -> bool:
    from t2a.capsule.workflow.policy import policy_at

    return policy_at(view).review == "all"


def _under_policy(case: Case, review: Review) -> Review:
    if case.policy.review != "all":
        return review
    hold = Violation("review", "review_all", "", "the policy `review` asks a person to approve every change.")
    return review._replace(holds=[*review.holds, hold])


def _is_count(number: object) -> bool:
    return type(number) is int and 0 < number < 1 << 53


def _fits(pattern: str, text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(pattern, text))


class CollectionTool(RecordType):
    name = COLLECTION_TOOL
    task_prefix = "collection"
    ruleset = "1"

    @cached_property
    def presenter(self) -> Presenter:
        from t2a.records.presenters import CollectionPresenter

        return CollectionPresenter()

    def excess(self, proposal: Any) -> Sequence[Violation]:
        from t2a.capsule.protocol.json_text import dump_json

        if len(dump_json(proposal, indent=None)) <= DEFINITION_BYTES:
            return ()
        message = f"a definition has at most {DEFINITION_BYTES >> 10} KiB. Share its parts through $defs."
        return [Violation("limit", "too_large", "", message)]

    def review(self, case: Case) -> Review:
        from t2a.records.defining import review

        return Review(excess) if (excess := self.excess(case.output)) else _under_policy(case, review(case))

    def refusal(self, view: View, commit: Event) -> str | None:
        effect = commit.data["effect"]
        if not (_fits(NAME, effect.get("collection")) and _is_count(effect.get("version"))):
            return "it defines no collection"
        return None

    def defer_to_remote(self, workflow: Workflow, their_events: Collection[str]) -> None:
        from t2a.records.defining import defer_to_remote

        defer_to_remote(workflow, their_events)

    def needs_approval(self, view: View, commit: Event) -> bool:
        past, effect = view.governing(commit), commit.data["effect"]
        names = (earlier.data["effect"]["collection"] for earlier in past.commits(self.name))
        return effect["version"] > 1 or effect["collection"] in names or _reviews_all(past)

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return "defined"


class RecordsTool(RecordType):
    name = RECORDS_TOOL
    task_prefix = "records"
    copy_finder = "t2a.records.purge_finder:RecordFinder"
    ruleset = "2"
    proposal_indent: int | None = None
    projections: Sequence[Projection] = (RecordsProjection(),)
    validate_command = ("t2a", "commit", "--check", "{task_dir}")
    resume_command = ("t2a", "commit", "{task_dir}")

    @cached_property
    def presenter(self) -> Presenter:
        from t2a.records.presenters import RecordsPresenter

        return RecordsPresenter()

    def excess(self, proposal: Any) -> Sequence[Violation]:
        from t2a.records.review import excess

        return list(islice(excess(proposal), _LISTED))

    def review(self, case: Case) -> Review:
        from t2a.records.review import review

        return _under_policy(case, review(case))

    def misstatement(self, past: View, event: Event) -> str | None:
        from t2a.records.queries import is_intact

        if any(is_intact(past, *read) is None for read in event.data.get("read", {}).get("versions", ())):
            return "it says that it read a version of a record that is not in its past"
        return None

    def is_recheckable(self, view: View, validation: Event) -> bool:
        from t2a.records.queries import is_intact

        read = validation.data.get("read", {})
        commits = view.admitted(read.get("definitions", ()))
        return all(is_intact(view, *version) for version in read.get("versions", ())) and all(
            view.text(commit, DEFINITION_TEXT) for commit in commits if DEFINITION_TEXT in commit.texts
        )

    def may_write(self, collection: object) -> bool:
        return _fits(NAME, collection)

    def refusal(self, view: View, commit: Event) -> str | None:
        changes = commit.data["effect"].get("changes")
        is_sound = isinstance(changes, list) and all(
            isinstance(change, dict)
            and self.may_write(change.get("collection"))
            and _fits("r-[0-9a-f]{16}", change.get("record"))
            and _is_count(change.get("version"))
            and _is_count(change.get("definition"))
            and isinstance(bases := change.get("bases", []), list)
            and all(_fits("[0-9a-f]{64}", base) for base in bases)
            for change in changes
        )
        return None if is_sound else "its changes are malformed"

    def needs_approval(self, view: View, commit: Event) -> bool:
        return _reviews_all(view.governing(commit))

    def outcome(self, effect: Mapping[str, Any]) -> str:
        tally = Counter("delete" if change.get("delete") else "put" for change in effect["changes"])
        return ", ".join(op if count == 1 else f"{op} {count}" for op, count in tally.items()) or "skip"

    @staticmethod
    def escaped_review(view: View) -> list[str]:
        from t2a.records.unreviewed import undecided

        return [commit.id for commit in undecided(view)]

    def reversal(self, *task_ids: str) -> Json:
        return {"revert": list(task_ids) if task_ids[1:] else task_ids[0]}
