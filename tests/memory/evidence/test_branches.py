"""Which version of a memory each checkout is told, and what a change on one branch does to the others."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from support.checkouts import answer, commit, git
from support.commands import t2a, t2a_memory
from support.memories import assert_verifies
from support.repository import places_holding
from t2a.memory import Memory
from t2a.memory.evidence.files import Files
from t2a.memory.evidence.tips import holding_by_tip
from t2a.memory.tables import queries

ON_MAIN, ON_FEATURE = "Retries wait 20 seconds.", "The backoff lasts 90 seconds."
GATE = "def handle(ready):\n{}    if not ready:\n        raise RuntimeError\n"


def cite(quote, path="retry.py"):
    return [{"path": path, "quote": quote}]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init", "-b", "main")
    commit({"README": "A project.\n"})
    git("branch", "ancient")
    commit({"retry.py": "WAIT = 20\n"})


@pytest.fixture
def fact(memory):
    """A fact of main, which the branch that is checked out has broken."""
    memory_id = memory.add(ON_MAIN, citations=cite("WAIT = 20")).details["memory_id"]
    git("checkout", "-b", "feature")
    commit({"retry.py": "WAIT = 90\n"}, "Wait longer")
    return memory_id


@pytest.fixture
def update(memory, fact):
    return memory.update(fact, ON_FEATURE, citations=cite("WAIT = 90"))


@pytest.fixture
def told(memory):
    def on(branch):
        git("checkout", branch)
        return [(each.statement, each.evidence) for each in memory.read()]

    return on


def state_of(workflow, memory_id):
    return workflow.read(lambda view: queries.state_of(view, memory_id))


def test_a_pruned_memory_is_a_decision_only_on_the_branch_that_says_so(memory, fact, monkeypatch):
    git("checkout", "main")
    memory.update(fact, kind="decision")
    git("checkout", "feature")
    memory.update(fact, ON_FEATURE, kind="fact", citations=cite("WAIT = 90"))
    monkeypatch.setenv("T2A_NOW", "2100-01-01T00:00:00Z")
    assert "Older decisions" not in t2a_memory("read", code=0).out
    git("checkout", "main")
    assert "Older decisions" in t2a_memory("read", code=0).out


@pytest.mark.parametrize(("branch", "own", "other"), [("main", ON_MAIN, "90"), ("feature", ON_FEATURE, "20")])
def test_every_read_gives_the_version_of_its_checkout(memory, fact, update, branch, own, other):
    git("checkout", branch)
    shown = [
        memory.get(fact).statement,
        memory.brief().text,
        memory.export(),
        memory.export("markdown"),
        memory.remember(own.lower()[:-1] + " or so").files["input.json"].decode().partition("related")[2],
        *(t2a_memory(*each, code=0).out for each in (["read"], ["search", own[:11]], ["check", "--json"])),
        t2a_memory("recall", "--file", "retry.py").out,
        t2a_memory("recall", own).out,
    ]
    assert [text for text in shown if own not in text or f"{other} seconds" in text] == []


def test_a_pull_request_that_updates_its_fact_is_green(memory, workflow, fact, told):
    t2a_memory("check", "--base", "main", code=1)
    memory.update(fact, ON_FEATURE, citations=cite("WAIT = 90"))
    t2a_memory("check", "--base", "main", code=0)
    assert told("main") == [(ON_MAIN, "holds")]
    git("merge", "--squash", "feature")
    git("commit", "-m", "Squash")
    assert told("main") == [(ON_FEATURE, "holds")]
    with chdir(Path.home()):
        assert_verifies(workflow)


def test_a_correction_replaces_only_what_held(memory, fact, update, told):
    git("checkout", "main")
    memory.update(fact, "Retries wait 20 minutes.")
    assert told("main") == [("Retries wait 20 minutes.", "holds")]
    assert told("feature") == [(ON_FEATURE, "holds")]


def test_an_update_of_labels_keeps_the_words_of_its_own_branch(memory, fact, update, told):
    git("checkout", "main")
    memory.update(fact, topic="net")
    assert (told("main"), told("feature")) == ([(ON_MAIN, "holds")], [(ON_FEATURE, "holds")])


@pytest.mark.parametrize("citations", [None, []])
def test_new_words_without_new_citations_stay_off_main(memory, fact, told, citations):
    memory.update(fact, ON_FEATURE, citations=citations)
    memory.update(fact, topic="net")
    assert told("feature") == [(ON_FEATURE, None if citations == [] else "changed")]
    assert told("main") == [(ON_MAIN, "holds")]


def test_an_update_that_cannot_look_harms_no_branch(memory, fact, update, told):
    git("sparse-checkout", "set", "--no-cone", "/README")
    memory.update(fact, "Nobody waits.")
    assert told("feature") == [("Nobody waits.", "unchecked")]
    git("sparse-checkout", "disable")
    assert (told("main"), told("feature")) == ([(ON_MAIN, "holds")], [(ON_FEATURE, "holds")])


def test_memories_of_other_branches_are_listed_last_and_never_counted(memory, set_day):
    git("checkout", "ancient")
    memory.add("Retries are planned.")
    git("checkout", "main")
    lines = (
        json.dumps({"statement": f"Retries {n} wait.", "citations": cite("WAIT = 20")}) for n in range(70)
    )
    memory.import_data("\n".join(lines).encode(), "facts.jsonl", pin=True)
    git("checkout", "ancient")
    brief = memory.brief(600)
    assert ([each.statement for each in brief.memories], brief.omitted, brief.omitted_pins) == (
        ["Retries are planned."], 0, 0,
    )  # fmt: skip
    assert [each.evidence for each in memory.search("retries wait", 3)] == [None, "elsewhere", "elsewhere"]
    assert memory.repair() is None
    assert memory.consolidate() is None


@pytest.mark.parametrize(("cited", "bound"), [(150, ""), (250, "At most ")])
def test_a_full_brief_does_not_count_what_it_never_reached_on_another_branch(memory, set_day, cited, bound):
    def store(day, name, count, **fields):
        set_day(day)
        lines = (json.dumps({"statement": f"{name} {n} waits.", **fields}) for n in range(count))
        memory.import_data("\n".join(lines).encode(), "facts.jsonl")

    for day, name, count in ((0, "Pruned", 10), (6, "Fading", 20), (40, "Active", cited - 30)):
        store(day, name, count, citations=cite("WAIT = 20"))
    git("checkout", "ancient")
    store(40, "Own", 120)
    brief = memory.brief(600)
    assert f". {bound}{brief.omitted} omitted" in brief.text
    if not bound:
        assert (brief.omitted + len(brief.memories), brief.fading, brief.pruned) == (120, 0, 0)


def test_no_longer_applies_ends_the_doubt_only_where_the_fact_is_broken(memory, workflow, fact, told):
    verdict = answer(memory, memory.repair(), {"op": "forget", "memory_id": fact})
    assert (told("feature"), memory.repair(), memory.search("retries")) == ([], None, [])
    assert (
        ON_MAIN not in memory.brief().text + memory.export() + t2a_memory("recall", "--file", "retry.py").out
    )
    assert told("main") == [(ON_MAIN, "holds")]
    assert memory.forget(fact, here=True).violations[0].code == "not_broken_here"
    memory.restore(fact)
    assert told("feature") == []
    memory.restore(fact)
    assert told("feature") == [(ON_MAIN, "changed")]
    assert verdict.details["changes"][0]["op"] == "retire"
    memory.forget(fact)
    assert told("main") == []
    assert_verifies(workflow)


def test_a_retirement_can_be_reverted(memory, workflow, fact, told):
    retired = t2a_memory("forget", fact, "--here", "--json", code=0).json
    undo = memory.revert(retired["task_id"])
    assert told("feature") == [(ON_MAIN, "changed")]
    memory.revert(undo.task_id)
    assert (told("feature"), told("main")) == ([], [(ON_MAIN, "holds")])
    assert_verifies(workflow)


def test_one_bad_answer_leaves_the_other_repairs(memory, workflow, fact):
    git("checkout", "main")
    other = memory.add("A pause is 20 seconds.", citations=cite("WAIT = 20")).details["memory_id"]
    git("checkout", "feature")
    good = {"op": "update", "memory_id": fact, "statement": ON_FEATURE, "citations": cite("WAIT = 90")}
    bad = {"op": "update", "memory_id": other, "statement": "A pause is long.", "citations": cite("WAIT = 7")}
    verdict = answer(memory, memory.repair(), bad, good)
    assert [change["memory_id"] for change in verdict.details["changes"]] == [fact]
    assert "/operations/0/citations/0: retry.py does not hold" in verdict.details["notes"][0]
    assert answer(memory, memory.repair(), bad).status == "rejected"
    assert_verifies(workflow)


def test_a_decision_that_stands_is_asked_about_once_for_each_break(memory):
    decision = memory.add(ON_MAIN, kind="decision", citations=cite("WAIT = 20")).details["memory_id"]
    commit({"retry.py": "WAIT = 90\n"})
    assert answer(memory, memory.repair(), {"op": "reinforce", "memory_id": decision}).status == "committed"
    assert memory.repair() is None
    t2a_memory("check", code=1)
    commit({"retry.py": "WAIT = 20\n"})
    commit({"retry.py": "WAIT = 45\n"})
    assert memory.repair()


def test_each_branch_can_take_its_own_update_back(memory, workflow, fact, update, told):
    git("checkout", "main")
    correction = memory.update(fact, "Retries wait 20 minutes.")
    undo = memory.revert(correction.task_id)
    assert (told("main"), told("feature")) == ([(ON_MAIN, "holds")], [(ON_FEATURE, "holds")])
    memory.revert(undo.task_id)
    assert memory.revert(update.task_id).status == "committed"
    assert told("main") == [("Retries wait 20 minutes.", "holds")]
    assert told("feature") == [("Retries wait 20 minutes.", "changed")]
    assert_verifies(workflow)


def test_undoing_an_actor_brings_back_the_version_that_they_replaced(home, memory, workflow, fact, told):
    git("checkout", "main")
    with Memory.open(home, actor="rogue") as rogue:
        rogue.update(fact, "Retries never wait.")
    git("checkout", "feature")
    memory.update(fact, ON_FEATURE, citations=cite("WAIT = 90"))
    assert memory.revert_by("rogue").status == "committed"
    assert (told("main"), told("feature")) == ([(ON_MAIN, "holds")], [(ON_FEATURE, "holds")])
    assert_verifies(workflow)


def test_an_undo_previews_the_version_that_it_takes_from_another_branch(home, memory, fact):
    git("checkout", "feature")
    with Memory.open(home, actor="rogue") as rogue:
        rogue.update(fact, ON_FEATURE, citations=cite("WAIT = 90"))
    git("checkout", "main")
    memory.update(fact, "Retries wait a third of a minute.")
    preview = t2a_memory("revert", "--by", "rogue", "--dry-run", code=0).out
    assert f'for other branches: ["{ON_FEATURE}"] -> none' in preview


@pytest.mark.parametrize(
    ("purged", "left", "branch"), [(ON_MAIN, ON_FEATURE, "feature"), (ON_FEATURE, ON_MAIN, "main")]
)
def test_a_purge_of_one_version_leaves_the_other(
    home, memory, workflow, fact, update, told, purged, left, branch
):
    git("checkout", "ancient")
    copy = memory.add(purged).details["memory_id"]
    workflow.approve(t2a_memory("purge", copy, "--json", code=3).json["task_id"])
    assert told(branch) == [(left, "holds")]
    assert [each.text.statement for each in state_of(workflow, fact).wordings] == [left]
    assert places_holding(home, purged) == []
    t2a("verify", code=0)
    workflow.approve(t2a_memory("purge", fact, "--json", code=3).json["task_id"])
    assert told("main") == told("feature") == []


def test_citing_a_renamed_file_again_leaves_main_its_own(memory, told):
    fact = memory.add(ON_MAIN, citations=cite("WAIT = 20")).details["memory_id"]
    git("checkout", "-b", "feature")
    commit({"retry.py": None, "pause.py": "WAIT = 20\n"})
    commit({"pause.py": "WAIT = 20\nTRIES = 3\n"})
    memory.update(fact, citations=cite("WAIT = 20", "pause.py"))
    assert told("main") == told("feature") == [(ON_MAIN, "holds")]


def test_a_home_whose_cache_cannot_be_used_still_chooses(home, workflow, fact, update):
    workflow.close()
    shutil.rmtree(home / "cache")
    (home / "cache").touch()
    git("checkout", "main")
    assert ON_MAIN in t2a_memory("brief", code=0).out


def test_an_approved_update_does_not_approve_what_it_leaves_standing(replica, remote):
    a, b = replica("a"), replica("b")
    fact = a.add(ON_MAIN, citations=cite("WAIT = 20"))
    a.sync(remote)
    b.sync(remote)
    a.t2a("policy", "set", "review", "all")
    b.memory.update(fact, "Retries never wait.")
    for each in (b, a):
        each.sync(remote)
    commit({"retry.py": "WAIT = 90\n"})
    a.workflow.approve(a.memory.update(fact, ON_FEATURE, citations=cite("WAIT = 90")).task_id)
    git("checkout", "HEAD~")
    assert (a.memory.get(fact).statement, a.memory.get(fact).unreviewed) == ("Retries never wait.", True)


def test_a_statement_is_a_duplicate_only_where_it_is_told(memory, workflow, fact, update):
    git("checkout", "main")
    assert memory.add(ON_MAIN).violations[0].code == "already_stored"
    git("checkout", "ancient")
    commit({"old.py": "PAUSE = 90\n"})
    assert memory.add(ON_FEATURE, citations=cite("PAUSE = 90", "old.py")).status == "committed"
    assert_verifies(workflow)


def review_pins(workflow):
    assert t2a("policy", "set", "review", "pinned", "--json", code=0)


def test_whoever_approves_a_pin_is_shown_every_version(memory, workflow, fact, update):
    review_pins(workflow)
    assert memory.pin(fact).status == "needs_approval"
    shown = t2a("approvals").out
    assert ON_MAIN in shown and ON_FEATURE in shown


def test_the_branch_of_the_writer_decides_and_not_that_of_the_approver(memory, workflow, fact, told):
    memory.pin(fact)
    review_pins(workflow)
    held = memory.update(fact, ON_FEATURE)
    git("checkout", "main")
    assert workflow.approve(held.task_id).status == "committed"
    assert (told("main"), told("feature")) == ([(ON_MAIN, "holds")], [(ON_FEATURE, "changed")])
    assert_verifies(workflow)


def test_concurrent_versions_are_a_conflict_only_where_both_hold(replica, remote):
    a, b = replica("a"), replica("b")
    fact = a.add(ON_MAIN, citations=cite("WAIT = 20"))
    a.sync(remote)
    b.sync(remote)
    for clone, name in ((a, "a"), (b, "b")):
        git("checkout", "-b", name, "main")
        commit({"retry.py": None, f"{name}.py": f"PAUSE_{name} = 1\n"})
        clone.memory.update(
            fact, f"The pause is in {name}.", citations=cite(f"PAUSE_{name} = 1", f"{name}.py")
        )
    a.sync(remote)
    assert b.sync(remote)["conflicts"] == []
    assert (b.memory.get(fact).statement, b.memory.get(fact).status) == ("The pause is in b.", "active")
    assert b.memory.consolidate() is None
    assert b.t2a_memory("status", "--json").json["memories"]["conflict"] == 0
    git("checkout", "-b", "both")
    commit({"a.py": "PAUSE_a = 1\n"})
    assert b.memory.get(fact).status == "conflict"
    git("checkout", "b")
    undone = b.memory.revert(b.memory.update(fact, "The pause is kept in b.").task_id)
    assert (undone.status, b.memory.get(fact).statement) == ("committed", "The pause is in b.")
    b.sync(remote)
    a.sync(remote)
    git("checkout", "a")
    assert (a.memory.get(fact).statement, a.memory.get(fact).status) == ("The pause is in a.", "active")


def test_versions_stay_few_and_an_old_release_keeps_its_own(memory, workflow, fact, told):
    for wait in range(100, 140):
        Path("retry.py").write_text(f"WAIT = {wait}\n")
        memory.update(fact, f"Retries wait {wait} seconds.", citations=cite(f"WAIT = {wait}"))
    git("commit", "-am", "Last")
    wordings = state_of(workflow, fact).wordings
    assert len(wordings) <= 33
    assert told("main") == [(ON_MAIN, "holds")]
    tips = holding_by_tip(Files(str(Path.cwd())), wordings)
    assert {name: each and each.number for name, each in tips.items()} == {
        "ancient": None,
        "main": 1,
        "feature": 41,
    }
    resolved = workflow.read(lambda view: queries.resolved(view, fact))
    assert state_of(workflow, fact) == resolved._replace(is_clean=True)


@pytest.mark.parametrize("how", ["reinforce", "update", "cite"])
def test_a_confirmation_clears_the_mark_on_its_branch_and_puts_none_on_main(memory, workflow, set_day, how):
    def is_marked(branch):
        git("checkout", branch)
        return "nearby code changed" in t2a_memory("search", "request").out

    set_day(0)
    commit({"gate.py": GATE.format("")})
    citations = cite("    if not ready:", "gate.py")
    fact = memory.add("No request passes early.", citations=citations).details["memory_id"]
    git("checkout", "-b", "feature")
    commit({"gate.py": GATE.format("    log(ready)\n")})
    set_day(60)
    assert is_marked("feature")
    assert f"--renew leaves: {fact}" in t2a_memory("check", "--renew", code=0).out
    if how == "reinforce":
        memory.reinforce(fact)
    else:
        memory.update(fact, citations=citations if how == "cite" else None)
    assert (is_marked("main"), is_marked("feature")) == (False, False)
    set_day(120)
    assert memory.renew() == [fact]
    commit({"gate.py": GATE.format("    return\n")})
    assert is_marked("feature")
    assert_verifies(workflow)


def test_an_earlier_version_is_renewed_where_it_holds(memory, fact, set_day):
    set_day(4000)
    memory.update(fact, ON_FEATURE, citations=[])
    set_day(4100)
    git("checkout", "main")
    assert memory.renew() == [fact]


@pytest.mark.parametrize(
    "bad",
    [{"op": "delete"}, {"op": "update"}, {"op": "forget", "why": "old"}, {"op": "update", "statement": 7}, 7],
)
def test_an_operation_that_breaks_the_schema_leaves_the_other_repairs(memory, workflow, fact, bad):
    handoff = memory.repair()
    event = json.loads(handoff.files["input.json"])["event_id"]
    target = {"memory_id": fact, "source_event_ids": [event]}
    good = {"op": "update", "statement": ON_FEATURE, "citations": cite("WAIT = 90"), **target}
    bad = bad if bad == 7 else bad | target

    def submit(*operations, code):
        output = {"event_id": event, "decision": "commit", "operations": operations}
        Path(handoff.task_dir, "output.json").write_text(json.dumps(output))
        return t2a_memory("commit", handoff.task_dir, code=code)

    submit(bad, code=1)
    ran = submit(bad, good, code=0)
    assert "/operations/0" in ran.out + ran.err
    assert memory.get(fact).statement == ON_FEATURE
    assert_verifies(workflow)


def test_a_fact_that_nearby_code_made_false_ends_only_with_that_code(memory, workflow):
    def recalled(branch):
        git("checkout", branch)
        return t2a_memory("recall", "--file", "gate.py").out

    commit({"gate.py": GATE.format("")})
    fact = memory.add("None passes early.", citations=cite("if not ready:", "gate.py")).details["memory_id"]
    git("checkout", "-b", "feature")
    commit({"gate.py": GATE.format("    if debug: return\n")})
    assert "forget --here" in recalled("feature")
    t2a_memory("forget", fact, "--here", code=0)
    memory.add("Debugging passes early.", citations=cite("if debug: return", "gate.py"))
    assert [("None" in text, "Debugging" in text) for text in map(recalled, ("feature", "main"))] == [
        (False, True),
        (True, False),
    ]
    assert_verifies(workflow)


def test_a_twin_on_another_branch_blocks_no_renewal(memory, workflow, set_day):
    set_day(0)
    fact = memory.add(ON_MAIN, citations=cite("WAIT = 20")).details["memory_id"]
    set_day(60)
    git("checkout", "-b", "feature", "ancient")
    commit({"pause.py": "PAUSE = 20\n"})
    assert memory.add(ON_MAIN, citations=cite("PAUSE = 20", "pause.py")).status == "committed"
    git("checkout", "main")
    assert memory.renew() == [fact]
    assert_verifies(workflow)
