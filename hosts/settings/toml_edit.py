"""Change one table in TOML text, and keep every other setting and comment."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any

import tomlkit
from tomlkit.items import Comment, InlineTable, Table

from t2a.hosts.settings.files import BadFile, line_end_of


def parse(text: str) -> dict[str, Any]:
    try:
        # As text, since a NaN would not equal itself when an edit is checked.
        return tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"it is not valid TOML ({error}). Repair it, and run this again.") from None


def put(text: str, section: str, name: str, table: Mapping[str, Any]) -> str:
    """Give `[section.name]` these keys. Others that it has stay."""
    before = parse(text)
    siblings = before.get(section, {})
    wanted = {**before, section: {**siblings, name: {**siblings.get(name, {}), **table}}}
    document: Any = tomlkit.parse(text)
    if name in siblings:
        document[section][name].update(table)
    elif isinstance(document.get(section), InlineTable):
        document[section][name] = table
    else:  # At the end, a new table comes between no comment and what that describes.
        gap = "\n" if text.endswith("\n") else "\n\n"
        block = tomlkit.dumps({section: {name: table}})
        added = (gap + block if text else block).replace("\n", line_end_of(text))
        return _checked(text, text + added, wanted, section)
    return _checked(text, tomlkit.dumps(document), wanted, section)


def remove(text: str, section: str, name: str) -> str:
    wanted = parse(text)
    del wanted[section][name]
    document: Any = tomlkit.parse(text)
    # tomlkit takes the comments above the next table for this one's, and would drop them with it.
    comments = "".join(comment.as_string() for comment in _comments_in(document[section][name]))
    del document[section][name]
    rest, end = tomlkit.dumps(document), line_end_of(text)
    gap = sum(1 for _ in takewhile(bool, map(eq, text.splitlines(True), rest.splitlines(True))))
    before, after = "".join(rest.splitlines(True)[:gap]), "".join(rest.splitlines(True)[gap:])
    rest = (before.removesuffix(end) if before.endswith(end * 2) else before) + comments + after
    return _checked(text, rest, wanted, section)


def put_first(text: str, key: str, value: int) -> str:
    """Add a key that belongs to no table, and so must come before them all."""
    return f"{key} = {value}{line_end_of(text)}{text}"


def remove_first(text: str, key: str, value: int) -> str:
    """Take out what `put_first` added, unless it was changed since."""
    rest = re.sub(rf"(?m)^{key} = {value}(?:\r?\n|\Z)", "", text, count=1)
    return rest if _means(rest, {k: v for k, v in parse(text).items() if k != key}) else text


def _comments_in(table: Any) -> Iterator[Comment]:
    for _, item in table.value.body if isinstance(table, Table) else ():
        yield from [item] if isinstance(item, Comment) else _comments_in(item)


def _means(text: str, wanted: Mapping[str, Any]) -> bool:
    with suppress(BadFile):
        settings = parse(text)
        # A section that held only the table goes with it.
        return all(settings.get(key, {}) == wanted.get(key, {}) for key in {*settings, *wanted})
    return False


def _checked(old: str, new: str, wanted: Mapping[str, Any], section: str) -> str:
    """Refuse an edit that means more than is wanted. Keep the old line ends, and the lack of a last one."""
    if 0 < old.count("\r\n") == old.count("\n"):  # tomlkit ends its own lines with LF.
        new = re.sub(r"\r?\n", "\r\n", new)
    if old and not old.endswith("\n"):
        new = re.sub(r"\r?\n\Z", "", new)
    if not _means(new, wanted):
        raise BadFile(f"an edit would change other settings. Write each of {section} as a table of its own.")
    return new
