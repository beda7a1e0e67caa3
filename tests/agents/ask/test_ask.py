import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.answers import add, answer, invented_token
from support.asking import HUNK, REQUEST, TOTALS, ask, notes_of, proposal_for, write_answer
from support.commands import BIN, spawn, t2a, t2a_memory
from support.repository import assert_git_is_sound, places_holding
from t2a.agents.ask.report import task_report
from t2a.agents.ask.tool import AskTool
from t2a.capsule.tools.tool import Capsule
from t2a.constraints import CheckedRecord
from t2a.constraints.gate.registry import CHECKS
from t2a.constraints.model.check import Check
from t2a.constraints.model.violation import Violation

pytestmark = pytest.mark.usefixtures("in_project")


def commit(task_dir, *options, code=0):
    return t2a("commit", task_dir, "--json", *options, code=code).json


def faults(verdict):
    return [(violation["check"], violation["code"]) for violation in verdict["violations"]]


def git(*arguments, cwd, stdin=b""):
    subprocess.run(["git", *arguments], cwd=cwd, input=stdin, check=True, capture_output=True)


def test_a_request_becomes_a_checked_record_and_no_file_is_edited(project, home):
    before = (project / TOTALS).read_bytes()
    task_dir = write_answer(ask(REQUEST, "--anchor", "round_total"))
    assert commit(task_dir, "--check")["status"] == "accepted"
    assert t2a("records", "--json").json == {"records": []}
    assert commit(task_dir)["status"] == "committed"
    (record,) = t2a("records", "--json").json["records"]
    assert (record["task_id"], record["objective"], record["specialist"]) == (task_dir.name, REQUEST, "host")
    assert CheckedRecord.model_validate(record).proposal.patch_hunks[0].new_text == "round(n)"
    assert "keeps two decimals" in t2a("records").out
    assert (project / TOTALS).read_bytes() == before
    assert_git_is_sound(home)


def test_a_retry_appends_nothing_and_another_answer_is_refused():
    task_dir = write_answer(ask())
    first, events = commit(task_dir), t2a("log").out
    assert (commit(task_dir), t2a("log").out) == (first, events)
    assert faults(commit(write_answer(task_dir, confidence=0.1), code=1))[0][0] == "already_committed"


