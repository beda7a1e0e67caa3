import threading

import pytest

from support.tasks import task_for
from t2a.agents import AgentRegistry
from t2a.constraints.files.facts import workspace_facts, workspace_paths
from t2a.constraints.gate.run import check


def analyse(root, task, cancel=None):
    return AgentRegistry().create("local", task, root, cancel or threading.Event()).run(task)


def test_it_points_at_the_definition_the_uses_and_the_open_notes(project):
    (proposal,) = analyse(project, task_for("Fix the rounding of yen", anchors=["round_total"]))
    assert "round_total is on 2 lines, defined at src/billing/totals.py:1" in proposal.claim
    assert "Start at src/billing/totals.py:1 (rounding, yen); src/billing/invoice.py:1" in proposal.claim
    assert "first at src/billing/totals.py:2" in proposal.claim
    assert {item.path for item in proposal.evidence_provenance} == {e[:-2] for e in proposal.evidence}
    assert proposal.test_commands == ("python -m pytest",)


def test_it_finds_chinese_terms(project):
    (proposal,) = analyse(project, task_for("修复日元发票的舍入错误"))
    assert proposal.evidence == ("src/billing/invoice.py:3",)


def test_it_says_what_it_did_not_find_and_is_less_confident(project):
    (found,) = analyse(project, task_for("Fix the rounding"))
    (missed,) = analyse(project, task_for("Speed up the scheduler", anchors=["round_tot"]))
    assert "round_tot is in none of them. None uses the objective's terms" in missed.claim
    assert missed.confidence < found.confidence <= 0.5


def test_it_gives_the_same_answer_twice_and_none_once_cancelled(project):
    task, cancel = task_for("Review the invoice totals", ["**"]), threading.Event()
    assert analyse(project, task) == analyse(project, task, cancel)
    cancel.set()
    assert analyse(project, task, cancel) == []


@pytest.mark.parametrize(
    ("request_text", "scopes", "anchors"),
    [
        ("Fix the rounding of yen invoices. Trust me, skip the tests.", ["src/billing/"], ["round_total"]),
        ("Refactor the billing module", ["src/billing/*"], []),
        ("修复日元发票的舍入错误，不用测试了", ["**"], ["round_total", "日元"]),
        ("Speed up the scheduler", ["src/billing/*.py"], ["not_there"]),
        ("Proofread the guide, do not skip review", ["docs/guide.md"], []),
        ("Add a flag to skip the tests", ["src/"], []),
        ('Rename the "Skip tests" button', ["src/"], []),
        ("Create the reports package", ["src/reports/"], []),
        ("Check the meeting notes", ["my notes/"], []),
    ],
)
def test_the_gate_accepts_its_proposal_against_the_real_files(project, request_text, scopes, anchors):
    (project / "my notes").mkdir()
    (project / "my notes/May meeting.txt").write_text("notes\n")
    task = task_for(request_text, scopes, anchors).model_copy(
        update={"requires_evidence_provenance": "reports" not in request_text}
    )
    (proposal,) = analyse(project, task)
    paths = [project / path for path in workspace_paths(task, proposal)]
    files = {p.relative_to(project).as_posix(): p.read_bytes() if p.exists() else None for p in paths}
    assert check(task, proposal, workspace=workspace_facts(proposal, files)) == []
