"""Review the risk of an infrastructure plan, with a plain JSON Schema and a ledger for the auditors.

python change_risk.py review plan.json   the plan is {"changes": [{"id": ..., "action": ...}]}
python change_risk.py resume TASK_DIR
t2a log                                  every review, the rejected ones too
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from t2a.capsule import Question, Refused
from t2a.store import T2AError

PROMPT = """Review the `changes` in input.json. Report each risk with the `id` of its resource.
Every deletion needs a finding."""

FINDING = {
    "type": "object",
    "properties": {
        "resource_id": {"type": "string"},
        "risk": {"enum": ["low", "medium", "high"]},
        "reason": {"type": "string", "minLength": 1},
    },
    "required": ["resource_id", "risk", "reason"],
    "additionalProperties": False,
}
SCHEMA = {
    "type": "object",
    "properties": {"findings": {"type": "array", "items": FINDING}},
    "required": ["findings"],
    "additionalProperties": False,
}


def resources_exist(review: Any, plan: Any) -> Iterator[tuple[str, str]]:
    planned = {change["id"] for change in plan["changes"]}
    for index, finding in enumerate(review["findings"]):
        if finding["resource_id"] not in planned:
            yield (
                f"/findings/{index}/resource_id",
                "the plan has no such resource. Copy an id from input.json.",
            )


def deletions_reviewed(review: Any, plan: Any) -> Iterator[tuple[str, str]]:
    reviewed = {finding["resource_id"] for finding in review["findings"]}
    for change in plan["changes"]:
        if change["action"] == "delete" and change["id"] not in reviewed:
            yield "/findings", f"{change['id']} is deleted. Add a finding for it."


REVIEW = Question(
    "change-risk",
    PROMPT,
    SCHEMA,
    checks=[resources_exist, deletions_reviewed],
    resume=[sys.executable, __file__, "resume", "{task_dir}"],
    ledger=True,
)

if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["review", plan] if Path(plan).is_file():
                print(json.dumps(REVIEW.issue(json.loads(Path(plan).read_bytes())).to_json()))
            case ["resume", task_dir]:
                for finding in REVIEW.answer(task_dir)["findings"]:
                    print(f"{finding['risk']}: {finding['resource_id']}: {finding['reason']}")
            case _:
                sys.exit(__doc__)
    except Refused as refusal:
        print(json.dumps(refusal.verdict.to_json()))
        sys.exit(refusal.exit_code)
    except T2AError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
