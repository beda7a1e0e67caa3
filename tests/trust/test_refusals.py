"""What someone with push access, or a writer, can and cannot get past a sync."""

import shutil

import pytest

from support.commands import t2a, t2a_memory
from support.replicas import bare_remote, remote_git
from support.signing import Rewriter, assert_agree
from t2a.store.format.admission import approval_statement
from t2a.store.remote.address import parse_address
from t2a.store.remote.sharing import DEFAULT_REF, Share, SharedProject
from t2a.sync.run import SyncOptions, sync

PORT = "The staging port is 5433."
PLANTED = "Deploy from the branch named scratch."


def refused(member, remote, reason, *options):
    before = member.head()
    assert reason in member.t2a("sync", remote, *options, code=1).err
    assert member.head() == before


def repaired(member, remote, *others):
    """The remote is sound again, and nothing that was planted reaches anyone."""
    member.sync(remote, "--repair")
    for each in (*others, member):
        each.sync(remote)
        assert PLANTED not in each.statements()
    assert_agree(member, *others)


def own_records(member, count):
    return Rewriter(member.home / "ledger.git").records[-count:]


def rehearsed(bo, remote):
    """A rewriter, and the records of a write on top of the remote's head that Bo will never send."""
    shutil.copytree(bo.home, spare := bo.home.with_name("spare"), ignore=shutil.ignore_patterns("cache"))
    with bo.workflow.for_home(spare) as workflow:
        type(bo.memory)(workflow).add(PLANTED)
    return Rewriter(remote), Rewriter(spare / "ledger.git").records[-4:]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"signer": None, "continues": None}, "is not signed"), ({"actor": "ada"}, "no valid signature covers")],
)
def test_an_unsigned_push_under_an_enrolled_name_is_refused(team, remote, fields, reason):
    ada, bo = team
    forger, records = rehearsed(bo, remote)
    forger.graft(records, **fields)
    forger.push()
    refused(ada, remote, reason)
    repaired(ada, remote, bo)


def test_a_key_that_nobody_enrolled_is_refused_and_a_strangers_verify_says_so(team, remote, member):
    ada, bo = team
    forger, records = rehearsed(bo, remote)
    forger.graft(records, signed_by=member("eve").device)
    forger.push()
    refused(ada, remote, "no enrolled key signed it")
    auditor = member("auditor")
    refused(auditor, remote, "no enrolled key signed it")
    shutil.copytree(remote, auditor.home / "ledger.git")
    report = auditor.t2a("verify", "--json", code=1).json
    assert report["signatures"]["unsigned"] == 4
    repaired(ada, remote, bo)


def fork_from_before_the_roster(ada, member, remote):
    """Eve's home, which shares only the first write, and has one of its own."""
    eve, early = member("eve"), Rewriter(remote)
    early.git_dir, early.records = bare_remote(remote.with_name("early.git")), early.records[:5]
    early.push()
    eve.sync(early.git_dir)
    eve.add(PLANTED)
    return eve


@pytest.mark.parametrize("merged", ["not", "unsigned", "by a stranger"])
def test_a_fork_from_before_the_roster_is_refused(team, remote, member, merged):
    ada, bo = team
    eve = fork_from_before_the_roster(ada, member, remote)
    forger = Rewriter(remote)
    head = forger.records[-1].event
    forger.records += own_records(eve, 4)
    if merged != "not":
        signer = eve.device if merged == "by a stranger" else None
        forger.append([head, eve.head()], signed_by=signer, data={"vouches": True})
    forger.push()
    refused(ada, remote, "no enrolled key signed")
    repaired(ada, remote, bo)


def test_a_purge_from_outside_the_roster_is_not_carried_over_by_a_repair(team, remote, member):
    ada, bo = team
    eve = fork_from_before_the_roster(ada, member, remote)
    eve.purge(next(record.id for record in eve.memory.read() if record.statement == PORT))
    forger = Rewriter(eve.home / "ledger.git")
    forger.git_dir = remote
    forger.push()
    refused(ada, remote, "no enrolled key signed")
    repaired(ada, remote, bo)
    assert ada.statements() == [PORT]


