"""Show memory's commits in the log, diffs, approvals and sync's report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.credit import claimed
from t2a.capsule.tools.presenter import Presenter, SyncWatch
from t2a.capsule.tools.task import Task
from t2a.memory.model.state import CONFIRMING, NO_TEXT, resolve
from t2a.memory.model.versions import memories_in, only_renews, read_text, text_name
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.capsule.tools.comparison import Comparison, DiffEntry, Foreseen, Section

_LISTED = 20


class MemoryPresenter(Presenter):
    foresees = True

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
        effect = commit.data["effect"]
        return commit.type == "commit" and all(change["op"] in CONFIRMING for change in effect["changes"])

    def describe(self, view: View, commit: Event) -> str:
        changes = commit.data["effect"]["changes"]
        if not changes:
            is_undo = "reverts" in commit.data["effect"]
            return "revert of work that was no longer in force" if is_undo else "skip: nothing worth keeping"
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
        notes = list(islice(_notes_on(view, commit), _LISTED))
        return {"changes": listed, **({"notes": notes} if notes else {})}

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        """Title a direct command by its memory's words, since its input is only `forget m-3f9a1c`."""
        changes = commit.data["effect"]["changes"]
        if task.handoff or len(changes) != 1:
            return None
        state = resolve([v for v in stored.versions_of(view, changes[0]["memory"]) if v[:2] <= commit.order])
        return state.text.statement if state else None, changes[0]["op"]

    def touched(self, commit: Event) -> Sequence[str]:
        return memories_in(commit)

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[DiffEntry]:
        from t2a.memory.reading.diff import changes_in

        return changes_in(view, commit, limit)

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        from t2a.memory.reading.diff import compare

        return compare(comparison)

    def undo_command(self, commit: Event) -> str | None:
        is_change = commit.type == "commit" and not only_renews(commit)
        return f"t2a-memory revert {commit.task_id}" if is_change else None

    def watch_sync(self, view: View) -> SyncWatch:
        return _News(view)


def _notes_on(view: View, commit: Event) -> Iterator[str]:
    """Yield notes on what a commit did that its writer may not expect."""
    if "reverts" not in commit.data["effect"]:
        from t2a.memory.review.observing import left_out_of
        from t2a.memory.tables import turned_down

        for reason in left_out_of(view, commit):
            yield f"Left out, and still to repair: {reason}"
        for memory_id, earlier in turned_down.brought_back(view, commit):
            yield f"Warning: {memory_id} says what was reverted before: see `t2a show {earlier.task_id}`."
        return
    for memory_id in memories_in(commit):
        state = queries.state_of(view, memory_id)
        if (status := state and state.status(view.time)) == "pruned":
            yield f"{memory_id} has its earlier age back, and is pruned. `t2a-memory restore` renews it."
        elif status == "forgotten":
            yield f"{memory_id} is now forgotten."


class _News(SyncWatch):
    def __init__(self, view: View) -> None:
        self._conflicts, self._escaped = _unsettled(view)

    def report(self, view: View) -> Json:
        conflicts, escaped = _unsettled(view)
        news = [
            {"event": each.id, "task_id": each.task_id, "actor": each.actor, "memories": escaped[each.id]}
            for each in view.admitted(escaped.keys() - self._escaped.keys())
        ]
        return {"conflicts": sorted(conflicts - self._conflicts), "unreviewed": news}

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        conflicts = report["conflicts"]
        for memory_id in conflicts[:_LISTED]:
            settle = f"t2a-memory update {memory_id} TEXT{home_flag}"
            yield f"Conflict: both sides edited {memory_id}. `{settle}` settles it."
        if conflicts[_LISTED:]:
            yield f"{len(conflicts) - _LISTED:,} more conflicts; `t2a-memory read` shows them all."
        for entry in report["unreviewed"][:_LISTED]:
            yield (
                f"Not reviewed: {claimed(entry['actor'])} changed {', '.join(entry['memories'][:3])} before "
                f"a stricter review or a pin reached them. It applies; `t2a approvals{home_flag}` shows it."
            )
        if more := report["unreviewed"][_LISTED:]:
            yield f"{len(more):,} more changes were not reviewed."


def _unsettled(view: View) -> tuple[set[str], dict[str, list[str]]]:
    """List the memories that are in conflict on this branch, and those of each commit that escaped review."""
    from t2a.memory.evidence.here import Here
    from t2a.memory.tables import shortlist, unreviewed

    told = Here().told(view, list(shortlist.conflicted(view)))
    return {state.id for state in told if state.rivals}, unreviewed.undecided(view)
