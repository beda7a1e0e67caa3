"""The index of receipts gives every replica the same answers, and keeps nothing that was purged."""

from support.signing import assert_agree
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions.commits import SessionCommit
from t2a.memory.sessions.contents import RECEIPT, Receipt
from t2a.memory.sessions.exposure import exposure
from t2a.memory.sessions.lookup import Receipts
from t2a.memory.sessions.usage import usage

BRANCH = "offer-for-marguerite-okonkwo"


def show(member, session, memory_id, branch="main"):
    shown = [{"memory": memory_id, "commit": "", "via": "file", "at": "2026", "step": 0}]
    commit = SessionCommit("c" * 40, len(branch), "", "", branch, session, "2026", 1)
    note = Receipt(session, "", "", shown, 100, branch, [commit]).to_note()
    member.workflow.write(lambda transaction: transaction.append("note", None, RECEIPT, **note))


def settle(remote, *members):
    for each in (*members, *members):
        each.sync(remote)
    assert_agree(*members)


def test_replicas_agree_on_receipts_whatever_the_order_and_after_a_revocation(team, remote):
    ada, bo = team
    memory_id = ada.add("Deploys wait for the canary.")
    settle(remote, ada, bo)
    good = ada.head().id
    for number in range(3):
        show(ada, f"a{number}", memory_id)
        show(bo, f"b{number}", memory_id)
    settle(remote, bo, ada)
    ada.trust("revoke", "bo", "--since", good)
    settle(remote, ada, bo)
    for each in team:
        showings = each.workflow.read(lambda view: exposure(view, [memory_id]))
        assert sorted(showing.session for showing in showings) == ["a0", "a1", "a2", "b0", "b1", "b2"]
        assert [row["sessions"] for row in usage(Homes(each.workflow))["recalled"]] == [6]


def test_a_purged_receipt_leaves_nothing_of_its_work_in_any_index(team, remote):
    ada, bo = team
    memory_id, private = ada.add("Deploys wait for the canary."), ada.add(BRANCH)
    show(ada, "a", memory_id, BRANCH)
    settle(remote, ada, bo)

    def authors(member):
        return member.workflow.read(lambda view: list(Receipts(view).sessions(f"authored {len(BRANCH)}")))

    assert authors(bo) == ["a"]
    ada.purge(private)
    ada.sync(remote)
    held = bo.sync(remote, code=3)
    assert "(no task)  work.json" in "\n".join(held["notes"])
    bo.approve(held)
    settle(remote, ada, bo)
    for each in team:
        (showing,) = each.workflow.read(lambda view: exposure(view, [memory_id]))
        assert (authors(each), showing.branch, showing.commits) == ([], None, [])
        each.assert_free_of(BRANCH)