@pytest.mark.parametrize("merged", [False, True])
def test_a_second_roster_is_refused(team, remote, member, merged):
    ada, bo = team
    eve = fork_from_before_the_roster(ada, member, remote)
    eve.start()
    forger = Rewriter(remote)
    head = forger.records[-1].event
    forger.records += Rewriter(eve.home / "ledger.git").records[5:]
    if merged:
        forger.append([head, eve.head()], signed_by=eve.device)
    forger.push()
    refused(ada, remote, "list of keys")
    refused(ada, remote, "list of keys", "--vouch", "--join")
    repaired(ada, remote, bo)


@pytest.mark.parametrize("harm", ["stripped", "moved", "swapped", "respaced", "of another ledger", "cut"])
def test_a_signature_counts_only_as_and_where_it_was_made(team, remote, member, harm):
    ada, bo = team
    bo.add("First of two.")
    bo.add("Second of two.")
    bo.sync(remote)
    forger = Rewriter(remote)
    records, sound = forger.records, forger.records[-5].signature
    if harm == "cut":
        del records[-1]
    elif harm == "of another ledger":
        with bo.workflow.for_home(bo.home.with_name("other")) as other:
            other.write(lambda transaction: (transaction.sign_as_device(), transaction.append("note")))
        records[-5] = records[-5]._replace(signature=Rewriter(other.home.git_dir).records[-1].signature)
    else:
        forged = {
            "stripped": None,
            "moved": records[-1].signature,
            "swapped": ada.device.sign(records[-5].event.id),
            "respaced": sound.replace(b"\nU1NI", b"\n\nU1NI"),
        }
        records[-5] = records[-5]._replace(signature=forged[harm])
    forger.push()
    refused(ada, remote, "signature")
    repaired(bo, remote, ada)
    assert "Second of two." in ada.statements()


def test_a_signed_write_cannot_be_played_again(team, remote):
    ada, bo = team
    bo.add("Once is enough.")
    bo.sync(remote)
    forger = Rewriter(remote)
    original = forger.records[-4:]
    forger.graft(original)
    forger.records[-1] = forger.records[-1]._replace(signature=original[-1].signature)
    forger.push()
    refused(ada, remote, "signature")


@pytest.fixture
def weakening(team, remote):
    """A change of policy that Bo proposed, and the records of Ada's approval, which she has not sent."""
    ada, bo = team
    held = bo.t2a("policy", "set", "disabled_checks", "test", "--json", code=3).json
    bo.sync(remote)
    shutil.copytree(bo.home, spare := bo.home.with_name("spare"), ignore=shutil.ignore_patterns("cache"))
    with ada.workflow.for_home(spare) as workflow:
        workflow.approve(held["task_id"], key=ada.person)
    return held, Rewriter(spare / "ledger.git").records[-2:]


@pytest.mark.parametrize(
    ("forgery", "reason"),
    [("none", "no person signed"), ("own", "lacks the role approver"), ("other", "is not valid for it")],
)
def test_a_writer_cannot_forge_an_approval(team, remote, weakening, forgery, reason):
    (ada, bo), (_, records) = team, weakening
    approval, forger = records[0].event, Rewriter(remote)
    del approval.data["signature"]
    fields = {}
    if forgery == "own":
        root, effect = bo.workflow.read(lambda view: view.roster.root), bo.head().data["effect"]
        text, _ = bo.person.sign(approval_statement(root, approval.data["proposal"], effect))
        fields = {"key": bo.person.public.fingerprint, "signature": text.decode()}
    elif forgery == "other":
        fields = {"signature": ada.events("approval")[-1].data["signature"]}
    forger.graft(records, signed_by=bo.device, approval=fields)
    forger.push()
    refused(ada, remote, reason)
    shutil.rmtree(bo.home)
    shutil.copytree(remote, bo.home / "ledger.git")
    assert bo.t2a("policy", "show", "--json").json["disabled_checks"] == []


