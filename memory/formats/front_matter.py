"""The flat keys of a Markdown file's front matter.

Not a YAML parser, on purpose: Cursor writes `globs: **/*.ts`, which YAML refuses.
"""

import re
from collections.abc import Collection

from t2a.memory.formats.entries import Parsed

_KEY = re.compile(r"(\w[\w-]*):(?:\s+(.*))?$")
# The commas in src/*.{ts,{c,m}js} do not separate values.
_VALUE = re.compile(r"(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+\}|[^,\n])+")
_NO_VALUE = ("", "|", "|-", ">", ">-", "null", "~")


class FrontMatter:
    """Takes the front matter out of `lines`, leaving blanks so that line numbers hold."""

    def __init__(self, lines: list[str]) -> None:
        self._rows: list[tuple[int, str, str]] = []
        """Each line's number, key and value. A comment has no key."""
        filled = ((number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip())
        if next(filled, (0, ""))[1] != "---":
            return
        rows, key = list[tuple[int, str, str]](), ""
        for number, line in filled:
            if line in ("---", "...") and key:
                self._rows, lines[:number] = rows, [""] * number
                return
            if match := _KEY.match(line):
                key = match[1]
                rows.append((number, key, match[2] or ""))
            elif key and line.startswith((" ", "\t", "- ")):
                rows.append((number, key, line.strip().removeprefix("- ")))
            elif line.startswith("#"):
                rows.append((number, "", line))
            else:
                return  # Prose between two horizontal rules.

    def __contains__(self, key: str) -> bool:
        return any(each == key for _, each, _ in self._rows)

    def text(self, key: str) -> str:
        return " ".join(self._lines(key)).strip("\"' ")

    def values(self, key: str) -> list[str]:
        """Read a list in any of its spellings: one value a line, in brackets, or between commas."""
        text = "\n".join(self._lines(key))
        if text.startswith("[") and text.endswith("]"):
            text = text[1:-1]
        return [value for each in _VALUE.findall(text) if (value := each.strip("\"' "))]

    def note_unused(self, used: Collection[str], found: Parsed) -> None:
        if unused := [row for row in self._rows if row[1] not in used]:
            text = "; ".join(f"{key}: {value}" if key else value for _, key, value in unused)
            found.note(unused[0][0], f"the front matter {text!r} is in no statement")

    def _lines(self, key: str) -> list[str]:
        return [value for _, each, value in self._rows if each == key and value not in _NO_VALUE]
