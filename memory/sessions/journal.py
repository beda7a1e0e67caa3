"""What hooks and the MCP server keep while a host session lasts: a private folder, deleted at its end.

It holds ids, and for capture a transcript. It lies outside every home, since a session may begin
before its project has a home, move to another project, or end in a folder that was removed.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import adler32, crc32

from t2a.memory.model.citation import DOUBTED
from t2a.store import clock, disk
from t2a.store.home import Home, checkouts_around, user_home
from t2a.store.session_folders import PROOF_FILES, existing_folders, writable_folder

if TYPE_CHECKING:
    from t2a.memory.model.record import MemoryRecord

LOCK_PATIENCE = 0.3
_SAME_EVENT_SECONDS = 30


class Sighting(NamedTuple):
    """One version of one memory, put before an agent."""

    memory: str
    version: int
    via: str
    """One of brief, prompt, file, command, search, similar and history."""
    is_doubted: bool = False
    is_faded: bool = False
    is_repeat: bool = False
    """It was called for, and left out because the agent already had it."""


def sighting_of(memory: MemoryRecord, via: str) -> Sighting:
    version = memory.told_version or memory.version
    return Sighting(memory.id, version, via, memory.evidence in DOUBTED, memory.faded)


def sightings_in(entries: Iterable[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], Sighting]]:
    """Yield each sighting in a journal's entries, after the entry that holds it."""
    return ((entry, Sighting(*row)) for entry in entries for row in entry.get("shown", ()))


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.key = folder.name

    @classmethod
    def of(cls, session_id: str) -> Journal:
        return cls(writable_folder() / key_of(session_id))

    def locked(self) -> AbstractContextManager[None]:
        """A host runs the hooks of parallel tool calls at once."""
        disk.make_private(self.folder)
        return disk.exclusive_lock(self.folder / "lock", LOCK_PATIENCE)

    def note(self, **fields: Any) -> None:
        self.append("journal", {**fields, "at": clock.stamp(clock.now())})

    def note_shown(
        self, sightings: Iterable[Sighting], home: Home, actor: str, reader: str = "", text: str = ""
    ) -> None:
        """Note what was read from a home, and sent as `text`. `reader` is a subagent, if it was one."""
        if shown := list(sightings):
            sent = len(text.encode(errors="replace"))
            self.note(shown=shown, reader=reader, sent=sent, **_source(home, actor))

    def note_fired(self, firings: list[tuple[str, int, str, bool]], home: Home, actor: str) -> None:
        """Note each rule that a call broke: its id, version and commit, and whether it stopped the call."""
        self.note(fired=firings, **_source(home, actor))

    def join(self, home: Home) -> None:
        """List the session, by an empty file, in a home that exists."""
        marker = home.path / "sessions" / self.key
        if not marker.exists() and home.has_ledger:
            self.note(home=(str(home.path), home.found_upward))
            disk.make_private(marker.parent)
            marker.touch(0o600)

    @property
    def actor(self) -> str | None:
        return next((entry["actor"] for entry in self.entries() if "actor" in entry), None)

    def homes(self) -> list[Home]:
        """List the homes that are owed a receipt."""
        if Home(self.folder.parent.parent).has_ledger:  # t2a 0.2 kept a journal inside its home.
            sources = {(self.folder.parent.parent, True)}
        else:
            sources = {tuple(entry["home"]) for entry in self.entries() if "home" in entry}
        homes = {Home(Path(path), found_upward) for path, found_upward in sources}
        if any(home.found_upward for home in homes):
            homes.add(user_home())
        return sorted(home for home in homes if home.has_ledger)

    def has_read(self, home: Home) -> bool:
        return any(home.is_at(each.path) for each in self.homes())

    def entries(self) -> list[dict[str, Any]]:
        return self.read("journal")

    def in_context(self, reader: str) -> list[Sighting]:
        """What a reader has been shown since its context was last compacted."""
        known: list[Sighting] = []
        for entry in self.entries():
            if entry.get("reader") == reader:
                known = [] if entry.get("compacted") else known
                known += (Sighting(*row) for row in entry.get("shown", ()))
        return known

    def claim(self, event: str, caller: str, copies: int) -> bool:
        """Tell whether a caller is the first to handle an event. One that comes again begins a new event.

        If several hooks have one name, it must come as often as there are `copies` of it.
        """
        name, now = f"claims-{event}", clock.now().timestamp()
        callers = [each["caller"] for each in self.read(name) if now - each["at"] < _SAME_EVENT_SECONDS]
        if is_first := not callers or (caller in callers and len(callers) >= copies):
            disk.remove(self.folder / name)
        self.append(name, {"caller": caller, "at": now})
        return is_first

    def end(self, *, is_abandoned: bool = False) -> None:
        """Quick, since the host may kill what follows. Any later run then finishes the rest."""
        if self.folder.is_dir():
            for name in PROOF_FILES:
                disk.remove(self.folder / name)
            (self.folder / "ended").touch(0o600)
            if not is_abandoned:
                (self.folder / "journal").touch(0o600)  # For `last_written`.

    def resume(self) -> None:
        disk.remove(self.folder / "ended")

    @property
    def has_ended(self) -> bool:
        return os.path.exists(self.folder / "ended")

    @property
    def idle_seconds(self) -> float:
        return clock.now().timestamp() - os.path.getmtime(self.folder)

    @property
    def last_written(self) -> float:
        """By the machine's clock, as Git's times are."""
        return os.path.getmtime(self.folder / "journal")

    def delete(self) -> None:
        for home in self.homes():
            with suppress(OSError):
                disk.remove(home.path / "sessions" / self.key)
        with suppress(OSError):  # Another run is doing the same.
            disk.remove_tree(self.folder)

    def append(self, name: str, entry: dict[str, Any], most_bytes: int = 0) -> None:
        """Add an entry to one of its files. A file that has passed `most_bytes` loses its older half."""
        disk.make_private(self.folder)
        with open(self.folder / name, "a+b", 0, opener=lambda path, how: os.open(path, how, 0o600)) as file:
            if 0 < most_bytes < file.tell():
                file.seek(-most_bytes // 2, os.SEEK_END)
                newer = file.read().partition(b"\n")[2]
                file.truncate(0)
                file.write(b"\n" + newer)
            # The line end comes first, so that a write that was cut short spoils no other.
            file.write(b"\n" + json.dumps(entry).encode())
        now = clock.now().timestamp()
        os.utime(self.folder, (now, now))

    def read(self, name: str) -> list[dict[str, Any]]:
        entries = []
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in (self.folder / name).read_bytes().splitlines()[1:]:
                with suppress(ValueError):
                    entries.append(json.loads(line))
        return [entry for entry in entries if isinstance(entry, dict)]


def _source(home: Home, actor: str) -> dict[str, Any]:
    """Say where an entry was made, and where the reflog stood, which tells later commits from earlier."""
    from t2a.memory.sessions.commits import latest_move

    source = {"home": (str(home.path), home.found_upward), "actor": actor, "cwd": os.getcwd()}
    if top := next(checkouts_around(Path.cwd()), None):
        return {**source, "checkout": str(top), "head": latest_move(str(top)), "clock": int(time.time())}
    return source


def key_of(text: str) -> str:
    """A short name that is safe in a path and in an event. Loading hashlib would slow every hook."""
    data = text.encode(errors="replace")
    return f"{crc32(data):08x}{adler32(data):08x}"


def open_journals(home: Home) -> Iterator[Journal]:
    """Yield the journal of each of this user's sessions that is not yet settled, and any left in `home`."""
    for folder in existing_folders(home):
        yield from (Journal(path) for path in sorted(folder.iterdir()) if _is_journal(path))


def _is_journal(path: Path) -> bool:
    return len(path.name) == len(key_of("")) and not path.name.strip("0123456789abcdef") and path.is_dir()
