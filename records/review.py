"""Decide on changes to records: their shape, versions, values and transitions."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from t2a.capsule.protocol.bounded_schema import BoundedSchema, Budget, UnusableSchema
from t2a.capsule.protocol.json_text import canonical, dump_json
from t2a.capsule.tools.case import Case, Proposed, Review
from t2a.capsule.tools.task import OUTPUT_TEXT, Erased
from t2a.constraints.model.violation import Violation, pointer
from t2a.records import model, queries
from t2a.records.defining import compiled
from t2a.records.queries import RecordVersion
from t2a.store.format.event import Event, Json, digest

_ENOUGH = 100
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def excess(proposal: Any) -> Iterator[Violation]:
    changes = proposal.get("changes") if isinstance(proposal, dict) else None
    if not isinstance(changes, list):
        return
    if len(changes) > model.TRANSACTION_CHANGES:
        message = f"a transaction has at most {model.TRANSACTION_CHANGES:,} changes. Split it."
        yield _limit("/changes", message)
        return
    total = 0
    for index, change in enumerate(changes):
        key, value = (change.get("key"), change.get("value")) if isinstance(change, dict) else (None, None)
        text = _encode(value)
        key_size = len(key.encode(errors="replace")) if isinstance(key, str) else 0
        size = len(text.encode(errors="replace"))
        total += key_size + size
        if key_size > model.KEY_BYTES:
            yield _limit(f"/changes/{index}/key", f"a key has at most {model.KEY_BYTES} bytes. Shorten it.")
        if size > model.VALUE_BYTES:
            message = f"a value has at most {model.VALUE_BYTES >> 10} KiB. Split it into several records."
            yield _limit(f"/changes/{index}/value", message)
        elif text.count("{") + text.count("[") > model.VALUE_DEPTH and _is_too_deep(value):
            message = f"a value nests at most {model.VALUE_DEPTH} levels. Flatten it."
            yield _limit(f"/changes/{index}/value", message)
    if total > model.TRANSACTION_BYTES:
        yield _limit("/changes", f"a transaction has at most {model.TRANSACTION_BYTES >> 20} MiB. Split it.")


def _limit(path: str, message: str) -> Violation:
    return Violation("limit", "too_large", path, message)


def _is_too_deep(value: Any) -> bool:
    nests = (dict, list, tuple)
    level = [value] if isinstance(value, nests) else []
    for _ in range(model.VALUE_DEPTH):
        parts = (part.values() if isinstance(part, dict) else part for part in level)
        level = [child for part in parts for child in part if isinstance(child, nests)]
    return bool(level)


class _CompiledDefinition(NamedTuple):
    version: int
    schema: BoundedSchema
    transitions: BoundedSchema | None


class _Rejected(Exception):
    """Rejects one change. Its arguments are a check, a code, a pointer below the change, and a message."""


def review(case: Case, built_in: Mapping[str, BoundedSchema] | None = None) -> Review:
    """Review changes to declared collections, or to `built_in` ones, given with their schemas."""
    return _Reviewer(case, built_in or {}).run()


class _Reviewer:
    def __init__(self, case: Case, built_in: Mapping[str, BoundedSchema]) -> None:
        self._case, self._view = case, case.view
        size = len(case.view.text(case.proposal, OUTPUT_TEXT) or b"")
        self._budget = Budget(size, is_exact=case.versions.get(model.RECORDS_TOOL) != "1")
        held = case.read_when_held()
        self._held = None if held is None else {(*read[1:],) for read in held.get("versions", ())}
        """The commit and record of each version on which it was held."""
        self._rules = {name: _CompiledDefinition(1, schema, None) for name, schema in built_in.items()}
        self._seen: set[tuple[str, str]] = set()
        self._violations: list[Violation] = []
        self._holds: list[Violation] = []
        self._changes: list[Json] = []
        self._texts: dict[str, bytes] = {}
        self._proposed: list[tuple[str, Proposed]] = []
        self._read: list[list[Any]] = []
        self._definitions: list[str] = []

    def run(self) -> Review:
        case = self._case
        effect: Json = {"requires": [model.FEATURE], "changes": self._changes}
        try:
            if case.task.handoff:
                fixed = {"collection": case.task.handoff.data["collection"]}
                # An agent replaces only what it says that it has seen.
                changes = [{"expect": 0, **change, **fixed} for change in case.output["changes"]]
            elif "revert" in case.output:
                effect["reverts"], changes = self._reversal(case.output["revert"])
            else:
                changes = case.output["changes"]
            if case.versions:  # A new proposal has passed its limits, but a forged one need not have.
                self._violations += excess({"changes": changes})
        except _Rejected as error:
            changes = []
            self._violations.append(Violation(*error.args))
        for index, change in enumerate(changes):
            place = f"/changes/{index}"
            try:
                self._consider(place, change)
            except _Rejected as error:
                check, code, path, message = error.args
                self._violations.append(Violation(check, code, place + path, message))
            except UnusableSchema as error:
                message = f"{change['key']}: the collection's schema {error}."
                self._violations.append(Violation("schema", "too_costly", place, message))
                break
            if len(self._violations) >= _ENOUGH:
                break
        if case.task.handoff and case.task.handoff.data.get("hold"):
            self._holds.append(Violation("review", "asked_for", "", "this task asks a person to approve it."))
        read = {"versions": self._read, "definitions": self._definitions}
        read = {name: facts for name, facts in read.items() if facts}
        return Review(self._violations, self._holds, effect, self._texts, read, self._proposed)

    def _consider(self, place: str, change: Json) -> None:
        name, key, new = change["collection"], _key_of(change), change.get("value")
        rules = self._rules.get(name) or self._rules_of(name)
        if (name, key) in self._seen:
            raise _Rejected("record", "repeated_key", "/key", f"{key}: the key comes twice. Keep one change.")
        self._seen.add((name, key))
        if (new is None) != (change.get("delete") is True):
            message = f"{key}: give either a value other than null, or a deletion."
            raise _Rejected("record", "no_value", "/value", message)
        latest = self._heads(name, key)
        sides = queries.sides_of(latest) or [None]
        number = queries.number_of(latest, sides)
        _require_expected(key, change, 0 if sides[0] is None else number)
        proposed = Proposed(name, key, "delete" if new is None else "put", sides[0], new)
        text = dump_json({"key": key, "value": new}, indent=None)
        faults = [] if new is None else rules.schema.faults(new, len(text), self._budget)
        for keyword, path, message in faults:
            where = f"{place}/value{pointer(*path)}"
            self._violations.append(Violation("schema", keyword, where, _about(key, path, message)))
        if rules.transitions and not faults:
            self._check_transition(place, rules.transitions, latest, proposed, len(text))

        # Someone may have read a void version, and their `expect` must never match another.
        void = self._noted(queries.void_after(self._view, name, key, number))
        number = max((version.number for version in void), default=number)
        record_id = min(v.record_id for v in latest) if latest else self._new_id(place)
        listed = {"collection": name, "record": record_id, "version": number + 1, "definition": rules.version}
        listed |= {"bases": sorted(version.event_id for version in latest)} if latest else {}
        self._changes.append(listed | ({"delete": True} if new is None else {}))
        self._texts[model.text_name(record_id)] = text
        self._proposed.append((f"{place}/value", proposed))

    def _heads(self, name: str, key: str) -> list[RecordVersion]:
        latest = self._noted(queries.heads(self._view, name, key))
        if self._held is not None and any((v.event_id, v.record_id) not in self._held for v in latest):
            message = (
                f"{key}: it changed after this was proposed. Nothing was done. Read it and propose again."
            )
            raise _Rejected("stale", "changed_since_held", "", message)
        return latest

    def _new_id(self, place: str) -> str:
        """Make a record's id from its proposal. A digest of its key would confirm a guess after a purge."""
        return "r-" + digest(f"{self._case.proposal.id} {place}".encode())[:16]

    def _noted(self, versions: list[RecordVersion]) -> list[RecordVersion]:
        self._read += [[version.depth, version.event_id, version.record_id] for version in versions]
        return versions

    def _rules_of(self, name: str) -> _CompiledDefinition:
        defined = queries.definition(self._view, name)
        remedy = "Declare it with `t2a collection add`."
        if defined is None:
            raise _Rejected("record", "no_collection", "/collection", f"there is no {name!r:.80}. {remedy}")
        self._definitions.append(defined.event_id)
        try:
            rules = queries.rules_in(self._view, defined)
        except Erased:
            message = f"the schema of {name} was purged. {remedy}"
            raise _Rejected("record", "no_collection", "", message) from None
        transitions = compiled(rules["transitions"]) if "transitions" in rules else None
        self._rules[name] = _CompiledDefinition(defined.version, compiled(rules["schema"]), transitions)
        return self._rules[name]

    def _check_transition(
        self, place: str, rules: BoundedSchema, latest: list[RecordVersion], change: Proposed, size: int
    ) -> None:
        key, old, new, sides = change.key, change.old, change.new, queries.sides_of(latest) or [None]
        before = sum(len(version.text or b"") for version in latest)
        self._budget.left += before
        faults = [rules.faults({"old": side, "new": new}, size + before, self._budget) for side in sides]
        # Two sides may each forbid the other, and the conflict must still be able to end.
        if sides[1:] and any(faults) and (not all(faults) or canonical(new) in map(canonical, sides)):
            message = f"{key}: it settles a conflict with a change that is not legal from every side."
            self._holds.append(Violation("transition", "settles_conflict", place, message))
            return
        for keyword, path, message in next(filter(None, faults), ()):
            field = path[1:] if path[:1] in (("old",), ("new",)) else ()
            message = f"this {'deletion' if new is None else 'change'} is not a legal transition: {message}"
            if not field and isinstance(old, dict) and isinstance(new, dict):
                changed = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
                message += f". It changes {', '.join(changed[:10]) or 'nothing'}"
            where = f"{place}/value{pointer(*field)}"
            self._violations.append(Violation("transition", keyword, where, _about(key, field, message)))

    def _reversal(self, named: str | list[str]) -> tuple[str | list[str], list[Json]]:
        tasks = dict.fromkeys([named] if isinstance(named, str) else named)
        commits = sorted(map(self._commit_of, tasks), key=lambda commit: commit.order, reverse=True)
        values: dict[tuple[str, str], list[Any]] = {}
        for commit in commits:
            for version in self._noted(queries.written_by(self._view, commit)):
                name, key = version.collection, version.key
                before = self._noted(queries.bases_of(self._view, version))
                if len(before) < len(version.bases.split()) or not all(v.text for v in (version, *before)):
                    message = "a value that it needs was purged. Put the record anew."
                    raise _Rejected("revert", "purged", "", message)
                if any(v.event_id in self._view.withdrawn for v in before):
                    message = f"the value of {key} before it is void. Put it anew."
                    raise _Rejected("revert", "void", "", message)
                now = values.get((name, key)) or queries.sides_of(self._heads(name, key))
                if canonical(now) != canonical([version.value]):
                    message = (
                        f"{key} has changed since. Name the later change too, or put the value that you want."
                    )
                    raise _Rejected("revert", "changed_since", "", message)
                values[name, key] = queries.sides_of(before)[:1] or [None]
        changes = [
            {"collection": name, "key": key} | ({"delete": True} if old is None else {"value": old})
            for (name, key), (old,) in values.items()
            if canonical([old]) != canonical(queries.sides_of(queries.heads(self._view, name, key)))
        ]
        if not changes:
            raise _Rejected("revert", "nothing_to_undo", "", "nothing is left to undo.")
        return [commit.id for commit in commits] if commits[1:] else commits[0].id, changes

    def _commit_of(self, task_id: str) -> Event:
        commit = self._view.commit_of(task_id)
        if commit is None or commit.data["tool"] != self._case.task.tool:
            message = f"{task_id} changed no record, so there is nothing to undo."
            raise _Rejected("revert", "not_committed", "", message)
        return commit


def _key_of(change: Json) -> str:
    key = change.get("key")
    # Not `isprintable`, whose answer changes with the version of Unicode.
    if isinstance(key, str) and key and not _CONTROL.search(key):
        return key
    raise _Rejected(
        "record", "bad_key", "/key", "a key is text that is not empty, and has no control character."
    )


def _require_expected(key: str, change: Json, number: int) -> None:
    expected = change.get("expect")
    if expected is not None and (type(expected) is not int or expected != number):
        now = f"is at version {number}" if number else "does not exist (version 0)"
        message = f"{key}: it {now}, but version {expected!r:.20} was expected. Read it again."
        raise _Rejected("version", "stale_version", "/expect", message)
    if change.get("delete") is True and not number:
        raise _Rejected("record", "no_record", "/key", f"{key}: there is no such record to delete.")


def _about(key: str, path: tuple[str | int, ...], message: str) -> str:
    return f"{key}{' ' if path else ''}{pointer(*path)}: {message}."
