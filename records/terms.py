"""The terms under which a record is indexed."""

import json
import re
from typing import Any

from t2a.store.cache.view import View

NAME = "records"
ANY = "*"
"""The term of a record that has too many fields to index, and so may match any."""
_MOST_FIELDS = 64
_LONGEST_TERM = 120
_NAMESPACE_PART = r'"(?:[^"\\]|\\.)*",?'
_encode = json.JSONEncoder().encode


def term(field: str, value: Any) -> str:
    """Make the index term of a field's value. Unequal values may share one, so a match must be confirmed."""
    plain = int(value) if isinstance(value, float) and value.is_integer() else value
    return _encode(f"{field}={plain}"[:_LONGEST_TERM])


def recency(view: View, depth: int, event_id: str) -> str:
    """Write a commit's time and place as text that sorts the same on every replica. It ends in the id."""
    return f"{view.stamp_of(event_id)} {depth:012} {event_id}"


def terms_of(view: View, key: str, value: Any, order: tuple[int, str]) -> set[tuple[str, str]]:
    """List the terms under which a version is found, each with its recency if it is a namespace.

    They are its plain top-level fields and, for a key such as `["a","name"]`, the namespaces `[` and `["a",`.
    """
    fields = value if isinstance(value, dict) else {}
    found = {(term(name, held), "") for name, held in fields.items() if not isinstance(held, dict | list)}
    if len(fields) > _MOST_FIELDS:
        found = {(ANY, "")}
    if value is not None and key.startswith('["'):
        ends = [part.end() for part in re.finditer(_NAMESPACE_PART, key) if part[0].endswith(",")]
        found |= {(key[:end], recency(view, *order)) for end in (1, *ends)}
    return found
