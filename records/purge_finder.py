"""Find the copies of a record: its versions, the proposals that named it, and whatever quotes it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.reading.describe import readable
from t2a.capsule.tools.task import INPUT_TEXT, OUTPUT_TEXT, load_task
from t2a.purge.quotes import SHORTEST_QUOTE, Quotes, fold, holds_words
from t2a.purge.request import Request
from t2a.purge.search import TELLING, CopySearch, Finder
from t2a.records import queries
from t2a.records.model import COLLECTION_TOOL, DEFINITION_TEXT, RECORDS_TOOL, WRITING_TOOLS, text_name
from t2a.store.format.event import Event


class RecordFinder(Finder):
    def __init__(self, search: CopySearch) -> None:
        super().__init__(search)
        versions = queries.owners(self.view)
        self._keys = {record_id: (name, key) for (_, record_id), (name, key) in versions.items() if key}
        self._definitions = {commit.id: commit for commit in self.view.commits(COLLECTION_TOOL)}
        self.owners = {(event_id, text_name(record_id)): record_id for event_id, record_id in versions}
        self.owners |= {(event_id, DEFINITION_TEXT): event_id for event_id in self._definitions}
        self._named = set(search.request.records.get("records", ()))
        self._partly: dict[str, Quotes] = {}
        """For a record of which one version is to go: that version's words, which others may keep."""

    def follow(self, request: Request) -> None:
        for (event_id, name), record_id in self.owners.items():
            if record_id in self._named and (commit := self.view.event(event_id)):
                for phrase in self._phrases_in(self.view.text(commit, name), TELLING):
                    self.search.quotes.add(phrase)
                self.search.take(commit, [name])
                self.search.take_task(commit.task_id)
        if self._named:
            self._follow_mentions({self._keys[record_id] for record_id in self._named & self._keys.keys()})

    def _follow_mentions(self, keys: set[tuple[str, str]]) -> None:
        """Take the rejected or waiting proposals that name a record, and the capsules that showed it."""
        inputs = (self.view.events(types=["input"], naming=tool, committed=False) for tool in WRITING_TOOLS)
        for event in list(chain(*inputs)):
            task = load_task(self.view, event.task_id or "")
            for proposal in task.of_type("proposal") if task else ():
                fixed = task.handoff.data.get("collection") if task and task.handoff else None
                with suppress(ValueError, TypeError, KeyError):  # It may have been rejected for its shape.
                    changes = parse_json(self.view.text(proposal, OUTPUT_TEXT) or b"")["changes"]
                    if any((fixed or c["collection"], c["key"]) in keys for c in changes):
                        self.search.take_task(event.task_id)
        self._follow_requests(keys)
        for record_id in self._named:
            for event in list(self.view.events(types=["handoff"], naming=record_id)):
                self.search.take(event, ["input.json"])
            # A rejected revert names the key only in its message.
            for event in list(self.view.events(types=["validation"], outcome="rejected", naming=record_id)):
                self.search.take(event, event.texts)

    def _follow_requests(self, keys: set[tuple[str, str]]) -> None:
        """Take each request to an agent that names a key, with the capsule that repeats it."""
        for handoff in list(self.view.events(types=["handoff"])):
            task = load_task(self.view, handoff.task_id or "")
            if task is None or task.tool != RECORDS_TOOL:
                continue
            request = fold(readable(self.view.text(task.input, INPUT_TEXT) or b""))
            # A short key may mean something else in a request about another collection.
            meant = (k for name, k in keys if name == handoff.data["collection"] or len(k) >= SHORTEST_QUOTE)
            if any(holds_words(request, fold(key)) for key in meant):
                self.search.take(task.input, task.input.texts)
                self.search.take(handoff, ["input.json"])

    def phrases_of(self, event: Event) -> Iterator[str]:
        commit = self.view.commit_of(event.task_id or "")
        if commit is None or commit.data["tool"] not in WRITING_TOOLS:
            return
        if event.id in (commit.id, commit.data["proposal"]):
            self.search.take(commit, commit.texts)
            for name, text in self.view.texts(commit).items():
                yield from self._phrases_in(text, TELLING)
                for phrase in self._phrases_in(text, SHORTEST_QUOTE):
                    self._partly.setdefault(name, Quotes()).add(phrase)

    def _phrases_in(self, text: bytes | None, shortest: int) -> list[str]:
        """List the phrases of a version's value. Its key is left out, as every version has that."""
        phrases = _strings(json.loads(text)["value"]) if text else ()
        return [
            p for p in phrases if len(p.encode(errors="replace")) >= shortest and p not in self._vocabulary
        ]

    @cached_property
    def _vocabulary(self) -> set[str]:
        """The strings of the schemas, which any record may hold."""
        texts = (self.view.text(commit, DEFINITION_TEXT) for commit in self._definitions.values())
        return {phrase for text in texts if text for phrase in _strings(json.loads(text))}

    @cached_property
    def _sought(self) -> Quotes:
        return Quotes(self.search.phrases)

    def is_copy(self, event_id: str, record_id: str, text: str) -> bool:
        own = self._partly.get(text_name(record_id))
        return bool((self._sought and self._sought.found_in(text, TELLING)) or (own and own.found_in(text)))

    def name_of(self, record_id: str) -> str:
        if definition := self._definitions.get(record_id):
            return f"definition of {definition.data['effect']['collection']}"
        return "/".join(self._keys.get(record_id, [record_id]))

    def fate_of(self, record_id: str) -> str:
        if record_id in self._definitions:
            return f"A {self.name_of(record_id)} is erased. If it is the latest, declare it again."
        fate = "is erased" if record_id in self._named else "loses each version that holds the text"
        return f"Record {self.name_of(record_id)} {fate}."


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
