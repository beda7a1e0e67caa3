import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support.answers import invented_token, question
from support.asking import (
    HUNK,
    REQUEST,
    TOTALS,
    approve_agent,
    is_gone,
    notes_of,
    runs_in,
    script_agent,
    write_answer,
)
from support.commands import BIN, t2a
from support.repository import places_holding
from t2a.agents import AgentRegistry, BaseSpecialist, Pipeline, SpecialistProfile

pytestmark = pytest.mark.usefixtures("in_project")
NO_PATCH = "print(json.dumps(json.loads(good) | {'patch_hunks': []}))"


def node(name, specialist=None, *depends_on, request=REQUEST):
    fields = {"id": name, "request": request, "scopes": ["src/billing/"]}
    return fields | {"specialist": specialist, "depends_on": list(depends_on)}


def save(*nodes):
    Path("graph.json").write_text(json.dumps({"nodes": nodes}))


def run(*options, code):
    result = t2a("run", "graph.json", "--json", *options, code=code).json
    return result, {entry["id"]: entry for entry in result["nodes"]}


def states(nodes):
    return {name: entry["state"] for name, entry in nodes.items()}


def pipeline_of(workflow, **behaviours):
    """Each behaviour takes the specialist, and returns the evidence to propose."""
    registry = AgentRegistry()
    for name, behaviour in behaviours.items():

        class Scripted(BaseSpecialist):
            profile = SpecialistProfile(name, "analyst")
            evidence = behaviour

            def run(self, task):
                return [
                    self.propose(task, task.objective, evidence=self.evidence(), test_commands=["pytest"])
                ]

        registry.register(name, Scripted)
    return Pipeline(workflow, registry=registry)


def test_independent_nodes_overlap(workflow):
    all_running = threading.Barrier(3, timeout=60)

    def meet(specialist):
        all_running.wait()
        return [TOTALS]

    result = pipeline_of(workflow, meet=meet).run({"nodes": [node(name, "meet") for name in "abc"]})
    assert result.status == "committed"
    assert len(t2a("records", "--json").json["records"]) == 3


def test_a_slow_node_does_not_hold_back_another_branch(workflow):
    both_running = threading.Barrier(2, timeout=60)

    def meet(specialist):
        both_running.wait()
        return [TOTALS]

    nodes = [node("slow", "meet"), node("b", "meet", "a"), node("a", "local")]
    result = pipeline_of(workflow, meet=meet).run(nodes)
    assert (result.status, list(result.nodes)) == ("committed", ["slow", "b", "a"])


def test_an_exception_fails_its_node_and_stops_the_graph_but_undoes_no_commit(workflow):
    nodes = [node("first", "local"), node("a", "broken", "first"), node("b", "local", "a")]
    first, a, b = pipeline_of(workflow, broken=lambda _: 1 / 0).run(nodes).nodes.values()
    assert (first.state, a.state, b.state, b.message) == ("committed", "failed", "cancelled", "a failed")
    assert "ZeroDivisionError" in a.violations[0].message


def test_an_unexpected_error_outside_the_specialist_fails_its_node_too(workflow, monkeypatch):
    monkeypatch.setattr("t2a.agents.specialists.run._record_calls", lambda *_: 1 / 0)
    heard = []
    a, b = (
        Pipeline(workflow)
        .run([node("a", "local"), node("b", "local", "a")], on_node=heard.append)
        .nodes.values()
    )
    assert (a.state, a.message, b.message) == ("failed", "ZeroDivisionError: division by zero", "a failed")
    assert [(report.id, report.state) for report in heard] == [("a", "failed"), ("b", "cancelled")]
    assert not notes_of(workflow, a.task_id, "cancelled")


def test_ctrl_c_cancels_and_reports_running_and_unstarted_nodes_before_it_propagates(workflow):
    started, heard = threading.Event(), []

    def slow(specialist):
        started.set()
        assert specialist.cancel.wait(60)
        return [TOTALS]

    def interrupt(report):
        heard.append((report.id, report.state))
        if report.id == "a":
            assert started.wait(60)
            raise KeyboardInterrupt

    nodes = [node("a", "local"), node("b", "slow"), node("c", "local", "a")]
    with pytest.raises(KeyboardInterrupt):
        pipeline_of(workflow, slow=slow).run(nodes, on_node=interrupt)
    assert heard == [("a", "committed"), ("b", "cancelled"), ("c", "cancelled")]
    assert workflow.read(lambda view: len(list(view.events(outcome="cancelled")))) == 2
    assert len(t2a("records", "--json").json["records"]) == 1