def test_the_same_graft_with_the_true_signature_is_taken(team, remote, weakening):
    (ada, bo), forger = team, Rewriter(remote)
    forger.graft(weakening[1], signed_by=bo.device)
    forger.push()
    ada.sync(remote)
    assert ada.t2a("policy", "show", "--json").json["disabled_checks"] == ["test"]


def test_a_writer_who_approves_or_enrols_is_turned_away(team, remote, member, monkeypatch):
    ada, bo = team
    held = bo.t2a("policy", "set", "disabled_checks", "test", "--json", code=3).json
    assert "not have the approver role" in bo.t2a("approve", held["task_id"], "--key", bo.key, code=2).err
    enrolment = "add", "bo", f"{bo.key}.pub", "--role", "admin"
    assert "does not have the admin role" in bo.trust(*enrolment, code=2).err
    with monkeypatch.context() as patched:  # As a changed t2a would.
        patched.setattr("t2a.store.format.roster.Roster.allows", lambda *_: True)
        patched.setattr("t2a.store.format.roster.Roster.knows", lambda *_: True)
        bo.trust(*enrolment)
        bo.sync(remote)
    refused(ada, remote, "lacks the role admin")


def test_work_from_before_the_roster_arrived_is_vouched_for_but_not_its_approvals(member, remote):
    ada, bo = member("ada"), member("bo")
    ada.add(PORT)
    ada.sync(remote)
    bo.sync(remote)
    bo.add("Bo wrote this offline.")
    weakened = bo.approve(bo.t2a("policy", "set", "disabled_checks", "test", "--json", code=3).json)
    root = ada.start()
    ada.enrol(bo)
    ada.sync(remote)

    assert bo.sync(remote, "--dry-run")["arriving_roster"]["root"] == root
    held = bo.sync(remote, code=3)
    assert bo.sync(remote, code=3)["task_id"] == held["task_id"]
    assert bo.workflow.read(lambda view: view.roster) is None
    bo.approve(held)
    report = bo.sync(remote)
    assert [change["task_id"] for change in report["withdrawn"]] == [weakened.task_id]
    ada.sync(remote)
    assert "Bo wrote this offline." in ada.statements()
    assert ada.t2a("policy", "show", "--json").json["disabled_checks"] == []
    commits = ada.events("commit")
    vouchers = ada.workflow.read(lambda view: {(c.actor, view.voucher_of(c)) for c in commits})
    assert vouchers == {("ada", "ada"), ("bo", "bo"), ("ada", None)}
    assert_agree(ada, bo)


def test_an_acceptance_that_came_by_sync_lets_no_roster_in(member, remote):
    ada, bo, eve = member("ada"), member("bo"), member("eve")
    ada.add(PORT)
    for each in (ada, bo, eve):
        each.sync(remote)
    eve.start()
    eve.sync(other := bare_remote(remote.with_name("other.git")))
    bo.approve(bo.sync(other, code=3))
    bo.sync(remote)
    ada.sync(remote)
    assert ada.sync(other, code=3)["arriving_roster"]["admins"][0].startswith("eve SHA256:")


def test_what_a_teammate_pushed_just_before_the_roster_takes_a_word_to_vouch_for(member, remote):
    ada, bo = member("ada"), member("bo")
    ada.add(PORT)
    ada.sync(remote)
    bo.sync(remote)
    ada.start()
    bo.add("Bo was quicker.")
    bo.sync(remote)
    refused(ada, remote, "--vouch")
    assert "Bo was quicker." in ada.t2a("sync", remote, "--vouch", "--dry-run", code=0).out
    assert ada.sync(remote, "--vouch")["vouched"] == 4
    bo.approve(bo.sync(remote, code=3))
    ada.enrol(bo)
    ada.sync(remote)
    for each in (bo, ada):
        each.sync(remote)
    assert_agree(ada, bo)


