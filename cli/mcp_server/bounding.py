"""Keep a result small enough for an agent's context, and say what was left out."""

import json
from collections import Counter
from typing import Any

from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.constraints.language.invisible import escape_invisible
from t2a.constraints.model.violation import pointer
from t2a.store.format.event import Json

RESULT_BYTES = 48_000
_LATEST_LAST = ("versions",)
"""Lists whose end matters most. The others are best first."""


def bounded(result: Json, *, is_screened: bool = False) -> bytes:
    """Encode a result as JSON that fits. `truncated` then says how much was cut, by JSON pointer.

    Each string that holds a secret is withheld, unless the result `is_screened` already.
    """
    result = result if is_screened else _screened(result)
    encoded = _encoded(result)
    cut: Counter[str] = Counter()
    while (excess := len(encoded) - RESULT_BYTES) > 0:
        place, count = _shrink_largest(result, excess)
        cut[place] += count
        encoded = _encoded({**result, "truncated": cut})
    return encoded


def _encoded(value: Any) -> bytes:
    """Encode a value. A host decodes JSON for its model, so invisible characters are escaped twice."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return escape_invisible(
        text, lambda run: run.encode("unicode_escape").decode().replace("\\", "\\\\")
    ).encode()


def _shrink_largest(result: Json, excess: int) -> tuple[str, int]:
    """Cut the largest list or string by at most about half. Return its pointer, and how much went."""
    path: list[Any] = []
    part: Any = result
    while isinstance(part, dict) or (isinstance(part, list) and len(part) == 1):
        parent = part
        members = part.items() if isinstance(part, dict) else enumerate(part)
        key, part = max(members, key=lambda member: len(_encoded(member[1])))
        path.append(key)
    size = len(_encoded(part))
    share = min(excess, size // 2) / size
    kept = max(1, min(len(part) - 1, int(len(part) * (1 - share))))
    parent[key] = part[-kept:] if key in _LATEST_LAST else part[:kept]
    return pointer(*path), len(part) - kept


def _screened(value: Any) -> Any:
    if isinstance(value, dict):
        return {_screened(key): _screened(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_screened, value))
    return withheld_if_secret(value) if isinstance(value, str) else value
