"""PyPI's `eventsourcing` on SQLite: what the same events cost with no Git history and no checks."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from commands import committer
from corpus import Corpus
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from ledgers import Ledgers
from timing import Row, duration, medians

from t2a.memory import Memory

_EVENTS = 10_000


class Fact(Aggregate):
    """Three events, as in one of our commits."""

    @event("Proposed")
    def __init__(self, statement: str) -> None:
        self.statement, self.status = statement, "proposed"

    @event("Advanced")
    def advance(self, status: str) -> None:
        self.status = status


def append_and_replay(ledgers: Ledgers) -> Iterator[Row]:
    corpus, rounds = Corpus(8), 100
    with ledgers.copy_of(ledgers.with_events(_EVENTS)) as home:
        store = _application(home / "plain.sqlite")

        def append() -> None:
            fact = Fact(corpus.statement())
            fact.advance("accepted")
            fact.advance("committed")
            store.save(fact)

        def replay_theirs() -> None:
            facts: dict[UUID, Fact | None] = {}
            for start in range(1, _EVENTS + 1, 1000):
                for stored in store.recorder.select_notifications(start, 1000):
                    happened = store.mapper.to_domain_event(stored)
                    facts[happened.originator_id] = happened.mutate(facts.get(happened.originator_id))
            assert len(facts) >= _EVENTS // 3

        def replay_ours() -> None:
            shutil.rmtree(home / "cache")
            with Memory.open(home) as memory:
                assert memory.search("deploy")

        for _ in range(_EVENTS // 3 + 1):
            append()
        replays = medians({"ours": replay_ours, "theirs": replay_theirs}, rounds=3, warm_up=0)
        with Memory.open(home) as memory:
            appends = medians({"ours": committer(memory, rounds + 1), "theirs": append}, rounds)
        store.close()
    for work, times in (("Append three events", appends), ("Replay 10,000 events", replays)):
        beside = f"`eventsourcing` on SQLite: {duration(times['theirs'])}"
        yield Row(work, duration(times["ours"]), beside, f"{times['ours'] / times['theirs']:.0f}× the time")


def _application(path: Path) -> Application:
    return Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)})
