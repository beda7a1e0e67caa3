import json

import pytest

from support.rules import FORCE, LINT
from t2a.purge import propose
from t2a.purge.request import Request
from t2a.store.errors import InputError


def hold(member, rule, tmp_path):
    (tmp_path / "rule.json").write_text(json.dumps(rule))
    return member.t2a("rule", "add", tmp_path / "rule.json", "--json", code=3).json


def approvers(member):
    return {each["name"]: each["approved_by"] for each in member.t2a("rule", "list", "--json").json["rules"]}


def fake_purge(writer, task_id, remote):
    """Push a purge that claims to pass on another, and so needs no approver."""
    writer.sync(remote)
    request = writer.workflow.read(lambda view: Request({}, propose.events_named(view, [task_id]), []))
    writer.workflow.approve(propose.propose(writer.workflow, request, ["0" * 64]).task_id)
    writer.sync(remote)


def test_a_rule_takes_an_approvers_key_travels_and_ends_with_a_revocation(team, member, remote, tmp_path):
    (ada, bo), cy = team, member("cy")
    ada.enrol(cy, "approver")
    ada.approve(hold(ada, FORCE, tmp_path))
    ada.sync(remote)
    bo.sync(remote)
    assert list(approvers(bo)) == ["no-force-push"]
    with pytest.raises(InputError, match="SSH key of an approver"):
        bo.workflow.approve(hold(bo, LINT, tmp_path)["task_id"])
    good = ada.head().id
    cy.sync(remote)
    cy.approve(hold(cy, {**FORCE, "effect": "remind"}, tmp_path))
    cy.sync(remote)
    ada.sync(remote)
    assert approvers(ada)["no-force-push"].startswith("cy/")
    ada.trust("revoke", "cy", "--since", good)
    assert approvers(ada)["no-force-push"].startswith("ada/")


def test_a_purge_that_no_approver_signed_erases_no_rule_elsewhere(team, remote, tmp_path):
    ada, bo = team
    task_id = ada.approve(hold(ada, FORCE, tmp_path)).task_id
    ada.sync(remote)
    fake_purge(bo, task_id, remote)
    assert f"t2a purge {task_id}" in ada.t2a("sync", remote, code=1).err
    assert list(approvers(ada)) == ["no-force-push"]
    ada.approve(ada.t2a("purge", task_id, "--json", code=3).json)
    ada.sync(remote)


def test_a_writer_can_pass_on_an_approvers_purge_of_a_rule(team, remote, tmp_path):
    ada, bo = team
    ada.approve(hold(ada, FORCE, tmp_path))
    ada.sync(remote)
    bo.sync(remote)
    ada.approve(ada.t2a("purge", "--collection", "t2a.rules", "no-force-push", "--json", code=3).json)
    ada.sync(remote)
    bo.approve(bo.sync(remote, code=3))
    bo.sync(remote)
    assert approvers(bo) == {}


@pytest.mark.parametrize("real_purge", ["none", "before", "after"])
def test_a_new_clone_refuses_a_purge_of_a_rule_that_no_approver_signed(
    team, member, remote, tmp_path, real_purge
):
    (ada, bo), cy = team, member("cy")
    other = ada.approve(hold(ada, LINT, tmp_path)).task_id
    if real_purge == "before":
        ada.approve(ada.t2a("purge", other, "--json", code=3).json)
    task_id = ada.approve(hold(ada, FORCE, tmp_path)).task_id
    if real_purge == "after":
        ada.approve(ada.t2a("purge", other, "--json", code=3).json)
    ada.sync(remote)
    fake_purge(bo, task_id, remote)
    assert f"t2a purge {task_id}" in cy.t2a("sync", remote, code=1).err
    ada.approve(ada.t2a("purge", task_id, "--json", code=3).json)
    ada.sync(remote)
    cy.sync(remote)


def test_a_new_clone_takes_a_purge_that_was_extended_to_a_concurrent_rule(team, member, remote, tmp_path):
    (ada, _), cy = team, member("cy")
    ada.enrol(cy, "approver")
    ada.approve(hold(ada, FORCE, tmp_path))
    ada.sync(remote)
    cy.sync(remote)
    cy.approve(hold(cy, {**FORCE, "effect": "remind"}, tmp_path))
    cy.sync(remote)
    ada.approve(ada.t2a("purge", "--collection", "t2a.rules", "no-force-push", "--json", code=3).json)
    ada.sync(remote)
    assert "another replica copied" in ada.t2a("log").out
    member("di").sync(remote)


def test_a_signed_purge_of_something_else_excuses_no_purge_of_a_concurrent_rule(
    team, member, remote, tmp_path
):
    (ada, bo), cy, di = team, member("cy"), member("di")
    ada.enrol(cy, "approver")
    other = ada.approve(hold(ada, LINT, tmp_path)).task_id
    ada.sync(remote)
    cy.sync(remote)
    task_id = cy.approve(hold(cy, FORCE, tmp_path)).task_id
    cy.sync(remote)
    ada.approve(ada.t2a("purge", other, "--json", code=3).json)
    ada.sync(remote)
    fake_purge(bo, task_id, remote)
    assert f"t2a purge {task_id}" in di.t2a("sync", remote, code=1).err


def test_a_rule_that_went_as_a_true_copy_holds_up_a_clone_until_an_approver_adds_it_again(
    team, member, remote, tmp_path
):
    (ada, _), cy, di = team, member("cy"), member("di")
    ada.enrol(cy, "approver")
    memory_id = ada.add(FORCE["reason"])
    ada.sync(remote)
    cy.sync(remote)
    cy.approve(hold(cy, FORCE, tmp_path))
    cy.sync(remote)
    ada.approve(ada.t2a_memory("purge", memory_id, "--json", code=3).json)
    ada.sync(remote)
    assert approvers(ada) == {}
    assert "add it again" in di.t2a("sync", remote, code=1).err
    ada.approve(hold(ada, {**FORCE, "reason": "Push a new commit."}, tmp_path))
    ada.sync(remote)
    di.sync(remote)
    assert list(approvers(di)) == ["no-force-push"]
