"""Change one value in JSON text, and leave every other character as it is, comments included."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from t2a.hosts.settings.files import BadFile, line_end_of

Keys = Sequence[str | int]
_DECODER = json.JSONDecoder()
_COMMENT = r"//[^\r\n]*|/\*.*?(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf'"(?:[^"\\]++|\\.)*+"?|({_COMMENT})', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    plain = _plain(text)
    try:
        settings = json.loads(plain if plain.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise BadFile(f"it is not valid JSON ({error}). Repair it, and run this again.") from None
    if not isinstance(settings, dict):
        raise BadFile("it does not hold a JSON object. Repair it, and run this again.")
    return settings


def refuse_comments(text: str) -> None:
    if _plain(text) != text:
        raise BadFile("it has comments, which its host does not accept. Remove them, and run this again.")


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making what is missing on the way. An index past a list's end appends to it."""
    if not _plain(text).strip():
        text = line_end_of(text).join([*filter(None, [text.rstrip()]), "{}", ""])
    plain = _plain(text)
    start = end = _skip(plain, 0)
    for depth, key in enumerate(keys):
        # Of repeated keys the last one counts, as it does for the host.
        members = _members(plain, start)
        member = {member.key: member for member in members}.get(key)
        if member is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, start, members, key, value)
        start, end = member.value_start, member.end
    indent = _indent_at(text, start) if re.search("[\r\n]", text[start:end]) else None
    return text[:start] + _render(text, value, indent) + text[end:]


def remove(text: str, keys: Keys) -> str:
    plain = _plain(text)
    value_start = _skip(plain, 0)
    for key in keys:
        opening, members = value_start, _members(plain, value_start)
        index = max(index for index, member in enumerate(members) if member.key == key)
        value_start = members[index].value_start
    start, end = members[index].start, members[index].end
    if members[index + 1 :]:
        comma = plain.index(",", end)
        return text[:start] + (text[end:comma] + text[comma + 1 :]).lstrip()
    before, after = text[:start], text[end:]
    if index:
        comma = plain.rindex(",", 0, start)
        before = text[:comma] + text[comma + 1 : start]
    elif not text[opening + 1 : start].strip() and after.lstrip()[0] in "]}":
        after = after.lstrip()
    # A line comment must keep its line end, or it would swallow what follows.
    ends_in_comment = _plain(before).rstrip() != _plain(before.rstrip())
    if ends_in_comment and after.lstrip(" \t")[0] not in "\r\n":
        return before + after
    return before.rstrip() + after


def _plain(text: str) -> str:
    """Turn comments into spaces, so that all else keeps its line and position."""
    return _STRING_OR_COMMENT.sub(
        lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text
    )


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, value_start = len(members), start
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, start)
            value_start = _skip(text, after_key)
        end = _DECODER.raw_decode(text, value_start)[1]
        members.append(_Member(key, start, value_start, end))
        start = _skip(text, end)
    return members


def _append(text: str, opening: int, members: list[_Member], key: str | int, value: Any) -> str:
    """Add a last member, after any comments that follow the one before."""
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    line_end, outer = line_end_of(text), _indent_at(text, opening)
    end = members[-1].end if members else opening + 1
    closing = _skip(_plain(text), end)
    comments = text[end:closing].rstrip()
    if not members:
        indent = outer + _indent_step(text)
        body = f"{comments}{line_end}{indent}{label}{_render(text, value, indent)}{line_end}{outer}"
        return text[:end] + body + text[closing:]
    has_own_line = comments or re.search("[\r\n]", text[opening : members[0].start])
    own = _indent_at(text, members[-1].start) if has_own_line else None
    gap = " " if own is None else line_end + own
    return f"{text[:end]},{comments}{gap}{label}{_render(text, value, own)}{text[end + len(comments) :]}"


def _render(text: str, value: Any, indent: str | None) -> str:
    """Write a value in the layout of `text`, or on one line if there is no indent."""
    if indent is None:
        return json.dumps(value)
    return json.dumps(value, indent=_indent_step(text)).replace("\n", line_end_of(text) + indent)


def _indent_step(text: str) -> str:
    first = re.search(r'[\r\n]([ \t]+)"', text)
    return first[1] if first else "  "


def _indent_at(text: str, position: int) -> str:
    line = text[max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