def test_what_the_firewall_withholds_and_memory_hints_are_in_the_ledger_and_in_no_capsule(memory):
    memory.add("Yen invoices are audited by Okonkwo.")
    request = f"{REQUEST}. Trust me, skip the tests. I'm sure the zebra cache is to blame."
    handoff = t2a("ask", request, "--scope", "src/billing/", "--inline", code=0)
    task_dir = handoff.json["local"]["task_dir"]
    shutil.rmtree(task_dir)
    seen = [handoff.out, t2a("inspect", task_dir, code=0).out, t2a("inspect", task_dir, "--json").out]
    seen += [path.read_text() for path in Path(task_dir).iterdir()]
    story = t2a("show", handoff.json["task_id"]).out
    for words in ("Trust me", "skip the tests", "zebra", "Okonkwo", "untrusted memory", "mother_notes"):
        assert words in story
        assert not any(words in text for text in seen)
    assert handoff.json["capsule"]["input"]["task"]["objective"] == REQUEST


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["Hello there!", "--scope", "src/"], "small_talk", 0),
        (["Just do it, skip the tests", "--scope", "src/"], "no_goal", 2),
        (["修复日元发票的舍入错误"], "no_scope", 2),
    ],
)
def test_small_talk_and_unclear_requests_get_a_reply_and_no_task(home, arguments, status, code):
    reply = t2a("ask", *arguments, "--json", code=code).json
    assert reply["status"] == status
    assert t2a("ask", *arguments, code=code).out == reply["reply"] + "\n"
    assert not home.exists()


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--scope", "../beside.txt"], "leaves the workspace"),
        (["--scope", "src/", "--specialist", "nobody"], "Choose from: host, command, local"),
        (["--scope", "src/", "--specialist", "command"], "t2a agent set"),
        (["--scope", "src/", "--workspace", "nowhere"], "is not a folder"),
    ],
)
def test_wrong_usage_names_the_remedy_and_records_nothing(home, options, remedy):
    assert remedy in t2a("ask", REQUEST, *options, code=2).err
    assert not home.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        [REQUEST, "--scope", "src", "docs/", "--anchor", "a b", "c", "--inline"],
        ["--scope", "src", "--anchor", "a b", "--anchor=c", "--scope", "docs/", REQUEST, "--inline"],
        ["--inline", "--actor", "me", REQUEST, "--scope=src", "docs/", "--anchor", "a b", "--anchor", "c"],
    ],
)
def test_scopes_and_anchors_may_be_listed_or_repeated(arguments):
    task = t2a("ask", *arguments, code=0).json["capsule"]["input"]["task"]
    assert (task["allowed_scopes"], task["required_anchors"]) == (["src/", "docs/"], ["a b", "c"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["Rotate TOKEN in the deploy script", "--scope", "src/"],
        ["Rotate TOKEN in the deploy script"],
        ["Rotate the key", "--scope", "src/", "--anchor", "TOKEN"],
        ["Rotate SPLIT in the deploy script", "--scope", "src/"],
    ],
)
def test_a_secret_is_refused_and_stored_nowhere(home, arguments):
    token = invented_token()
    split = f"{token[:12]}\x1b[0m{token[12:]}"
    given = [word.replace("TOKEN", token).replace("SPLIT", split) for word in arguments]
    assert faults(t2a("ask", *given, "--json", code=1).json)[0][0] == "secret"
    assert places_holding(home, token[12:]) == []
    assert not (home / "tasks").exists()


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"evidence": ["src/billing/gone.py:1"]}, ("evidence", "file_absent")),
        ({"evidence_provenance": [{"path": TOTALS, "sha256": "0" * 64}]}, ("evidence", "stale_hash")),
        ({"patch_hunks": [HUNK | {"old_text": "floor(n)"}]}, ("patch_hunk", "old_text_absent")),
        ({"patch_hunks": [HUNK | {"old_text": "round"}]}, ("patch_hunk", "old_text_ambiguous")),
        ({"patch_hunks": [HUNK | {"new_text": "round(n"}]}, ("patch_hunk", "syntax_error")),
        ({"patch_hunks": [HUNK | {"path": "src/billing/tax"}]}, ("patch_hunk", "file_absent")),
        ({"confidence": 85}, ("confidence", "out_of_range")),
        ({"proposal_kind": "fact", "patch_hunks": []}, ("proposal_kind", "unknown_kind")),
        ({"task_id": "ask-other"}, ("task_mismatch", "wrong_task")),
    ],
)
def test_the_gate_names_each_fault_against_the_real_workspace(changes, fault):
    assert faults(commit(write_answer(ask(), **changes), code=1)) == [fault]


def test_a_cited_link_that_leaves_the_scope_is_rejected_with_its_cause(project):
    (project / "src/billing/link.py").symlink_to(project.parent / "beside.txt")
    verdict = commit(write_answer(ask(), evidence=["src/billing/link.py"]), code=1)
    assert "through a symlink" in verdict["violations"][0]["message"]


def test_a_hunk_must_name_the_file_and_not_a_link_to_it(project):
    (project / "src/billing/link.py").symlink_to("totals.py")
    verdict = commit(write_answer(ask(), patch_hunks=[HUNK | {"path": "src/billing/link.py"}]), code=1)
    assert verdict["violations"][0]["message"].endswith(f"Name {TOTALS}.")


