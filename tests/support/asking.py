"""Play the agent that answers `t2a ask`, and the person who approves an agent command."""

import json
import subprocess
import sys
import time
from pathlib import Path

from support.commands import t2a

REQUEST = "Fix the rounding of yen invoices"
TOTALS = "src/billing/totals.py"
HUNK = {"path": TOTALS, "old_text": "round(n, 2)", "new_text": "round(n)"}


def proposal_for(task_id, /, **changes):
    envelope = {"actor": "child:agent", "target": task_id, "cause": "assigned task", "result": "proposed"}
    return {
        "envelope": envelope | {"visibility": "review", "scope_id": "src/billing/", "timestamp": None},
        "task_id": task_id,
        "child_agent_id": "agent",
        "child_role": "software_engineer",
        "proposal_kind": "patch_plan",
        "claim": "round_total keeps two decimals, so the rounding of yen invoices is wrong.",
        "evidence": [f"{TOTALS}:3"],
        "patch_hunks": [HUNK],
        "test_commands": ["pytest tests/billing"],
        "confidence": 0.8,
    } | changes


def ask(request=REQUEST, *options):
    """Returns the task folder."""
    return Path(t2a("ask", request, "--scope", "src/billing/", *options, code=0).json["local"]["task_dir"])


def write_answer(task_dir, **changes):
    task_dir = Path(task_dir)
    (task_dir / "output.json").write_text(json.dumps(proposal_for(task_dir.name, **changes)))
    return task_dir


def notes_of(workflow, task_id, outcome):
    return [event for event in workflow.read(lambda view: view.task(task_id)) if event.outcome == outcome]


def approve_agent(workflow, argv, *options):
    held = t2a("agent", "set", "--json", *options, "--", *argv, code=3).json
    assert workflow.approve(held["task_id"]).status == "committed"


def script_agent(folder, body):
    """A program that has `prompt`, `task_id` and a `good` answer. Each run adds a line to runs.txt."""
    path = folder / "agent.py"
    path.write_text(
        "import json, os, re, sys, time\n"
        "prompt = sys.stdin.read()\n"
        "task_id = (re.findall(r'ask-[0-9a-f]{12}', prompt) or [''])[0]\n"
        f"good = json.dumps({proposal_for('ID')!r}).replace('ID', task_id)\n"
        f"with open({str(folder / 'runs.txt')!r}, 'a') as runs: print(task_id, os.getpid(), file=runs)\n"
        f"{body}\n"
    )
    return [sys.executable, "-S", str(path)]


def runs_in(folder):
    """The task id and the process id of each run."""
    path = folder / "runs.txt"
    return [tuple(line.split(" ")) for line in path.read_text().splitlines()] if path.exists() else []


def is_gone(pid, seconds=20):
    """Whether it ends soon. One that only waits for its parent to collect it has ended."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False
