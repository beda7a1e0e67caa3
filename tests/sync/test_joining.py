"""Ledgers that were begun apart, and what a sync says about review and about what moves."""

import json
import shutil

import pytest

from support.commands import at_terminal, t2a
from support.replicas import remote_git, snapshot
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.set_policy import set_policy
from t2a.cli.mcp_server.bounding import bounded
from t2a.constraints.model.policy import Policy, stricter
from t2a.memory.model.record import has_secret

pytestmark = pytest.mark.usefixtures("without_git")
BOTH = ["The staging port is 5433.", "Use pnpm here."]


def settle(member, **settings):
    for key, value in settings.items():
        if (verdict := set_policy(member.workflow, key, value)).status == "needs_approval":
            member.workflow.approve(verdict.task_id)


@pytest.fixture
def late(replica):
    member = replica("late")
    member.add("Use pnpm here.")
    return member


def test_a_join_keeps_every_event_and_checkpoint_and_reaches_the_others_unasked(pair, late, remote):
    a = pair[0]
    proofs, events = (
        [m.t2a("checkpoint").out for m in (a, late)],
        {e.raw for m in (a, late) for e in m.events()},
    )
    before = snapshot(remote)
    assert "--join" in late.t2a("sync", remote, code=1).err
    assert late.sync(remote, "--join", "--dry-run")["joined"] and snapshot(remote) == before
    assert late.sync(remote, "--join")["joined"] and not a.sync(remote)["joined"]
    for member in (a, late):
        assert member.statements() == BOTH and {e.raw for e in member.events()[:-1]} == events
        for proof in proofs:
            t2a("verify", "--strict", "--checkpoint", "-", "--home", member.home, stdin=proof, code=0)
    assert a.digest() == late.digest() and late.sync(remote, "--join")["sent"] == 0
    remote_git(remote, "fsck", "--strict")


@pytest.mark.parametrize("deeper", [0, 1])
def test_each_key_takes_the_stricter_value_or_else_the_remotes(pair, late, remote, deeper):
    a = pair[0]
    for number in range(5):
        (a, late)[deeper].add(f"Fact number {number}.")
    settle(a, disabled_checks="anchor,scope", decay_rate="0.01", prune_threshold="0.3")
    settle(late, disabled_checks="gate.scope,test", decay_rate="0.09", prune_threshold="0.2", review="pinned")
    a.sync(remote)
    late.sync(remote, "--join")
    a.sync(remote)
    assert (
        a.workflow.read(policy_at)
        == late.workflow.read(policy_at)
        == Policy(("gate.scope",), 0.01, 0.2, "pinned")
    )
    assert set_policy(a.workflow, "disabled_checks", "anchor").status == "needs_approval"
    assert set_policy(a.workflow, "decay_rate", "0.02").status == "committed"
    a.assert_verifies()


def test_a_default_is_stricter_than_what_the_other_side_loosened():
    loose = Policy(("anchor",), 0.5, 0.01)
    assert (
        stricter(loose, Policy(review="all")) == stricter(Policy(review="all"), loose) == Policy(review="all")
    )


def test_purges_of_either_side_cross_a_join(pair, late, remote):
    a, _, memory_id = pair
    late.purge(late.add("The zebra code is blue."))
    a.purge(memory_id)
    a.sync(remote)
    late.sync(remote, "--join")
    a.sync(remote)
    assert a.statements() == ["Use pnpm here."] and a.digest() == late.digest()
    a.assert_free_of("zebra", "5433")
    a.assert_verifies()


def test_a_joined_ledger_is_repaired_and_restored_whole(pair, late, replica, remote, tmp_path):
    late.sync(remote, "--join")
    digest = late.digest()
    stray = remote_git(remote, "commit-tree", "-p", "main", "-m", "Stray", "main^{tree}")
    remote_git(remote, "update-ref", "refs/heads/main", stray)
    pair[0].sync(remote, "--repair")
    late.t2a("backup", tmp_path / "bundle")
    (restored := replica("restored")).t2a("restore", tmp_path / "bundle")
    late.workflow.close()
    shutil.rmtree(late.home / "cache")
    (late.home / "ledger.git/refs/heads/main").unlink()
    late.t2a("repair")
    assert {member.digest() for member in (pair[0], late, restored)} == {digest}


def test_two_roots_without_a_join_are_damage(pair, late, remote, monkeypatch):
    monkeypatch.setattr("t2a.store.remote.union.JOINED", "")
    assert "second genesis" in late.t2a("sync", remote, "--join", code=4).err
    assert "second genesis" in late.t2a("verify", code=1).out


