"""Split English and Chinese prose into clauses."""

from __future__ import annotations

import re

# A full stop, colon or comma inside a token (app.py, a.py:42, 1,000) does not end a clause.
_BOUNDARY = (
    r"[\n\r;。；！？，]|[.!?,](?!\S)|(?<=[\u3400-\u9fff])[,.!?]|,(?=[\u3400-\u9fff])|\s[-–—]{1,2}\s|—"
    r"|\s(?:but|however|and then|and also)\s|但是|不过|然后|并且|而且|另外"
)


def split_clauses(text: str) -> list[str]:
    """The clauses of a text as written, without the punctuation and conjunctions between them."""
    return [clause for piece in re.split(_BOUNDARY, text, flags=re.IGNORECASE) if (clause := piece.strip())]
