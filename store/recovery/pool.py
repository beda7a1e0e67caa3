"""Events and their files, from any source. Each is named by its digest, so no source has to be trusted."""

from __future__ import annotations

import sqlite3
from collections.abc import Container, Iterable
from contextlib import suppress

from t2a.store.errors import Damage
from t2a.store.format import admission
from t2a.store.format.event import Event, StoredEvent, digest
from t2a.store.format.parsing import parse
from t2a.store.git.history import TextName, event_added_by
from t2a.store.git.objects import BLOB, COMMIT, object_id
from t2a.store.git.salvage import Found

_FILES_IN_A_CACHE = ("raw", "events"), ("signature", "events"), ("content", "texts"), ("content", "assets")


class Pool:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.events: dict[str, Event] = {}
        self.event_of: dict[str, str] = {}
        """The event that each Git commit claims to add."""
        self.signatures: dict[tuple[str, str], bytes] = {}
        """Valid ones, by the event and the key."""

    def take(self, objects: Iterable[Found]) -> None:
        for kind, body in objects:
            if kind == COMMIT:
                if event_id := event_added_by(body):
                    self.event_of[object_id(kind, body).hex()] = event_id
            elif (name := digest(body)) not in self.files:
                self.files[name] = body
                if body.startswith(b"{"):  # A text begins with its salt, so none can pose as an event.
                    with suppress(Damage):
                        self.events[name] = parse(body)
                elif body.startswith(b"-----BEGIN SSH SIGNATURE"):
                    from t2a.store.keys.device import signed_in

                    if signed := signed_in(body):
                        self.signatures[signed] = body

    def take_cache(self, db: sqlite3.Connection) -> None:
        for column, table in _FILES_IN_A_CACHE:
            with suppress(sqlite3.Error):
                rows = db.execute(f"SELECT {column} FROM {table} WHERE typeof({column}) = 'blob'")
                self.take((BLOB, content) for (content,) in rows)

    def add(self, other: Pool) -> None:
        self.files |= other.files
        self.events |= other.events
        self.event_of |= other.event_of
        self.signatures |= other.signatures

    def past_of(self, event_ids: Iterable[str]) -> set[str]:
        """Add these events' ancestors, as far as events name them. Some of the ids may have no event here."""
        found, pending = set(), list(event_ids)
        while pending:
            if (event_id := pending.pop()) not in found:
                found.add(event_id)
                pending += self.events[event_id].parents if event_id in self.events else []
        return found

    def in_order(self, event_ids: Iterable[str]) -> list[Event]:
        return sorted((self.events[e] for e in event_ids if e in self.events), key=lambda event: event.order)

    def purges(self, event_ids: Iterable[str]) -> list[Event]:
        """Those that were approved, or may have been: losing an approval must not bring a text back."""

        def counts(purge: Event) -> bool:
            named = [purge.data.get(role) for role in ("proposal", "validation", "approval")]
            is_cut_off = any(isinstance(name, str) and name not in self.events for name in named)
            is_admitted = not admission.refusal(purge, self.events.get)
            return is_admitted or (is_cut_off and isinstance(purge.data.get("effect"), dict))

        return [event for event in self.in_order(event_ids) if event.type == "purge" and counts(event)]

    def purged(self, event_ids: Iterable[str]) -> set[TextName]:
        return texts_of(self.purges(event_ids))

    def gaps_in(self, event_ids: set[str]) -> dict[str, str]:
        """Say which of these events cannot be read, and why. An absent text is for an audit to judge."""
        gaps = dict.fromkeys(sorted(event_ids - self.events.keys()), "no intact copy of it was found")
        for event in self.in_order(event_ids):
            if lost := [name for name, file in event.assets.items() if file not in self.files]:
                gaps[event.id] = f"no intact copy of its asset {lost[0]} was found"
        return gaps

    def record_of(self, event: Event, erased: Container[TextName]) -> StoredEvent:
        """Gather those of an event's files that are here, less the erased texts."""
        texts = {name: file for name, file in event.texts.items() if (event.id, name) not in erased}
        return StoredEvent(
            event,
            {name: self.files[file] for name, file in texts.items() if file in self.files},
            {name: self.files[file] for name, file in event.assets.items() if file in self.files},
            self.signatures.get((event.id, event.signer or "")),
        )

    def has_files_of(self, event: Event) -> bool:
        return all(name in self.files for name in (*event.texts.values(), *event.assets.values()))

    def holds(self, text: TextName) -> bool:
        return text[0] in self.events and self.events[text[0]].texts.get(text[1]) in self.files


def texts_of(purges: Iterable[Event]) -> set[TextName]:
    return {text for purge in purges for text in admission.purged_texts(purge)}
