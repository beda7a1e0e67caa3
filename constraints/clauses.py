"""Split English and Chinese prose into clauses."""

from __future__ import annotations

import re

# A full stop, colon or comma inside a token (app.py, a.py:42, 1,000) ends nothing.
_SENTENCE_END = r"[\n\r;。；！？]|[.!?](?!\S)|(?<=[\u3400-\u9fff])[.!?]"
_CLAUSE_END = (
    r"[，—]|,(?!\S)|(?<=[\u3400-\u9fff]),|,(?=[\u3400-\u9fff])|\s[-–]{1,2}\s"
    r"|\s(?:but|however|and then|and also)\s|但是|不过(?!滤|期)|然后|并且|而且|另外"
)


def split_sentences(text: str) -> list[str]:
    return _split(_SENTENCE_END, text)


def split_clauses(text: str) -> list[str]:
    """The clauses of a text as written, without the punctuation and conjunctions between them."""
    return _split(f"{_SENTENCE_END}|{_CLAUSE_END}", text)


def _split(boundary: str, text: str) -> list[str]:
    return [part for piece in re.split(boundary, text, flags=re.IGNORECASE) if (part := piece.strip())]
