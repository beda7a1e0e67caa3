"""Run the speed benchmarks, each interleaved with its peer, and print a Markdown table."""

from __future__ import annotations

import argparse
import os
import platform
import sqlite3
from pathlib import Path

import commands
import dashboard
import evidence
import facts
import features
import history
import hooks
import importing
import record_store
import serving
import sessions
import signing
from ledgers import FOLDER, Ledgers, user_of_its_own
from timing import HEADER

BENCHMARKS = {
    "features": features.every_feature,
    "upkeep": features.upkeep,
    "cold-reads": commands.cold_reads,
    "hooks": hooks.silent_hooks,
    "sessions": sessions.a_year_of_sessions,
    "rules": hooks.rule_hook,
    "check": facts.checking,
    "cold-writes": commands.cold_writes,
    "mcp": serving.over_mcp,
    "mcp-memory": serving.server_memory,
    "commit-at-scale": commands.commit_at_scale,
    "million": commands.at_a_million,
    "history": history.whole_histories,
    "new-clone": history.new_clone,
    "one-change": history.one_change,
    "versions": history.many_versions,
    "import": importing.large_import,
    "signing": signing.cost_of_signing,
    "diff-page": dashboard.diff_of_an_import,
    "evidence-in-hooks": evidence.in_hooks,
    "evidence-in-bulk": evidence.in_bulk,
    "disk": history.disk,
    "records-at-scale": record_store.at_scale,
    "langgraph-search": record_store.langgraph_search,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(BENCHMARKS)}")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where ledgers are made and kept")
    parser.add_argument("--rounds", type=int, default=1, help="rounds of the work that takes minutes")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")

    ledgers = Ledgers(arguments.folder.resolve(), arguments.rounds)
    with user_of_its_own():
        python = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {python}\n\n{HEADER}")
        for name in arguments.names or BENCHMARKS:
            for row in BENCHMARKS[name](ledgers):
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