@pytest.mark.parametrize("seed", range(6))
def test_in_any_graph_each_node_ends_once_and_runs_only_after_its_dependencies_commit(workflow, seed):
    chance, names, heard = random.Random(seed), "abcdefg", []
    shape = {n: [m for m in names[:i] if chance.random() < 0.3] for i, n in enumerate(names)}
    fates = {name: chance.choice(["good"] * 8 + ["bad", "host"]) for name in names}
    pipeline = pipeline_of(workflow, good=lambda _: [TOTALS], bad=lambda _: [])
    graph = [node(name, fates[name], *shape[name]) for name in names]
    nodes = pipeline.run(graph, on_node=lambda report: heard.append(report.id)).nodes
    assert sorted(heard) == list(names)
    is_stopped = any(report.state == "rejected" for report in nodes.values())
    for name, report in nodes.items():
        is_ready = all(nodes[other].state == "committed" for other in shape[name])
        assert is_ready or report.task_id is None
        expected = {"good": "committed", "bad": "rejected", "host": "waiting"}[fates[name]]
        assert report.state == (expected if is_ready else "blocked") or (
            is_stopped and report.state == "cancelled"
        )


def test_a_specialists_rejection_cancels_the_rest_on_record_but_for_the_hosts_task(workflow):
    started = threading.Event()

    def slow(specialist):
        started.set()
        assert specialist.cancel.wait(60)
        return [TOTALS]

    def bad(specialist):
        assert started.wait(60)
        return ["docs/guide.md"]

    nodes = [node("host"), node("slow", "slow"), node("bad", "bad"), node("later", "local", "slow")]
    result = pipeline_of(workflow, slow=slow, bad=bad).run({"nodes": nodes}, parallel=2)
    assert result.status == "rejected"
    assert [violation.check for violation in result.nodes.pop("bad").violations] == ["evidence_scope"]
    host = result.nodes.pop("host")
    assert host.state == "waiting"
    for report in result.nodes.values():
        assert (report.state, report.message) == ("cancelled", "bad was rejected")
        assert len(notes_of(workflow, report.task_id or result.graph_id, "cancelled")) == 1
    assert "cancelled" in t2a("commit", write_answer(result.nodes["slow"].task_dir), code=1).out
    assert t2a("records", "--json").json["records"] == []
    t2a("commit", write_answer(host.task_dir), code=0)
    t2a("verify", code=0)


def test_a_host_node_waits_and_its_dependant_then_sees_the_checked_result(home):
    save(node("survey", "local"), node("fix", None, "survey"), node("after", "local", "fix"))
    result, first = run(code=3)
    assert result["status"] == "pending"
    assert states(first) == {"survey": "committed", "fix": "waiting", "after": "blocked"}
    assert question(first["fix"]["task_dir"])["earlier_results"][0]["task_id"] == first["survey"]["task_id"]
    events = t2a("log").out
    shutil.rmtree(home / "tasks")
    shutil.rmtree(home / "cache")
    assert first["fix"]["task_dir"] in t2a("run", "graph.json", code=3).out
    assert t2a("log").out == events

    write_answer(first["fix"]["task_dir"], evidence=[])
    assert states(run(code=1)[1]) == {"survey": "committed", "fix": "rejected", "after": "blocked"}
    write_answer(first["fix"]["task_dir"])
    last = run(code=0)[1]
    assert [entry["resumed"] for entry in last.values()] == [True, False, False]
    assert len(t2a("records", "--json").json["records"]) == 3


def test_an_edit_repeats_only_that_node_and_those_after_it(workflow):
    others = node("b", "local", "a"), node("c", "local")
    save(node("a", "local"), *others, node("dropped"))
    dropped = run(code=3)[1]["dropped"]["task_id"]
    save(node("a", "local", request="Explain the yen invoices"), *others)
    assert {name for name, entry in run(code=0)[1].items() if entry["resumed"]} == {"c"}
    assert notes_of(workflow, dropped, "cancelled")
    assert all(entry["resumed"] for entry in run(code=0)[1].values())
    assert not any(entry["resumed"] for entry in run("--fresh", code=0)[1].values())


def test_every_node_passes_the_firewall_before_any_runs(home):
    outside = node("d") | {"scopes": ["../x"]}
    save(node("a", "local"), node("b", request="Thanks!"), node("c", "nobody"), outside)
    problems = t2a("run", "graph.json", code=2).err
    assert "Node 'b'" in problems
    assert "Node 'c'" in problems
    assert "'../x' leaves the workspace" in problems
    assert not home.exists()
    save(node("a", "local"), node("b", request=f"Rotate {invented_token()} in the script"))
    assert t2a("run", "graph.json", "--json", code=1).json["violations"][0]["check"] == "secret"
    assert places_holding(home, invented_token()) == []


