"""Each example is driven as an agent would: run it, answer the capsule, run what task.json says."""

import json
import subprocess
import sys
from pathlib import Path

from support import ROOT
from support.answers import question
from support.commands import t2a

EXAMPLES = ROOT / "examples"


def start(example, *arguments):
    ran = subprocess.run([sys.executable, EXAMPLES / example, *arguments], capture_output=True, check=True)
    return Path(json.loads(ran.stdout)["local"]["task_dir"])


def resume(task_dir, answer):
    (task_dir / "output.json").write_text(json.dumps(answer))
    command = t2a("inspect", task_dir, "--json").json["resume"]
    return subprocess.run(command, capture_output=True, text=True)


def faults(ran):
    assert ran.returncode == 1, ran
    return [(violation["check"], violation["path"]) for violation in json.loads(ran.stdout)["violations"]]


def test_the_minimal_tool_refuses_a_summary_with_no_points(user_home):
    Path("notes.txt").write_text("We ship on Tuesdays.")
    task_dir = start("summarize.py", "notes.txt")
    assert faults(resume(task_dir, {"title": "Shipping", "points": []})) == [("schema", "/points")]
    assert resume(task_dir, {"title": "Shipping", "points": ["Tuesdays"]}).stdout == "Shipping\n- Tuesdays\n"
    assert not list(user_home.iterdir())


def test_a_brief_may_cite_only_the_sources_retrieved():
    Path("deploy.md").write_text("Deploy with make release.")
    Path("lunch.md").write_text("Soup on Fridays.")
    task_dir = start("retrieval_brief.py", "ask", "How do we deploy?", ".")
    assert [source["id"] for source in question(task_dir)["sources"]] == ["deploy.md"]
    bad = resume(task_dir, {"claims": [{"text": "Run make.", "source_ids": ["deploy.md", "lunch.md"]}]})
    assert faults(bad) == [("sources_exist", "/claims/0/source_ids/1")]
    good = resume(task_dir, {"claims": [{"text": "Run make release.", "source_ids": ["deploy.md"]}]})
    assert good.stdout == "Run make release. [deploy.md]\n"


def test_a_risk_review_names_real_resources_and_is_recorded(home):
    Path("plan.json").write_text(json.dumps({"changes": [{"id": "db.main", "action": "delete"}]}))
    task_dir = start("change_risk.py", "review", "plan.json")
    finding = {"resource_id": "db.main", "risk": "high", "reason": "No snapshot."}
    assert faults(resume(task_dir, {"findings": [{**finding, "resource_id": "db.other"}]})) == [
        ("resources_exist", "/findings/0/resource_id"),
        ("deletions_reviewed", "/findings"),
    ]
    assert resume(task_dir, {"findings": [finding]}).stdout == "high: db.main: No snapshot.\n"
    assert len(t2a("log", "--type", "validation", "--json").json_lines) == 2


def test_a_folder_that_is_no_capsule_gets_a_message():
    ran = subprocess.run([sys.executable, EXAMPLES / "summarize.py", "--resume", "."], capture_output=True)
    assert (ran.returncode, b"holds no task.json" in ran.stderr) == (2, True)
