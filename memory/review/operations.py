"""Memory's operations, in one table: the fields of each, and the change that its commit stores."""

import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from t2a.memory.model.citation import citation_from
from t2a.memory.model.fields import FIELDS, OPTIONAL, STRING, STRINGS, Text
from t2a.memory.model.sameness import rule_key
from t2a.memory.model.state import ALIVE, FORGOTTEN, RENEW, SUPERSEDED, State
from t2a.store.format.event import Json

DEFAULT_TOPIC = "general"
REVERT = "revert"

PlannedChange = tuple[Json, Text | None]
"""A change as its commit will store it, and the text that it writes, if any."""


class OperationType(NamedTuple):
    required: tuple[str, ...] = ("memory_id",)
    optional: tuple[str, ...] = ()
    """With `required`, its fields in a direct command. A capsule's answer follows its schema."""
    writes: Callable[[Json, State], Json] | None = None
    """The registers that it writes in an existing memory. None if it makes a new one."""
    ends_statement: bool = False
    """Whether what its memories say now goes out of use."""


def _update(fields: Json, state: State) -> Json:
    return {"base": float(_given(fields, "confidence", state.strength.base))}


def _reinforce(fields: Json, state: State) -> Json:
    current = state.strength._replace(rate=0.0) if state.pinned else state.strength
    return {"reinforces": list(current), "base": float(_given(fields, "confidence", 0))}


def _unpin(fields: Json, state: State) -> Json:
    return {"pinned": False, **({"base": state.strength.base} if state.pinned else {})}


_CONTENT = (*OPTIONAL, "confidence")

OPERATIONS = {
    "add": OperationType(("statement",), (*_CONTENT, "pinned")),
    "update": OperationType(("memory_id", "statement"), _CONTENT, _update, ends_statement=True),
    "merge": OperationType(ends_statement=True),
    "reinforce": OperationType(optional=("confidence",), writes=_reinforce),
    "forget": OperationType(optional=("here",), writes=lambda *_: {"life": FORGOTTEN}, ends_statement=True),
    "pin": OperationType(writes=lambda *_: {"pinned": True}),
    "unpin": OperationType(writes=_unpin),
    "restore": OperationType(writes=lambda *_: {"life": ALIVE, "base": 1.0}),
    RENEW: OperationType(("memory_id", "version"), writes=lambda _, state: {"base": state.strength.base}),
    # It stands alone, and its changes follow from those of the tasks that it names.
    REVERT: OperationType(("task_id",), ("with_tasks", "by")),
}


def changes_of(
    fields: Json, states: Sequence[State], proposal_id: str, position: int, seen: Json
) -> Iterator[PlannedChange]:
    """Yield a checked operation's changes. `states` are of its memories, and `seen` is of its files."""
    op = fields["op"]
    if writes := OPERATIONS[op].writes:
        change = {"op": op, **_address(states[0]), **writes(fields, states[0])}
        yield change, _text(fields, states[0].text, seen)
        return
    # From the proposal's id, so that replicas never collide, and a commit made on two of them is one memory.
    memory_id = "m-" + sha256(f"{proposal_id} {position}".encode()).hexdigest()[:12]
    pinned = _given(fields, "pinned", any(state.pinned for state in states))
    change = {"op": op, "memory": memory_id, "base": float(_given(fields, "confidence", 1))}
    yield change | ({"pinned": True} if pinned else {}), _text(fields, _merged(states), seen)
    for state in states:
        yield {"op": "supersede", **_address(state), "life": SUPERSEDED, "into": memory_id}, None


def _address(state: State) -> Json:
    return {"memory": state.id, "bases": state.heads}


def _merged(states: Sequence[State]) -> Text:
    """Return what a new memory starts from: its parts' lists joined, and the first of their strings."""
    values: dict[str, Any] = {}
    for name, field in OPTIONAL.items():
        held = [value for state in states if (value := getattr(state.text, name))]
        if held and field.is_merged:
            values[name] = held[0] if field.shape is STRING else sum(held, ())
    return Text(DEFAULT_TOPIC, project=sum((state.text.project for state in states), ()))._replace(**values)


def _text(fields: Json, previous: Text, seen: Json) -> Text | None:
    """Return the text that an operation writes. A field that it does not give stays as it was."""
    if "statement" not in fields:
        return None
    values: dict[str, Any] = {}
    for name, field in FIELDS.items():
        value = _given(fields, name, getattr(previous, name))
        if field.shape is STRING:
            values[name] = field.tidy(value) or getattr(previous, name)
        elif field.shape is STRINGS:
            values[name] = tuple(dict.fromkeys(filter(None, map(field.tidy, value))))
    is_cited = fields.get("citations") is not None
    # An imported rule that someone rewords is theirs, and no longer its file's.
    kept = (
        each for each in previous.citations if not each.rule or each.rule == rule_key(fields["statement"])
    )
    citations = map(citation_from, seen.get("citations", ())) if is_cited else kept
    watched = tuple(map(citation_from, seen.get("watched", ())))
    if not is_cited:  # A path that is missing now is not seen, and new wording must not clear that doubt.
        found = {new.quote or new.path for new in watched}
        unseen = (old for old in previous.watched if (old.quote or old.path) not in found)
        watched += tuple(old for old in unseen if _names(fields["statement"], old.quote or old.path))
    is_about_new = values["about"] != previous.about
    values["project"] = tuple(seen.get("project", ())) if is_about_new else previous.project
    return Text(**values, citations=tuple(dict.fromkeys(citations)), watched=watched)


def _names(statement: str, path: str) -> bool:
    whole = rf"(?<![\w./-])(?:\./)?{re.escape(path)}(?![\w-]|[./]\w)"
    return bool(re.search(whole, statement.replace("\\", "/"), re.ASCII))


def _given(fields: Json, name: str, default: Any) -> Any:
    """Read a field, or its default. Agents write null for a field that they mean to omit."""
    return default if fields.get(name) is None else fields[name]