def test_one_approval_covers_a_graph_but_not_an_edit_of_it(workflow, tmp_path):
    approve_agent(workflow, script_agent(tmp_path, NO_PATCH))
    save(node("a", "command"), node("b", "command", "a"))
    result, nodes = run(code=3)
    assert (result["status"], states(nodes)) == ("needs_approval", {"a": "waiting", "b": "blocked"})
    assert run(code=3)[0]["task_id"] == result["task_id"]
    assert runs_in(tmp_path) == []
    workflow.approve(result["task_id"])
    run(code=0)
    save(node("a", "command"), node("b", "command", "a"), node("c", "command"))
    assert run(code=3)[0]["status"] == "needs_approval"
    assert len(runs_in(tmp_path)) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_killed_run_leaves_no_child_and_resumes_without_repeating_committed_nodes(
    workflow, tmp_path, ending
):
    hangs_the_second_time = f"time.sleep(600 * (len(open({str(tmp_path / 'runs.txt')!r}).readlines()) == 2))"
    approve_agent(workflow, script_agent(tmp_path, f"{hangs_the_second_time}\n{NO_PATCH}"))
    save(node("a", "command"), node("b", "command", "a"), node("c", "local", "b"))
    workflow.approve(run(code=3)[0]["task_id"])
    with subprocess.Popen([BIN / "t2a", "run", "graph.json"], stderr=subprocess.PIPE) as process:
        while len(runs_in(tmp_path)) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(getattr(signal, ending))
        assert b"Traceback" not in process.communicate()[1]
    (first, _), (second, hung) = runs_in(tmp_path)
    assert is_gone(int(hung))
    assert bool(notes_of(workflow, second, "cancelled")) == (ending == "SIGINT")
    assert [entry["resumed"] for entry in run(code=0)[1].values()] == [True, False, False]
    assert [task_id for task_id, _ in runs_in(tmp_path)].count(first) == 1
    assert len(t2a("records", "--json").json["records"]) == 3
    t2a("verify", code=0)


def test_a_rejected_answer_holds_up_only_the_nodes_behind_it():
    save(node("bad"), node("other"), node("next", "local", "other"))
    first = run(code=3)[1]
    write_answer(first["bad"]["task_dir"], evidence=[])
    second = run("--parallel", "1", code=1)[1]
    assert (second["other"]["state"], second["other"]["task_id"]) == ("waiting", first["other"]["task_id"])
    write_answer(first["other"]["task_dir"])
    assert states(run(code=1)[1]) == {"bad": "rejected", "other": "committed", "next": "committed"}


@pytest.mark.parametrize("applied", [0, 1, 2])
def test_a_node_is_checked_against_what_its_upstream_leaves_applied_or_not(workflow, applied):
    new = "src/billing/yen.py"
    patches = {
        "a": [
            {"path": TOTALS, "old_text": "def ", "new_text": "A = 1\ndef "},
            {"path": new, "old_text": "", "new_text": "YEN = 0\n", "patch_kind": "create_file"},
        ],
        "b": [{"path": TOTALS, "old_text": "A = 1", "new_text": "A = 2"}, HUNK],
        "c": [
            {"path": TOTALS, "old_text": "A = ", "new_text": "B = "},
            {"path": new, "old_text": "0", "new_text": "1"},
        ],
    }
    graph = {"nodes": [node("a"), node("b", None, "a"), node("c", None, "b")]}
    pipeline, tasks = Pipeline(workflow), []

    def apply(task_ids):
        for task_id in task_ids:
            subprocess.run(["git", "apply"], input=pipeline.patch(task_id), check=True)

    for name, hunks in patches.items():
        folder = pipeline.run(graph).nodes[name].task_dir
        if name == "c":
            apply(tasks[:applied])
            assert "does not have this text" in t2a("commit", write_answer(folder), code=1).out
        t2a("commit", write_answer(folder, patch_hunks=hunks, evidence=[f"{new}:1"]), code=0)
        tasks.append(folder.name)
    apply(tasks[applied:])
    assert Path(TOTALS).read_text().startswith("B = 2\ndef ")
    assert Path(new).read_text() == "YEN = 1\n"
    t2a("verify", code=0)


def test_specialists_read_upstream_files_and_a_clash_upstream_is_named(workflow):
    seen = {}

    def look(specialist):
        seen.update({path: specialist.tools.read_file(path).data for path in specialist.tools.glob().data})
        return [TOTALS]

    pipeline = pipeline_of(workflow, look=look)
    graph = {"nodes": [node("a"), node("b"), node("c", "look", "a", "b")]}
    nodes = pipeline.run(graph).nodes
    gone = {"path": "src/billing/invoice.py", "old_text": "", "new_text": "", "patch_kind": "delete_file"}
    new = {"path": "src/billing/new.txt", "old_text": "", "new_text": "new\n"}
    write_answer(nodes["a"].task_dir, patch_hunks=[HUNK, gone])
    write_answer(nodes["b"].task_dir, patch_hunks=[HUNK | {"new_text": "int(n)"}, new])
    assert "clashes with another upstream patch" in pipeline.run(graph).nodes["c"].violations[0].message
    assert seen == {"src/billing/new.txt": "new\n", "src/billing/tax/rates.py": "VAT = 0.2\n"}


def test_two_runs_at_once_do_each_node_once(workflow, tmp_path):
    approve_agent(workflow, script_agent(tmp_path, f"time.sleep(1)\n{NO_PATCH}"), "--unattended")
    save(node("a", "command"), node("b", "command"))
    runs = [subprocess.Popen([BIN / "t2a", "run", "graph.json"]) for _ in range(2)]
    assert [process.wait() for process in runs] == [0, 0]
    assert len(runs_in(tmp_path)) == len(t2a("records", "--json").json["records"]) == 2
