"""Find the copies of a memory: its versions, what led to them, and whatever showed or repeated it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.reading.describe import one_line, readable
from t2a.capsule.tools.task import INPUT_TEXT, OUTPUT_TEXT, load_task
from t2a.constraints.language.invisible import without_invisible
from t2a.memory.handoffs import consolidate, repair
from t2a.memory.model.state import NO_TEXT
from t2a.memory.model.versions import FILE, ORIGIN, TOOL_NAME, read_text, text_name
from t2a.memory.tables import queries, stored
from t2a.purge.quotes import fold
from t2a.purge.request import Request
from t2a.purge.search import TELLING, CopySearch, Finder
from t2a.store.format.event import Event

_STANDARD_REQUESTS = (consolidate.REQUEST, repair.REQUEST)


class MemoryFinder(Finder):
    def __init__(self, search: CopySearch) -> None:
        super().__init__(search)
        versions = queries.all_versions(self.view)
        self.owners = {(event_id, text_name(memory_id)): memory_id for event_id, memory_id in versions}
        self._merged: set[str] = set()
        """The memories that a merge made from a purged one, or made it from."""

    def is_label(self, event: Event) -> bool:
        return event.type == "input" and event.data.get(ORIGIN) == FILE

    def fate_of(self, memory_id: str) -> str:
        versions = [v for v in stored.versions_of(self.view, memory_id) if v.text and v.text != NO_TEXT]
        going = [v for v in versions if (v.event_id, text_name(memory_id)) in self.search.texts]
        if len(going) == len(versions):
            is_named = memory_id in self.search.request.record_ids
            fate = "is erased" if is_named else "holds the text, and is erased"
        elif going[-1] is versions[-1]:
            fate = "loses its latest text, while its history keeps the others"
        else:
            fate = "loses an earlier text, and keeps its latest"
        return f"Memory {memory_id} {fate}: {one_line((going[-1].text or NO_TEXT).statement)}"

    def follow(self, request: Request) -> None:
        for memory_id in request.records.get("memories", ()):
            for version in stored.versions_of(self.view, memory_id):
                if version.text and version.text != NO_TEXT:
                    self.search.look_for(version.text.statement)
                    # As a hint gives it, which is telling however short the statement.
                    self.search.quotes.add(f"{memory_id}: {version.text.statement}")
            for event in list(self.view.events(naming=memory_id, oldest_first=True)):
                if event.type != "purge":
                    self._follow_mention(event, memory_id)

    def _follow_mention(self, event: Event, memory_id: str) -> None:
        if event.type == "handoff":
            self.search.take(event, ["input.json"])
            return
        task = load_task(self.view, event.task_id or "")
        if task is None or task.tool != TOOL_NAME:
            return
        if event.type == "commit":
            self.search.take(event, [text_name(memory_id)])
            self._note_merges(event, memory_id)
            if text_name(memory_id) in event.texts:
                self.search.take_task(task.id)
                text = self.view.text(task.input, INPUT_TEXT) or b""
                if task.handoff and len(text) >= TELLING and readable(text) not in _STANDARD_REQUESTS:
                    # The same words, given to `remember` again, may have led to nothing.
                    self.search.inputs.add(readable(text))
        # A direct `pin` or `forget` that went through said nothing but the id.
        if task.handoff or not self.view.commit_of(task.id):
            self.search.take_task(task.id)

    def _note_merges(self, commit: Event, memory_id: str) -> None:
        for change in commit.data["effect"]["changes"]:
            if memory_id in (pair := {change["memory"], change.get("into")}) and None not in pair:
                self._merged |= pair - {memory_id}

    def phrases_of(self, event: Event) -> Iterator[str]:
        memory_ids = filter(None, (self.owners.get((event.id, name)) for name in event.texts))
        yield from (read_text(self.view, event.id, memory_id).statement for memory_id in memory_ids)
        if event.type == "proposal":
            with suppress(ValueError, TypeError, KeyError, AttributeError):  # It may have been rejected.
                operations = parse_json(self.view.text(event, OUTPUT_TEXT) or b"")["operations"]
                yield from (op["statement"] for op in operations if isinstance(op.get("statement"), str))

    def is_copy(self, event_id: str, memory_id: str, text: str) -> bool:
        is_same = _loosely(read_text(self.view, event_id, memory_id).statement) in self._statements
        if is_same or self.search.quotes.found_in(text, 0 if memory_id in self._merged else TELLING):
            return True
        if memory_id in self._merged:  # It may say the same in other words.
            self.search.staying[memory_id] = self
        return False

    @cached_property
    def _statements(self) -> set[str]:
        return set(map(_loosely, self.search.phrases))


def _loosely(statement: str) -> str:
    """Fold a statement further than `sameness_key` does, so a purge finds it in any case or spacing."""
    return re.sub(r" (?:(?<!\d )|(?!\d))", "", fold(without_invisible(statement))).rstrip(".!?,;:。、")
