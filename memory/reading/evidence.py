"""Give memories their evidence, and find those that concern a file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from t2a.memory.model.citation import DOUBTED, HOLDS, Finding, evidence_of
from t2a.memory.model.record import MemoryRecord, record_of
from t2a.memory.model.state import ALIVE, State
from t2a.memory.reading.homes import Homes, Reading
from t2a.memory.tables import shortlist
from t2a.store.home import Home


def records(homes: Homes, reading: Reading[Sequence[State]], start: Path | None = None) -> list[MemoryRecord]:
    """With their evidence in the project around `start`."""
    found = findings(homes.named(reading.home).home, reading.result, start)
    return [record(state, reading, found.get(state.id, ())) for state in reading.result]


def record(state: State, reading: Reading[object], found: Sequence[Finding]) -> MemoryRecord:
    made = record_of(state, reading.time, reading.home)
    return made._replace(evidence=evidence_of(found), findings=tuple(found)) if found else made


def findings(
    home: Home, states: Sequence[State], start: Path | None = None, *, lines: bool = True
) -> dict[str, Sequence[Finding]]:
    """By the id of each that is watched. Without `lines`, they hold no new text."""
    watched = {state.id: state.text for state in states if state.text.is_watched and state.life == ALIVE}
    if not watched:
        return {}
    from t2a.memory.evidence.files import GitFailed
    from t2a.memory.evidence.project import Project
    from t2a.memory.evidence.weigh import screened, weigh

    try:
        weighed = weigh(Project(home, start), list(watched.values()))
    except GitFailed:  # `check` says why.
        return {}
    shown = (screened(found) if lines else [each._replace(new=None) for each in found] for found in weighed)
    return dict(zip(watched, shown, strict=True))


def doubted_last(memories: Sequence[MemoryRecord]) -> list[MemoryRecord]:
    return sorted(memories, key=lambda memory: memory.evidence in DOUBTED)


def about_file(homes: Homes, path: Path, start: Path | None = None) -> list[MemoryRecord]:
    """Those that cite, name or glob-match a file, which need not exist; faded ones if their quotes hold."""
    import os

    from t2a.memory.evidence.project import Project

    full = Path(os.path.realpath((start or Path()) / path))
    top = Project(homes.own.home, start).top
    if not full.is_relative_to(top):
        return []
    name = full.relative_to(top).as_posix()
    found = []
    for reading in homes.read(lambda view: shortlist.about_path(view, name)):
        for memory in records(homes, reading, start):
            is_here = memory.evidence is not None or memory.globs
            if is_here and (memory.status != "pruned" or (memory.citations and memory.evidence == HOLDS)):
                found.append(memory)
    return found
