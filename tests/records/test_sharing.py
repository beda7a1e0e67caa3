"""Sync, the feed, and purge."""

import pytest

from support.records import refusal, ticket
from t2a.capsule.reading import escaped
from t2a.records import Store
from t2a.records.collection import write

PRIVATE = "The customer lives above the bakery"


@pytest.fixture
def exchange(two, remote):
    def both_ways():
        reports = [side.sync(remote) for side in (*two, two[0])]
        assert two[0].digest() == two[1].digest()
        return reports

    return both_ways


def test_concurrent_edits_keep_both_sides_until_settled(two, exchange):
    a, b = two
    for side in two:
        side.tickets.put("t-1", ticket(side.home.name))
        side.tickets.put("same", ticket())
    assert exchange()[1]["record_conflicts"] == [{"collection": "tickets", "key": "t-1"}]
    record = a.tickets.get("t-1")
    assert record == b.tickets.get("t-1")
    assert {record.value["title"], record.conflicts[0]["title"]} == {"a", "b"}
    assert a.tickets.get("same")[2:] == (1, ())
    refusal(a.tickets.put, "t-1", ticket("unaware"), expect=2)
    a.tickets.put("t-1", ticket("settled"), expect=record.version)
    exchange()
    assert b.tickets.get("t-1").conflicts == ()
    b.assert_verifies()


def test_a_conflict_does_not_reopen_a_closed_ticket_without_a_person(two, exchange):
    a, b = two
    a.tickets.put("t-1", ticket(state="closed"))
    b.tickets.put("t-1", ticket("renamed"))
    exchange()
    assert refusal(a.tickets.put, "t-1", ticket("renamed")).status == "needs_approval"
    assert a.tickets.put("t-1", ticket("renamed", "closed")).version == 4


def test_a_task_that_two_replicas_commit_counts_once(two, exchange):
    handoff = two[0].tickets.ask("File one.")
    exchange()
    for side in two:
        answer = (
            b'{"changes": [{"key": "%s", "value": {"title": "x", "state": "open"}}]}'
            % side.home.name.encode()
        )
        assert side.workflow.submit(handoff.task_id, answer).status == "committed"
    exchange()
    assert len(two[0].tickets.find(title="x")) == 1


def test_a_cursor_misses_nothing_and_a_fold_agrees_after_a_sync(two, exchange):
    a, b = two
    b.tickets.put("early", ticket())
    for key in ("x", "y", "z"):
        a.tickets.put(key, ticket())

    def keys(state, change):
        return [*state, change.key]

    before = a.store.project(keys, [])
    exchange()
    feed = a.store.changes(before.cursor)
    assert [change.key for change in feed.changes] == ["early"]
    assert a.store.changes(feed.cursor).changes == []
    assert a.store.project(keys, [], since=before) == b.store.project(keys, [])


def test_a_purge_erases_one_record_of_a_batch_on_every_replica(two, remote):
    a, b = two
    with a.store.transaction() as transaction:
        transaction.put(a.tickets, "private-key", ticket(PRIVATE))
        transaction.put(a.tickets, "kept", ticket())
    refusal(a.tickets.put, "private-key", ticket("Zq7", "lost"))
    a.tickets.ask("Look.", show=["private-key"])
    a.sync(remote)
    b.sync(remote)
    b.tickets.put("private-key", ticket("edited meanwhile"))
    cursor = a.store.changes().cursor
    a.approve(a.t2a("purge", "--collection", "tickets", "private-key", "--json", code=3).json)
    assert [(c.op, c.key) for c in a.store.changes(cursor).changes] == [("purged", None)]
    assert a.tickets.put("kept", ticket("later")).version == 2
    a.sync(remote)
    b.sync(remote, code=3)
    b.approve(b.t2a("approvals", "--json").json["approvals"][0])
    b.sync(remote)
    a.sync(remote)
    for side in two:
        assert [record.key for record in side.tickets.find()] == ["kept", "t-1"]
        assert side.t2a("verify", "--json").json["problems"] == []
        side.assert_free_of(PRIVATE, "private-key", "Zq7", "edited meanwhile")


def test_purging_the_latest_version_brings_no_older_one_back(two):
    a, _ = two
    a.tickets.put("t-1", ticket(PRIVATE))
    a.approve(a.t2a("purge", a.tickets.history("t-1")[-1].task_id, "--json", code=3).json)
    assert a.tickets.get("t-1") is None
    assert a.tickets.put("t-1", ticket()).version == 3
    assert a.t2a("verify", "--json").json["problems"] == []


def test_purging_a_memory_finds_a_record_that_quotes_it(two):
    a, _ = two
    a.tickets.put("t-2", ticket(PRIVATE))
    a.purge(a.add(PRIVATE))
    assert [record.key for record in a.tickets.find()] == ["t-1"]
    a.assert_free_of(PRIVATE)


