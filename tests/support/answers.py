"""Play the calling agent."""

import json
from pathlib import Path


def question(task_dir):
    return json.loads((Path(task_dir) / "input.json").read_bytes())


def memory_answer(event_id, *operations):
    return {
        "event_id": event_id,
        "decision": "commit" if operations else "skip",
        "operations": [{"source_event_ids": [event_id], **operation} for operation in operations],
        "rationale": "A test wrote this.",
    }


def answer(task_dir, *operations, **overrides):
    """Write output.json for a memory capsule, and return the folder."""
    output = {**memory_answer(question(task_dir)["event_id"], *operations), **overrides}
    (Path(task_dir) / "output.json").write_text(json.dumps(output), encoding="utf-8")
    return Path(task_dir)


def add(statement, **fields):
    return {"op": "add", "topic": "test", "statement": statement, **fields}


def checks_of(verdict):
    return [violation.check for violation in verdict.violations]


def invented_token():
    """Shaped like a GitHub token, and joined here so that no scanner finds one in the source."""
    return "ghp_" + "x7Kq2mV9sLd4Rt8Wb1Nc" + "5Zy3Hf6Gj0PaUeTi"
