"""Find the last committed version of a file that held a citation, and the commit that ended it."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from t2a.memory.evidence.files import digest
from t2a.memory.evidence.history import Edit, GitHistory
from t2a.memory.evidence.text.citing import cited_lines
from t2a.memory.evidence.text.quotes import places
from t2a.memory.evidence.text.source import source_of
from t2a.memory.model.citation import Citation


class Past(NamedTuple):
    text: str
    lines: range
    commit: str
    """A commit that has this version."""
    breaking: Edit | None
    """None if the break is not committed, or came with a merge."""


def past_of(citation: Citation, names: list[str], history: GitHistory) -> Past | None:
    """Search the history of a file under each of its names, the oldest name first in `names`."""
    path = names[-1]
    edits = [edit for name in reversed(names) for edit in history.edits(name) if edit.path == name]
    blobs = list(dict.fromkeys(blob for edit in edits for blob in (edit.after, edit.before) if blob))
    found = _last_holding(citation, path, zip(blobs, history.texts(blobs), strict=True))
    if found is None:
        return None
    blob, text = found
    at, edit = next(pair for pair in enumerate(edits) if blob in (pair[1].before, pair[1].after))
    commit, later = (edit.commit, edits[:at]) if edit.after == blob else (f"{edit.commit}^", edits[: at + 1])
    lines = cited_lines(citation, source_of(path, text)) or range(0)
    return Past(text, lines, commit, _breaking(citation, path, text, later[::-1], history))


def _last_holding(
    citation: Citation, path: str, versions: Iterable[tuple[str, str | None]]
) -> tuple[str, str] | None:
    """Go back through the versions that have the quote's letters. Lexing is slow, so in growing steps."""

    def holds(version: tuple[str, str]) -> bool:
        return cited_lines(citation, source_of(path, version[1])) is not None

    letters, seen = _letters(citation.quote), []
    for blob, text in versions:
        if text is not None and letters in _letters(text):
            seen.append((blob, text))
            is_step = len(seen).bit_count() == 1 or digest(text) == citation.file_digest
            if is_step and holds(seen[-1]):
                break
    if not seen or not holds(seen[-1]):
        return None
    return seen[bisect_left(seen, True, hi=len(seen) - 1, key=holds)]


def _breaking(
    citation: Citation, path: str, text: str, later: list[Edit], history: GitHistory
) -> Edit | None:
    """Find the first of the later edits that took a place from the quote."""
    removed = {edit.commit: edit.before for edit in later if edit.after is None}
    added = {edit.commit for edit in later if edit.before is None}
    # A rename is listed as a removal and an addition, which become one edit here.
    edits = [
        edit._replace(before=edit.before or removed.get(edit.commit))
        for edit in later
        if edit.after or edit.commit not in added
    ]
    count = len(places(citation, source_of(path, text)))

    def has_fewer(edit: Edit) -> bool:
        after = history.text(edit.after) if edit.after else None
        return after is None or len(places(citation, source_of(path, after))) < count

    if not edits or has_fewer(edits[0]):
        return next(iter(edits), None)
    if (at := bisect_left(edits, True, key=has_fewer)) < len(edits):
        return edits[at]
    # If no place was lost, the cited one traded places with a twin, in the edit that ended its holding.
    after = history.text(edits[0].after or "") or ""
    return None if cited_lines(citation, source_of(path, after)) else edits[0]


@lru_cache(maxsize=512)
def _letters(text: str) -> str:
    return "".join(re.findall(r"\w+", re.sub(r"\\n|\\x..", "", text))).lower()
