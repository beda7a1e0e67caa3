"""What became of each memory between two points: by the commits between them, or by the clock."""

import json
from collections import defaultdict
from typing import NamedTuple, TypeGuard

from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.case import Review
from t2a.capsule.tools.comparison import Comparison, Deferred, DiffEntry, DiffStep, Section, telling, undo_of
from t2a.memory.evidence.here import Here
from t2a.memory.model.fields import CITATIONS, OPTIONAL, in_words, labels_in_words
from t2a.memory.model.record import NOT_REVIEWED, MemoryRecord, record_of
from t2a.memory.model.state import ALIVE, PURGED, State, ancestors, erased, resolve
from t2a.memory.model.versions import decode_text, memories_in, rests_on_words, text_name, version_of
from t2a.memory.model.wordings import RETIRED
from t2a.memory.tables import queries, shortlist, stored
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

IN_USE = ("active", "conflict")


class MemoryChange(NamedTuple):
    id: str
    before: MemoryRecord | None
    after: MemoryRecord | None
    fields: list[str]
    """Of a memory's fields, `pinned` and `confidence`, what differs but for decay."""
    steps: list[DiffStep]
    """Oldest first. Empty if time alone did it."""
    is_restorable: bool = False
    """Of a pruned one: whether `restore` would be accepted now."""

    @property
    def name(self) -> str:
        return self.id

    @property
    def label(self) -> str:
        before, after = self.before, self.after
        remarks = [] if self.status == "active" else [self.status]
        if after and after.merged_into:
            remarks = [f"merged into {after.merged_into}"]
        if _is_in_use(before) and _is_in_use(after):
            remarks += _remarks(self.fields, before, after)
            remarks += ["stays pinned"] if before.pinned and after.pinned else []
        elif _is_in_use(after):
            remarks += [f"was {before.status}"] if before else []
            remarks += ["pinned"] if after.pinned else []
            remarks += labels_in_words(after)
        elif _is_in_use(before) and before.pinned:
            remarks.append("was pinned")
        remarks += [NOT_REVIEWED] if after and after.unreviewed else []
        topic = f"[{self.latest.topic}] " if self.latest.topic else ""
        return " ".join((topic + ", ".join(remarks)).split())

    @property
    def status(self) -> str:
        return self.after.status if self.after else "absent"

    @property
    def fate(self) -> str:
        if self.status not in (*IN_USE, "pruned"):
            return self.status
        saying = f'saying "{one_line(self.latest.statement)}"'
        return ", ".join(["pruned"] * (self.status == "pruned") + ["pinned"] * self.latest.pinned + [saying])

    @property
    def latest(self) -> MemoryRecord:
        record = self.after or self.before
        assert record is not None
        return record

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The statements in use at either point, each after "-", "+" or a space. A purged one is empty."""
        old, new = _texts_in_use(self.before), _texts_in_use(self.after)
        lines = [("-", text) for text in old if text not in new]
        lines += [(" " if text in old else "+", text) for text in new]
        return lines or [(" ", self.latest.statement)]

    @property
    def undo(self) -> list[str]:
        if self.status == "pruned":
            return [f"t2a-memory restore {self.id}"] if self.is_restorable else []
        if self.status in ("purged", "conflict"):  # Only an update settles a conflict.
            return []
        return undo_of(self.steps)

    def to_json(self) -> Json:
        last = telling(self.steps, 1)[0] if self.steps and self.status != "pruned" else None
        return {
            "id": self.id,
            "topic": self.latest.topic,
            "statement": self.latest.statement,
            "status": self.status,
            "old": self.before.statement if _is_in_use(self.before) else None,
            "new": self.after.statement if _is_in_use(self.after) else None,
            "fields": self.fields,
            "actor": last.actor if last else None,
            "person": last.person if last else None,
            "source": last.source if last else None,
            "undo": " && ".join(self.undo) or None,
            "before": self.before.to_json() if self.before else None,
            "after": self.after.to_json() if self.after else None,
            "steps": [step._asdict() for step in self.steps],
        }


def compare(comparison: Comparison) -> list[Section]:
    present, first, second, unsettled, steps = comparison
    # Of every memory whose state at either point may not be that of the present.
    steps_of: defaultdict[str, list[DiffStep]] = defaultdict(list)
    for commit in unsettled:
        for memory_id in memories_in(commit):
            steps_of[memory_id].extend([steps[commit.id]] if commit.id in steps else [])

    def read(memory_id: str) -> MemoryChange:
        if memory_id in steps_of:
            old, new = _state_at(first, memory_id), _state_at(second, memory_id)
        else:
            old = new = queries.state_of(present, memory_id)
        before, after = old and record_of(old, first.time), new and record_of(new, second.time)
        change = MemoryChange(memory_id, before, after, _differences(old, new), steps_of.get(memory_id, []))
        return change._replace(is_restorable=change.status == "pruned" and _is_restorable(present, memory_id))

    # The indexes place the two kinds that come in thousands: those that time pruned, and new ones.
    expiring = shortlist.expiring(present, *sorted((first.time, second.time)))
    by_time = "pruned" if first.time < second.time else "added"
    placed = {memory_id: by_time for memory_id in expiring if memory_id not in steps_of}
    placed |= _sections_of_new(present, second.time, steps_of)
    found: defaultdict[str | None, list[DiffEntry]] = defaultdict(list)
    for memory_id in dict.fromkeys([*steps_of, *expiring]):
        if memory_id in placed:
            own_steps = steps_of.get(memory_id, [])
            found[placed[memory_id]].append(Deferred(memory_id, own_steps, read))
        else:
            change = read(memory_id)
            found[_section_of(change)].append(change)
    return [
        Section("added", "Added", found["added"]),
        Section("changed", "Changed", found["changed"]),
        Section("removed", "Removed", found["removed"]),
        Section("pruned", "Pruned by decay", found["pruned"], json_name="removed"),
        Section("inactive", "In use at neither point", found["inactive"]),
    ]


def _sections_of_new(present: View, time: float, steps_of: dict[str, list[DiffStep]]) -> dict[str, str]:
    """Place the memories whose every version lies between the points, by their present state."""
    query = """SELECT id, expiry >= ?, (SELECT count(*) FROM memory_versions WHERE memory_id = memories.id)
        FROM memories WHERE id IN (SELECT value FROM json_each(?)) AND life != ?"""
    rows = stored.tables_in(present).execute(query, (time, json.dumps(list(steps_of)), PURGED))
    return {
        memory_id: "added" if is_in_use else "inactive"
        for memory_id, is_in_use, versions in rows
        if versions == sum(step.applies and not step.is_void for step in steps_of[memory_id])
    }


def _is_restorable(view: View, memory_id: str) -> bool:
    state = queries.state_of(view, memory_id)
    return bool(state and state.life == ALIVE and not Here().has_twin(view, state))


def _section_of(change: MemoryChange) -> str | None:
    match _is_in_use(change.before), _is_in_use(change.after):
        case False, True:
            return "added"
        case True, False:
            return "pruned" if change.status == "pruned" else "removed"
        case True, True if change.fields or change.steps:
            return "changed"
        case False, False if change.steps and (change.before or change.after):
            return "inactive"  # Added and forgotten again, for one.
    return None


def changes_in(view: View, commit: Event, limit: int) -> list[MemoryChange]:
    """List what one commit did to the first `limit` of its memories, as of its own time."""
    changes = []
    for memory_id in memories_in(commit)[:limit]:
        versions = stored.versions_of(view, memory_id)
        versions = versions if commit.id in view.withdrawn else stored.standing(view, versions)
        own = next(version for version in versions if version.event_id == commit.id)
        earlier = ancestors(versions, own)
        old = resolve(earlier) if any(version.text for version in earlier) else None
        if not (old or own.text):  # The roster withdrew the memory itself.
            continue
        new = resolve([*earlier, own])
        before, after = (record_of(state, commit.time) if state else None for state in (old, new))
        changes.append(MemoryChange(memory_id, before, after, _differences(old, new), []))
    return changes


def foresee(view: View, review: Review, limit: int) -> list[MemoryChange]:
    changes = []
    for change in review.effect["changes"][:limit]:
        memory_id = change["memory"]
        text = decode_text(content) if (content := review.texts.get(text_name(memory_id))) else None
        old = queries.state_of(view, memory_id)
        version = version_of(change, dict(review.effect), view.time, text, (view.count() + 1, "new", 0))
        version = version._replace(is_said=old is None and rests_on_words(view, review.effect))
        new = stored.state_from(view, [*stored.versions_of(view, memory_id), version])
        before, after = old and record_of(old, view.time), new and record_of(new, view.time)
        changes.append(MemoryChange(memory_id, before, after, _differences(old, new), []))
    return changes


def _is_in_use(record: MemoryRecord | None) -> TypeGuard[MemoryRecord]:
    return record is not None and record.status in IN_USE


def _texts_in_use(record: MemoryRecord | None) -> list[str]:
    if not _is_in_use(record):
        return []
    cited = [f"cites {each.path}: {each.quote.strip()}" for each in record.citations]
    beside = [f"for other branches: {statement}" for statement in record.beside]
    return [record.statement, *record.conflicts, *cited, *beside, *(f"ran: {each}" for each in record.ran)]


def _state_at(view: View, memory_id: str) -> State | None:
    """Read a memory at one point. Before its purge it counts as in use, though its text is gone."""
    state = queries.state_of(view, memory_id)
    if state is None or state.life != PURGED:
        return state
    state = stored.state_from(view, stored.versions_of(view, memory_id))
    is_purged = any(memory_id in memories_in(purge) for purge in view.events(types=["purge"]))
    return erased(state) if state and is_purged else state


def _differences(old: State | None, new: State | None) -> list[str]:
    def facts(state: State) -> Json:
        given = state.shown(state.text).to_json()
        return {
            "statement": list(dict.fromkeys(each.text.statement for each in state.wordings)),
            **{name: given[name] for name in OPTIONAL},
            "retired": [each.text for each in state.wordings if RETIRED in each.marks],
            "pinned": state.pinned,
            "confidence": state.strength,
        }

    if old is None or new is None:
        return []
    before = facts(old)
    return [name for name, value in facts(new).items() if value != before[name]]


def _remarks(fields: list[str], before: MemoryRecord, after: MemoryRecord) -> list[str]:
    words = {
        **{
            name: name if field.shape is CITATIONS else in_words(name, getattr(after, name))
            for name, field in OPTIONAL.items()
        },
        "retired": "where its lines are broken",
        "topic": f"topic was {before.topic}",
        "pinned": "pinned" if after.pinned else "unpinned",
        "confidence": f"confidence {before.confidence:.2f} to {after.confidence:.2f}",
    }
    return [words[field] for field in fields if field in words] if fields else ["changed and changed back"]
