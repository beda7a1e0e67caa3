"""Write one home's memories as JSON Lines, which import reads back, or as Markdown, for people."""

import re
from collections.abc import Iterator

from t2a.constraints.language.invisible import visible, visible_json
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.telling import applies
from t2a.memory.model.citation import DOUBTED, evidence_of
from t2a.memory.model.fields import ALWAYS_STORED, FIELDS, labels_in_words
from t2a.memory.model.record import NOT_REVIEWED, MemoryRecord, record_of
from t2a.memory.model.state import State
from t2a.memory.tables import queries
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

EXPORT_FORMATS = ("jsonl", "markdown")
# An underscore between letters or digits starts no emphasis, so snake_case stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]|(?<=[a-z]):(?=//)|(?<=\bwww)\.")
_LIST_NUMBER = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")


def export(view: View, format: str, *, pruned: bool) -> str:
    if format not in EXPORT_FORMATS:
        raise InputError(f"{format!r} is not an export format. Use {' or '.join(EXPORT_FORMATS)}.")
    states = (
        state
        for state in Here().told(view, list(queries.states(view, needed_at=None if pruned else view.time)))
        if applies(state) and (pruned or state.is_active(view.time))
    )
    if format == "jsonl":
        lines = (line for state in states for line in _json_lines(state, view.time))
        return "".join(line + "\n" for line in lines)
    return "".join(line + "\n" for line in _markdown(record_of(state, view.time) for state in states))


def _json_lines(state: State, time: float) -> Iterator[str]:
    """Write each side of a conflict as a memory of its own."""
    for text in (state.text, *state.rivals):
        fields = {
            name: value
            for name, value in state.shown(text).to_json().items()
            if name in ALWAYS_STORED or not FIELDS[name].is_default(value)
        }
        for given, citation in zip(fields.get("citations", ()), text.citations, strict=True):
            given |= {"rule": citation.rule} if citation.rule else {}
        fields |= {"globs": fields["about"]} if text.about else {}
        standing: Json = (
            {"evidence": evidence} if (evidence := evidence_of(state.findings)) in DOUBTED else {}
        )
        standing |= {"confidence": round(state.confidence(time), 6), "pinned": state.pinned}
        standing |= {"unreviewed": True} if state.is_unreviewed else {}
        yield visible_json({"statement": text.statement, **fields, **standing})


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
            facts += [memory.mark] if memory.mark else []
            facts += [NOT_REVIEWED] if memory.unreviewed else []
            facts += map(markdown_text, labels_in_words(memory))
            for statement in (memory.statement, *memory.conflicts):
                yield f"- {markdown_text(statement)} *({', '.join(facts)})*"


def markdown_text(text: str) -> str:
    """One line of Markdown that renders as this text and nothing else: no link, image, markup or block."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(text.strip()))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped).replace("\n", "<br>")
