"""Keep stored text from acting on whatever shows it."""

from __future__ import annotations

import re

UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Control characters, and the marks that reorder or break a line on the screen."""
# An underscore between letters or digits starts no emphasis, so snake_case stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]|(?<=[a-z]):(?=//)|(?<=\bwww)\.")
_LIST_NUMBER = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")


def visible(text: str) -> str:
    """Escape what a terminal would act on. Line feeds and tabs stay."""
    return UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown_text(text: str) -> str:
    """One line of Markdown that renders as this text and nothing else: no link, image, markup or block."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(text.strip()))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped).replace("\n", "<br>")
