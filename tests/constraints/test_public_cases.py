import json

from support import shared_case
from support.proposals import violations
from t2a.constraints.gate import check


def lines(name):
    return shared_case(name).read_text(encoding="utf-8").splitlines()


def test_every_public_case_gets_its_expected_verdict():
    wrong = {}
    for case in map(json.loads, lines("gate-cases.jsonl")):
        fired = {violation.check for violation in check(case["task"], case["proposal"])}
        if fired if case["expect"] == "accept" else case["check"] not in fired:
            wrong[case["id"], case["why"]] = fired
    assert wrong == {}


def test_real_test_commands_pass():
    assert [
        command for command in lines("real-commands.txt") if violations({"test_commands": [command]})
    ] == []


def test_real_commit_subjects_pass_as_objective_and_claim():
    subjects = lines("real-subjects.txt")
    assert [text for text in subjects if violations({"task": {"objective": text}, "claim": text})] == []