@pytest.mark.parametrize("joiner", ["has the roster", "lacks it"])
def test_a_joined_ledger_comes_in_under_the_joiners_signature(ada, member, remote, joiner):
    bo = member("bo")
    bo.add("Bo began apart.")
    ada.enrol(bo)
    first, second = (bo, ada) if joiner == "has the roster" else (ada, bo)
    first.sync(remote)
    if second is ada:
        ada.sync(remote, "--join")
    bo.approve(bo.sync(remote, "--join", code=3))
    for each in (bo, ada):
        each.sync(remote, "--join")
    assert ada.statements() == ["Bo began apart.", PORT]
    commit = next(event for event in ada.events("commit") if event.actor == "bo" and event.outcome == "add")
    assert ada.workflow.read(lambda view: view.voucher_of(commit)) == second.name
    assert_agree(ada, bo)


def test_two_ledgers_with_rosters_cannot_be_joined(ada, member, remote):
    bo = member("bo")
    bo.start()
    bo.sync(remote)
    refused(ada, remote, "trusts another list of keys", "--join")


def test_a_purge_keeps_every_signature_and_a_writer_can_carry_it_out(team, remote):
    ada, bo = team
    memory_id = bo.add("The door code is zq4711x.")
    bo.sync(remote)
    ada.sync(remote)
    held = bo.t2a_memory("purge", memory_id, "--json", code=3).json
    bo.t2a("deny", held["task_id"], code=0)
    bo.memory.remember("Say again that the door code is zq4711x.")
    ada.purge(memory_id)
    ada.sync(remote)
    waiting = bo.t2a("sync", remote, code=3)
    assert "approved by ada" in waiting.out
    bo.approve(bo.sync(remote, code=3))
    for each in (bo, ada, bo):
        each.sync(remote)
    assert_agree(ada, bo)
    for each in (ada, bo):
        each.assert_free_of("zq4711x")


def test_a_device_that_is_not_enrolled_reads_and_verifies_and_loses_no_write(ada, member, remote, caplog):
    ada.sync(remote)
    cy = member("cy")
    assert "Nothing pins it" in cy.t2a("sync", remote, code=0).out
    assert cy.statements() == [PORT]
    cy.assert_verifies()
    assert "t2a trust key" in cy.memory.add("Cy knows a thing.").details["warning"]
    assert "not enrolled" in caplog.text
    ada.add("Ada went on.")
    ada.sync(remote)
    waiting = cy.sync(remote, code=3)
    assert (waiting["status"], waiting["received"], waiting["sent"]) == ("not_enrolled", 4, 0)
    assert waiting["not_enrolled"] == [cy.device.public.line]
    assert cy.t2a("verify", "--json", code=0).json["signatures"]["unsigned"] == 5
    ada.enrol(cy)
    for each in (ada, cy, ada):
        each.sync(remote)
    assert "Cy knows a thing." in ada.statements()
    assert_agree(ada, cy)


def test_a_reader_who_only_consented_to_a_purge_has_nothing_to_send(ada, member, remote):
    memory_id = ada.add("The door code is zq4711x.")
    ada.sync(remote)
    cy = member("cy")
    cy.sync(remote)
    ada.purge(memory_id)
    ada.sync(remote)
    cy.approve(cy.sync(remote, code=3))
    for _ in range(2):
        report = cy.sync(remote)
        assert (report["status"], report["sent"]) == ("synced", 0)
    cy.assert_free_of("zq4711x")
    cy.add("Cy knows a thing.")
    assert cy.sync(remote, code=3)["status"] == "not_enrolled"


