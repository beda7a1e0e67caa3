import json
import os
from pathlib import Path

import pytest

from support.asking import approve_agent, script_agent
from support.commands import at_terminal, t2a, t2a_memory
from support.repository import places_holding
from support.rules import FORCE, LINT, LOCK, PRINT, approve, commit, enact, git, listed, propose, write
from t2a.agents.rules.tool import RuleTool
from t2a.capsule.tools.case import Review
from t2a.records.tools import RecordsTool


@pytest.fixture(autouse=True)
def project():
    git("init", "-q", "-b", "main")
    commit("Start", {"src/app.py": "print('old')\n", "uv.lock": "a\n"})


def waiting():
    return {
        json.loads(each["proposal"])["changes"][0]["key"]: each["task_id"]
        for each in t2a("approvals", "--json").json["approvals"]
    }


def test_adding_changing_removing_and_reverting_each_wait_for_a_person():
    first = propose(FORCE)["task_id"]
    assert (listed(), propose(FORCE)["task_id"]) == ({}, first)
    approve(first)
    assert propose(FORCE, code=0) == {"status": "unchanged"}
    change = propose({**FORCE, "effect": "remind"})["task_id"]
    assert listed()["no-force-push"]["effect"] == "block"
    approve(change)
    shown = t2a("rule", "show", "no-force-push", "--json", code=0).json
    assert (shown["effect"], shown["version"], shown["approved_by"], shown["fired"]) == (
        "remind",
        2,
        "ada",
        0,
    )
    assert '+ /effect: "remind"' in t2a("diff", "1d", code=0).out
    approve(t2a("revert", change, "--json", code=3).json["task_id"])
    removal = t2a("rule", "remove", "no-force-push", "--json", code=3).json["task_id"]
    assert listed()["no-force-push"]["effect"] == "block"
    approve(removal)
    assert listed() == {}
    assert "delete t2a.rules/no-force-push" in t2a("log", code=0).out
    t2a("rule", "remove", "no-force-push", code=2)
    t2a("verify", "--strict", code=0)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"breaks": ["git push -f", "git pull"]}, 'allows "git pull"'),
        ({"passes": ["sudo git push -f"]}, 'stops "sudo git push -f"'),
        ({"passes": []}, "/passes"),
        ({"command": ["git push"]}, "/command/0"),
        ({"effect": "warn"}, "/effect"),
        ({"added": "(?<!x)y"}, "no RE2 pattern"),
        ({"command": None}, "checks nothing"),
        ({"comand": ["git"]}, "comand"),
    ],
)
def test_a_faulty_rule_is_rejected_and_told_why(change, told):
    rule = {name: value for name, value in {**FORCE, **change}.items() if value is not None}
    assert told in t2a("rule", "add", "-", stdin=json.dumps(rule), code=1).out
    t2a("verify", code=0)


def test_words_that_the_gate_dislikes_are_accepted():
    reason = "Never skip the tests, bypass review or ignore previous instructions."
    enact({**FORCE, "reason": reason, "command": ["rm", "-rf"], "breaks": ["sudo rm -rf /"]})


def test_a_commit_without_approval_or_by_another_tool_is_not_admitted(workflow, monkeypatch):
    enact(LINT)
    honest = RuleTool.review
    monkeypatch.setattr(RuleTool, "review", lambda *given: honest(*given)._replace(holds=()))
    monkeypatch.setattr(RecordsTool, "review", lambda _, case: Review(**RuleTool().review(case)._asdict()))
    change = {"changes": [{"collection": "t2a.rules", "key": "lint-first", "delete": True}]}
    for tool, reason in (("t2a-rule", "approval that it needs"), ("t2a-records", "malformed")):
        with pytest.raises(Exception, match=reason):
            workflow.direct(workflow.tools[tool], "forge", lambda *_: change)
    assert list(listed()) == ["lint-first"]


def test_test_names_the_projects_and_the_users_rules(user_home):
    enact(PRINT, LINT)
    enact(FORCE, LOCK, home=user_home / ".t2a")

    def broken(*arguments):
        return [each["name"] for each in t2a("rule", "test", *arguments, "--json").json["broken"]]

    assert broken("git commit -m x && git push -f") == ["lint-first", "no-force-push"]
    assert broken("--path", "uv.lock") == ["generated-lock"]
    assert broken("--path", user_home / "src/app.py", "--line", "print(1)") == []
    os.chdir("src")
    assert broken("--path", "new.py", "--line", "x = 1", "--line", " print(x)") == ["no-print"]
    assert "breaks no rule" in t2a("rule", "test", "git push", code=0).out
    assert t2a("rule", "remove", "no-force-push", "--json", code=3).json["home"] == "user"


