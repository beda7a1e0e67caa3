"""Follow lines from one version of a file to another, through Git's diff."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from t2a.memory.evidence.git import run_git
from t2a.memory.evidence.text.sections import section_at, shared_neighbours
from t2a.memory.evidence.text.source import Source
from t2a.memory.model.citation import Citation

_ALIKE = 0.6
"""How much of its text a line must keep to count as edited, and not as replaced."""
_SURELY = 0.75
_NEARBY = 3
_MOST_CANDIDATES = 2000
_DIFF = ("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--histogram", "-w", "-a")


class Hunk(NamedTuple):
    old: range
    new: range


@lru_cache(maxsize=32)
def hunks_between(old: Source, new: Source) -> list[Hunk]:
    """Diff two texts in a folder of their own, where none of the project's filters applies."""
    with TemporaryDirectory() as folder:
        for name, source in (("old", old), ("new", new)):
            Path(folder, name).write_bytes("\n".join([*source.lines, ""]).encode(errors="replace"))
        output = run_git(folder, *_DIFF, "-U0", "--inter-hunk-context=0", "old", "new")
    headers = re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", output)
    return [Hunk(_lines_of(*header[:2]), _lines_of(*header[2:])) for header in headers]


def follow(lines: range, old: Sequence[str], new: Sequence[str], hunks: list[Hunk]) -> range | None:
    """Find what some old lines became. None if they were deleted."""
    found: list[int] = []
    for line in (at for at in lines if re.search(r"\w", old[at])):
        hunk = next((each for each in reversed(hunks) if each.old.start <= line), None)
        if hunk is None:
            found.append(line)
        elif line not in hunk.old:
            found.append(line - hunk.old.stop + hunk.new.stop)
        elif (edited := _edited(line, hunk, hunks, old, new)) is not None:
            found.append(edited)
        elif len(hunk.old) == len(hunk.new) == 1 and _is_pinned(hunk, old):
            found.append(hunk.new.start)
    if not found:
        return None
    found = [at for at in found if abs(at - found[len(found) // 2]) <= 3 * len(lines) + 10]
    return range(min(found), max(found) + 1)


def guess(citation: Citation, source: Source, twins: list[range]) -> range | None:
    """Find what a quote became in a file whose earlier text Git never saw, by its section and neighbours."""
    quoted = citation.quote.strip("\n").split("\n")
    taken = {line for twin in twins for line in twin}
    near = sorted(set(range(len(source.lines))) - taken, key=lambda at: abs(at + 1 - citation.line))
    ranks: dict[int, tuple[bool, float]] = {}
    for offset, wanted in sorted(enumerate(quoted), key=lambda pair: -len(pair[1].strip()))[:3]:
        scores = {at: likeness(wanted, source.lines[at]) for at in near[:_MOST_CANDIDATES]}
        for at in sorted((at for at in scores if scores[at] >= _ALIKE), key=lambda at: -scores[at])[:20]:
            lines = range(max(0, at - offset), at - offset + len(quoted))
            shared = shared_neighbours(citation.neighbours, source, lines)
            score = ranks.get(lines.start, (False, shared))[1] + scores[at]
            ranks[lines.start] = (section_at(source, at).name == citation.section, score)
    if not ranks:
        return None
    start = max(ranks, key=ranks.__getitem__)
    if not quoted[1:]:
        return range(start, start + 1)
    start = max(0, start - len(quoted))
    window = source.lines[start : start + 4 * len(quoted)]
    hunks = hunks_between(*(Source("", "\n".join([*side, ""])) for side in (quoted, window)))
    found = follow(range(len(quoted)), quoted, window, hunks)
    return range(start + found.start, start + found.stop) if found else None


def likeness(old: str, new: str) -> float:
    """Score from 0 to 1 how surely one line is the other after an edit."""
    ours, theirs = (re.findall(r"\w+|\S", line[:400]) for line in (old, new))
    names = [[word for word in words if word[0].isalnum() or word[0] == "_"] for words in (ours, theirs)]
    if set(names[0]).isdisjoint(names[1]):
        return 0.0
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    kept = sum(len(word) for start, _, size in blocks for word in ours[start : start + size])
    score = 2 * kept / sum(map(len, ours + theirs))
    # `WAIT = 20` and `WAIT = compute(base)` share little but what they define.
    defined = [re.match(r"\s*([^=:(]*\w[^=:(]*?)\s*[=:(]", line) for line in (old, new)]
    if defined[0] and defined[1] and defined[0][1] == defined[1][1]:
        return max(score, _ALIKE + score / 5)
    return score


def _edited(line: int, hunk: Hunk, hunks: list[Hunk], old: Sequence[str], new: Sequence[str]) -> int | None:
    """Pair a removed line with the most similar added one nearby, unless that one has a better partner."""
    offset = line - hunk.old.start
    if len(hunk.old) == len(hunk.new) and likeness(old[line], new[hunk.new[offset]]) >= _SURELY:
        return hunk.new[offset]
    # Git ends a hunk at any unchanged line, even a blank one, so the hunks beside it count too.
    near = [
        h for h in hunks if h.old.start - _NEARBY <= hunk.old.stop and hunk.old.start <= h.old.stop + _NEARBY
    ]

    def best(text: str, side: Sequence[str], spans: list[range], middle: int) -> tuple[float, int]:
        lines = sorted((at for span in spans for at in span), key=lambda at: abs(at - middle))
        scored = ((likeness(text, side[at]), at) for at in lines[:_MOST_CANDIDATES])
        return max(scored, key=lambda pair: pair[0], default=(0, 0))

    score, found = best(old[line], new, [each.new for each in near], hunk.new.start + offset)
    if score < _ALIKE or best(new[found], old, [each.old for each in near], line)[0] > score:
        return None
    return found


def _is_pinned(hunk: Hunk, old: Sequence[str]) -> bool:
    """Say whether an unchanged line beside a hunk says enough to fix its place."""
    beside = (old[at] for at in (hunk.old.start - 1, hunk.old.stop) if 0 <= at < len(old))
    return any(re.search(r"\w", line) for line in beside) or len(old) == 1


def _lines_of(start: bytes, count: bytes) -> range:
    """Read one side of a hunk's header. A side with no lines names the line before it."""
    size = int(count or 1)
    first = int(start) - 1 if size else int(start)
    return range(first, first + size)
