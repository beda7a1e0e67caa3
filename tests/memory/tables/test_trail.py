"""An audit finds each past state by bisection. It must be the state that all the versions give."""

import random

import pytest

from support.memories import added
from support.replicas import Replica, bare_remote
from t2a.memory.tables import queries
from t2a.records import Store
from t2a.records import queries as records
from t2a.store.cache.points import after_event
from t2a.store.cache.view import View


def pasts(view):
    """For each commit, a view as an audit makes it, and one that takes no short cut."""
    for commit in view.commits():
        plain = after_event(view, commit)
        yield View(view.db, plain.time, plain.sees), plain


@pytest.mark.parametrize("seed", range(3))
def test_every_past_of_concurrent_edits_has_the_state_of_its_versions(tmp_path, without_git, seed):
    chance, remote = random.Random(seed), bare_remote(tmp_path / "remote")
    replicas = [Replica(tmp_path / name) for name in "ab"]
    name = replicas[0].add("Version 0.")
    Store(replicas[0].workflow).collection("counters", True)
    for turn in range(30):
        for replica in (*replicas, replicas[0]) if turn % 10 == 0 else ():
            replica.sync(remote)
        replica = replicas[chance.random() < 0.25]
        op = chance.choice(["update", "update", "reinforce", "pin", "unpin"])
        getattr(replica.memory, op)(name, *[f"Version {turn}."] * (op == "update"))
        Store(replica.workflow).collection("counters").put("n", turn)

    def compare(view):
        for quick, plain in pasts(view):
            state = queries.state_of(quick, name)
            assert (state and state._replace(is_clean=False)) == queries.resolved(plain, name)
            assert queries.version_count(quick, name) == queries.version_count(plain, name)
            assert records.heads(quick, "counters", "n") == records.heads(plain, "counters", "n")

    for replica in (*replicas, replicas[0]):
        replica.sync(remote)
    for replica in replicas:
        replica.workflow.read(compare)


def test_a_past_state_costs_little_more_among_many_versions(workflow, memory):
    name, counters = added(memory, "Version 0."), Store(workflow).collection("counters", True)

    def cost(view):
        quick, _ = list(pasts(view))[8]
        counted = []
        view.db.set_progress_handler(lambda: counted.append(1), 1)
        assert queries.state_of(quick, name).version == queries.version_count(quick, name) > 1
        assert records.heads(quick, "counters", "n") and not queries.has_lost_text(quick, name)
        view.db.set_progress_handler(None, 0)
        return len(counted)

    costs = []
    for turns in (range(14), range(14, 70)):
        for turn in turns:
            memory.update(name, f"Edit {turn}.")
            counters.put("n", turn)
        costs.append(workflow.read(cost))
    assert costs[1] < 1.6 * costs[0]
