"""Read an event from anywhere, and refuse one that is not well formed."""

import re

from t2a.store.errors import Damage
from t2a.store.format.event import EVENT_FILE, TYPES, Event, decode, digest, from_fields, is_fingerprint
from t2a.store.format.upgrade import READABLE, require_readable

_NAME = r"[a-z0-9][a-z0-9._-]{0,63}"
_is_name = re.compile(_NAME).fullmatch
_is_file_name = re.compile(rf"(?!event\.){_NAME}").fullmatch
_is_digest = re.compile(r"[0-9a-f]{64}").fullmatch
_is_outcome = re.compile(r"[a-z0-9_ ,]{0,100}").fullmatch


def parse(raw: bytes, expected_id: str | None = None) -> Event:
    """Read an event's file. Fields that this t2a does not know stay in `raw`."""
    event_id = digest(raw)
    if expected_id not in (None, event_id):
        raise Damage(f"its {EVENT_FILE} was edited", expected_id)
    try:
        fields = decode(raw.decode())
        require_readable(fields)
        event = from_fields(event_id, fields, raw)
        sound = type(event.format) is int and event.format in READABLE and _is_sound(event)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        sound = False
    if not sound:
        raise Damage(f"its {EVENT_FILE} is not a well-formed event", event_id)
    return event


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
        and _fits_a_header(event.actor)
        and (event.task_id is None or _is_name(event.task_id))
        and _is_outcome(event.outcome)
        and (event.signer is None or is_fingerprint(event.signer))
        and (event.continues is False or (event.continues is True and len(event.parents) == 1))
        and isinstance(event.data, dict)
        and _are_files(event.texts)
        and _are_files(event.assets)
    )


def _are_files(digests: dict[str, str]) -> bool:
    return all(map(_is_file_name, digests.keys())) and all(map(_is_digest, digests.values()))


def _fits_a_header(actor: str) -> bool:
    """Refuse only characters that will never be printable, since each version of Unicode adds to the rest."""
    return not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", actor)