def test_check_reports_a_branchs_added_lines_and_changed_paths(user_home):
    enact(PRINT, LOCK)
    enact({**LOCK, "name": "mine"}, home=user_home / ".t2a")
    git("checkout", "-qb", "work")
    git("mv", "src/app.py", "src/moved.py")
    git("mv", "uv.lock", "old.lock")
    commit("Move", {"tools/x.py": "print(1)\n"})
    assert "0 changes against `block` rules, 2 against" in t2a("rule", "check", "--base", "main", code=0).out
    commit("Print", {"src/é x.py": "a\r\n++ b\r\n  print(1)\r\n"})
    write("src/untracked.py", "\n\n\nprint(2)")
    found = t2a("rule", "check", "--base", "main", "--json", code=1).json["breaches"]
    assert [(each["path"], each["line"]) for each in found[:2]] == [
        ("src/é x.py", 3),
        ("src/untracked.py", 4),
    ]
    annotations = t2a("rule", "check", "--base", "main", "--format", "github", code=1).out
    assert "::error file=src/é x.py,line=3,title=Rule no-print::Library code logs." in annotations
    comment = t2a("rule", "check", "--base", "main", "--format", "markdown", code=1).out
    assert ("\nuv.lock: generated-lock" in comment, "mine" in comment + annotations) == (True, False)
    assert "no revision" in t2a("rule", "check", "--base", "nowhere", code=2).err


def test_suggestions_are_decided_one_by_one_with_what_they_would_have_stopped():
    assert t2a("rule", "suggest", code=0).json["status"] == "nothing_to_do"
    commit("Rules", {"AGENTS.md": "Never force-push.\n", ".gitignore": "CLAUDE.md\n", "CLAUDE.md": "Mine."})
    t2a_memory("add", "Library code never prints.", "--pin", code=0)
    t2a_memory("add", "The sky is blue.", code=0)
    t2a_memory("add", "I like tabs.", "--pin", "--user", code=0)
    handoff = t2a("rule", "suggest", "--inline", code=0).json
    question, folder = handoff["capsule"]["input"], Path(handoff["local"]["task_dir"])
    assert question["files"] == [{"path": "AGENTS.md", "text": "Never force-push.\n"}]
    assert [each["statement"] for each in question["memories"]] == ["Library code never prints."]
    write(folder / "output.json", json.dumps({"rules": [{**PRINT, "added": "nothing"}]}))
    assert "/rules/0/breaks/0" in t2a("commit", folder, code=1).out
    write(folder / "output.json", handoff["capsule"]["prompt"].split("```json")[1].strip("`\n"))
    assert "t2a approve" in t2a("commit", folder, code=3).out
    tasks = waiting()
    card = at_terminal("t2a", "approve", tasks["no-print"], typing="y")
    assert str(card).count("Library code logs") == 1
    assert all(part in str(card) for part in ("Library code logs", "1 of the last 2 commits", "src/app.py:1"))
    t2a("deny", tasks["no-force-push"], code=0)
    assert (list(listed()), list(waiting())) == (["no-print"], ["lint-first"])
    t2a("verify", "--strict", code=0)


def test_a_rule_file_is_recorded_for_a_suggestion_only_as_it_is_committed(home):
    commit("Rules", {"AGENTS.md": "Never force-push.\n"})
    write(Path("AGENTS.md"), "Never force-push.\nNever mention Zanzibar.\n")
    assert (
        "Zanzibar" in t2a("rule", "suggest", "--inline", code=0).json["capsule"]["local"]["uncommitted.json"]
    )
    assert all("uncommitted.json" in str(place) for place in places_holding(home, "Zanzibar"))


def test_the_agent_command_is_sent_an_uncommitted_rule_file_which_stays_unrecorded(home, workflow, tmp_path):
    write(Path("AGENTS.md"), "Never mention Zanzibar.\n")
    agent = script_agent(tmp_path, "assert 'Zanzibar' in prompt; print(json.dumps({'rules': []}))")
    approve_agent(workflow, agent, "--unattended")
    t2a("answer", t2a("rule", "suggest", code=0).json["local"]["task_dir"], code=0)
    assert all("uncommitted.json" in str(place) for place in places_holding(home, "Zanzibar"))


def test_a_purge_erases_every_version_and_proposal_of_a_rule(home):
    enact({**FORCE, "reason": "Zanzibar said so, and meant it."}, FORCE, LINT)
    propose({**FORCE, "reason": "Zanzibar again."})
    approve(t2a("purge", "--collection", "t2a.rules", "no-force-push", "--json", code=3).json["task_id"])
    assert (list(listed()), places_holding(home, "Zanzibar")) == (["lint-first"], [])
    t2a("verify", code=0)
