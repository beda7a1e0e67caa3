"""What became of records between two points, field by field."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from t2a.capsule.protocol.json_text import canonical
from t2a.capsule.protocol.screening import withheld_if_secret, without_secrets
from t2a.capsule.tools.comparison import Comparison, Deferred, DiffEntry, DiffStep, undo_of
from t2a.constraints.model.violation import pointer
from t2a.records import queries
from t2a.records.model import Record
from t2a.records.terms import NAME
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

_ABSENT: Any = object()


class RecordChange(NamedTuple):
    collection: str
    key: str
    old: Record[Any] | None
    new: Record[Any] | None
    steps: list[DiffStep]

    @property
    def name(self) -> str:
        return f"{self.collection}/{withheld_if_secret(self.key)}"

    @property
    def label(self) -> str:
        if self.new is None:
            return "deleted"
        if self.new.conflicts:
            return "conflict"
        return "changed" if self.old else "added"

    @property
    def fate(self) -> str:
        return "at its earlier value" if self.new else "deleted"

    @property
    def is_real(self) -> bool:
        """Whether the values differ, if only in a secret that `lines` withholds, or either is in conflict."""
        old, new = (record and canonical(record.value) for record in (self.old, self.new))
        return old != new or any(record and record.conflicts for record in (self.old, self.new))

    @property
    def lines(self) -> list[tuple[str, str]]:
        lines = [
            (sign, f"{path or 'value'}: {_shown(value)}")
            for path, *pair in self._changed_fields()
            for sign, value in zip("-+", pair, strict=True)
            if value is not _ABSENT
        ]
        sides = self._other_sides()
        return [*lines, *((" ", f"other side: {'deleted' if v is None else _shown(v)}") for v in sides)]

    @property
    def undo(self) -> list[str]:
        return undo_of(self.steps)

    def to_json(self) -> Json:
        fields = [
            {"path": path} | {side: v for side, v in (("old", old), ("new", new)) if v is not _ABSENT}
            for path, old, new in self._changed_fields()
        ]
        return {
            "collection": self.collection,
            "key": withheld_if_secret(self.key),
            "change": self.label,
            "fields": fields,
            "conflicts": self._other_sides(),
            "steps": [step._asdict() for step in self.steps],
            "undo": self.undo,
        }

    def _changed_fields(self) -> Iterator[tuple[str, Any, Any]]:
        values = (without_secrets(record.value) if record else _ABSENT for record in (self.old, self.new))
        return _differences("", *values)

    def _other_sides(self) -> list[Any]:
        return list(map(without_secrets, self.new.conflicts)) if self.new else []


def _differences(path: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    before: Any = {} if old is _ABSENT else old
    after: Any = {} if new is _ABSENT else new
    if isinstance(before, dict) and isinstance(after, dict) and (before or after):
        for name in before | after:
            yield from _differences(path + pointer(name), before.get(name, _ABSENT), after.get(name, _ABSENT))
    elif old is not new and (old is _ABSENT or new is _ABSENT or canonical(old) != canonical(new)):
        yield path, old, new


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def compare(comparison: Comparison, tool: str) -> list[DiffEntry]:
    steps: dict[str, list[DiffStep]] = {}
    new_records = set()
    for commit in comparison.unsettled:
        if commit.data["tool"] == tool and (step := comparison.steps.get(commit.id)):
            for name, is_only_version in _written_by(comparison.present, commit):
                steps.setdefault(name, []).append(step)
                if is_only_version:
                    new_records.add(name)

    def read(name: str) -> RecordChange:
        collection, _, key = name.partition("/")
        old, new = (queries.get(point, collection, key) for point in (comparison.first, comparison.second))
        return RecordChange(collection, key, old, new, steps[name])

    changes: list[DiffEntry] = []
    for name in sorted(steps):
        if name in new_records:  # It exists at one point only, so it has changed whatever its value.
            changes.append(Deferred(name, steps[name], read))
        elif (change := read(name)).is_real:
            changes.append(change)
    return changes


def _written_by(view: View, commit: Event) -> list[tuple[str, bool]]:
    """List a commit's records as `COLLECTION/KEY`, each with whether it has no other version."""
    query = """SELECT collection || '/' || key, bases = '' AND 1 = (SELECT count(*) FROM record_versions
            WHERE collection = own.collection AND key = own.key)
        FROM record_versions AS own WHERE depth = ? AND event_id = ? AND key IS NOT NULL"""
    return view.tables_of(NAME).execute(query, commit.order).fetchall()
