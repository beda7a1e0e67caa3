"""The changes in a memory commit, as stored and as read back. docs/format.md is the specification."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from t2a.memory.model.decay import Strength, reinforced
from t2a.memory.model.fields import Text, text_from
from t2a.memory.model.state import NO_TEXT, RENEW, Version
from t2a.memory.model.wordings import FLAGS
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json, unsalted

TOOL_NAME = "t2a-memory"
IMPORT = "import"
"""The outcome of an import's input event, and the key of its format there."""
_readable = json.JSONEncoder(ensure_ascii=False).encode
RETURNED = "returned"
"""The check for a statement that comes back, and its part of a validation's `read`."""
ORIGIN = "origin"
"""A field of a captured fact's `input` event."""
USER_WORDS, COMMAND, FILE = "user_words", "command", "file"
"""With the first two, the input's text is the proof, which capture found in the session's transcript."""


def text_name(memory_id: str) -> str:
    """Name a memory's file in a commit. Each has its own, so that it can be erased alone."""
    return f"{memory_id}.json"


def encode_text(text: Text) -> bytes:
    fields = (f' "{name}": {_readable(value)}' for name, value in text.stored().items())
    return ("{\n" + ",\n".join(fields) + "\n}\n").encode()


def read_text(view: View, event_id: str, memory_id: str) -> Text:
    stored = view.stored_text(event_id, text_name(memory_id))
    return NO_TEXT if stored is None else decode_text(unsalted(stored))


def decode_text(encoded: bytes) -> Text:
    return text_from(json.loads(encoded))


def versions_in(view: View, commit: Event) -> Iterator[Version]:
    effect, time, texts = commit.data["effect"], commit.time, view.texts(commit)
    is_said = rests_on_words(view, effect)
    for position, change in enumerate(effect["changes"]):
        name = text_name(change["memory"])
        missing = NO_TEXT if name in commit.texts else None  # It was purged, or the change wrote none.
        text = decode_text(texts[name]) if name in texts else missing
        version = version_of(change, effect, time, text, (commit.depth, commit.id, position))
        yield version._replace(is_said=True) if is_said and version.op == "add" else version


def rests_on_words(view: View, effect: Mapping[str, Any]) -> bool:
    """Say whether an effect comes of a capture that the user's own words proved."""
    source = view.event(effect["source"])
    return source is not None and source.data.get(ORIGIN) == USER_WORDS


def version_of(
    change: Json, effect: Json, time: float, text: Text | None, order: tuple[int, str, int]
) -> Version:
    return Version(
        *order,
        change["memory"],
        change["op"],
        time,
        effect["source"],
        change.get("bases", []),
        text,
        change.get("pinned"),
        _strength(change, effect, time),
        change.get("life"),
        change.get("into"),
        change.get("words"),
        beside=change.get("beside", ()),
        revises=change.get("revises"),
        marks=_marks(change),
    )


def _marks(change: Json) -> dict[str, list[str]]:
    """Read a change's marks. A reinforcement can pass without review, so its flags are ignored."""
    refused = FLAGS if change["op"] == "reinforce" else ()
    return {at: [m for m in marks if m not in refused] for at, marks in change.get("marks", {}).items()}


def _strength(change: Json, effect: Json, time: float) -> Strength | None:
    """Compute the strength that a change sets. It depends on the commit's time, so it is not stored."""
    if "strength" in change:
        return Strength(*map(float, change["strength"]))
    if "reinforces" in change:
        base = reinforced(Strength(*change["reinforces"]).confidence(time), change.get("base"))
    elif "base" in change:
        base = float(change["base"])
    else:
        return None
    return Strength(base, time, effect["decay_rate"], effect["prune_threshold"])


def memories_in(commit: Event) -> list[str]:
    """List the memories that a commit changes or a purge names. Another tool's commit has none."""
    effect = commit.data["effect"]
    if commit.type == "purge":
        return list(effect.get("memories", []))
    return [change["memory"] for change in effect["changes"]] if commit.data["tool"] == TOOL_NAME else []


def only_renews(commit: Event) -> bool:
    effect = commit.data["effect"]
    return "reverts" not in effect and all(change["op"] == RENEW for change in effect["changes"])
