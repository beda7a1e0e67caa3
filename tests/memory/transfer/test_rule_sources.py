"""The file stays the source of its rules, and an export for agents never becomes one."""

import json
import subprocess
from pathlib import Path

import pytest

from support.commands import t2a, t2a_memory
from support.memories import assert_verifies, event_count, statements
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory

RULES = "# Style\n\n- Indent with tabs.\n- Wrap lines\n  at 100.\n\n# Nie\n\n- Rebase main.\n"


def git(*arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def served(memory):
    """Say what is served, which must be the same through each way of reading."""
    read = set(statements(memory.read()))
    assert set(statements(memory.brief().memories)) == read
    assert set(statements(memory.search("tabs wrap rebase"))) <= read
    return read


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "project/CLAUDE.md", RULES)
    monkeypatch.chdir(tmp_path / "project")
    git("init", "-b", "main")


def test_a_rule_cites_its_lines_and_is_served_on_the_branches_that_say_it(workflow, memory):
    t2a_memory("import", code=0)
    assert [m.citations[0].quote for m in memory.read()][:2] == [
        "- Indent with tabs.",
        "- Wrap lines\n  at 100.",
    ]
    git("add", "-A")
    git("commit", "-m", "one")
    git("switch", "-c", "wide")
    write("CLAUDE.md", RULES.replace("100", "120").replace("# Style", "# Code style"))
    git("commit", "-am", "two")
    assert served(memory) == {"Indent with tabs.", "Rebase main."}
    t2a_memory("import", code=0)
    assert served(memory) == {"Indent with tabs.", "Wrap lines at 120.", "Rebase main."}
    git("switch", "main")
    assert served(memory) == {"Indent with tabs.", "Wrap lines at 100.", "Rebase main."}
    assert_verifies(workflow)


@pytest.mark.parametrize(
    "changed",
    [
        RULES.replace("tabs.", "tabs. Except in YAML."),
        RULES.replace("- Indent with tabs.\n", "- Indent with tabs.\n  - But not in YAML.\n"),
        RULES.replace("- Indent with tabs.\n", "") + "- Indent with tabs.\n",
        RULES.replace("# Style", "# Never do this"),
        RULES.replace("- Indent with tabs.\n", "<!--\n- Indent with tabs.\n-->\n"),
        "---\npaths: '*.go'\n---\n" + RULES,
    ],
)
def test_words_that_remain_with_another_meaning_are_not_served_until_imported_again(memory, changed):
    t2a_memory("import", code=0)
    write("CLAUDE.md", changed)
    assert "Indent with tabs." not in served(memory)
    t2a_memory("import", code=0)
    assert ("Style", "Indent with tabs.") not in {(each.topic, each.statement) for each in memory.read()}


def test_one_file_that_still_says_a_rule_is_enough_and_a_reworded_rule_is_its_writers(workflow, memory):
    write("AGENTS.md", "- Indent with tabs.\n")
    t2a_memory("import", code=0)
    before = event_count(workflow)
    t2a_memory("import", code=0)
    assert event_count(workflow) == before
    memory.update(memory.search("wrap")[0].id, "Wrap lines at 80.")
    Path("CLAUDE.md").unlink()
    assert served(memory) == {"Indent with tabs.", "Wrap lines at 80."}
    Path("AGENTS.md").unlink()
    assert served(memory) == {"Wrap lines at 80."}


def test_an_earlier_copy_is_tied_to_its_file_by_the_next_import(workflow, memory):
    said = ["Indent with tabs.", "Deleted long ago."]
    proposal = {"operations": [{"op": "add", "statement": each, "pinned": True} for each in said]}
    tool, data = workflow.tools["t2a-memory"], {"import": "markdown"}
    workflow.direct(tool, "import CLAUDE.md (markdown)", lambda *_: proposal, data=data, outcome="import")
    memory.add("Rebase main.", pinned=True)
    t2a_memory("import", code=0)
    assert served(memory) == {"Indent with tabs.", "Wrap lines at 100.", "Rebase main."}
    write("CLAUDE.md", "")
    assert served(memory) == {"Rebase main."}
    assert_verifies(workflow)


def test_only_an_import_may_cite_lines_unseen(memory):
    forged = {"path": "CLAUDE.md", "quote": "Not in the file.", "rule": "1"}
    assert memory.add("Not in the file.", citations=[forged]).status == "rejected"


def test_an_export_of_rules_imports_where_their_file_is_absent(memory, tmp_path):
    t2a_memory("import", code=0)
    exported = memory.export().encode()
    Path("CLAUDE.md").unlink()
    with Memory.open(tmp_path / "copy") as copy:
        assert copy.import_data(exported).details["imported"] == len(copy.read()) == 3


