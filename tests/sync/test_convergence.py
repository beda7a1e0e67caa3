"""Three replicas, begun together or apart, under skewed clocks work at random and sync in any order."""

import json
import random
from contextlib import suppress

import pytest

from support.answers import add, memory_answer
from support.replicas import bare_remote
from support.signing import Member, assert_agree
from t2a.capsule.tools.task import open_tasks
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.set_policy import set_policy
from t2a.memory.tables import queries
from t2a.store.cache.tables import state_digest
from t2a.store.cache.view import View
from t2a.store.errors import InputError


class Team:
    def __init__(self, seed, replicas, remotes, set_day):
        self.random = random.Random(seed)
        self.replicas, self.remotes, self.set_day = replicas, remotes, set_day
        self.skew = {replica: self.random.uniform(0, 6) for replica in replicas}
        self.words = (f"zq{number:03}x" for number in range(1000))
        self.step = 0
        self.acknowledged = set()
        self.forgotten = set()
        self.purged_words = set()

    def act(self, may_purge):
        self.step += 1
        replica = self.random.choice(self.replicas)
        self.set_day(self.skew[replica] + self.step / 50)
        weights = {self.sync: 10, self.add: 3, self.change: 9, self.remember: 3, self.answer: 5}
        weights |= {self.revert: 1, self.set_policy: 1, self.purge: 2 * may_purge}
        action = self.random.choices(list(weights), list(weights.values()))[0]
        with suppress(InputError):  # Such as a task whose text was purged.
            verdict = action(replica)
            if verdict and verdict.status == "committed":
                self.acknowledged.add(verdict.details["event_id"])

    def statement(self):
        return f"The shared fact is {next(self.words)} for now."

    def sync(self, replica, remote=None):
        remote = remote or self.random.choice(self.remotes)
        while (result := replica.t2a("sync", remote, "--join", "--json", code=None)).code == 3:
            replica.approve(result.json)
        assert result.code == 0, result

    def add(self, replica):
        return replica.memory.add(self.statement())

    def change(self, replica):
        if not (records := replica.memory.read()):
            return None
        # Few memories take most changes, so that replicas collide.
        memory_id = self.random.choice(sorted(record.id for record in records)[:2])
        name = self.random.choice(["update"] * 4 + ["reinforce", "pin", "unpin", "forget"])
        verdict = getattr(replica.memory, name)(memory_id, *([self.statement()] if name == "update" else []))
        if name == "forget" and verdict.status == "committed":
            self.forgotten.add(memory_id)
        return verdict

    def remember(self, replica):
        replica.memory.remember(self.statement())

    def answer(self, replica):
        """Tasks travel by sync, so two replicas may answer one: alike, or differently."""
        if not (tasks := replica.workflow.read(lambda view: open_tasks(view, ["t2a-memory"]))):
            return None
        task = tasks[-1]
        shown = sorted(task.handoff.data["shown"])
        operations = [
            add(f"Task {task.id[-4:].translate(str.maketrans('0123456789', 'ghijklmnop'))} says so.")
        ]
        if len(shown) > 1 and self.random.random() < 0.5:
            operations = [{**add(self.statement()), "op": "merge", "memory_ids": shown[:2]}]
        elif shown and self.random.random() < 0.5:
            operations = [{"op": "update", "memory_id": shown[0], "statement": self.statement()}]
        return replica.memory.submit(task.id, memory_answer(task.input.id, *operations))

    def revert(self, replica):
        commits = [commit for commit in replica.events("commit") if "forget" not in commit.outcome]
        return replica.memory.revert(commits[-1].task_id) if commits else None

    def set_policy(self, replica):
        verdict = set_policy(replica.workflow, "decay_rate", self.random.choice(["0.01", "0.02"]))
        return replica.workflow.approve(verdict.task_id) if verdict.status == "needs_approval" else verdict

    def purge(self, replica):
        if not (records := [r for r in replica.memory.read(all=True) if "zq" in r.statement]):
            return None
        record = self.random.choice(sorted(records))
        self.purged_words.add(record.statement.split()[-3])
        if self.random.random() < 0.6:
            return replica.purge(record.id)
        version = next(v for v in replica.memory.history(record.id) if v.statement == record.statement)
        return replica.approve(replica.t2a("purge", version.commit_id, "--json", code=3).json)

    def settle(self):
        """Replicas that take turns at two remotes can go on merging merges, so later rounds are in order."""
        pairs = [(replica, remote) for replica in self.replicas for remote in self.remotes]
        in_a_row = [(r, remote) for r in self.replicas for remote in (*self.remotes, self.remotes[0])]
        for turn in range(6):
            before = [len(replica.events()) for replica in self.replicas]
            for replica, remote in self.random.sample(pairs, len(pairs)) if turn < 3 else in_a_row:
                self.sync(replica, remote)
            if before == [len(replica.events()) for replica in self.replicas]:
                return
        pytest.fail("syncing again keeps adding events")


