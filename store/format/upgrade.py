"""What this t2a can read. Each format keeps every field of the one before, so no event is converted."""

from typing import Any

from t2a.store.errors import NewerFormat
from t2a.store.format.event import TYPES

FORMAT = 3
"""The one that is written."""
READABLE = (1, 2, 3)

FEATURES: tuple[str, ...] = ("citations", "collections", "renew", "roster")
"""An effect lists under `requires` each feature without which a reader would get the state wrong."""


def require_readable(fields: dict[str, Any]) -> None:
    """Raise for what a newer t2a wrote. Call it before judging the shape, or that would pass for damage."""
    if fields["format"] > FORMAT:
        raise NewerFormat(
            f"holds events of format {fields['format']}, and this t2a reads up to format {FORMAT}"
        )
    if fields["format"] > 1:
        if isinstance(fields["type"], str) and fields["type"] not in TYPES:
            raise NewerFormat(f"uses {fields['type']!r:.80}, which a newer t2a added")
        effect = fields.get("data", {}).get("effect")
        for feature in effect.get("requires", ()) if isinstance(effect, dict) else ():
            if feature not in FEATURES:
                raise NewerFormat(f"uses {feature!r:.80}, which a newer t2a added")
