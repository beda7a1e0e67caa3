"""Realistic ledgers, made through the real workflow with fsync and every check on."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from corpus import Corpus

from t2a.capsule.tools.task import Task
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow import steps
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.store.ledger.transaction import Transaction

FOLDER = Path(__file__).resolve().parents[1] / "build" / "bench"
MEMORIES = 10_000
NOW = datetime(2026, 1, 31, tzinfo=UTC)
"""The benchmark's clock. Ledgers are written over the month before it, so their memories are still active."""
_SIZES = (1000, 10_000, 12_000, 100_000)
_SETTINGS = ("T2A_", "XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME")


@contextmanager
def user_of_its_own() -> Iterator[None]:
    """Keep the real ~/.t2a, and the settings of Git and of agent hosts, out of the benchmarks' reach."""
    with tempfile.TemporaryDirectory() as user:
        for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
            del os.environ[name]
        os.environ.setdefault("NPM_CONFIG_USERCONFIG", str(Path.home() / ".npmrc"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        os.environ.update(HOME=user, T2A_NOW=NOW.isoformat(), T2A_ACTOR="bench")
        Path(user, ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        yield


class Ledgers:
    """Snapshots of one growing ledger, kept between runs because the largest takes minutes to make."""

    def __init__(self, folder: Path, long_rounds: int = 1) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.long_rounds = long_rounds

    def with_events(self, count: int) -> Path:
        return self._snapshot(f"events-{count}")

    def with_a_million(self) -> Path:
        """The largest snapshot, and then checked adds, many to a transaction so that it takes minutes."""
        done = self.folder / "events-1000000"
        if not done.exists():
            with self.copy_of(self.with_events(_SIZES[-1])) as home:
                with Workflow(home, "bench") as workflow:
                    adds = partial(_add_many, workflow.tools["t2a-memory"], Corpus(6))
                    while workflow.read(lambda view: view.count()) < 1_000_000:
                        workflow.write(adds)
                os.replace(home, done)
        return done

    def with_memories(self) -> Path:
        return self._snapshot(f"memories-{MEMORIES}")

    @contextmanager
    def copy_of(self, home: Path) -> Iterator[Path]:
        """A copy to write to, so that every run starts from the same ledger."""
        with Memory.open(home) as memory:
            memory.search("warm")  # Rebuilds a cache that older code made: once, rather than in every copy.
        with self.scratch(f"copy-of-{home.name}") as copy:
            shutil.copytree(home, copy, ignore=shutil.ignore_patterns("tasks"))
            os.sync()
            yield copy

    @contextmanager
    def scratch(self, name: str) -> Iterator[Path]:
        path = self.folder / name
        shutil.rmtree(path, ignore_errors=True)
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def _snapshot(self, name: str) -> Path:
        if not (self.folder / name).exists():
            self._grow_until(name)
        return self.folder / name

    def _grow_until(self, wanted: str) -> None:
        corpus, known, events = Corpus(1), list[str](), 0
        with self.scratch("growing") as home, Workflow(home, "bench") as workflow:
            memory = Memory(workflow)
            while not (self.folder / wanted).exists():
                os.environ["T2A_NOW"] = (NOW - timedelta(days=30 * (1 - events / _SIZES[-1]))).isoformat()
                _one_task(memory, corpus, known)
                events = workflow.read(lambda view: view.count())
                reached = [f"events-{size}" for size in _SIZES if events >= size]
                for name in reached + ([f"memories-{MEMORIES}"] if len(known) >= MEMORIES else []):
                    if not (self.folder / name).exists():
                        print(f"Made the ledger {name}", file=sys.stderr)
                        workflow.close()
                        shutil.copytree(home, self.folder / "partial", ignore=shutil.ignore_patterns("tasks"))
                        os.replace(self.folder / "partial", self.folder / name)
        os.environ["T2A_NOW"] = NOW.isoformat()


def answer_to(question: dict[str, Any], corpus: Corpus, statement: str) -> dict[str, Any]:
    sources = [question["event_id"]]
    add = {"op": "add", "topic": corpus.topic(), "statement": statement, "keywords": corpus.words(6)}
    return {
        "event_id": question["event_id"],
        "decision": "commit",
        "operations": [{**add, "source_event_ids": sources}],
        "rationale": "A lasting fact that no related memory covers.",
    }


def _add_many(tool: RecordType, corpus: Corpus, transaction: Transaction) -> None:
    for _ in range(500):
        add = {"op": "add", "topic": corpus.topic(), "statement": corpus.statement()}
        task = steps.open_task(transaction, tool, {"input.txt": add["statement"].encode()})
        assert isinstance(task, Task)
        steps.submit(transaction, tool, task, json.dumps({"operations": [add]}).encode(), "commit")


def _one_task(memory: Memory, corpus: Corpus, known: list[str]) -> None:
    """Four in ten tasks are handoffs, a tenth of them rejected once; four are adds; two change a memory."""
    dice, statement = corpus.dice, corpus.statement()
    kind = dice.random()
    if kind < 0.4:
        handoff = memory.remember(f"Please keep in mind: {statement}")
        question = json.loads(handoff.files["input.json"])
        if kind < 0.04:
            memory.submit(handoff.task_id, answer_to(question, corpus, f"{statement} It uses port 8443."))
        verdict = memory.submit(handoff.task_id, answer_to(question, corpus, statement))
        shutil.rmtree(handoff.task_dir)
    elif kind < 0.8 or not known:
        verdict = memory.add(statement, topic=corpus.topic(), pinned=dice.random() < 0.03)
    elif kind < 0.88:
        verdict = memory.update(dice.choice(known), statement)
    elif kind < 0.98:
        verdict = memory.reinforce(dice.choice(known))
    else:
        verdict = memory.forget(known.pop(dice.randrange(len(known))))
    known += [change["memory_id"] for change in verdict.details.get("changes", []) if change["op"] == "add"]
