"""Work out which lines a call of an editing tool would add, and to which files."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from t2a.hosts.hooks.report import Report
from t2a.memory.evidence.files import read_text

_OLD = ("old_string", "old_str")
_NEW = ("new_string", "new_str", "insert_text")
_WHOLE = ("content", "contents", "file_text")
_PATCH = ("command", "input", "patch")
_PATCH_START = "*** Begin Patch"


def added_lines(report: Report) -> Iterator[tuple[str, list[str]]]:
    """Yield each file that the call changes, with the lines that it gains. A moved line is not gained."""
    given = report.fields.get("tool_input")
    given = given if isinstance(given, dict) else {"input": given}
    patch = _first(given, _PATCH) or ""
    # Codex also takes a patch as a shell command.
    is_patch = patch.lstrip().startswith(_PATCH_START) or re.match(r"(?:cd \S+ *&& *)?apply_?patch\b", patch)
    if is_patch:
        yield from _patched(patch)
    elif report.is_edit:
        yield from ((path, _gained(*_sides(path, given))) for path in report.paths())


def _sides(path: str, given: Mapping[str, Any]) -> tuple[str, str]:
    """Return a file's text before and after. A replacement may be part of a line, so it is carried out."""
    before = after = _text_of(path)
    if (whole := _first(given, _WHOLE)) is not None:
        return before, whole
    if (cell := _first(given, ["new_source"])) is not None:
        with suppress(ValueError, KeyError, TypeError):
            before = "\n".join("".join(each["source"]) for each in json.loads(before)["cells"])
        return before, cell
    for edit in given.get("edits") or [given]:
        old, new = ((_first(edit, names) or "").replace("\r\n", "\n") for names in (_OLD, _NEW))
        if old and old in after:
            is_everywhere = edit.get("replace_all") or edit.get("allow_multiple")
            after = after.replace(old, new, -1 if is_everywhere else 1)
        else:  # Some hosts find a text that differs a little.
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after


def _patched(patch: str) -> Iterator[tuple[str, list[str]]]:
    _, *parts = re.split(
        r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.+?)\s*$", patch.replace("\r\n", "\n")
    )
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        old, new = ("\n".join(re.findall(rf"(?m)^[{sign}](.*)", body)) for sign in "-+")
        if moved := re.search(r"(?m)^\*\*\* Move to: (.+?)\s*$", body):
            yield path, []
        yield moved[1] if moved else path, _gained(_text_of(path) if verb == "Add" else old, new)


def _gained(before: str, after: str) -> list[str]:
    old, new = (
        Counter(text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")) for text in (before, after)
    )
    return list(new - old)


def _text_of(path: str) -> str:
    text = read_text(path)
    return text if isinstance(text, str) else ""


def _first(given: Mapping[str, Any], names: Iterable[str]) -> str | None:
    return next((value for value in map(given.get, names) if isinstance(value, str)), None)
