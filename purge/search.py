"""Find every stored copy of what is to be purged. This is the one search that reads all of history."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from t2a.capsule.protocol.limits import CAPSULE_FILE_BYTES
from t2a.capsule.reading.describe import readable
from t2a.capsule.tools.task import LOCATION_TEXT
from t2a.capsule.tools.tool import RecordType
from t2a.purge.quotes import Quotes
from t2a.purge.request import NAME, PEOPLE, TASK_PREFIX, Request
from t2a.store.cache.view import View
from t2a.store.format.event import PERSON_TEXT, Event

TELLING = 20
"""In bytes. Two records can share a shorter phrase, such as a date, without one being a copy."""
_STRUCTURAL = ("task.json", LOCATION_TEXT, PERSON_TEXT)


class Finder:
    """Knows where one record type leaves copies. It adds what it finds to the search."""

    owners: Mapping[tuple[str, str], str] = {}
    """The record id behind each text about which it alone decides, by event id and name."""

    def __init__(self, search: CopySearch) -> None:
        self.search, self.view = search, search.view

    def follow(self, request: Request) -> None:
        """Take the texts of the records that the request names."""

    def is_label(self, event: Event) -> bool:
        """Tell whether an input only names its source. Other records may name that too, and are no copies."""
        return False

    def phrases_of(self, event: Event) -> Iterable[str]:
        """Return what an event that is to be erased says, as its records would say it."""
        return ()

    def is_copy(self, event_id: str, record_id: str, text: str) -> bool:
        """Tell whether one of its own texts, which the search has not taken yet, must go too."""
        return False

    def name_of(self, record_id: str) -> str:
        """Name a record as a person would."""
        return record_id

    def fate_of(self, record_id: str) -> str:
        """Say what becomes of a record that loses a text, for the person who decides."""
        return f"{self.name_of(record_id)} loses each version that holds the text."


class CopySearch:
    """The copies of what a request names: first by the ledger's own links, and then by quotation."""

    def __init__(self, view: View, tools: Iterable[RecordType], request: Request) -> None:
        self.view, self.request = view, request
        self.texts: dict[tuple[str, str], Event] = {}
        """What is still stored and must go, by event id and name."""
        self.staying: dict[str, Finder] = {}
        """Records that are no copy but may say the same, each with its finder."""
        self.quotes = Quotes()
        """A text that quotes one of these goes. A record that does is for its finder to judge."""
        self.phrases: set[str] = set()
        """Those of `quotes` that are to go even from other records."""
        self.inputs = Quotes()
        """A task whose input quotes one of these goes whole."""
        self._taken_tasks: set[str] = set()
        paths = dict.fromkeys(tool.copy_finder for tool in tools if tool.copy_finder)
        self._finders: list[Finder] = [resolve_name(path)(self) for path in paths]
        self._owners = {text: (id_, each) for each in self._finders for text, id_ in each.owners.items()}
        self._follow(request)
        if self.quotes:
            self._sweep()
        self._take_messages()
        self.affected = dict(self._owners[text] for text in self.texts if text in self._owners)
        """The records that lose a text, each with its finder."""

    def folders(self) -> set[str]:
        """List the tasks whose folders must go. An answer that was never submitted is in no event."""
        tasks = {e.task_id for (_, name), e in self.texts.items() if e.task_id and name != PERSON_TEXT}
        if self.quotes and (home := self.view.home) and home.tasks.is_dir():
            others = [f for f in home.tasks.iterdir() if f.name not in tasks and self.view.task(f.name)]
            tasks |= {f.name for f in others if any(map(self.quotes.found_in, _files_in(f)))}
        return tasks

    def _follow(self, request: Request) -> None:
        for event_id, name in request.texts:
            self.take_text(event_id, name)
        for event in filter(None, map(self.view.find, request.records.get(PEOPLE, ()))):
            self.look_for(self.view.person_of(event) or "")
        for event in filter(None, map(self.view.event, request.events)):
            self.take(event, event.texts)
            for phrase in self._phrases_of(event):
                self.look_for(phrase)
            if event.type == "commit":
                self.take_task(event.task_id)
            elif event.type == "input":
                # A tool rewords its input for the capsule and for its notes, where no quotation would show.
                for later in self.view.task(event.task_id or ""):
                    if later.type in ("handoff", "note"):
                        self.take(later, later.texts.keys() - _STRUCTURAL)
        for finder in self._finders:
            finder.follow(request)

    def _phrases_of(self, event: Event) -> Iterator[str]:
        """Return what an event brought in. Other events only repeat, or hold a tool's standard wording."""
        is_label = any(finder.is_label(event) for finder in self._finders)
        if event.type in ("input", "proposal", "commit") and not is_label:
            for name, text in self.view.texts(event).items():
                if name != PERSON_TEXT and (event.id, name) not in self._owners:
                    yield readable(text)
        for finder in self._finders:
            yield from finder.phrases_of(event)

    def look_for(self, phrase: str) -> None:
        if phrase:
            self.quotes.add(phrase)
            self.phrases.add(phrase)

    def _sweep(self) -> None:
        for event_id, event_type, task_id, name, content in self.view.all_texts():
            # A purge's own records hold nothing but ids, unless a person gave a reason for denying it.
            if (event_id, name) in self.texts or (event_type != "approval" and self._is_purge(task_id or "")):
                continue
            text = readable(content)
            if (event_id, name) in self._owners:
                record_id, finder = self._owners[event_id, name]
                if finder.is_copy(event_id, record_id, text):
                    self.take_text(event_id, name)
                    self.take_task(task_id)
                elif self.quotes.found_in(text):
                    self.staying[record_id] = finder
                continue
            if self.quotes.found_in(text):
                self.take_text(event_id, name)
            if event_type == "input" and self.inputs and self.inputs.found_in(text):
                self.take_task(task_id)

    def _is_purge(self, task_id: str) -> bool:
        return task_id.startswith(f"{TASK_PREFIX}-") and self.view.task(task_id)[0].data.get("tool") == NAME

    def take_text(self, event_id: str, name: str) -> None:
        if event := self.view.event(event_id):
            self.take(event, [name])

    def take(self, event: Event, names: Iterable[str]) -> None:
        for name in names:
            if self.view.stored_text(event.id, name) is not None:
                self.texts[event.id, name] = event

    def take_task(self, task_id: str | None) -> None:
        """Take the texts that led to a commit, which may say the same in other words, but not its own."""
        if task_id and task_id not in self._taken_tasks:
            self._taken_tasks.add(task_id)
            for event in self.view.task(task_id):
                if event.type != "commit":
                    self.take(event, event.texts.keys() - _STRUCTURAL)

    def _take_messages(self) -> None:
        """Take the validations of taken proposals too. They quote pieces that are too short to find."""
        taken = (event for (_, name), event in self.texts.items() if name != PERSON_TEXT)
        proposals = {event.id: event for event in taken if event.type == "proposal"}
        for proposal in proposals.values():
            for event in self.view.task(proposal.task_id or ""):
                if event.type == "validation" and event.data.get("proposal") == proposal.id:
                    self.take(event, event.texts)


def _files_in(top: Path) -> Iterator[str]:
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    with path.open("rb") as file:
                        yield readable(file.read(CAPSULE_FILE_BYTES))
