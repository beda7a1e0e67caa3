"""An event, its stored form, and the erasable texts beside it. docs/format.md is the specification."""

import json
import os
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from t2a.schemas.events import TYPES
from t2a.store.errors import Damage
from t2a.store.format.upgrade import READABLE, require_readable

EVENT_FILE = "event.json"
SIGNATURE_FILE = "event.sig"

Json = dict[str, Any]

_SALT_HEADER = len(b"salt: \n\n") + 32
_NAME = r"[a-z0-9][a-z0-9._-]{0,63}"
_is_name = re.compile(_NAME).fullmatch
_is_file_name = re.compile(rf"(?!event\.){_NAME}").fullmatch
_is_digest = re.compile(r"[0-9a-f]{64}").fullmatch
is_fingerprint = re.compile(r"SHA256:[A-Za-z0-9+/]{43}").fullmatch
_is_outcome = re.compile(r"[a-z0-9_ ,]{0,100}").fullmatch
_decode = json.JSONDecoder().decode
_compact = json.JSONEncoder(sort_keys=True, allow_nan=False).encode


class Event(NamedTuple):
    id: str
    type: str
    parents: list[str]
    depth: int
    at: str
    actor: str
    task_id: str | None
    outcome: str
    """A few structural words, such as `accepted`; never free text."""
    data: Json
    texts: dict[str, str]
    """The salted digest of each text file, by name."""
    assets: dict[str, str]
    """The digest of each built-in prompt or schema, by name."""
    raw: bytes
    format: int
    signer: str | None = None
    """The fingerprint of the device's key that signs its transaction."""
    continues: bool = False
    """Whether its parent is of the same signed transaction, and so needs no signature of its own."""

    @property
    def time(self) -> float:
        return _seconds(self.at)

    @property
    def order(self) -> tuple[int, str]:
        return self.depth, self.id


class Record(NamedTuple):
    """An event with the files that its Git commit adds."""

    event: Event
    texts: dict[str, bytes]
    """Salted files by name. A purged one is absent."""
    assets: dict[str, bytes]
    signature: bytes | None = None
    """The last event of a signed transaction has one."""


@lru_cache(maxsize=16)
def _seconds(at: str) -> float:
    """A transaction's events share one time, and a replay asks each for it several times."""
    return datetime.fromisoformat(at).timestamp()


@cache
def _sha256() -> Callable[[bytes], Any]:
    from hashlib import sha256  # It loads OpenSSL, which a read never needs.

    return sha256


def digest(data: bytes) -> str:
    return str(_sha256()(data).hexdigest())


def salted(text: bytes, salt: str | None = None) -> bytes:
    """A text as it is stored. The salt goes when the text does, so its digest confirms no guess."""
    return b"salt: %s\n\n%s" % ((salt or os.urandom(16).hex()).encode(), text)


def unsalted(stored: bytes) -> bytes:
    return stored[_SALT_HEADER:]


def salt_of(stored: bytes) -> str:
    return stored[6 : _SALT_HEADER - 2].decode()


def folder_of(depth: int, event_id: str) -> list[str]:
    """Where an event lives. Ten entries a level keep the trees that each commit rewrites small."""
    digits = str(depth)
    return ["events", str(len(digits)), *digits[:-1], f"{depth}-{event_id}"]


def encode(fields: Mapping[str, Any]) -> bytes:
    """One field a line, and one entry a line inside a field, so that `git log -p` reads well."""
    lines = []
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            entries = ",\n".join([f"  {_compact(key)}: {_compact(value[key])}" for key in sorted(value)])
            lines.append(f' "{name}": {{\n{entries}\n }}')
        else:
            lines.append(f' "{name}": {value if type(value) is int else _compact(value)}')
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def load(event_id: str, raw: bytes) -> Event:
    """Read an event that `parse` has passed before."""
    return _from_fields(event_id, _decode(raw.decode()), raw)


def parse(raw: bytes, expected_id: str | None = None) -> Event:
    """Read an event from anywhere, checking its shape. Unknown fields stay in `raw`."""
    event_id = digest(raw)
    if expected_id not in (None, event_id):
        raise Damage(f"its {EVENT_FILE} was edited", expected_id)
    try:
        fields = _decode(raw.decode())
        require_readable(fields)
        event = _from_fields(event_id, fields, raw)
        sound = type(event.format) is int and event.format in READABLE and _is_sound(event)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        sound = False
    if not sound:
        raise Damage(f"its {EVENT_FILE} is not a well-formed event", event_id)
    return event


def _from_fields(event_id: str, fields: Json, raw: bytes) -> Event:
    return Event(
        event_id,
        fields["type"],
        fields["parents"],
        fields["depth"],
        fields["at"],
        fields["actor"],
        fields.get("task_id"),
        fields.get("outcome", ""),
        fields.get("data", {}),
        fields.get("texts", {}),
        fields.get("assets", {}),
        raw,
        fields["format"],
        fields.get("signer"),
        fields.get("continues", False),
    )


def _is_sound(event: Event) -> bool:
    # Task ids and file names become paths, and the actor and outcome go into Git's headers.
    return bool(
        event.type in TYPES
        and type(event.depth) is int
        and event.depth >= 0
        and event.parents == sorted(set(event.parents))
        and all(map(_is_digest, event.parents))
        and (event.type == "genesis") == (not event.parents)
        and (event.type == "merge") == (len(event.parents) > 1)
        and event.at.endswith("Z")
        and event.time >= 0
        and (event.actor.isprintable() or _fits_a_header(event.actor))
        and (event.task_id is None or _is_name(event.task_id))
        and _is_outcome(event.outcome)
        and (event.signer is None or is_fingerprint(event.signer))
        and (event.continues is False or (event.continues is True and len(event.parents) == 1))
        and isinstance(event.data, dict)
        and _are_files(event.texts)
        and _are_files(event.assets)
    )


def _are_files(digests: dict[str, str]) -> bool:
    return digests == {} or (
        all(map(_is_file_name, digests.keys())) and all(map(_is_digest, digests.values()))
    )


def _fits_a_header(actor: str) -> bool:
    """What is printable grows with each version of Unicode, so only what never will be is refused."""
    return not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", actor)