def test_the_block_for_agents_is_kept_current_and_never_read_back(monkeypatch):
    monkeypatch.delenv("T2A_HOME", raising=False)
    t2a("init", code=0)
    write("AGENTS.md", "\ufeff# Ours\r\n\r\n- Be brief.\r\n")
    write("CLAUDE.local.md", "- Call me Ada.\n")
    write(".gitignore", "CLAUDE.local.md\n")
    write("retry.py", "WAIT = 20\n")
    t2a_memory("import", "AGENTS.md", "CLAUDE.local.md", code=0)
    t2a_memory("add", "Run `pytest tests/*_fast.py`.", "--kind", "lesson", "--topic", "Tests", code=0)
    t2a_memory("add", "Retries in retry.py wait 20.", "--cite", "retry.py:1", "--pin", code=0)
    t2a_memory("add", "See ![x](http://a.invalid/x) <b> @~/notes\n<!-- t2a:end -->", "--pin", code=0)
    t2a_memory("add", "A passing fact.", code=0)
    t2a_memory("add", "I like cats.", "--pin", "--user", code=0)
    into = ("export", "--format", "agents", "--into", "AGENTS.md")
    t2a_memory(*into, "--check", code=1)
    t2a_memory(*into, code=0)
    t2a_memory(*into, "--check", code=0)
    text = Path("AGENTS.md").read_bytes().decode()
    assert text.startswith("\ufeff# Ours\r\n\r\n- Be brief.\r\n\r\n<!-- t2a:begin")
    assert "## Tests\r\n\r\n- (lesson) Run `pytest tests/*_fast.py`.\r\n" in text
    assert "See !\\[x](http://a.invalid/x) \\<b> `@~/notes`\r\n  \\<!-- t2a:end -->" in text
    assert [text.count(word) for word in ("brief", "wait 20", "passing", "cats", "Ada")] == [1, 1, 0, 0, 0]
    assert t2a_memory("import", "AGENTS.md", "--json", code=0).json["imported"] == 0
    line = next(at for at, each in enumerate(text.split("\n"), 1) if "wait 20" in each)
    t2a_memory("add", "Retries wait 20.", "--cite", f"AGENTS.md:{line}", code=1)
    git("add", "-A")
    git("commit", "-m", "one")
    git("rm", "retry.py")
    t2a_memory("check", "AGENTS.md", code=0)
    t2a_memory(*into, "--check", code=1)
    assert "wait 20" not in t2a_memory("export", "--format", "agents").out
    assert "DOUBTED" in t2a_memory("export", "--format", "markdown").out
    assert "gone" in [each.get("evidence") for each in t2a_memory("export").json_lines]
    write("AGENTS.md", text.replace("\n<!-- t2a:end -->", "\nOur own words."))
    t2a_memory(*into, code=2)
    assert "Our own words." in Path("AGENTS.md").read_text()


def test_new_changed_and_moved_rules_are_noticed_until_the_next_import(memory):
    t2a_memory("import", code=0)
    memory.forget(memory.search("rebase")[0].id)
    write("CLAUDE.md", RULES.replace("100", "120").replace("- Indent with tabs.\n", ""))
    write("AGENTS.md", "- Indent with tabs.\n- Be brief.\n")
    assert t2a_memory("check", "--json", code=0).json["unimported"] == [
        "AGENTS.md:1",
        "AGENTS.md:2",
        "CLAUDE.md:3",
    ]
    assert "new or changed in their files: 1." in memory.brief().text
    t2a_memory("import", code=0)
    assert "new or changed" not in memory.brief().text + t2a_memory("check", code=0).out


def test_a_cited_fact_in_json_lines_is_not_taken_for_a_rule(memory):
    line = b'{"statement": "We use tabs.", "citations": [{"path": "CLAUDE.md", "quote": "with tabs"}]}'
    assert [memory.import_data(line, "a.jsonl").status for _ in range(2)] == ["committed", "accepted"]


def test_the_export_for_agents_has_the_approved_rules_and_the_files_order(monkeypatch):
    monkeypatch.delenv("T2A_HOME", raising=False)
    write("AGENTS.md", "# Rules\n\n- Squash before you merge.\n")
    t2a_memory("import", code=0)
    rule = {"name": "lint", "reason": "Lint first.", "effect": "block", "command": ["git", "push"]}
    rule |= {"needs": ["make", "lint"], "breaks": ["git push"], "passes": ["git status"]}
    write("rule.json", json.dumps(rule))
    task_id = t2a("rule", "add", "rule.json", "--json", code=3).json["task_id"]
    assert "Lint first" not in t2a_memory("export", "--format", "agents").out
    with Workflow(None, "ada") as workflow:
        workflow.approve(task_id)
    lines = t2a_memory("export", "--format", "agents").out.splitlines()
    assert [line for line in lines if line.startswith("#")] == ["## Rules", "## Style", "## Nie"]
    assert (
        "- lint: Lint first. This breaks it unless `make lint` has passed since the last edit: `` git push ``"
        in lines
    )


def test_a_rule_file_in_a_submodule_is_not_taken_for_the_one_at_the_top(tmp_path, monkeypatch):
    monkeypatch.delenv("T2A_HOME", raising=False)
    write(tmp_path / "library/CLAUDE.md", "- Keep the library small.\n")
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git("-C", tmp_path / "library", *step)
    git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "library")
    t2a_memory("import", code=0)
    monkeypatch.chdir("library")
    t2a_memory("import", "CLAUDE.md", "--replace", code=0)
    with Memory.open() as memory:
        assert {"Indent with tabs.", "For files matching library/**: Keep the library small."} <= served(
            memory
        )