class SignedTeam(Team):
    """Every member is an admin. Each enrols and revokes spare devices, and now and then another's own key."""

    def act(self, may_purge):
        if self.random.random() < 0.8:
            return super().act(may_purge)
        admin, other = self.random.choice(self.replicas[:3]), self.random.choice(self.replicas)
        if other.device.public.fingerprint not in admin.workflow.read(lambda view: view.roster.keys):
            arguments = "add", other.name, f"{other.home}.pub", "--role", "writer"
        else:
            key = self.random.choice([other.device, other.device, other.person]).public.fingerprint
            arguments = "revoke", key, "--since", self.random.choice(admin.events()[-30:]).id
        return admin.trust(*arguments, code=None)

    def sync(self, replica, remote=None):
        remote = remote or self.random.choice(self.remotes)
        while "task_id" in (report := replica.sync(remote, code=None)):
            replica.approve(report)
        for task_id in report.get("waiting_purges", ()):  # No approver was there, and it holds back the push.
            replica.t2a("deny", task_id, code=None)

    def set_policy(self, replica):
        verdict = set_policy(replica.workflow, "decay_rate", self.random.choice(["0.01", "0.02"]))
        return replica.approve(verdict.to_json()) if verdict.status == "needs_approval" else verdict


def cached_digest(replica, at=None):
    return replica.workflow.read(lambda view: state_digest(view, replica.workflow.ledger.projections), at)


def as_cached(view):
    """Only the cache's own rows say that a state was scanned for secrets."""
    return [state._replace(is_clean=False) for state in queries.states(view, by_id=True)]


def resolved_afresh(view):
    return as_cached(View(view.db, view.time, lambda event_id: True))


@pytest.fixture(autouse=True)
def seeded_ids(seed, monkeypatch):
    """Salts and task ids decide the order of concurrent events, so they follow the seed too."""
    monkeypatch.setattr("os.urandom", random.Random(seed).randbytes)


def converge(seed, steps, replica, tmp_path, set_day):
    replicas = [replica(name) for name in "abc"]
    # With two remotes, two replicas can each merge the same heads: a criss-cross.
    remotes = [bare_remote(tmp_path / f"{name}.git") for name in ("one", "two")]
    team = Team(seed, replicas, remotes, set_day)
    set_day(0)
    roots = 1 + seed % 3
    for member in replicas[:1] * 2 + replicas[:roots]:
        team.add(member)
    for member in replicas[:1] + replicas[roots:]:  # The others join when their turn comes.
        team.sync(member, remotes[0])
    for _ in range(steps):
        team.act(may_purge=seed % 2)
    team.settle()

    set_day(10)
    first = replicas[0]
    incremental = [cached_digest(member) for member in replicas]
    for member in replicas:
        member.assert_verifies()
        assert member.workflow.read(resolved_afresh) == member.workflow.read(as_cached)
        assert member.workflow.read(policy_at) == first.workflow.read(policy_at)
    assert len({*incremental, *(member.digest() for member in replicas)}) == 1
    assert len({member.workflow.ledger.git_head() for member in replicas}) == 1

    events = first.events()
    assert any(event.type == "merge" for event in events)
    assert sum(event.type == "genesis" for event in events) == roots
    assert team.acknowledged <= {event.id for event in events}
    assert not team.forgotten & {record.id for record in first.memory.read()}
    points = [event.id for event in team.random.sample(events, 4)] + ["2026-01-03", "2026-01-06"]
    for at in points:
        assert len({cached_digest(member, at) for member in replicas}) == 1
    for record in first.memory.read(all=True):
        histories = [member.memory.history(record.id) for member in replicas]
        assert len({json.dumps(history) for history in histories}) == 1
        order = [version.commit_id for version in histories[0]]
        assert all(order.index(base) < order.index(v.commit_id) for v in histories[0] for base in v.based_on)
    for member in replicas:
        member.assert_free_of(*(f"fact is {word}" for word in team.purged_words))


@pytest.mark.parametrize("seed", range(3))
def test_replicas_converge_and_lose_nothing(seed, replica, tmp_path, set_day, without_git):
    converge(seed, 45, replica, tmp_path, set_day)


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.soak) for n in range(100, 130))])
def test_replicas_converge_through_enrolments_and_revocations(
    seed, replica, tmp_path, set_day, without_git, monkeypatch
):
    members = [Member(tmp_path / name, monkeypatch) for name in "abcde"]
    remotes = [bare_remote(tmp_path / f"{name}.git") for name in ("one", "two")]
    team, first = SignedTeam(seed, members, remotes, set_day), members[0]
    set_day(0)
    team.add(first)
    first.start()
    for member in members:
        member.home.with_suffix(".pub").write_text(member.device.public.line)
    for member in members[1:3]:
        first.enrol(member, "admin", "approver")
    for member in members:
        team.sync(member, remotes[0])
    for _ in range(70):
        team.act(may_purge=seed % 2)
    for _ in range(2):  # Whoever still can lets in the devices that wait.
        for admin in members[:3]:
            team.sync(admin, remotes[0])
            if (roster := admin.workflow.read(lambda view: view.roster)).allows(
                admin.person.public.fingerprint, "admin"
            ) and admin.device.public.fingerprint in roster.revoked:
                admin.t2a("trust", "key", "--new", code=0)
                admin.enrol(admin)
            for member in members[3:]:
                admin.trust("add", member.name, f"{member.home}.pub", "--role", "writer", code=None)
    team.settle()

    set_day(10)
    assert first.workflow.read(lambda view: view.roster.revocations and view.withdrawn)
    assert team.acknowledged <= {event.id for event in first.events()}
    for member in members:
        assert member.workflow.read(resolved_afresh) == member.workflow.read(as_cached)
    for at in team.random.sample(first.events(), 4):
        assert len({cached_digest(member, at.id) for member in members}) == 1
    assert len({member.workflow.ledger.git_head() for member in members}) == 1
    assert_agree(*members)
    for member in members:
        member.workflow.close()


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(100, 120))
def test_replicas_converge_through_stock_git_on_longer_histories(seed, replica, tmp_path, set_day):
    converge(seed, 120, replica, tmp_path, set_day)