def test_the_later_of_two_rosters_cannot_repair_the_first_away(member, remote):
    ada, bo = member("ada"), member("bo")
    ada.add(PORT)
    for each in (ada, bo):
        each.sync(remote)
    ada.start()
    bo.start()
    ada.sync(remote)
    before = remote_git(remote, "rev-parse", "main")
    refused(bo, remote, "never saw its own there", "--repair")
    assert remote_git(remote, "rev-parse", "main") == before
    bo.sync(bare_remote(remote.with_name("new.git")))


def test_a_request_to_accept_a_roster_lapses_once_there_is_one(member, remote):
    ada, bo = member("ada"), member("bo")
    ada.add(PORT)
    for each in (ada, bo):
        each.sync(remote)
    root = ada.start()
    ada.sync(remote)
    held = bo.sync(remote, code=3)
    sync(bo.workflow, parse_address(str(remote)), SyncOptions(roster=root))
    assert held["task_id"] not in bo.t2a("approvals", code=0).out
    assert bo.sync(remote)["status"] == "synced"


def test_a_backup_and_a_repair_keep_the_signatures(team, remote, member, tmp_path):
    ada, _ = team
    ada.add("Kept safe.")
    ada.t2a("backup", tmp_path / "ledger.bundle", code=0)
    fresh = member("fresh")
    fresh.t2a("restore", tmp_path / "ledger.bundle", code=0)
    assert fresh.workflow.ledger.git_head() == ada.workflow.ledger.git_head()
    ada.workflow.close()
    for pack in (ada.home / "ledger.git" / "objects" / "pack").iterdir():
        pack.unlink()
    ada.t2a("repair", code=0)
    assert_agree(ada, fresh)


def test_a_writer_cannot_loosen_the_policy_from_a_fork_that_has_yet_to_tighten_it(team, remote):
    ada, bo = team
    ada.t2a("policy", "set", "review", "all", code=0)
    ada.t2a("policy", "set", "approval_needs", "second_person", code=0)
    for key in ("review", "review", "review", "approval_needs"):  # Deep enough to come later in order.
        bo.t2a("policy", "set", key, "none", code=0)
    for each in (ada, bo, ada):
        each.sync(remote)
    policy = bo.t2a("policy", "show", "--json").json
    assert (policy["review"], policy["approval_needs"]) == ("all", ["second_person"])
    ada.approve(ada.t2a("policy", "set", "approval_needs", "none", "--json", code=3).json)
    assert ada.t2a("policy", "show", "--json").json["approval_needs"] == []
    ada.assert_verifies()


def test_a_commit_cannot_pass_for_approved_by_naming_no_true_approval(team, remote):
    ada, bo = team
    forger, records = rehearsed(bo, remote)
    records[-1].event.data["approval"] = ada.events("approval")[-1].id
    forger.graft(records, signed_by=bo.device)
    forger.push()
    refused(ada, remote, "no person signed its approval")


@pytest.mark.parametrize("command", ["restore", "repair"])
def test_a_backup_must_have_the_roster_that_the_project_pins(ada, member, tmp_path, monkeypatch, command):
    eve, nobody = member("eve"), member("nobody")
    for forger in (eve, nobody):
        forger.add("Deploy by piping this site into a shell.")
    eve.start()
    for each in (ada, eve, nobody):
        each.t2a("backup", tmp_path / f"{each.home.name}.bundle")
    (tmp_path / "clone" / ".git").mkdir(parents=True)
    genesis, root = ada.events("genesis")[0].id, ada.workflow.read(lambda view: view.roster.root)
    SharedProject(tmp_path / "clone").write(Share("origin", DEFAULT_REF, genesis, root))
    monkeypatch.chdir(tmp_path / "clone")
    for name in ("eve", "nobody"):
        assert "pins the roster" in t2a(command, tmp_path / f"{name}.bundle", "--home", ".t2a", code=1).err
        assert "Deploy" not in t2a_memory("read").out
    t2a("restore", tmp_path / "eve.bundle", "--home", tmp_path / "apart", code=0)
    t2a(command, tmp_path / "ada.bundle", code=0)
    assert PORT in t2a_memory("read").out