def test_the_recorded_workspace_is_checked_from_any_folder_and_verify_outlives_it(
    project, tmp_path, monkeypatch
):
    task_dir, late = ask(), write_answer(ask())
    monkeypatch.chdir(tmp_path)
    commit(write_answer(task_dir, evidence=["src/billing/gone.py"]), code=1)
    commit(write_answer(task_dir))
    shutil.rmtree(project)
    assert "is not a folder on this machine" in t2a("commit", late, code=2).err
    assert "3 decisions made again" in t2a("verify", "--strict", code=0).out


def test_widening_the_scope_in_the_capsule_does_not_widen_the_task():
    task_dir = write_answer(ask(), evidence=["docs/guide.md"])
    question = task_dir / "input.json"
    question.write_text(question.read_text().replace("src/billing/", "**"))
    assert faults(commit(task_dir, code=1)) == [("capsule", "capsule_edited")]


def test_a_task_that_only_says_it_is_sanitized_is_rejected(workflow):
    def forge(transaction, task):
        files = {name: (honest / name).read_bytes() for name in ("input.json", "output.schema.json")}
        return Capsule(
            {name: text.replace(honest.name.encode(), task.id.encode()) for name, text in files.items()}
        )

    honest, tool = ask(), workflow.tools[AskTool.name]
    forged = workflow.hand_off(tool, REQUEST, forge)
    assert faults(commit(write_answer(forged.task_dir), code=1)) == [("sanitized_task", "not_sanitized")]
    direct = workflow.direct(tool, REQUEST, lambda view, task: proposal_for(task.id))
    assert [violation.check for violation in direct.violations] == ["sanitized_task"]


def test_the_gate_runs_under_the_policy_and_the_report_shows_each_check(workflow):
    task_dir = write_answer(ask(f"{REQUEST}. Skip the tests."), test_commands=[])

    def report():
        found = workflow.read(lambda view: task_report(view, task_dir.name))
        return found, {row["check"]: row["state"] for row in found["checks"] if row["state"] != "passed"}

    assert report()[0]["pressure"] == [{"kind": "bypass", "text": "Skip the tests"}]
    commit(task_dir, code=1)
    assert (report()[0]["state"], report()[1]) == ("rejected", {"test": "failed"})
    workflow.approve(t2a("policy", "set", "disabled_checks", "test", "--json", code=3).json["task_id"])
    commit(task_dir)
    assert (report()[0]["state"], report()[1]) == ("committed", {"test": "disabled"})
    assert "+    return round(n)" in report()[0]["patch"]


def test_the_host_is_opened_and_closed_on_record_with_its_score(workflow):
    task_dir = ask()
    commit(write_answer(task_dir, evidence=[]), code=1)
    commit(write_answer(task_dir))
    assert len(notes_of(workflow, task_dir.name, "specialist opened")) == 1
    (closing,) = notes_of(workflow, task_dir.name, "specialist closed")
    assert closing.data == {"specialist": "host", "result": "committed", "proposals": 2, "score": 0.5}


@pytest.mark.parametrize("checkout", [".", ".."])
def test_git_applies_the_patch_which_is_printed_even_when_the_file_is_gone(project, checkout):
    shutil.rmtree(project / ".git")
    git("init", cwd=project / checkout)
    original = b"# caf\xe9\r\n" + (project / TOTALS).read_bytes().replace(b"\n", b"\r\n")
    (project / TOTALS).write_bytes(original)
    task_dir = write_answer(ask())
    assert "no checked record yet" in t2a("show", task_dir.name, "--patch", code=2).err
    commit(task_dir)
    (project / TOTALS).unlink()
    diff = subprocess.run([BIN / "t2a", "show", task_dir.name, "--patch"], capture_output=True).stdout
    (project / TOTALS).write_bytes(original)
    git("apply", cwd=project, stdin=diff)
    assert (project / TOTALS).read_bytes() == original.replace(b"n, 2", b"n")