def test_changes_that_escape_review_are_marked_and_wait_for_a_person(two, exchange):
    a, b = two
    a.t2a("policy", "set", "review", "all")
    for key in ("kept", "undone", "replaced"):
        b.tickets.put(key, ticket(key))
    b.store.collection("notes", {"type": "string"})
    tasks = exchange()[1]["unreviewed_records"]

    def waiting():
        return [entry["task_id"] for entry in a.t2a("approvals", "--json").json["approvals"]]

    assert len(tasks) == 4 and waiting() == tasks and "kept" in a.t2a("approvals").out
    assert [record.key for record in a.tickets.find() if not record.unreviewed] == ["t-1"]
    assert a.t2a("get", "tickets", "kept").json["unreviewed"] is True
    assert a.t2a("collection", "show", "notes").json["unreviewed"] is True

    held = a.workflow.read(lambda view: escaped.require_waiting(view, tasks[0]))
    a.workflow.approve(escaped.proposal_to_approve(a.workflow, held).task.id)
    a.approve(a.t2a("deny", tasks[1], "--json", code=3).json)
    a.approve(refusal(a.tickets.put, "replaced", ticket("other")).to_json())
    assert "cannot be undone" in a.t2a("deny", tasks[3], code=2).err
    assert waiting() == tasks[3:]
    exchange()
    assert [(r.key, r.unreviewed) for r in b.tickets.find()] == [
        (k, False) for k in ("kept", "replaced", "t-1")
    ]


def test_the_feed_marks_a_change_for_as_long_as_it_has_escaped_review(two, exchange):
    a, b = two

    def marks(member, after):
        feed = member.store.changes(after)
        return [(change.key, change.unreviewed) for change in feed.changes], feed.is_continuation

    def fold(state, change):
        return state | {change.key: change.unreviewed}

    a.t2a("policy", "set", "review", "all")
    b.tickets.put("t-2", ticket())
    b.tickets.delete("t-1")
    at_a, at_b = a.store.project(fold, {}), b.store.project(fold, {})
    assert at_b.state == {"t-1": False, "t-2": False}
    put, _ = exchange()[1]["unreviewed_records"]
    assert marks(a, at_a.cursor)[0] == [("t-2", True), ("t-1", True)]
    assert marks(b, at_b.cursor) == ([("t-2", True), ("t-1", True)], False)  # It has had them, unmarked.
    assert [change.unreviewed for change in a.tickets.history("t-1")] == [False, True]
    assert a.t2a("changes", "tickets").json["changes"][-1]["unreviewed"] is True

    marked = a.store.project(fold, {}, since=at_a)
    assert marks(a, marked.cursor) == ([], True)
    held = a.workflow.read(lambda view: escaped.require_waiting(view, put))
    a.workflow.approve(escaped.proposal_to_approve(a.workflow, held).task.id)
    assert marks(a, marked.cursor) == ([("t-2", False)], False)
    assert a.store.project(fold, {}, since=marked).state == {"t-1": True, "t-2": False}


def test_the_feed_marks_a_conflict_as_get_does_when_the_other_side_escaped_review(two, exchange):
    a, b = two
    b.tickets.delete("t-1")
    a.tickets.put("t-1", ticket("edited"))
    a.t2a("policy", "set", "review", "all")
    exchange()
    last, record = a.store.changes().changes[-1], a.tickets.get("t-1")
    assert (last.value, last.unreviewed) == (record.value, record.unreviewed) == (ticket("edited"), True)


def test_a_join_reports_the_records_that_break_the_teams_schema(two, replica, remote):
    newcomer = replica("newcomer")
    own = Store(newcomer.workflow).collection("tickets", {})
    for key, value in (("fits", ticket()), ("odd", 7), ("mended", 8), ("mended", ticket())):
        own.put(key, value)
    assert (
        "the schema that holds (1; --json lists all): tickets/odd."
        in newcomer.t2a("sync", remote, "--join").out
    )
    assert two[0].sync(remote)["misfit_records"] == [{"collection": "tickets", "key": "odd"}]
    assert "misfit_records" not in two[0].sync(remote)


def test_a_held_undo_shows_every_change(two):
    a, _ = two
    changes = [{"collection": "tickets", "key": f"k-{n}", "value": ticket()} for n in range(30)]
    records = write(a.workflow, changes).task_id
    for number in range(25):
        a.add(f"Service {number} listens on port {8000 + number}.")
    a.t2a("policy", "set", "review", "all")
    a.t2a("revert", records, code=3)
    a.t2a_memory("revert", "--by", "a", "--since", "1d", code=3)
    shown = a.t2a("approvals").out
    assert all(f"k-{number} " in shown for number in range(30)) and " more" not in shown
    assert all(f"Service {number} listens" in shown for number in range(25))
