import random

import pytest

from support.answers import add, answer, question
from support.repository import clone_home
from t2a.capsule.workflow.recheck import audit
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory.tables import queries
from t2a.store.cache.tables import state_digest

WORDS = ["port", "cache", "deploy", "队列", "café", "lint"]


def snapshot(workflow, at=None):
    projections = workflow.ledger.projections

    def read(view):
        states = [state._replace(is_clean=False) for state in queries.states(view)]  # A past is not scanned.
        return state_digest(view, projections), states

    return workflow.read(read, at)


def random_change(memory, dice):
    statement = " ".join(dice.sample(WORDS, 2))
    known = [record.id for record in memory.read(all=True)]
    kind = dice.choice(["add", "add", "handoff", "handoff", "update", "other", "other"]) if known else "add"
    if kind == "add":
        return memory.add(statement, confidence=dice.choice([None, 0.1, 0.5]), pinned=dice.random() < 0.2)
    if kind == "update":
        return memory.update(dice.choice(known), statement)
    if kind == "other":
        change = dice.choice([memory.reinforce, memory.forget, memory.pin, memory.unpin, memory.restore])
        return change(dice.choice(known))
    folder = memory.remember(statement).task_dir
    related = [entry["id"] for entry in question(folder)["related"]]
    operations = [
        add(statement + " again"),
        *({"op": "reinforce", "memory_id": name} for name in related[2:4]),
    ]
    if len(related) > 1:
        operations[0] |= {"op": "merge", "memory_ids": related[:2]}
    return memory.commit(answer(folder, *operations))


@pytest.mark.parametrize("seed", range(4))
def test_the_incremental_cache_equals_a_replay_and_a_replay_of_a_clone(
    workflow, memory, home, tmp_path, set_day, seed
):
    dice, day, earlier = random.Random(seed), 0, {}
    for _ in range(50):
        day += dice.choice([0, 0.3, 2, 20, -5])
        set_day(day)
        verdict = random_change(memory, dice)
        if verdict.status == "committed":
            earlier[verdict.details["event_id"]] = snapshot(workflow)
    assert len(earlier) > 15

    incremental = snapshot(workflow)
    for event_id, state in earlier.items():
        assert snapshot(workflow, event_id) == state
    set_day(day + 500)
    workflow.ledger.rebuild()
    assert snapshot(workflow) == incremental
    with Workflow(clone_home(home, tmp_path / "clone")) as clone:
        assert snapshot(clone) == incremental
    report = audit(workflow)
    assert (report.problems, report.not_recheckable) == ([], 0)
