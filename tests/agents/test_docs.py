import re
import threading

from support import ROOT
from support.tasks import task_for
from t2a.agents import AgentRegistry
from t2a.agents.firewall.intent_codes import INTENT_CODES
from t2a.agents.firewall.read import read_request
from t2a.constraints.gate.run import check

SPECIALISTS = (ROOT / "docs/specialists.md").read_text(encoding="utf-8")
PIPELINE = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8")
FIREWALL = PIPELINE.partition("\n## The firewall\n")[2].partition("\n#")[0]


def test_the_documented_specialist_is_routed_to_and_passes_the_gate(project):
    example, registry, task = {}, AgentRegistry(), task_for("Review the billing module")
    exec(re.search(r"```python\n(.*?)```", SPECIALISTS, re.DOTALL)[1], example)
    example["register"](registry)
    (proposal,) = registry.create(registry.choose(task), task, project, threading.Event()).run(task)
    assert proposal.evidence == ("src/billing/totals.py:2",)
    assert check(task, proposal) == []


def test_every_intent_code_is_documented():
    assert [code for code in INTENT_CODES if f"`{code}`" not in SPECIALISTS] == []


def test_the_firewall_does_what_its_tables_say():
    replies = {"small_talk": "A short reply, and no task", "no_goal": "A question, and no task"}
    requests, kinds = (
        [row.strip("| ").split(" | ") for row in t.splitlines()[2:]]
        for t in re.findall(r"(?m)(?:^\|.*\n)+", FIREWALL)
    )
    for request, result in requests:
        intent = read_request(request, ["src/"])
        assert replies.get(intent.kind, intent.objective) == result
    for group, kind, example in kinds:
        intent = read_request(example.strip('"'))
        (clause,) = intent.pressure if group == "Pressure" else intent.assertions
        assert f"`{clause.kind}`" == kind
