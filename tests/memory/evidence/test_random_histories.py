"""Two synced clones work on random branches, and each checkout must be told what is true in it.

The project has one file for each setting, and no value is ever used twice. So the truth is simple: a
statement is true where its file has its value, and was once true where `git log -S` finds that value.
"""

import random
import re
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from support.checkouts import answer, commit, git
from support.commands import t2a
from support.memories import assert_verifies
from support.replicas import bare_remote
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.memory.tables import queries

NAMES = ("alpha", "bravo", "charlie", "delta", "echo")
DOUBTED = ("changed", "gone")


def value_of(name):
    path = Path(f"{name}.py")
    return int(path.read_text().split()[-1]) if path.exists() else None


def statement(name, value):
    return f"The {name} limit is {value}."


def cited(name):
    return [{"path": f"{name}.py", "quote": Path(f"{name}.py").read_text().strip()}]


def place():
    return Path.cwd(), git("symbolic-ref", "--quiet", "HEAD", check=False) or git("rev-parse", "HEAD")


class Clone:
    def __init__(self, top):
        self.top, self.folders = top, [top]
        self.workflow = Workflow(top / ".t2a", top.name)
        self.memory = Memory(self.workflow)
        self.ids = {}
        self.stated = set()
        """Each setting and value that was stored with its citation, as far as this clone knows."""
        self.retired = set()


