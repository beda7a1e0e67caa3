"""Architecture decision records. An accepted one is a decision, and any other is left out."""

import re
from itertools import pairwise

from t2a.memory.formats.blocks import blocks
from t2a.memory.formats.entries import MAX_STATEMENT, Parsed, quoted
from t2a.memory.formats.front_matter import FrontMatter
from t2a.memory.model.fields import DECISION

_LABEL = re.compile(
    r"[#*_| -]*(status|decision|context|consequences|alternatives)(?: outcome| and problem statement)?"
    r"[*_ ]*(?:[:|][*_ ]*(.*))?",
    re.IGNORECASE,
)
_ACCEPTED = r"\b(?:accepted|approved|adopted|implemented|decided|active|amended)\b"
_NOT_IN_FORCE = r"\b(?:rejected|super[sc]eded|deprecated|obsolete|withdrawn|replaced by|not \w+ed)\b"
_NUMBERED = re.compile(r"(?i)(?:adr[-_]?\d+|\d{3,})[-_.]")
_NEVER_RECORDS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")

Parts = dict[str, tuple[int, str]]
"""By its label, the line and the text of each part of a record."""


def read(lines: list[str], front: FrontMatter, found: Parsed, name: str) -> bool:
    """Read a file of one or more records. False if it is some other Markdown."""
    labels = {at: label for at, line in enumerate(lines) if (label := _LABEL.fullmatch(line.strip()))}
    names = {label[1].lower() for label in labels.values()} | ({"status"} if "status" in front else set())
    signs = ("status" in names, "decision" in names, bool(_NUMBERED.match(name)))
    if sum(signs) < 2 or name in _NEVER_RECORDS:
        return False
    headings = {block.line - 1: block for block in blocks(lines) if block.kind == "heading"}
    levels = {at: block.level for at, block in headings.items()}
    titles = [at for at in headings if at not in labels]
    # In a log of many records, each begins at the title above its status.
    statuses = [at for at, label in labels.items() if label[1].lower() == "status"]
    starts = {max((title for title in titles if title < at), default=0) for at in statuses}
    for start, end in pairwise([*(sorted(starts) if len(starts) > 1 else [0]), len(lines)]):
        parts: Parts = {}
        for at in (at for at in labels if start <= at < end):
            level = levels.get(at, 6)
            stop = next((n for n in range(at + 1, end) if n in labels or levels.get(n, 7) <= level), end)
            text = "\n".join([labels[at][2] or "", *lines[at + 1 : stop]]).strip().lstrip("=-").strip()
            parts.setdefault(labels[at][1].lower(), (at + 1, text))
        title = next((headings[at].text for at in titles if at >= start), front.text("title") or name)
        _add(found, start + 1, title, parts, front.text("status"))
    return True


def _add(found: Parsed, line: int, title: str, parts: Parts, status: str) -> None:
    status = status or parts.get("status", (0, "accepted"))[1]
    words = re.sub(r"\[[^\]]*\]\([^)]*\)", "", status.lower())  # A link's words are another record's title.
    if not re.search(_ACCEPTED, words.partition("\n")[0]) or re.search(_NOT_IN_FORCE, words):
        found.note(line, f"skipped the decision record {title!r}, whose status is {quoted(status)}")
        return
    line, text = parts.get("decision", (line, title))
    context = parts.get("context", (0, ""))[1]
    if context and len(text + context) < MAX_STATEMENT // 2:
        text += f"\n\nContext: {context}"
    found.add(line, text, title, pinned=False, kind=DECISION)
    found.note(line, f"kept the decision of {title!r}; its other sections stay in the file")
