"""Many shared Cursor rules are written like JavaScript. Respell those as Markdown, line for line."""

import re

from t2a.memory.formats.entries import Parsed

_OPENING = re.compile(r"const (\w+) = ([\[`])")
_STRING = re.compile(r"([\"'])(.*)\1,?")
_ITEM = re.compile(r"\s*(?:[-*]|\d+\.) ")
_TITLE_WORDS = 6


def as_markdown(lines: list[str], found: Parsed) -> list[str]:
    """Return `lines` unchanged, unless they declare lists of rules as constants under // comments."""
    if (
        not any(_OPENING.fullmatch(line.rstrip()) for line in lines)
        or not any(line.startswith("// ") for line in lines)
        or any(line.startswith(("```", "~~~", "# ", "## ")) for line in lines)
    ):
        return lines
    result: list[str] = []
    inside = ""
    titled = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        text = line.strip()
        if inside and text in ("];", "]", "`;", "`"):
            line, inside, titled = "```" if inside == "code" else "", "", False
        elif inside == "[" and (string := _STRING.fullmatch(text)):
            line = f"- {string[2]}"
        elif not inside and (opening := _OPENING.fullmatch(text)):
            found.note(len(result) + 1, f"kept what 'const {opening[1]}' holds, without the declaration")
            if opening[2] == "`" and not _ITEM.match(following):
                line, inside = "```", "code"
            else:
                line, inside = "" if titled else f"## {opening[1]}", opening[2]
        elif not inside and text.startswith("//"):
            line = text[2:].strip()
            if line and not following.strip() and len(line.split()) <= _TITLE_WORDS and line[-1] not in ".:":
                line, titled = f"## {line}", True
        result.append(line)
    return result