class Team:
    def __init__(self, folder, seed):
        self.random, self.numbers = random.Random(seed), count(1000)
        self.origin, self.ledger = folder / "origin.git", bare_remote(folder / "ledger.git")
        self.unused, self.written = list(NAMES), set()
        git("init", "--bare", "-b", "main", self.origin)
        git("clone", self.origin, folder / "ana")
        self.clones = [Clone(folder / "ana")]
        with chdir(folder / "ana"):
            git("checkout", "-B", "main")
            commit({"README": "A project.\n"})
            self.add(self.clones[0])
            git("push", "origin", "main")
            git("worktree", "add", "-b", "side", folder / "side")
        git("clone", self.origin, folder / "ben")
        self.clones[0].folders.append(folder / "side")
        self.clones.append(Clone(folder / "ben"))
        self.sync(None)

    def step(self):
        weights = {self.change: 6, self.switch: 5, self.branch: 3, self.sync: 2, self.add: 2, self.repair: 3}
        weights |= {self.squash: 2, self.rebase: 2, self.revert: 1, self.release: 1, self.remove: 1}
        weights |= {self.undo_a_mistake: 3}
        clone = self.random.choice(self.clones)
        (action,) = self.random.choices(list(weights), list(weights.values()))
        with chdir(self.random.choice(clone.folders)):
            print(Path.cwd().name, place()[1], action.__name__)
            action(clone)
        for folder in clone.folders:
            with chdir(folder):
                self.look(clone)

    def add(self, clone):
        if self.unused:
            name = self.unused.pop(0)
            self.set(name)
            verdict = clone.memory.add(statement(name, value_of(name)), citations=cited(name))
            clone.ids[name] = verdict.details["memory_id"]
            self.note(clone, name)

    def set(self, name):
        commit({f"{name}.py": f"{name.upper()}_LIMIT = {next(self.numbers)}\n"})

    def note(self, clone, name):
        clone.stated.add((name, value_of(name)))
        self.written.add((*place(), value_of(name)))

    def present(self, clone):
        return [name for name in clone.ids if value_of(name)]

    def change(self, clone):
        """The agent cites the new line, rewords the fact without doing so, or does nothing."""
        for name in self.random.sample(self.present(clone), 1) if self.present(clone) else ():
            self.set(name)
            care = self.random.choices(("cites", "rewords", "nothing"), (4, 1, 2))[0]
            if care != "nothing":
                citations = cited(name) if care == "cites" else None
                verdict = clone.memory.update(
                    clone.ids[name], statement(name, value_of(name)), citations=citations
                )
                assert verdict.status == "committed", verdict
            if care == "cites":
                self.note(clone, name)

    def undo_a_mistake(self, clone):
        for name in self.present(clone)[:1]:
            if not clone.memory.get(clone.ids[name]).conflicts:
                wrong = clone.memory.update(
                    clone.ids[name], f"Mistake {next(self.numbers)}.", citations=cited(name)
                )
                undone = clone.memory.revert(wrong.task_id)
                assert undone.status == "committed", undone

    def remove(self, clone):
        for name in self.present(clone)[-1:]:
            commit({f"{name}.py": None})

    def repair(self, clone):
        doubted = {each.id for each in clone.memory.check() if each.evidence in DOUBTED}
        operations = []
        for name in (name for name, memory_id in clone.ids.items() if memory_id in doubted):
            if value := value_of(name):
                fields = {"op": "update", "statement": statement(name, value), "citations": cited(name)}
                self.note(clone, name)
            else:
                fields = {"op": "forget"}
                clone.retired.add(name)
            operations.append({**fields, "memory_id": clone.ids[name]})
        if operations:
            assert answer(clone.memory, clone.memory.repair(), *operations).status == "committed"
        assert clone.memory.repair() is None

    def any_ref(self, *kinds):
        return self.random.choice(git("for-each-ref", "--format=%(refname:short)", *kinds).split())

    def branch(self, clone):
        git("checkout", "-b", f"topic-{next(self.numbers)}")

    def switch(self, clone):
        git("checkout", self.any_ref("refs/heads", "refs/tags"), check=False)  # Another worktree may have it.

    def release(self, clone):
        git("tag", f"v{next(self.numbers)}")

    def squash(self, clone):
        git("merge", "--squash", "-X", "theirs", self.any_ref("refs/heads", "refs/remotes"), check=False)
        git("commit", "-m", "squash", check=False)
        git("reset", "--hard")

    def rebase(self, clone):
        if git("rebase", "-X", "theirs", self.any_ref("refs/heads", "refs/remotes"), check=False) is None:
            git("rebase", "--abort")

    def revert(self, clone):
        if "README" not in git("show", "--name-only", "--format=", "HEAD"):
            git("revert", "--no-edit", "HEAD", check=False)

    def sync(self, clone):
        for each in (*self.clones, self.clones[0]):
            with chdir(each.top):
                git("push", "--force", "origin", f"refs/heads/*:refs/heads/{each.top.name}/*")
                git("fetch", "origin")
                assert t2a("sync", self.ledger, "--home", each.top / ".t2a", "--json", code=0)
        ana, ben = self.clones
        for name in ("ids", "stated", "retired"):
            for each in (ana, ben):
                setattr(each, name, getattr(ana, name) | getattr(ben, name))

    def look(self, clone):
        memory = clone.memory
        told, checked = ({each.id: each for each in found} for found in (memory.read(), memory.check()))
        brief = memory.brief()
        history = git("log", "-p", "--format=")
        for name, memory_id in clone.ids.items():
            record, value = told.get(memory_id), value_of(name)
            had = {int(each) for each in re.findall(rf"{name.upper()}_LIMIT = (\d+)", history)}
            had |= {each for *where, each in self.written if (*where,) == place()}
            if (name, value) in clone.stated:
                expected = (statement(name, value), "holds", "active")
                for each in (record, checked[memory_id], memory.search(f"{name} {value}")[0]):
                    assert (each.statement, each.evidence, each.status) == expected
                assert statement(name, value) in brief.text
            elif not any((name, each) in clone.stated for each in had):
                assert record.evidence == checked[memory_id].evidence == "elsewhere"
                assert memory_id not in brief.text
            elif record is None:
                assert name in clone.retired
                assert memory_id not in brief.text and memory_id not in checked
            else:
                assert record.evidence in DOUBTED
                assert int(record.citations[0].quote.split()[-1]) in had
        assert brief.omitted == 0


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 30), *(pytest.param(seed, 60, marks=pytest.mark.soak) for seed in range(1, 9))]
)
def test_each_checkout_is_told_what_is_true_in_it(tmp_path, seed, steps):
    team = Team(tmp_path, seed)
    for _ in range(steps):
        team.step()
    team.sync(None)
    for clone in team.clones:
        with chdir(clone.top), clone.workflow:
            for name in git("for-each-ref", "--format=%(objectname)").split():
                git("checkout", "--detach", name)
                team.look(clone)
            assert_verifies(clone.workflow)
            for state in clone.workflow.read(lambda view: list(queries.states(view))):
                resolved = clone.workflow.read(partial(queries.resolved, memory_id=state.id))
                assert state == resolved._replace(is_clean=True)  # Only storing scans for secrets.
    digests = {
        t2a("replay", "--home", each.top / ".t2a", "--json").json["state_digest"] for each in team.clones
    }
    assert len(digests) == 1