def test_tightening_review_is_free_and_loosening_is_held(late):
    for value, code in [("pinned", 0), ("all", 0), ("pinned", 3), ("none", 3), ("some", 2), ("1", 2)]:
        late.t2a("policy", "set", "review", value, code=code)
    assert late.t2a("policy", "show", "--json").json["review"] == "all"


@pytest.mark.parametrize("level, listed", [("all", 3), ("pinned", 1)])
def test_changes_concurrent_with_a_tightening_apply_and_are_listed_on_both_sides(pair, remote, level, listed):
    a, b, memory_id = pair
    b.add("Use pnpm here.")
    b.memory.reinforce(memory_id)
    pin = b.memory.pin(memory_id)
    settle(a, review=level)
    a.sync(remote)
    for member in (b, a):
        unreviewed = member.sync(remote)["unreviewed"]
        assert len(unreviewed) == listed and unreviewed[-1]["task_id"] == pin.task_id
        assert member.statements() == BOTH and member.sync(remote)["unreviewed"] == []


def test_a_dry_run_lists_every_statement_and_raw_input_both_ways(pair, remote, tmp_path):
    a, b, _ = pair
    facts = [f"Fact number {number}." for number in range(30)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"statement": fact}) + "\n" for fact in facts))
    a.t2a_memory("import", tmp_path / "in.jsonl")
    a.memory.remember("Between us, the boss is leaving.")
    for member in (a, b):
        said = member.t2a("sync", remote, "--dry-run").out
        changes = said.partition("input: ")[0]
        assert all(fact in changes for fact in facts) and "input: Between us, the boss is leaving." in said
        assert ("Fact number" in member.t2a("sync", remote).out) == (member is b)


def test_a_dry_run_lists_the_paths_and_commands_that_a_memory_names(pair, remote):
    a, _, _ = pair
    a.memory.add("Deploys are slow.", ran=["deploy zanzibar"], about=["plans/**"])
    said = a.t2a("sync", remote, "--dry-run").out
    assert "deploy zanzibar" in said and "plans/**" in said


def test_a_secret_that_arrives_is_flagged_and_not_shown(pair, remote, monkeypatch):
    a, b, _ = pair
    secret = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC3"
    with monkeypatch.context() as older:
        older.setattr("t2a.constraints.secrets.scan._secrets_in", lambda text: iter(()))
        a.memory.remember(f"The token is {secret}")
        a.memory.add(f"Deploy with the token {secret}")
        a.sync(remote)
    has_secret.cache_clear()  # The older scanner ran in this process.
    for options in (["--dry-run"], []):
        said = b.t2a("sync", remote, *options).out
        assert "looks like a secret" in said and "t2a purge" in said and secret not in said
    (found,) = b.memory.search("token")
    shown = found, b.memory.brief(), b.memory.read(), b.memory.history(found.id), b.memory.export("markdown")
    assert all("not shown" in repr(each) and secret not in repr(each) for each in shown)
    assert secret.encode() not in bounded({"records": [{"value": secret}]})
    assert secret in b.memory.export()


def test_diff_shows_what_arrived_whenever_it_was_written(pair, remote, set_day, tmp_path):
    a, b, _ = pair
    assert "5433" in b.t2a("diff", "last-sync").out
    (tmp_path / "proof.json").write_text(b.t2a("checkpoint").out)
    set_day(0)
    a.add("Use pnpm here.")
    for member in (a, b, b):
        member.sync(remote)
    for point in ("last-sync", tmp_path / "proof.json"):
        said = b.t2a("diff", point).out
        assert "Use pnpm here." in said and "5433" not in said
    assert "No sync" in a.t2a("diff", "last-sync", code=2).err


def test_approve_walks_through_the_queue(late):
    tasks = [set_policy(late.workflow, "decay_rate", f"0.{n}").task_id for n in range(1, 5)]
    assert "terminal" in late.t2a("approve", code=2).err
    assert at_terminal("t2a", "approve", "--home", late.home, typing="d\n\ny\nq").code == 3
    waiting = [held["task_id"] for held in late.t2a("approvals", "--json").json["approvals"]]
    assert waiting == tasks[1::2] and late.workflow.read(policy_at).decay_rate == 0.3


def test_cancel_closes_an_open_task_once_and_no_committed_one(late):
    task = set_policy(late.workflow, "decay_rate", "0.5").task_id
    for _ in range(2):
        late.t2a("cancel", task, "--reason", "Abandoned.")
    assert len(late.events("note")) == 1 and late.t2a("approvals", "--json").json["approvals"] == []
    late.t2a("cancel", late.events("commit")[0].task_id, code=2)
    late.assert_verifies()