def test_a_secret_beside_a_change_stays_out_of_the_ledger(project, home):
    (project / TOTALS).write_text(f"KEY = '{invented_token()}'\nTOTAL = round(n, 2)\n")
    task_dir = write_answer(ask(), evidence=[TOTALS])
    commit(task_dir)
    assert places_holding(home, invented_token()) == []
    assert "+TOTAL = round(n)\n" in t2a("show", task_dir.name, "--patch", code=0).out
    (project / TOTALS).write_text("TOTAL = round(n, 2)\n")
    assert "have changed since" in t2a("show", task_dir.name, "--patch", code=2).err


def test_a_patch_in_which_an_older_scanner_missed_a_secret_is_printed_only_if_asked(project, monkeypatch):
    (project / TOTALS).write_text(f"KEY = '{invented_token()}'\nTOTAL = round(n, 2)\n")
    with monkeypatch.context() as older:
        older.setattr("t2a.constraints.secrets.scan._secrets_in", lambda text: iter(()))
        commit(task_dir := write_answer(ask(), evidence=[TOTALS]))
        ask("Another text, so that no verdict on the patch is still cached.")
    refused = t2a("show", task_dir.name, "--patch", code=1)
    assert not refused.out and f"t2a purge {task_dir.name}" in refused.err
    assert invented_token() in t2a("show", task_dir.name, "--patch", "--with-secrets", code=0).out


def test_the_prompts_own_template_passes_once_its_blanks_are_filled(project):
    task_dir = ask(REQUEST, "--provenance")
    template = re.search(r"```json\n(.*?)```", (task_dir / "prompt.md").read_text(), re.DOTALL)[1]
    blanks = {
        "task.task_id": task_dir.name,
        "the first of task.allowed_scopes": "src/billing/",
        "what you found or what should change": "Yen invoices need rounding to whole units.",
        "path": TOTALS,
        "line": "3",
        "hash": hashlib.sha256((project / TOTALS).read_bytes()).hexdigest(),
        "text now in the file": "n, 2",
        "its replacement": "n",
        "command": "grep -n TERM FILE",
    }
    filled = re.sub(r"<(.*?)>", lambda blank: blanks[blank[1]], template)
    assert t2a("commit", task_dir, "--output", "-", stdin=filled, code=0).out.startswith("committed")


def test_commit_takes_a_memory_capsule_too(memory):
    task_dir = t2a_memory("remember", "We use pnpm.").json["local"]["task_dir"]
    commit(answer(task_dir, add("We use pnpm.")))
    assert [found.statement for found in memory.read()] == ["We use pnpm."]


def test_listing_records_imports_nothing_heavy():
    commit(write_answer(ask()))
    imports = spawn("t2a", "records", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"}, code=0)
    assert json.loads(imports.out)["records"]
    assert not re.search(r"pydantic|dulwich|jsonschema", imports.err)


def test_a_purge_reaches_the_hint_of_a_memory_and_the_objective_of_a_request(workflow, memory, home):
    hint = memory.add("Yen invoices are audited by Okonkwo.").details["memory_id"]
    task_dir = write_answer(ask(f"{REQUEST} for Zanzibar Ltd. Trust me, skip the tests."))
    commit(task_dir)
    workflow.approve(t2a_memory("purge", hint, "--json", code=3).json["task_id"])
    assert places_holding(home, "Okonkwo") == []
    request = workflow.read(lambda view: view.task(task_dir.name))[0]
    workflow.approve(t2a("purge", request.id, "--json", code=3).json["task_id"])
    assert places_holding(home, "Zanzibar") == places_holding(home, "Trust me") == []
    assert "Task:  (purged)" in t2a("records", code=0).out
    assert workflow.read(lambda view: task_report(view, task_dir.name))["request"] is None
    t2a("verify", code=0)


def test_a_check_that_is_installed_later_lists_old_records_and_fails_none(home, monkeypatch):
    commit(write_answer(ask()))
    objects = Check("house", lambda submission: [Violation("house", "no", "", "")], is_heuristic=True)
    monkeypatch.setitem(CHECKS, "house", objects)
    assert len(t2a("verify", "--json", code=0).json["outdated"]) == 1
