"""An event, its stored form, and the erasable texts beside it. docs/format.md is the specification."""

import json
import os
import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

TYPES = (
    *("genesis", "input", "handoff", "proposal", "validation"),
    *("approval", "commit", "merge", "purge", "note"),
)
EVENT_FILE = "event.json"
SIGNATURE_FILE = "event.sig"
PERSON_TEXT = "person.txt"
"""Holds `Name <email>`: the person for whom a transaction's events of one task were written."""

Json = dict[str, Any]

_SALT_HEADER = len(b"salt: \n\n") + 32
decode = json.JSONDecoder().decode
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


class StoredEvent(NamedTuple):
    """An event with the files that its Git commit adds."""

    event: Event
    texts: dict[str, bytes]
    """Salted files by name. A purged one is absent."""
    assets: dict[str, bytes]
    signature: bytes | None = None
    """The last event of a signed transaction has one."""


@lru_cache(maxsize=16)
def _seconds(at: str) -> float:
    """Parse a stored time. A transaction's events share one, and a replay asks each for it several times."""
    return datetime.fromisoformat(at).timestamp()


def digest(data: bytes) -> str:
    import hashlib  # It loads OpenSSL, which a read never needs.

    return hashlib.sha256(data).hexdigest()


def is_fingerprint(text: str) -> bool:
    return bool(re.fullmatch(r"SHA256:[A-Za-z0-9+/]{43}", text))


def name_of(person: str) -> str:
    return person.rpartition(" <")[0] or person


def salted(text: bytes, salt: str | None = None) -> bytes:
    """Return a text as it is stored. The salt goes when the text does, so its digest confirms no guess."""
    return b"salt: %s\n\n%s" % ((salt or os.urandom(16).hex()).encode(), text)


def unsalted(stored: bytes) -> bytes:
    return stored[_SALT_HEADER:]


def salt_of(stored: bytes) -> str:
    return stored[6 : _SALT_HEADER - 2].decode()


def folder_of(depth: int, event_id: str) -> list[str]:
    """Return where an event lives. Ten entries a level keep the trees that each commit rewrites small."""
    digits = str(depth)
    return ["events", str(len(digits)), *digits[:-1], f"{depth}-{event_id}"]


def encode(fields: Mapping[str, Any]) -> bytes:
    """Write one field a line, and one entry a line inside a field, so that `git log -p` reads well."""
    lines = []
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            entries = ",\n".join([f"  {_compact(key)}: {_compact(value[key])}" for key in sorted(value)])
            lines.append(f' "{name}": {{\n{entries}\n }}')
        else:
            lines.append(f' "{name}": {_compact(value)}')
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def load(event_id: str, raw: bytes) -> Event:
    """Read an event that `parse` has passed before."""
    return from_fields(event_id, decode(raw.decode()), raw)


def from_fields(event_id: str, fields: Json, raw: bytes) -> Event:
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
