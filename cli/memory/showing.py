"""Print memories."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from t2a.cli.output import finish, indented, say, say_styled, styled, wants_json
from t2a.memory.model.citation import DOUBTED, HOLDS, CitationFinding
from t2a.memory.model.fields import FACT, labels_in_words
from t2a.memory.model.record import NOT_REVIEWED, MemoryRecord, local_day

if TYPE_CHECKING:
    from t2a.memory.reading.recall import Recalled

_COLOURS = {"+": "green", "-": "red"}


def say_memory(memory: MemoryRecord, *, with_details: bool) -> None:
    facts = [memory.home]
    warnings = [memory.mark, NOT_REVIEWED if memory.unreviewed else None]
    if with_details or memory.conflicts or any(warnings):
        day = local_day(datetime.fromisoformat(memory.updated_at).timestamp())
        strength = f"pinned, {day}" if memory.pinned else f"{memory.confidence:.2f}"
        status = None if memory.status == "active" else memory.status
        if memory.kind != FACT and memory.is_recalled and not memory.pinned:  # Age casts no doubt on it.
            strength, status = day, None if memory.faded else status
        elif memory.faded:
            status = "faded"
        facts = [memory.id, memory.home, memory.topic, strength, status]
    note = ", ".join(filter(None, [*facts, *warnings, *labels_in_words(memory)]))
    for statement in (memory.statement or "(purged)", *memory.conflicts):
        line = styled(f"- {indented(statement)}")
        say_styled(*([line, "", styled(f"[{note}]", dim=True)] if note else [line]))
    for sign, line in finding_lines(memory.findings) if with_details else ():
        say_styled("   ", styled(f"{sign} {line}" if sign else line, fg=_COLOURS.get(sign)))


def finding_lines(findings: Iterable[CitationFinding]) -> Iterator[tuple[str, str]]:
    """Yield a sign and a line: for each finding a heading, and if it is doubted its old and new lines."""
    for finding in findings:
        if finding.old or finding.evidence in DOUBTED:
            note = finding.note or ("still has the quoted text" if finding.evidence == HOLDS else "")
            yield "", f"{finding.evidence}: {finding.place} {note}".strip().replace("\n", " ")
        if finding.commit:
            yield "", f"broken by {finding.commit[:12]} {finding.subject or ''}".strip()
        for sign, text in (("-", finding.old), ("+", finding.new)) if finding.evidence in DOUBTED else ():
            yield from ((sign, line) for line in (text.strip("\n").split("\n") if text else ()))
        # The two lines above are often all of the commit's change.
        if finding.hunk and _changed_in(finding.hunk) != [*finding.old.split(), *(finding.new or "").split()]:
            yield from (("", f"  {line}") for line in finding.hunk.split("\n"))


def _changed_in(hunk: str) -> list[str]:
    return [word for line in hunk.split("\n") if line[:1] in "+-" for word in line[1:].split()]


def say_memories(found: Recalled, title: str, with_details: bool) -> None:
    if wants_json():
        finish(found.to_json())
    say(title)
    for memory in found.memories:
        say_memory(memory, with_details=with_details)
    if not found.memories:
        say("(none)")
    if found.pruned:
        # Their text stays out, since an agent would take it for a result.
        say(
            f"Pruned memories match, such as {', '.join(memory.id for memory in found.pruned)}. "
            "Add --all to see them; `t2a-memory restore ID` brings one back."
        )
    if found.as_of:
        say(f"As of {found.as_of}.")
