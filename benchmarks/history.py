"""Work over a whole history: beside `git fsck`, beside itself at a tenth of the size, and on disk."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

from corpus import Corpus
from ledgers import Ledgers
from timing import BIN, Row, at_most, medians, run

SMALL, LARGE = 10_000, 100_000


def replay_and_verify(ledgers: Ledgers) -> Iterator[Row]:
    peaks: dict[str, int] = {}

    def audit(command: str, home: Path) -> Callable[[], None]:
        def work() -> None:
            if command == "replay":
                shutil.rmtree(home / "cache")
            peaks[command] = max(peaks.get(command, 0), run(BIN / "t2a", command, "--home", home))

        return work

    with ExitStack() as stack:
        small, large = (stack.enter_context(ledgers.copy_of(ledgers.with_events(n))) for n in (SMALL, LARGE))
        rivals = {"fsck": lambda: run("git", "--git-dir", large / "ledger.git", "fsck", "--strict")}
        for command in ("replay", "verify"):
            rivals |= {command: audit(command, large), f"small {command}": audit(command, small)}
        times = medians(rivals, rounds=ledgers.long_rounds, warm_up=0)
    for command, ratio, megabytes in (("replay", 3, 300), ("verify", 10, 500)):
        work = f"`t2a {command}`, 100,000 events"
        yield at_most(work, times[command], "`git fsck --strict`", times["fsck"], ratio)
        yield at_most(work, times[command], "at 10,000", times[f"small {command}"], 12)
        yield Row(
            work,
            f"{peaks[command]} MB",
            "",
            "peak memory",
            f"under {megabytes} MB",
            peaks[command] < megabytes,
        )


def importing(ledgers: Ledgers) -> Iterator[Row]:
    def importer(folder: Path, size: int) -> Callable[[], None]:
        corpus, source = Corpus(7), folder / f"{size}.jsonl"
        rows = ({"statement": corpus.statement(), "topic": corpus.topic()} for _ in range(size))
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))

        def work() -> None:
            shutil.rmtree(folder / "home", ignore_errors=True)
            run(BIN / "t2a-memory", "import", source, "--home", folder / "home")

        return work

    with ledgers.scratch("import") as folder:
        folder.mkdir()
        times = medians({str(n): importer(folder, n) for n in (SMALL, LARGE)}, ledgers.long_rounds, warm_up=0)
    yield at_most("Import of 100,000 memories", times[str(LARGE)], "of 10,000", times[str(SMALL)], 12)


def syncing(ledgers: Ledgers) -> Iterator[Row]:
    def adopter(folder: Path, size: int) -> Callable[[], None]:
        remote = ledgers.with_events(size) / "ledger.git"

        def work() -> None:
            shutil.rmtree(folder, ignore_errors=True)
            run(BIN / "t2a", "sync", remote, "--home", folder)

        return work

    with ledgers.scratch("sync") as folder:
        # The long run lasts minutes, over which a shared machine's speed drifts, so short ones surround it.
        small = adopter(folder, SMALL)
        rivals = {"before": small, "just before": small, "large": adopter(folder, LARGE)}
        times = medians({**rivals, "just after": small, "after": small}, ledgers.long_rounds, warm_up=0)
    large = times.pop("large")
    yield at_most("A first, verified sync of 100,000 events", large, "of 10,000", mean(times.values()), 12)


def disk(ledgers: Ledgers) -> Iterator[Row]:
    with ledgers.copy_of(ledgers.with_events(LARGE)) as home:
        before = _size(home / "ledger.git")
        run(BIN / "t2a", "gc", "--home", home)
        ledger, cache = _size(home / "ledger.git"), _size(home / "cache")
    sizes = f"{ledger / LARGE:,.0f} bytes an event", f"before: {before / LARGE:,.0f}"
    yield Row("The ledger after `t2a gc`, 100,000 events", *sizes, "", "under 2 KB", ledger / LARGE < 2000)
    yield Row("Its cache, which can be deleted", f"{cache / LARGE:,.0f} bytes an event", "", "")


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
