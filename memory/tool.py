"""Memory as a tool of the one workflow."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from t2a.capsule.tools.task import Task
from t2a.capsule.tools.tool import Case, Review, SyncWatch, Tool
from t2a.memory.model.bookkeeping import PIPELINE_ACTOR
from t2a.memory.model.state import NO_TEXT, RENEW, resolve
from t2a.memory.model.versions import RETURNED, TOOL_NAME, memories_in, only_renews, read_text, text_name
from t2a.memory.tables import queries, shortlist
from t2a.memory.tables.projection import MemoryProjection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.capsule.tools.comparison import Change, Comparison, Foreseen, Section
    from t2a.capsule.tools.rules import Rule
    from t2a.constraints.model.violation import Violation
    from t2a.purge.search import CopySearch, Finder

_CONFLICTS_LISTED = 20
_NOTES = 20


class MemoryTool(Tool):
    name = TOOL_NAME
    task_prefix = "memory"
    ruleset = "2"
    projections = (MemoryProjection(),)
    foresees = True
    validate_command = ("t2a-memory", "validate", "{task_dir}")
    resume_command = ("t2a-memory", "commit", "{task_dir}")

    def rules(self) -> Mapping[str, Rule]:
        from t2a.memory.review.review import rules

        return rules()

    def excess(self, proposal: Any) -> Sequence[Violation]:
        from t2a.memory.review.excess import excess

        return excess(proposal)

    def observe(self, case: Case) -> Any:
        operations = case.output.get("operations") if isinstance(case.output, dict) else None
        if not isinstance(operations, list) or case.proposal.actor == PIPELINE_ACTOR:
            return None
        from t2a.memory.evidence.observe import may_concern_files, observe
        from t2a.memory.evidence.project import Project

        home = any(map(may_concern_files, operations)) and case.view.home
        return observe(Project(home), operations) if home else None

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
            if question is not None and shown.keys() != {
                each["id"] for each in json.loads(question)["related"]
            }:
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

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        from t2a.capsule.reading.preview import hold_in_words

        return hold_in_words(self, view, validation)

    def foresee(self, view: View, review: Review, limit: int) -> Sequence[Foreseen]:
        from t2a.memory.reading.diff import foresee

        return foresee(view, review, limit)

    def excerpt(self, case: Case, flagged: Sequence[int], size: int) -> tuple[Case, int]:
        operations = case.output["operations"]
        if case.task.handoff or len(operations) <= size:
            return case, 0
        replacing = (place for place, fields in enumerate(operations) if fields["op"] != "add")
        kept = list(dict.fromkeys([*flagged, *replacing, *range(size)]))[:size]
        seen = {str(new): (case.observed or {}).get(str(old), {}) for new, old in enumerate(kept)}
        # What is left out could make way for a statement that is kept.
        output, excused = {"operations": [operations[place] for place in kept]}, ["memory.duplicate"]
        return case._replace(output=output, observed=seen, excused=excused), len(operations) - size

    def is_minor(self, commit: Event) -> bool:
        return commit.type == "commit" and all(
            change["op"] in ("reinforce", RENEW) for change in commit.data["effect"]["changes"]
        )

    def outcome(self, effect: Mapping[str, Any]) -> str:
        tally = Counter(change["op"] for change in effect["changes"])
        return ", ".join(op if count == 1 else f"{op} {count}" for op, count in tally.items()) or "skip"

    def describe(self, view: View, commit: Event) -> str:
        changes = commit.data["effect"]["changes"]
        if not changes:
            return "skip: nothing worth keeping"
        first = changes[0]
        line = f"{first['op']} {first['memory']}" + (f" and {len(changes) - 1:,} more" if changes[1:] else "")
        if text_name(first["memory"]) not in commit.texts:
            return line
        text = read_text(view, commit.id, first["memory"])
        return f"{line}: {'(purged)' if text == NO_TEXT else text.statement}"

    def describe_note(self, note: Event) -> str:
        shown = note.data.get("shown")
        return f"receipt of a host session: {len(shown):,} shown" if isinstance(shown, list) else note.outcome

    def details(self, view: View, commit: Event) -> Json:
        changes = commit.data["effect"]["changes"]
        listed = [{"op": change["op"], "memory_id": change["memory"]} for change in changes]
        notes = list(islice(_notes_on(view, commit), _NOTES))
        return {"changes": listed, **({"notes": notes} if notes else {})}

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        """The input of a direct command is only `forget m-3f9a1c`, so the memory's words stand in for it."""
        changes = commit.data["effect"]["changes"]
        if task.handoff or len(changes) != 1:
            return None
        state = resolve([v for v in queries.versions_of(view, changes[0]["memory"]) if v[:2] <= commit.order])
        return state.text.statement if state else None, changes[0]["op"]

    def touched(self, commit: Event) -> Sequence[str]:
        return memories_in(commit)

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[Change]:
        from t2a.memory.reading.diff import changes_in

        return changes_in(view, commit, limit)

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        from t2a.memory.reading.diff import compare

        return compare(comparison)

    def reversal(self, *task_ids: str) -> Json:
        others = {"with_tasks": list(task_ids[1:])} if task_ids[1:] else {}
        return {"operations": [{"op": "revert", "task_id": task_ids[0], **others}]}

    def undo_command(self, commit: Event) -> str | None:
        return (
            f"t2a-memory revert {commit.task_id}"
            if self.touched(commit) and not only_renews(commit)
            else None
        )

    def copy_finder(self, search: CopySearch) -> Finder:
        from t2a.memory.purge_finder import MemoryFinder

        return MemoryFinder(search)

    def watch_sync(self, view: View) -> SyncWatch:
        return _NewConflicts(view)


def _versions_read(validation: Event) -> list[tuple[str, int]]:
    parts = (facts for name, facts in validation.data.get("read", {}).items() if name != RETURNED)
    return [count for facts in parts for count in facts.items()]


def _notes_on(view: View, commit: Event) -> Iterator[str]:
    """What the one who asked for a change may not expect of it."""
    if "reverts" not in commit.data["effect"]:
        from t2a.memory.tables import turned_down

        for memory_id, earlier in turned_down.brought_back(view, commit):
            yield f"Warning: {memory_id} says what was reverted before: see `t2a show {earlier.task_id}`."
        return
    for memory_id in memories_in(commit):
        state = queries.state_of(view, memory_id)
        if (status := state and state.status(view.time)) == "pruned":
            yield f"{memory_id} has its earlier age back, and is pruned. `t2a-memory restore` renews it."
        elif status == "forgotten":
            yield f"{memory_id} is now forgotten."


class _NewConflicts(SyncWatch):
    def __init__(self, view: View) -> None:
        self._before = {state.id for state in shortlist.conflicted(view)}

    def report(self, view: View) -> Json:
        return {"conflicts": sorted({state.id for state in shortlist.conflicted(view)} - self._before)}

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        conflicts = report["conflicts"]
        for memory_id in conflicts[:_CONFLICTS_LISTED]:
            settle = f"t2a-memory update {memory_id} TEXT{home_flag}"
            yield f"Conflict: both sides edited {memory_id}. `{settle}` settles it."
        if conflicts[_CONFLICTS_LISTED:]:
            yield f"{len(conflicts) - _CONFLICTS_LISTED:,} more conflicts; `t2a-memory read` shows them all."
