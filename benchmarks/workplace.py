"""A project in daily use, on top of a ledger of any size: the setting in which `features` times its calls."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from corpus import Corpus
from dashboard import browsing
from hooks import rules_numbered, run_hook
from ledgers import Ledgers, answer_to
from serving import serving
from timing import BIN, run

from t2a.agents import Pipeline
from t2a.agents.rules.tool import propose
from t2a.capsule import Question
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.records import Store
from t2a.records.langgraph import LangGraphStore

CITED_FILES, FACTS_A_FILE, BROKEN_FILES, RULES, SESSIONS = 100, 2, 5, 20, 3
EVENTS_A_RECORD, EVENTS_A_FILE, EVENTS_AN_OPEN_TASK = 10, 10, 200
"""Records, files and tasks that nobody answered grow with the ledger. The rest is the same at any size."""
PARTS = ("--brief", "--recall", "--capture", "--rules")
REQUEST = "Find where the limit of each queue is set"
PROMPT = "Refunds always round down here. Why is the limit of queue 7 so low?"
_SCHEMA = {"type": "object", "required": ["title"], "properties": {"state": {"enum": ["open", "closed"]}}}


@contextmanager
def workplace(ledgers: Ledgers, events: int) -> Iterator[Workplace]:
    with ledgers.scratch(f"project-{events}") as project, ExitStack() as stack:
        project.mkdir()
        with ledgers.copy_of(ledgers.with_events(events)) as copy:
            copy.rename(project / ".t2a")
        with chdir(project):
            place = Workplace(project, events, stack)
        yield place


def _held(program: str, *words: str) -> str:
    """Run a command that waits for approval, and return its task's id."""
    done = subprocess.run([BIN / program, *words], capture_output=True, check=False)
    assert done.returncode == 3, done
    return json.loads(done.stdout)["task_id"]


