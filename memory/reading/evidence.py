"""Give memories their evidence in a checkout, and find those that concern a file or that it has broken."""

import os
from collections.abc import Sequence
from pathlib import Path

from t2a.memory.evidence.here import Here
from t2a.memory.evidence.telling import explained, told
from t2a.memory.model.citation import DOUBTED
from t2a.memory.model.fields import DECISION, FACT
from t2a.memory.model.record import MemoryRecord, record_of
from t2a.memory.model.state import ALIVE, State
from t2a.memory.reading.homes import FromHome, Homes
from t2a.memory.tables import shortlist
from t2a.store.cache.view import View
from t2a.store.home import Home


def records(homes: Homes, reading: FromHome[Sequence[State]], here: Here | None = None) -> list[MemoryRecord]:
    """Make a record of each state that was read, with its evidence. A `here` in use saves reading files."""
    home, here = homes.named(reading.home).home, here or Here()
    return _as_records(home, reading, told_in(home, reading.result, here), here)


def _as_records(
    home: Home, reading: FromHome[object], states: Sequence[State], here: Here
) -> list[MemoryRecord]:
    """Make records of states that have their findings, and mark those whose files have all gone."""
    memories = [record_of(state, reading.time, reading.home) for state in states]
    if not any(memory.faded and memory.kind != FACT for memory in memories):
        return memories
    from t2a.memory.evidence.subjects import have_gone

    project = here.checkout(home).project
    return [
        memory._replace(orphaned=memory.faded and have_gone(project, state.text, memory.findings))
        for state, memory in zip(states, memories, strict=True)
    ]


def told_in(home: Home, states: Sequence[State], here: Here) -> list[State]:
    """Give each state the text and the findings, with their new lines, that it has here."""
    is_watched = any(state.is_watched for state in states)
    return told(here.checkout(home), states, lines=True) if is_watched else list(states)


def doubted_last(memories: Sequence[MemoryRecord]) -> list[MemoryRecord]:
    """Put doubted facts and lessons last. A decision that the code has left is not in doubt."""
    return sorted(memories, key=lambda memory: memory.evidence in DOUBTED and memory.kind != DECISION)


def about_file(homes: Homes, path: Path, start: Path | None = None) -> list[MemoryRecord]:
    """List the memories, faded ones too, that cite, name or glob-match a file. The file need not exist."""
    from t2a.memory.evidence.subjects import is_about
    from t2a.memory.model.globs import plain_start
    from t2a.memory.reading.naming import NamedFile

    full = Path(os.path.realpath((start or Path()) / path))
    here = Here(start)
    checkout = here.checkout(homes.own.home)
    if not full.is_relative_to(checkout.project.top):
        return []
    name = full.relative_to(checkout.project.top).as_posix().encode(errors="replace").decode()
    file = NamedFile(checkout.project, name)
    named: set[str] = set()

    def candidates(view: View) -> list[State]:
        """Add those whose file is missing, since it may have been renamed to this one."""
        moved = checkout.missing(shortlist.cited_paths(view))
        starts = filter(None, map(plain_start, shortlist.cited_paths(view, "glob")))
        names = [name, *checkout.earlier_names(name, starts)]
        listed = shortlist.about_file(view, names, moved)
        listed = told(checkout, listed) if any(state.wordings[1:] for state in listed) else listed
        names += checkout.earlier_names(name, (w.path for s in listed for w in s.text.watched if not w.quote))
        covering = [state for state in listed if is_about(checkout.project, state.text, names)]
        naming = file.memories_in(view)
        named.update(state.id for state in (*covering, *naming))
        return list({state.id: state for state in (*listed, *naming)}.values())

    def is_about_it(state: State) -> bool:
        places = (place for each in state.findings for place in (each.path, each.moved_from))
        return name in places or state.id in named

    memories = []
    for reading in homes.read(candidates):
        home = homes.named(reading.home).home
        states = [state for state in told_in(home, reading.result, here) if is_about_it(state)]
        memories += _as_records(home, reading, states, here)
    return [memory for memory in memories if memory.is_recalled]


def check(homes: Homes, base: str | None = None) -> list[MemoryRecord]:
    """List the memories that cite or name a path, or with a `base` those that this branch breaks.

    Unlike a read, this fails if Git does.
    """
    from t2a.memory.evidence.checkout import Checkout

    memories = []
    for reading in homes.read(lambda view: list(filter(Here().shows, shortlist.watched(view)))):
        home = homes.named(reading.home).home
        checkout = Checkout(home, is_fresh=True)
        states = [s for s in told(checkout, reading.result) if s.life == ALIVE and s.text.is_watched]
        if checkout.failure:
            raise checkout.failure
        if base is not None:
            checkout.project.history.since(base)  # An unknown revision is an error, even with no doubt.
            states = [state for state in states if checkout.is_broken_since(base, state.text)]
        memories += _as_records(home, reading, [explained(checkout, state) for state in states], Here())
    # A decision or a lesson ends with its last file, but the branch that deletes that file is told.
    return [memory for memory in memories if base is not None or not memory.orphaned]
