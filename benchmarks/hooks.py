"""A hook that has nothing to say, beside the import floor; and how well recall for a prompt chooses.

`python benchmarks/hooks.py` prints the second alone.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ledgers import Ledgers
from timing import Row, at_most, medians, run

from t2a.agents.rules.tool import propose
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions.recall import for_prompt

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases" / "facts"
_HELD_OUT = Path(__file__).with_name("held_out_prompts.txt")


def run_hook(
    home: Path, project: Path, moment: str, parts: Sequence[str] = ("--recall", "--capture"), **report: object
) -> bytes:
    command = [sys.executable, "-P", "-m", "t2a.hosts.hooks", "claude", moment, *parts]
    given = json.dumps({"session_id": moment, "cwd": str(project), **report}).encode()
    # T2A_DEBUG makes a hook that fails exit 1, where it would pass for a quick and silent one.
    environment = {**os.environ, "T2A_HOME": str(home), "T2A_DEBUG": "1"}
    return subprocess.check_output(command, input=given, env=environment)


def silent_hooks(ledgers: Ledgers) -> Iterator[Row]:
    with ledgers.copy_of(ledgers.with_memories()) as home, ledgers.scratch("project") as project:
        run("git", "init", "-q", project)
        (project / "app.py").write_text("WAIT = 20\n")
        reports = {
            "prompt": {"prompt": "thanks, now squash these commits and write a better message"},
            "tool": {"tool_name": "Read", "tool_input": {"file_path": str(project / "app.py")}},
            "stop": {"stop_hook_active": False},
        }

        def hook(moment: str) -> None:
            # Every prompt gets the line that names `capture`, and here nothing else.
            said = run_hook(home, project, moment, **reports[moment])
            if said and (moment != "prompt" or b"Recalled" in said):
                raise RuntimeError(f"The {moment} hook was not silent: {said!r}")

        rivals = {moment: partial(hook, moment) for moment in reports}
        times = medians(
            {"floor": lambda: run(sys.executable, "-c", "import click, sqlite3, json"), **rivals}, 40
        )
    floor = times.pop("floor")
    for moment, seconds in times.items():
        yield at_most(
            f"A silent {moment} hook, 10,000 memories", seconds, "importing click, sqlite3, json", floor, 1.4
        )


def rule_hook(ledgers: Ledgers) -> Iterator[Row]:
    """Time the hook that comes before a tool call, with 50 rules about commands and 50 about edits."""
    with ledgers.copy_of(ledgers.with_memories()) as home, ledgers.scratch("project") as project:
        run("git", "init", "-q", project)
        (project / "app.py").write_text("WAIT = 20\n" * 200)
        with Workflow(home, "bench") as workflow:
            for number in range(50):
                for rule in rules_numbered(number):
                    held = propose(workflow, {**rule, "reason": "Ask first.", "effect": "block"})
                    assert held
                    workflow.approve(held.task_id)

        def hook(tool: str, is_stopped: bool = False, **given: str) -> None:
            said = run_hook(home, project, "before", ["--rules"], tool_name=tool, tool_input=given)
            if bool(said) != is_stopped:
                raise RuntimeError(f"The hook answered {said!r} to a call of {tool}.")

        usual = {
            "a command": partial(
                hook, "Bash", command="cd src && git add -A && git commit -m 'Fix' | tail -3"
            ),
            "an edit": partial(hook, "Edit", file_path="app.py", old_string="20", new_string="30"),
        }
        lines = "".join(f"value_{number} = compute({number})\n" for number in range(36_000))
        large = {
            "a 1 MB command": partial(hook, "Bash", True, command="true; " * 175_000 + "git job49 --force"),
            "a 1 MB edit": partial(hook, "Write", True, file_path="app.py", content=f"{lines}banned49()\n"),
            "64 KiB of short commands": partial(hook, "Bash", command="git a;" * 10_900),
        }
        floor = {"floor": lambda: run(sys.executable, "-c", "import click, sqlite3, json")}
        times = medians(floor | usual, 40) | medians(large, 3)
    for name in usual:
        work = f"The rules hook on {name}, 100 rules"
        yield at_most(work, times[name], "importing click, sqlite3, json", times["floor"], 1.4)
    for name in large:
        yield Row(f"The rules hook on {name}, 100 rules", f"{times[name] * 1000:.0f} ms", "", "")


def rules_numbered(number: int) -> Iterator[dict[str, Any]]:
    yield {
        "name": f"command-{number}",
        "command": ["git", f"job{number}", ["--force", "-f"]],
        "breaks": [f"git job{number} -f"],
        "passes": ["git status"],
    }
    yield {
        "name": f"edit-{number}",
        "paths": ["**/*.py"],
        "added": rf"\bbanned{number}\(",
        "breaks": [{"path": "app.py", "line": f"banned{number}()"}],
        "passes": [{"path": "app.py", "line": "allowed()"}],
    }


def prompt_recall(cases: Path = CASES) -> dict[str, Counter[str]]:
    """Of the given prompts and the held-out ones: those that were helped, and those rightly left alone."""
    tallies = {"given": Counter[str](), "held out": Counter[str]()}
    held_out = [line.split("|") for line in _HELD_OUT.read_text("utf-8").splitlines() if line[0] != "#"]
    for path in sorted(cases.glob("*.json")):
        case = json.loads(path.read_bytes())
        own = [row for row in held_out if row[0].strip() == path.stem]
        fresh = [
            {"text": text, "relevant": ids.replace(",", " ").split(), "harmless": []} for _, ids, text in own
        ]
        with tempfile.TemporaryDirectory() as home, closing(Homes(Workflow(home, "bench"))) as homes:
            names = {_add(homes, fact): fact["id"] for fact in case["facts"]}
            for tally, prompts in zip(tallies.values(), (case["prompts"], fresh), strict=True):
                for prompt in prompts:
                    found = {names[memory.id] for memory in for_prompt(homes, prompt["text"])}
                    if prompt["relevant"]:
                        tally.update(helpable=1, helped=int(bool(found & {*prompt["relevant"]})))
                    elif not prompt["harmless"]:
                        tally.update(unhelpable=1, silent=int(not found))
    return tallies


def _add(homes: Homes, fact: dict[str, Any]) -> str:
    verdict = Memory(homes.own).add(fact["statement"], topic=fact["topic"], keywords=fact["keywords"])
    return str(verdict.details["memory_id"])


if __name__ == "__main__":
    for name, counts in prompt_recall(*map(Path, sys.argv[1:])).items():
        print(
            name
            + ": helps {helped} of {helpable}, and is silent on {silent} of {unhelpable}".format_map(counts)
        )