class Workplace:
    """A checkout with rules, records, cited facts and past sessions, and its two servers.

    Each property makes a new thing for one call to use up. `place[name]` reads it too, for `str.format_map`.
    """

    def __init__(self, project: Path, events: int, stack: ExitStack) -> None:
        self.project, self.home = project, project / ".t2a"
        self._corpus, self._numbers = Corpus(11), count(RULES)
        self._write_project(events // EVENTS_A_FILE)
        self.workflow = stack.enter_context(Workflow(self.home, "bench"))
        self.memory = stack.enter_context(Memory.open())
        self.store = stack.enter_context(Store.open())
        self.pipeline = stack.enter_context(Pipeline())
        self.question = Question("count-words", "Count the words in `text`.", int, ledger=self.home)
        self._add_records(events // EVENTS_A_RECORD)
        for _ in range(events // EVENTS_AN_OPEN_TASK):
            self.memory.remember(self.statement)
        self._add_rules()
        self._add_facts()
        self.checked = self.pipeline.submit(REQUEST, ["src/part_0/"], specialist="local").task.task_id
        self._approve_agent()
        for _ in range(SESSIONS):
            self.hook("end", self.session)
        self.mcp = stack.enter_context(serving(BIN / "t2a", "mcp"))
        self.browser = stack.enter_context(browsing(self.home))

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)

    def _write_project(self, files: int) -> None:
        run("git", "init", "-q", "--initial-branch", "main")
        Path(".git/info/exclude").write_text(".t2a\ninputs\n")
        Path("inputs").mkdir()
        for number in range(files):
            path = Path(f"src/part_{number // 10}/queue_{number}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"LIMIT_{number}_{line} = {line}\n" for line in range(100)))
        rules = (f"- Keep `LIMIT_{n}_0` in `src/part_0/queue_{n}.py` low.\n" for n in range(10))
        Path("AGENTS.md").write_text("# Queues\n\n" + "".join(rules))
        run("git", "add", "-A")
        run("git", "commit", "-qm", "Begin")

    def _add_records(self, records: int) -> None:
        self.schema = self._file("json", json.dumps(_SCHEMA))
        self.tickets = self.store.collection("tickets", _SCHEMA)
        with self.store.transaction() as change:
            for number in range(records):
                change.put(self.tickets, f"t-{number}", {**self.ticket, "owner": f"team-{number // 10}"})
        self.items = LangGraphStore(self.store)
        for number in range(20):
            self.items.put(("users", "ada"), f"i-{number}", self.ticket)

    def _add_rules(self) -> None:
        for number in range(RULES // 2):
            for rule in rules_numbered(number):
                self._approve_rule({**rule, "reason": "Ask first.", "effect": "block"})

    def _approve_rule(self, rule: dict[str, Any]) -> None:
        assert self.workflow.approve(propose(self.workflow, rule).task_id).status == "committed"

    def _add_facts(self) -> None:
        """Cite lines of the first files, and then break some of them on a branch."""
        paths = [Path(f"src/part_{number // 10}/queue_{number}.py") for number in range(CITED_FILES)]
        facts = [
            {
                "statement": f"Limit {line} of queue {number} is {line}.",
                "citations": [{"path": path.as_posix(), "quote": f"LIMIT_{number}_{line} = {line}"}],
            }
            for number, path in enumerate(paths)
            for line in range(50, 50 + FACTS_A_FILE)
        ]
        imported = self.memory.import_data("\n".join(map(json.dumps, facts)).encode(), "facts.jsonl")
        assert imported.status == "committed", imported
        self.fact = self.memory.search("Limit 50 of queue 7")[0].id
        run("git", "switch", "-qc", "work")
        for path in paths[-BROKEN_FILES:]:
            path.write_text(path.read_text().replace("= 50\n", "= 500\n"))
        run("git", "commit", "-qam", "Raise some limits")

    def _approve_agent(self) -> None:
        """Make a program that always answers 2 the agent command."""
        task_id = _held("t2a", "agent", "set", "--unattended", "--json", "--", "echo", "2")
        assert self.workflow.approve(task_id).status == "committed"

    def hook(self, moment: str, session: str, **report: object) -> bytes:
        return run_hook(self.home, self.project, moment, PARTS, session_id=session, **report)

    def _file(self, suffix: str, text: str) -> Path:
        path = self.project / "inputs" / f"{self.number}.{suffix}"
        path.write_text(text)
        return path

    @property
    def number(self) -> int:
        return next(self._numbers)

    @property
    def statement(self) -> str:
        return self._corpus.statement()

    @property
    def query(self) -> str:
        return self._corpus.query()

    @property
    def added(self) -> str:
        """The id of a memory."""
        return self.memory.add(self.statement).details["memory_id"]

    @property
    def pinned(self) -> str:
        return self.memory.add(self.statement, pinned=True).details["memory_id"]

    @property
    def forgotten(self) -> str:
        return self.memory.forget(self.added).details["memory_id"]

    @property
    def task(self) -> str:
        """The id of a task that added a memory."""
        return self.memory.add(self.statement).task_id

    @property
    def actor(self) -> str:
        """The name of an actor who added three memories."""
        name = f"agent-{self.number}"
        with Memory.open(actor=name) as memory:
            for _ in range(3):
                memory.add(self.statement)
        return name

    @property
    def recent(self) -> str:
        """The id of an event that one change has followed."""
        head = self.memory.brief().head
        self.memory.add(self.statement)
        return head

    @property
    def notes(self) -> Path:
        """A Markdown file of twenty statements."""
        return self._file("md", "".join(f"- {self.statement}\n" for _ in range(20)))

    @property
    def answer(self) -> dict[str, Any]:
        """The `task_id` of a `remember`, and an `output` for it."""
        handoff = self.memory.remember(statement := self.statement)
        output = answer_to(json.loads(handoff.files["input.json"]), self._corpus, statement)
        return {"task_id": handoff.task_id, "output": output}

    @property
    def answered(self) -> Path:
        """The folder of a `remember`, with its answer."""
        answer = self.answer
        folder = self.home / "tasks" / answer["task_id"]
        (folder / "output.json").write_text(json.dumps(answer["output"]))
        return folder

    @property
    def proposal(self) -> dict[str, Any]:
        """An answer to an `ask` that is still open."""
        task_id = self.pipeline.submit("Raise the limit of queue 0", ["src/part_0/"]).task.task_id
        path = "src/part_0/queue_0.py"
        envelope = {"actor": "child:me", "target": task_id, "cause": "task", "result": "proposed"}
        return {
            "task_id": task_id,
            "child_agent_id": "me",
            "child_role": "engineer",
            "proposal_kind": "patch_plan",
            "envelope": {**envelope, "visibility": "review", "scope_id": "queues", "timestamp": None},
            "claim": "The limit of queue 0 is too low, so raise it.",
            "evidence": [f"{path}:2"],
            "confidence": 0.9,
            "patch_hunks": [{"path": path, "old_text": "LIMIT_0_1 = 1", "new_text": "LIMIT_0_1 = 2"}],
            "test_commands": ["pytest"],
        }

    @property
    def proposed(self) -> Path:
        """The folder of an `ask`, with its answer."""
        proposal = self.proposal
        folder = self.home / "tasks" / proposal["task_id"]
        (folder / "output.json").write_text(json.dumps(proposal))
        return folder

    @property
    def patched(self) -> str:
        """The id of a checked record that has a patch."""
        proposal = self.proposal
        return self.pipeline.commit(proposal["task_id"], proposal).task_id

    @property
    def case(self) -> Path:
        """A file for `t2a check`."""
        proposal = self.proposal
        task = {"objective": "Raise the limit of queue 0", "allowed_scopes": ["src/"], "sanitized": True}
        case = {"id": "case", "task": {**task, "task_id": proposal["task_id"]}, "proposal": proposal}
        return self._file("json", json.dumps(case))

    @property
    def graph(self) -> Path:
        node = {"request": REQUEST, "scopes": ["src/part_0/"], "specialist": "local"}
        nodes = [{"id": "first", **node}, {"id": "second", **node, "depends_on": ["first"]}]
        return self._file("json", json.dumps({"nodes": nodes}))

    @property
    def asked(self) -> Path:
        """The folder of another tool's question."""
        return self.question.issue({"text": "one two"}).task_dir

    @property
    def counted(self) -> Path:
        """The folder of another tool's question, with its answer."""
        folder = self.asked
        (folder / "output.json").write_text("2")
        return folder

    @property
    def ticket(self) -> dict[str, str]:
        return {"title": self.statement, "state": "open"}

    @property
    def ticket_file(self) -> Path:
        return self._file("json", json.dumps(self.ticket))

    @property
    def key(self) -> str:
        """The key of a ticket."""
        return self.tickets.put(f"new-{self.number}", self.ticket).key

    @property
    def cursor(self) -> str:
        """A cursor that one change to a ticket has followed."""
        cursor = self.memory.brief().head
        self.tickets.put("t-1", self.ticket)
        return cursor

    @property
    def tickets_answered(self) -> Path:
        """The folder of a `Collection.ask`, with its answer."""
        folder = self.tickets.ask("File a ticket.").task_dir
        changes = [{"key": f"asked-{self.number}", "value": self.ticket}]
        (folder / "output.json").write_text(json.dumps({"changes": changes}))
        return folder

    @property
    def rule(self) -> dict[str, Any]:
        return {**next(rules_numbered(self.number)), "reason": "Ask first.", "effect": "block"}

    @property
    def rule_file(self) -> Path:
        return self._file("json", json.dumps(self.rule))

    @property
    def rule_name(self) -> str:
        self._approve_rule(rule := self.rule)
        return rule["name"]

    @property
    def waiting(self) -> str:
        """The id of a task that waits for approval."""
        return propose(self.workflow, self.rule).task_id

    @property
    def purge(self) -> str:
        """The id of a memory's purge, which waits for approval."""
        return _held("t2a-memory", "purge", self.added, "--json")

    @property
    def backup(self) -> Path:
        path = self.project / "inputs" / f"{self.number}.bundle"
        run(BIN / "t2a", "backup", path)
        return path

    @property
    def new_session(self) -> str:
        return f"{self.project.name}-{self.number}"

    @property
    def session(self) -> str:
        """The host's id for a session that was shown a file's facts, and made a commit."""
        session = self.new_session
        read = {"file_path": os.path.abspath("src/part_0/queue_7.py")}
        assert self.hook("tool", session, tool_name="Read", tool_input=read)
        run("git", "commit", "-qm", "Work", "--allow-empty")
        return session

    @property
    def prompted(self) -> str:
        """The key that `capture` takes, of a session whose user has typed `PROMPT`."""
        said = self.hook("prompt", self.new_session, prompt=PROMPT).decode()
        return re.findall(r"capture ([0-9a-f]{16})", said)[0]
