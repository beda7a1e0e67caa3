"""What a year of a team's sessions costs: the ledger's growth, and the time to end one more.

`python benchmarks/sessions.py COUNT` measures the first COUNT sessions of that year.
"""

from __future__ import annotations

import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from hooks import run_hook
from ledgers import NOW, Ledgers
from timing import BIN, Row, alone, at_most, medians, run

from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.memory.review.renewal import renew
from t2a.memory.sessions.commits import SessionCommit
from t2a.memory.sessions.contents import RECEIPT, Receipt
from t2a.memory.sessions.receipts import is_due
from t2a.memory.tables import queries
from t2a.store.clock import stamp
from t2a.store.ledger.transaction import Transaction

YEAR = 60_000
"""Fifty people, each with five sessions on a working day."""
_FACTS, _BRIEFED, _RECALLED, _FILES = 300, 40, 5, 60
_A_DAY = YEAR // 365


def a_year_of_sessions(ledgers: Ledgers, count: int = YEAR) -> Iterator[Row]:
    with ledgers.scratch("sessions") as project, patch.dict(os.environ):
        project.mkdir()
        with chdir(project):
            yield from _measure(project, count)


def _measure(project: Path, count: int) -> Iterator[Row]:
    home, fresh, start = project / ".t2a", project.with_name("sessions-fresh"), NOW - timedelta(days=365)
    os.environ["T2A_NOW"] = start.isoformat()
    facts = _project(project)
    shutil.rmtree(fresh, ignore_errors=True)
    shutil.copytree(home, fresh)
    dice = random.Random(1)
    with Workflow(home, "claude-code") as workflow:
        for day, first in enumerate(range(0, count, _A_DAY), 1):
            os.environ["T2A_NOW"] = (start + timedelta(days=day)).isoformat()
            # A whole day is one transaction, so that the year takes minutes. That changes no event's size.
            workflow.write(partial(_sessions, workflow, dice, facts, min(_A_DAY, count - first)))
    size = (_bytes_in(home) - _bytes_in(fresh)) / count
    yield Row(
        f"Ledger for each of {count:,} sessions", f"{size:,.0f} bytes", "", "", "under 4 KB", size < 4000
    )

    ends: dict[Path, list[float]] = {home: [], fresh: []}
    for turn in range(12):
        for each, seconds in ends.items():
            seconds.append(_end_a_session(each, project, turn))
    old, new = (median(seconds[2:]) for seconds in ends.values())
    yield at_most(f"Ending a session after {count:,}", old, "in a new ledger", new, 1.2)
    shutil.rmtree(fresh)
    questions = {
        "usage --since 30d": ("usage", "--since", "30d"),
        "usage": ("usage",),
        "exposure --commit HEAD": ("exposure", "--commit", "HEAD"),
        "exposure ONE_THAT_SOME_RECALLED": ("exposure", facts[-1]),
        "exposure ONE_IN_EVERY_BRIEF": ("exposure", facts[0]),
    }
    rivals = {name: partial(run, BIN / "t2a-memory", *words) for name, words in questions.items()}
    for name, taken in medians(rivals, 1, warm_up=0).items():
        yield alone(f"`t2a-memory {name}`, {count:,} sessions", taken)


def _project(project: Path) -> list[str]:
    run("git", "init", "-q", project)
    for file in range(_FILES):
        lines = (f"LIMIT_{number} = {number}\n" for number in range(file, _FACTS, _FILES))
        (project / f"module_{file}.py").write_text("".join(lines))
    run("git", "add", "-A")
    run("git", "commit", "-qm", "Begin")
    with Workflow(project / ".t2a", "bench") as workflow:
        verdicts = [
            Memory(workflow).add(
                f"The limit of queue {number} is {number}.",
                citations=[{"path": f"module_{number % _FILES}.py", "line": 1 + number // _FILES}],
            )
            for number in range(_FACTS)
        ]
    return [str(verdict.details["memory_id"]) for verdict in verdicts]


def _sessions(
    workflow: Workflow, dice: random.Random, facts: list[str], count: int, transaction: Transaction
) -> None:
    """Append what the end of each session does. Each had a brief, recalled five facts and made a commit."""
    at = stamp(transaction.time)
    # As if a third of the facts had been changed, which makes their rows longer.
    commits = {name: (queries.commit_of_version(transaction, name, 1) or "")[:8] for name in facts[::3]}
    for _ in range(count):
        key, recalled = dice.randbytes(8).hex(), dice.sample(facts[_BRIEFED:], _RECALLED)
        ways = [*(("brief", 1) for _ in range(_BRIEFED)), *(("file", 2 + n) for n in range(_RECALLED))]
        shown = [
            {"memory": name, "commit": commits.get(name, ""), "via": via, "at": at, "step": step}
            for name, (via, step) in zip([*facts[:_BRIEFED], *recalled], ways, strict=True)
        ]
        lines = " ".join(f"{dice.randbytes(2).hex()}+{dice.randbytes(4).hex()}" for _ in range(4))
        branch, subject = f"fix-{dice.randrange(9999)}", dice.randbytes(6).hex()
        made = SessionCommit(
            dice.randbytes(20).hex(), int(transaction.time), subject, lines, branch, key, at, 6
        )
        receipt = Receipt(key, "", at, shown, dice.randrange(4000, 9000), branch, [made])
        transaction.append("note", None, RECEIPT, **receipt.to_note())
        due = partial(is_due, transaction.time)
        renew(transaction, workflow.tools["t2a-memory"], dict.fromkeys(recalled, 1), is_due=due)


def _end_a_session(home: Path, project: Path, turn: int) -> float:
    """Play a session through the real hooks, and time the last."""
    session = {"session_id": f"{home.name}-{turn}"}
    file = {"file_path": str(project / f"module_{turn}.py")}
    if not run_hook(home, project, "tool", tool_name="Read", tool_input=file, **session):
        raise RuntimeError("The session was shown nothing, so its end would have nothing to record.")
    run("git", "commit", "-qm", "Work", "--allow-empty")
    began = time.perf_counter()
    run_hook(home, project, "end", **session)
    return time.perf_counter() - began


def _bytes_in(home: Path) -> int:
    return sum(path.stat().st_size for path in (home / "ledger.git").rglob("*") if path.is_file())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        Path(folder, ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        for row in a_year_of_sessions(Ledgers(Path(folder)), int(sys.argv[1])):
            print(row.markdown(), flush=True)
