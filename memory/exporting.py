"""Write one home's memories as JSON Lines, which import reads back, or as Markdown, for people."""

from __future__ import annotations

import json
from collections.abc import Iterator

from t2a.memory import queries
from t2a.memory.record import MemoryRecord, record_of
from t2a.memory.state import ALIVE
from t2a.memory.text import UNSAFE, markdown_text
from t2a.store.errors import InputError
from t2a.store.view import View

EXPORT_FORMATS = ("jsonl", "markdown")


def export(view: View, format: str, *, pruned: bool) -> str:
    if format not in EXPORT_FORMATS:
        raise InputError(f"{format!r} is not an export format. Use {' or '.join(EXPORT_FORMATS)}.")
    memories = (
        record_of(state, view.time)
        for state in queries.states(view)
        if state.is_active(view.time) or (pruned and state.life == ALIVE)
    )
    return "".join(line + "\n" for line in (_json_lines if format == "jsonl" else _markdown)(memories))


def _json_lines(memories: Iterator[MemoryRecord]) -> Iterator[str]:
    for memory in memories:
        for statement in (memory.statement, *memory.conflicts):
            fields = {
                "statement": statement,
                "topic": memory.topic,
                "keywords": memory.keywords,
                "confidence": memory.confidence,
                "pinned": memory.pinned,
            }
            yield UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(fields, ensure_ascii=False))


def _markdown(memories: Iterator[MemoryRecord]) -> Iterator[str]:
    topics: dict[str, list[MemoryRecord]] = {}
    for memory in memories:
        topics.setdefault(memory.topic, []).append(memory)
    yield "# Memory"
    for topic in sorted(topics, key=str.casefold):
        yield f"\n## {markdown_text(topic)}\n"
        for memory in topics[topic]:
            facts = ["pinned" if memory.pinned else f"{memory.confidence:.2f}"]
            facts += [] if memory.status == "active" else [memory.status]
            for statement in (memory.statement, *memory.conflicts):
                yield f"- {markdown_text(statement)} *({', '.join(facts)})*"
