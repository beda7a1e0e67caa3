"""Definitions and records as tools of the one workflow. Every command imports this, so it must stay light."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from t2a.capsule.tools.task import Task
from t2a.capsule.tools.tool import Case, Review, SyncWatch, Tool
from t2a.records.tables import RecordsProjection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.capsule.tools.comparison import Change, Comparison, Foreseen, Section
    from t2a.constraints.model.violation import Violation
    from t2a.purge.search import CopySearch, Finder

_LISTED = 20


def _reviews_all(view: View) -> bool:
    from t2a.capsule.workflow.policy import policy_at

    return policy_at(view).review == "all"


def _under_policy(case: Case, review: Review) -> Review:
    if case.policy.review != "all":
        return review
    from t2a.constraints.model.violation import Violation

    hold = Violation("review", "review_all", "", "the policy `review` asks a person to approve every change.")
    return review._replace(holds=[*review.holds, hold])


def _is_count(number: object) -> bool:
    return type(number) is int and 0 < number < 1 << 53


def _fits(pattern: str, text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(pattern, text))


class CollectionTool(Tool):
    name = "t2a-collection"
    task_prefix = "collection"
    ruleset = "1"

    def excess(self, proposal: Any) -> Sequence[Violation]:
        from t2a.capsule.protocol.json_text import dump_json
        from t2a.records.model import DEFINITION_BYTES

        if len(dump_json(proposal, indent=None)) <= DEFINITION_BYTES:
            return ()
        message = f"a definition has at most {DEFINITION_BYTES >> 10} KiB. Share its parts through $defs."
        from t2a.constraints.model.violation import Violation

        return [Violation("limit", "too_large", "", message)]

    def review(self, case: Case) -> Review:
        from t2a.records.defining import review

        return Review(excess) if (excess := self.excess(case.output)) else _under_policy(case, review(case))

    def refusal(self, view: View, commit: Event) -> str | None:
        from t2a.records.model import NAME

        effect = commit.data["effect"]
        if not (_fits(NAME, effect.get("collection")) and _is_count(effect.get("version"))):
            return "it defines no collection"
        return None

    def needs_approval(self, view: View, commit: Event) -> bool:
        past, effect = view.governing(commit), commit.data["effect"]
        names = (earlier.data["effect"]["collection"] for earlier in past.commits(self.name))
        return effect["version"] > 1 or effect["collection"] in names or _reviews_all(past)

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        from t2a.records.defining import difference

        return difference(view, validation)

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return "defined"

    def describe(self, view: View, commit: Event) -> str:
        return "define {collection}, version {version}".format_map(commit.data["effect"])

    def details(self, view: View, commit: Event) -> Json:
        effect = commit.data["effect"]
        notes = [f"{effect['collection']} is at version {effect['version']}"]
        return {"collection": effect["collection"], "version": effect["version"], "notes": notes}


class RecordsTool(Tool):
    name = "t2a-records"
    task_prefix = "records"
    ruleset = "1"
    proposal_indent = None
    foresees = True
    projections = (RecordsProjection(),)
    validate_command = ("t2a", "commit", "--check", "{task_dir}")
    resume_command = ("t2a", "commit", "{task_dir}")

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
        from t2a.records.model import DEFINITION_TEXT
        from t2a.records.queries import is_intact

        read = validation.data.get("read", {})
        commits = view.admitted(read.get("definitions", ()))
        return all(is_intact(view, *version) for version in read.get("versions", ())) and all(
            view.text(commit, DEFINITION_TEXT) for commit in commits if DEFINITION_TEXT in commit.texts
        )

    def refusal(self, view: View, commit: Event) -> str | None:
        from t2a.records.model import NAME

        changes = commit.data["effect"].get("changes")
        is_sound = isinstance(changes, list) and all(
            isinstance(change, dict)
            and _fits(NAME, change.get("collection"))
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

    def describe(self, view: View, commit: Event) -> str:
        from t2a.capsule.protocol.json_text import parse_json

        changes = commit.data["effect"]["changes"]
        if not changes:
            return "skip: no record was proposed"
        first, text = changes[0], view.text(commit, f"{changes[0]['record']}.json")
        name = f"{first['collection']}/{parse_json(text)['key'] if text else '(purged)'}"
        line = f"{'delete' if first.get('delete') else 'put'} {name}, version {first['version']}"
        return line + (f", and {len(changes) - 1:,} more" if changes[1:] else "")

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        return None if task.handoff else (self.describe(view, commit), commit.outcome)

    def details(self, view: View, commit: Event) -> Json:
        from t2a.records.queries import written_by

        written = zip(commit.data["effect"]["changes"], written_by(view, commit), strict=True)
        records = [{"collection": c["collection"], "key": v.key, "version": v.number} for c, v in written]
        notes = ["{collection}/{key} is at version {version}".format_map(each) for each in records[:_LISTED]]
        more = [f"and {len(records) - _LISTED:,} more"] if records[_LISTED:] else []
        return {**(records[0] if len(records) == 1 else {}), "records": records, "notes": notes + more}

    def touched(self, commit: Event) -> Sequence[str]:
        return [change["record"] for change in commit.data["effect"]["changes"]]

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[Change]:
        from t2a.records.diff import changes_in

        return changes_in(view, commit, limit)

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        from t2a.capsule.tools.comparison import Section
        from t2a.records.diff import compare

        changes = compare(comparison)
        return [Section("collections", "Records", changes)] if changes else ()

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        from t2a.capsule.reading.preview import hold_in_words

        return hold_in_words(self, view, validation)

    def foresee(self, view: View, review: Review, limit: int) -> Sequence[Foreseen]:
        from t2a.records.diff import foresee

        return foresee(view, review, limit)

    def excerpt(self, case: Case, flagged: Sequence[int], size: int) -> tuple[Case, int]:
        changes = case.output.get("changes", ())
        if len(changes) <= size:
            return case, 0
        kept = list(dict.fromkeys([*flagged, *range(size)]))[:size]
        return case._replace(output={"changes": [changes[place] for place in kept]}), len(changes) - size

    def reversal(self, *task_ids: str) -> Json:
        return {"revert": list(task_ids) if task_ids[1:] else task_ids[0]}

    def undo_command(self, commit: Event) -> str | None:
        return f"t2a revert {commit.task_id}" if commit.data["effect"]["changes"] else None

    def copy_finder(self, search: CopySearch) -> Finder:
        from t2a.records.purge_finder import RecordFinder

        return RecordFinder(search)

    def watch_sync(self, view: View) -> SyncWatch:
        return _News(view)


class _News(SyncWatch):
    """It adds a field to the report only when it has something to say."""

    def __init__(self, view: View) -> None:
        from t2a.records import queries

        self._conflicts = queries.conflicted(view)
        self._rules = {d.name: self._text(view, d.event_id) for d in queries.definitions(view)}

    @staticmethod
    def _text(view: View, event_id: str) -> list[bytes]:
        return [text for commit in view.admitted([event_id]) for text in view.texts(commit).values()]

    def report(self, view: View) -> Json:
        from t2a.records import queries

        conflicts = [
            {"collection": c, "key": k} for c, k in sorted(queries.conflicted(view) - self._conflicts)
        ]
        rules = {d.name: self._text(view, d.event_id) for d in queries.definitions(view)}
        redefined = [name for name, text in self._rules.items() if rules.get(name) != text]
        news = {"record_conflicts": conflicts, "redefined_collections": redefined}
        return {name: listed for name, listed in news.items() if listed}

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        conflicts = report.get("record_conflicts", [])
        for each in conflicts[:_LISTED]:
            name = f"{each['collection']}/{each['key']}"
            yield f"Conflict: both sides changed {name}. `t2a get` shows both, and `t2a put` settles it."
        if conflicts[_LISTED:]:
            yield f"{len(conflicts) - _LISTED:,} more records are in conflict; --json lists them."
        for name in report.get("redefined_collections", ()):
            yield f"The definition of {name} changed. `t2a collection show {name}{home_flag}` prints it."
