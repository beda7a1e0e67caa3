from t2a.memory.reading.homes import Homes
from t2a.memory.sessions import contents
from t2a.memory.sessions.contents import RECEIPT, Receipt
from t2a.memory.sessions.exposure import exposure, exposure_to
from t2a.memory.sessions.usage import usage


def test_a_capsule_counts_and_a_commit_finds_all_who_saw_its_words(memory, workflow):
    added = memory.add("The staging port is 5433.").details
    memory.pin(added["memory_id"])
    handoff = memory.remember("The staging port changed.")
    memory.update(added["memory_id"], "The staging port is 6543.")
    memory.remember("The staging port is fine.")
    found = workflow.read(lambda view: exposure(view, [added["memory_id"]]))
    assert [(each.version, each.via, each.actor) for each in found] == [
        (n, "capsule", "tester") for n in (2, 3)
    ]
    (misled,) = workflow.read(lambda view: exposure_to(view, [view.event(added["event_id"])]))
    assert misled.task_id == handoff.task_id


def test_a_showing_keeps_its_version_when_a_sync_renumbers_them(pair, remote):
    a, b, memory_id = pair
    b.memory.update(memory_id, "The staging port is 1111.")
    a.add("Something else.")
    own = a.memory.update(memory_id, "The staging port is 2222.").details["event_id"]
    a.memory.remember("The staging port?")
    b.sync(remote)
    a.sync(remote)
    (showing,) = a.workflow.read(lambda view: exposure(view, [memory_id]))
    assert (showing.commit_id, showing.version) == (own, 3)


def test_a_malformed_receipt_is_passed_over(memory, workflow):
    memory_id = memory.add("A fact.").details["memory_id"]
    sound = {"session": "s", "shown": [{"memory": memory_id, "commit": "", "via": "brief", "at": "2026"}]}

    def append(data, work=b"{}"):
        texts = {"work.json": work}
        workflow.write(lambda transaction: transaction.append("note", None, RECEIPT, data=data, texts=texts))

    for shown in (memory_id, [memory_id], [{"memory": memory_id}]):
        append({"shown": shown})
    for fault in ({"sent": "many"}, {"sent": None}, {"repeats": [1]}, {"fired": [{}]}):
        append(sound | fault)
    for work in (b"\xff", b"[]", b"[" * 100_000, b'{"commits": [{"id": 1}]}'):
        append(sound, work)
    assert workflow.read(lambda view: exposure(view, [memory_id])) == []
    append(sound)
    assert [each.session for each in workflow.read(lambda view: exposure(view, [memory_id]))] == ["s"]


def test_a_question_parses_only_the_receipts_that_answer_it(memory, workflow, monkeypatch):
    rare, usual = (memory.add(f"A {word} fact.").details["memory_id"] for word in ("rare", "usual"))

    def append(transaction):
        for number, memory_id in enumerate([usual] * 20 + [rare] + [usual] * 20):
            shown = [{"memory": memory_id, "commit": "", "via": "file", "at": "2026"}]
            receipt = Receipt(f"s{number}", "", "", shown, 100, "", [])
            transaction.append("note", None, RECEIPT, **receipt.to_note())

    workflow.write(append)
    parsed, parse = [], contents._receipt_in
    monkeypatch.setattr(contents, "_receipt_in", lambda view, note: parsed.append(note) or parse(view, note))
    assert [each.session for each in workflow.read(lambda view: exposure(view, [rare]))] == ["s20"]
    recalled = usage(Homes(workflow))["recalled"]
    assert [(row["memory_id"], row["sessions"]) for row in recalled] == [(usual, 40), (rare, 1)]
    assert len(parsed) == 1


def test_a_capped_list_has_the_latest_receipts_whatever_the_order_of_arrival(memory, workflow, set_day):
    memory_id = memory.add("A fact.").details["memory_id"]
    for session, day in (("newest", 9), ("tied b", 5), ("tied a", 5), ("oldest", 1)):
        set_day(day)
        shown = [{"memory": memory_id, "commit": "", "via": "file", "at": f"2026-01-0{day}"}]
        note = Receipt(session, "", "", shown, 100, "", []).to_note()
        workflow.write(lambda transaction, note=note: transaction.append("note", None, RECEIPT, **note))
    latest = workflow.read(lambda view: exposure(view, [memory_id], most=2))
    assert [each.session for each in latest] == ["tied a", "newest"]
