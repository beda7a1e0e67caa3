"""Cold commands beside the imports that they cannot avoid, and writes as a ledger grows."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import mean, median

from corpus import Corpus
from hooks import run_hook
from ledgers import Ledgers, answer_to
from timing import BIN, Row, at_most, in_turns, medians, run

from t2a.memory import Memory

_WRITER_IMPORTS = """
import click, sqlite3, jsonschema, dulwich.repo, pydantic
class Model(pydantic.BaseModel):
    name: str
"""


def cold_reads(ledgers: Ledgers) -> Iterator[Row]:
    corpus = Corpus(2)
    with ledgers.copy_of(ledgers.with_memories()) as home:
        times = medians(
            {
                "floor": lambda: run(sys.executable, "-c", "import click, sqlite3, json"),
                "t2a-memory search": lambda: run(
                    BIN / "t2a-memory", "search", corpus.query(), "--home", home
                ),
                "t2a-memory brief": lambda: run(BIN / "t2a-memory", "brief", "--home", home),
                "t2a log -n 20": lambda: run(BIN / "t2a", "log", "-n", 20, "--home", home),
            },
            rounds=40,
        )
    floor = times.pop("floor")
    for name, seconds in times.items():
        yield at_most(
            f"Cold `{name}`, 10,000 memories", seconds, "importing click, sqlite3, json", floor, 1.6
        )


def cold_writes(ledgers: Ledgers) -> Iterator[Row]:
    corpus, rounds, folders = Corpus(3), 30, []
    with ledgers.copy_of(ledgers.with_memories()) as home:
        with Memory.open(home) as memory:
            for _ in range(rounds + 1):
                handoff = memory.remember(statement := corpus.statement())
                answer = answer_to(json.loads(handoff.files["input.json"]), corpus, statement)
                (handoff.task_dir / "output.json").write_text(json.dumps(answer))
                folders.append(handoff.task_dir)
        times = medians(
            {
                "floor": lambda: run(sys.executable, "-c", _WRITER_IMPORTS),
                "add": lambda: run(BIN / "t2a-memory", "add", corpus.statement(), "--home", home),
                "commit": lambda: run(BIN / "t2a-memory", "commit", folders.pop()),
            },
            rounds,
        )
    floor = times.pop("floor")
    for name, seconds in times.items():
        yield at_most(
            f"Cold `t2a-memory {name}`, 10,000 memories", seconds, "importing its libraries", floor, 1.5
        )


def commit_at_scale(ledgers: Ledgers) -> Iterator[Row]:
    rounds = 600  # Enough for the mean to include merges of merged packs.
    with ExitStack() as stack:
        homes = {
            size: stack.enter_context(ledgers.copy_of(ledgers.with_events(size))) for size in (1000, 100_000)
        }
        memories = {str(size): stack.enter_context(Memory.open(home)) for size, home in homes.items()}
        adders = {size: _adder(memory) for size, memory in memories.items()}
        samples = in_turns(adders, rounds)
    for name, average in (("median", median), ("mean", mean)):
        large, small = average(samples["100000"]), average(samples["1000"])
        yield at_most(f"One commit at 100,000 events, {name}", large, "at 1,000", small, 1.5)


def at_a_million(ledgers: Ledgers) -> Iterator[Row]:
    corpus, rivals = Corpus(10), dict[str, Callable[[], object]]()
    with ExitStack() as stack:
        for size, source in (("small", ledgers.with_events(10_000)), ("large", ledgers.with_a_million())):
            home = stack.enter_context(ledgers.copy_of(source))
            program = partial(run, BIN / "t2a-memory")
            rivals |= {
                f"`add` {size}": lambda h=home, p=program: p("add", corpus.statement(), "--home", h),
                f"`search` {size}": lambda h=home, p=program: p("search", corpus.query(), "--home", h),
                f"`brief` {size}": partial(program, "brief", "--home", home),
                f"prompt hook {size}": lambda h=home: run_hook(h, h.parent, "prompt", prompt=corpus.query()),
            }
        times = medians(rivals, rounds=30)
    for name in ("`add`", "`search`", "`brief`", "prompt hook"):
        large, small = times[f"{name} large"], times[f"{name} small"]
        yield at_most(f"Cold {name} at 1,000,000 events", large, "at 10,000", small, 1.5)


def _adder(memory: Memory) -> Callable[[], None]:
    corpus = Corpus(5)

    def add() -> None:
        assert memory.add(corpus.statement(), topic=corpus.topic()).status == "committed"

    return add
