"""Time every everyday feature on a ledger of 100,000 events, beside one of 1,000.

    python benchmarks/features.py [--processor-time] [PATTERN]

times only the features whose name matches. To add a feature, add a line to `FEATURES`.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import quote

from ledgers import FOLDER, Ledgers, user_of_its_own
from timing import BIN, HEADER, Row, duration, run
from workplace import PROMPT, REQUEST, Workplace, workplace

from t2a.memory import Memory

SMALL, LARGE = 1000, 100_000
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 15
_ENOUGH_SECONDS, _SLOW_SECONDS = 0.3, 2

Work = Callable[[], object]
Clock = Callable[[Workplace], float]


class Feature(NamedTuple):
    interface: str
    name: str
    prepare: Callable[[Workplace], Work]
    """Sets the scene, untimed, and returns the call to time. That call raises if it fails."""


def command(line: str, exits: int = 0, typed: str = "") -> Feature:
    """Describe a cold command. `{name}` is that attribute of the workplace. `typed` goes to a terminal."""

    def prepare(place: Workplace) -> Work:
        program, *words = (word.format_map(place) for word in shlex.split(line))
        if typed:
            return partial(_run_at_a_terminal, typed, BIN / program, *words)
        return partial(run, BIN / program, *words, exits=exits)

    return Feature("Command", line, prepare)


def python(name: str, prepare: Callable[[Workplace], Work]) -> Feature:
    def call(work: Work) -> None:
        result = work()
        assert getattr(result, "status", "") not in ("rejected", "failed", "needs_approval"), result

    return Feature("Python", name, lambda place: partial(call, prepare(place)))


def mcp(tool: str, arguments: Callable[[Workplace], dict[str, Any]]) -> Feature:
    def call(place: Workplace, given: dict[str, Any]) -> None:
        result = place.mcp.call(tool, **given)["structuredContent"]
        assert result.get("status") != "rejected", result

    return Feature("MCP", tool, lambda place: partial(call, place, arguments(place)))


def hook(name: str, says: str = "", session: str = "{new_session}", **report: object) -> Feature:
    """Describe a hook, whose moment is the first word of `name`. Its answer must hold `says`."""

    def call(place: Workplace, session_id: str) -> None:
        said = place.hook(name.split()[0], session_id, **report).decode()
        assert says in said, said

    return Feature("Hook", name, lambda place: partial(call, place, session.format_map(place)))


def page(path: str) -> Feature:
    def prepare(place: Workplace) -> Work:
        return partial(place.browser.load, quote(path.format_map(place), safe="/?&="))

    return Feature("Page", path, prepare)


def form(path: str, **fields: str) -> Feature:
    """Describe a dashboard form that commits, with the load of the memory list that follows it."""

    def send(place: Workplace, address: str, filled: dict[str, str]) -> None:
        task_id = place.browser.send(address, {**filled, "back": "/memory"})
        assert place.workflow.read(lambda view: view.commit_of(task_id)), task_id

    def prepare(place: Workplace) -> Work:
        filled = {name: value.format_map(place) for name, value in fields.items()}
        return partial(send, place, path.format_map(place), filled)

    return Feature("Form", f"{path} {fields.get('action', '')}".strip(), prepare)


def _run_at_a_terminal(typed: str, *words: object) -> None:
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb"):
        keys.write(f"{typed}\n".encode())
        run(*words, stdin=terminal)


def _open_and_search(query: str) -> None:
    with Memory.open() as memory:
        memory.search(query)


def _put_many(place: Workplace, tickets: list[dict[str, str]]) -> None:
    with place.store.transaction() as change:
        for number, ticket in enumerate(tickets):
            change.put(place.tickets, f"batch-{number}", ticket)


def _count(total: int, _change: object) -> int:
    return total + 1


def _project_one_more(place: Workplace) -> Work:
    earlier = place.store.project(_count, 0, collection="tickets")
    place.tickets.put("t-1", place.ticket)
    return partial(place.store.project, _count, 0, collection="tickets", since=earlier)


def _commit_a_proposal(place: Workplace) -> Work:
    proposal = place.proposal
    return partial(place.pipeline.commit, proposal["task_id"], proposal)


def _approve_in_the_dashboard(place: Workplace) -> Work:
    task_id = place.waiting
    (proposal,) = place.workflow.read(lambda view: list(view.events(task_id=task_id, types=["proposal"])))
    return form(f"/approvals/{task_id}", decision="approve", proposal=proposal.id).prepare(place)


def _capture(place: Workplace) -> dict[str, Any]:
    statement = f"Refunds round down. {place.statement}"
    return {"session": place.prompted, "statement": statement, "said": "always round down", "project": True}


_FILE = "src/part_0/queue_7.py"
_BASH = {"tool_name": "Bash", "tool_input": {"command": "make test && git commit -am Fix"}}
_EDIT = {"tool_name": "Edit", "tool_input": {"file_path": _FILE, "old_string": "= 7", "new_string": "= 8"}}

FEATURES = [
    command("t2a --help"),
    command("t2a init"),
    command("t2a collection add kind-{number} {schema}"),
    command("t2a collection ask tickets {statement}"),
    command("t2a collection list"),
    command("t2a collection show tickets"),
    command("t2a put tickets t-1 {ticket_file}"),
    command("t2a get tickets t-1"),
    command("t2a get tickets t-1 --history"),
    command("t2a get tickets --where owner=team-3"),
    command("t2a get tickets"),
    command("t2a delete tickets {key}"),
    command("t2a changes tickets --after {cursor}"),
    command(f"t2a ask '{REQUEST}' --scope src/part_0/"),
    command(f"t2a ask '{REQUEST}' --scope src/part_0/ --specialist local"),
    command("t2a commit {proposed}"),
    command("t2a records -n 5"),
    command("t2a run {graph} --fresh"),
    command("t2a answer {asked}"),
    command("t2a agent show"),
    command("t2a agent export"),
    command("t2a agent set -- echo {number}", exits=3),
    command("t2a check {case}"),
    command("t2a inspect {answered}"),
    command("t2a validate {counted}"),
    command("t2a continue {counted}"),
    command("t2a schema task"),
    command("t2a rule add {rule_file}", exits=3),
    command("t2a rule check --base main"),
    command("t2a rule list"),
    command("t2a rule remove {rule_name}", exits=3),
    command("t2a rule show command-1"),
    command("t2a rule suggest"),
    command("t2a rule test 'git job1 -f'", exits=1),
    command("t2a policy set decay_rate 0.01{number}", exits=3),
    command("t2a policy show"),
    command("t2a approvals"),
    command("t2a approve {waiting}", typed="y"),
    command("t2a deny {waiting}"),
    command("t2a cancel {waiting}"),
    command("t2a trust key"),
    command("t2a trust list"),
    command("t2a revert {task}"),
    command("t2a log -n 20"),
    command("t2a log -n 20 --type commit --since 7d"),
    command("t2a log --task {task}"),
    command("t2a log --by {actor}"),
    command("t2a log -n 20 --by bench"),
    command("t2a log -n 20 --grep deploy"),
    command("t2a show {task}"),
    command("t2a show {patched} --patch"),
    command("t2a diff {recent}"),
    command("t2a checkpoint"),
    command("t2a-memory install --agent claude --all"),
    command("t2a-memory doctor"),
    command("t2a-memory status"),
    command("t2a-memory read"),
    command("t2a-memory read --by {actor}"),
    command("t2a-memory search {query}"),
    command("t2a-memory search {query} --at 7d"),
    command("t2a-memory brief"),
    command(f"t2a-memory recall '{PROMPT}'"),
    command(f"t2a-memory recall --file {_FILE}"),
    command("t2a-memory history {fact}"),
    command("t2a-memory remember {statement}"),
    command("t2a-memory validate {answered}"),
    command("t2a-memory commit {answered}"),
    command("t2a-memory capture {prompted} 'Refunds round down. {statement}' --said 'round down' --project"),
    command("t2a-memory consolidate"),
    command("t2a-memory add {statement}"),
    command(f"t2a-memory add {{statement}} --cite {_FILE}:12"),
    command("t2a-memory update {added} {statement}"),
    command("t2a-memory reinforce {added}"),
    command("t2a-memory pin {added}"),
    command("t2a-memory unpin {pinned}"),
    command("t2a-memory forget {added}"),
    command("t2a-memory restore {forgotten}"),
    command("t2a-memory revert {task}"),
    command("t2a-memory revert --by {actor}"),
    command("t2a-memory check", exits=1),
    command("t2a-memory check --base main", exits=1),
    command("t2a-memory check AGENTS.md"),
    command("t2a-memory repair"),
    command("t2a-memory exposure {fact}"),
    command("t2a-memory exposure --commit HEAD"),
    command("t2a-memory usage --since 30d"),
    command("t2a-memory import {notes}"),
    command("t2a-memory export"),
    command("t2a-memory export --format agents"),
    python("Memory.open", lambda p: partial(_open_and_search, p.query)),
    python("Memory.add", lambda p: partial(p.memory.add, p.statement)),
    python("Memory.update", lambda p: partial(p.memory.update, p.added, p.statement)),
    python("Memory.reinforce", lambda p: partial(p.memory.reinforce, p.added)),
    python("Memory.forget", lambda p: partial(p.memory.forget, p.added)),
    python("Memory.pin", lambda p: partial(p.memory.pin, p.added)),
    python("Memory.unpin", lambda p: partial(p.memory.unpin, p.pinned)),
    python("Memory.restore", lambda p: partial(p.memory.restore, p.forgotten)),
    python("Memory.revert", lambda p: partial(p.memory.revert, p.task)),
    python("Memory.revert_by", lambda p: partial(p.memory.revert_by, p.actor)),
    python("Memory.import_data", lambda p: partial(p.memory.import_data, p.notes.read_bytes(), "notes.md")),
    python("Memory.remember", lambda p: partial(p.memory.remember, p.statement)),
    python("Memory.validate", lambda p: partial(p.memory.validate, p.answered)),
    python("Memory.commit", lambda p: partial(p.memory.commit, p.answered)),
    python("Memory.submit", lambda p: partial(p.memory.submit, **p.answer)),
    python("Memory.consolidate", lambda p: p.memory.consolidate),
    python("Memory.repair", lambda p: p.memory.repair),
    python("Memory.get", lambda p: partial(p.memory.get, p.fact)),
    python("Memory.read", lambda p: p.memory.read),
    python("Memory.search", lambda p: partial(p.memory.search, p.query)),
    python("Memory.look_up", lambda p: partial(p.memory.look_up, p.query)),
    python("Memory.check", lambda p: p.memory.check),
    python("Memory.history", lambda p: partial(p.memory.history, p.fact)),
    python("Memory.brief", lambda p: p.memory.brief),
    python("Memory.renew", lambda p: p.memory.renew),
    python("Memory.export", lambda p: p.memory.export),
    python("Store.collection", lambda p: partial(p.store.collection, "tickets")),
    python("Store.transaction", lambda p: partial(_put_many, p, [p.ticket for _ in range(20)])),
    python("Store.commit", lambda p: partial(p.store.commit, p.tickets_answered)),
    python("Store.changes", lambda p: partial(p.store.changes, p.cursor)),
    python("Store.project", _project_one_more),
    python("Collection.get", lambda p: partial(p.tickets.get, "t-2")),
    python("Collection.get(at=)", lambda p: partial(p.tickets.get, "t-1", at=p.cursor)),
    python("Collection.find", lambda p: partial(p.tickets.find, owner="team-3")),
    python("Collection.history", lambda p: partial(p.tickets.history, "t-2")),
    python("Collection.put", lambda p: partial(p.tickets.put, "t-1", p.ticket)),
    python("Collection.delete", lambda p: partial(p.tickets.delete, p.key)),
    python("Collection.ask", lambda p: partial(p.tickets.ask, p.statement)),
    python("LangGraphStore.put", lambda p: partial(p.items.put, ("users", "ada"), "i-1", p.ticket)),
    python("LangGraphStore.get", lambda p: partial(p.items.get, ("users", "ada"), "i-1")),
    python("LangGraphStore.search", lambda p: partial(p.items.search, ("users",), limit=10)),
    python("Pipeline.submit", lambda p: partial(p.pipeline.submit, REQUEST, ["src/part_0/"])),
    python("Pipeline.commit", _commit_a_proposal),
    python("Pipeline.answer", lambda p: partial(p.pipeline.answer, p.asked)),
    python("Pipeline.run", lambda p: partial(p.pipeline.run, p.graph, fresh=True)),
    python("Pipeline.record", lambda p: partial(p.pipeline.record, p.checked)),
    python("Pipeline.records", lambda p: p.pipeline.records),
    python("Pipeline.patch", lambda p: partial(p.pipeline.patch, p.patched)),
    python("Question.issue", lambda p: partial(p.question.issue, {"text": "one two"})),
    python("Question.answer", lambda p: partial(p.question.answer, p.counted)),
    python("Question.submit", lambda p: partial(p.question.submit, p.asked.name, 2)),
    python("Question.answers", lambda p: p.question.answers),
    mcp("remember", lambda p: {"text": p.statement}),
    mcp("submit", lambda p: p.answer),
    mcp("search", lambda p: {"query": p.query}),
    mcp("brief", lambda _: {}),
    mcp("add", lambda p: {"statement": p.statement}),
    mcp("update", lambda p: {"memory_id": p.added, "statement": p.statement}),
    mcp("forget", lambda p: {"memory_id": p.added}),
    mcp("reinforce", lambda p: {"memory_id": p.added}),
    mcp("pin", lambda p: {"memory_id": p.added}),
    mcp("restore", lambda p: {"memory_id": p.forgotten}),
    mcp("capture", _capture),
    mcp("propose_rule", lambda p: {"rule": p.rule}),
    mcp("history", lambda p: {"memory_id": p.fact}),
    page("/"),
    page("/timeline"),
    page("/timeline?outcome=committed"),
    page("/timeline?outcome=denied"),
    page("/tasks/{task}"),
    page("/events/{recent}"),
    page("/memory"),
    page("/memory?q={query}"),
    page("/memory?at=7d"),
    page("/memory/{fact}"),
    page("/rules"),
    page("/usage"),
    page("/lookup?commit=HEAD"),
    page(f"/lookup?file={_FILE}"),
    page("/collections/tickets"),
    page("/collections/tickets?key=t-2"),
    page("/diff"),
    page("/diff?from={recent}"),
    page("/actor?name={actor}"),
    page("/actor?name={actor}&preview=1"),
    page("/approvals"),
    page("/ask"),
    page("/ask?task={checked}"),
    page("/settings"),
    page("/agent"),
    form("/memory/{added}", action="edit", statement="{statement}"),
    form("/memory/{added}", action="pin"),
    form("/memory/{added}", action="forget"),
    form("/undo", task="{task}"),
    Feature("Form", "/approvals/{waiting}", _approve_in_the_dashboard),
    # These come last, since the sessions that they leave open would slow the rest.
    hook("start", "Stored memory", source="startup"),
    hook("subagent", "Stored memory", agent_id="helper"),
    hook("prompt", "capture", prompt=PROMPT),
    hook("before a command", **_BASH),
    hook("before an edit", **_EDIT),
    hook("before a forbidden command", "deny", tool_name="Bash", tool_input={"command": "git job1 -f"}),
    hook("mcp", "updatedInput", tool_name="mcp__t2a__search", tool_input={"query": "limit"}),
    hook("tool after a read", "queue 7", tool_name="Read", tool_input={"file_path": _FILE}),
    hook("tool after an edit", "queue 7", **_EDIT),
    hook("tool after a command", **_BASH, tool_response={"stdout": "3 passed"}),
    hook("failure", **_BASH, error="Exit code 2"),
    hook("reply", session="{session}", last_assistant_message="Done."),
    hook("compact", session="{session}"),
    hook("stop", session="{session}", stop_hook_active=False),
    hook("end", session="{session}"),
]
UPKEEP = [
    command("t2a backup inputs/{number}.bundle"),
    command("t2a restore {backup} --home inputs/{number}"),
    command("t2a repair"),
    command("t2a gc"),
    command("t2a approve {purge}", typed="y"),
    command("t2a purge {task}", exits=3),
    command("t2a-memory purge {added}", exits=3),
]
"""Rare commands, which read or rewrite the whole ledger. `verify`, `replay` and `sync` are in history.py."""


def wall_time(_: Workplace) -> float:
    return time.perf_counter()


def processor_time(place: Workplace) -> float:
    """Add up the processor time of this process, its finished children and both servers. It needs Linux."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    # This is the id that clock_getcpuclockid(3) gives, which Python does not offer.
    servers = (time.clock_gettime(~each.server.pid << 3 | 2) for each in (place.mcp, place.browser))
    return time.process_time() + children.ru_utime + children.ru_stime + sum(servers)


def every_feature(ledgers: Ledgers) -> Iterator[Row]:
    return _timed(ledgers, FEATURES, wall_time)


def upkeep(ledgers: Ledgers) -> Iterator[Row]:
    """Time the rare commands at 12,000 events, since they would take minutes each at 100,000."""
    return _timed(ledgers, UPKEEP, wall_time, 12_000)


def _timed(ledgers: Ledgers, features: list[Feature], clock: Clock, events: int = LARGE) -> Iterator[Row]:
    def row(work: str, small: float, large: float) -> Row:
        beside = f"at {SMALL:,}: {duration(small)}"
        return Row(f"{work}, {events:,} events", duration(large), beside, f"{large / small:.2f}× the time")

    by_interface: dict[str, dict[str, tuple[float, float]]] = {}
    with workplace(ledgers, SMALL) as one, workplace(ledgers, events) as other:
        for feature in features:
            small, large = _medians(feature, one, other, clock)
            by_interface.setdefault(feature.interface, {})[feature.name] = small, large
            yield row(f"{feature.interface} `{feature.name}`", small, large)
    for interface, times in by_interface.items():
        smalls, larges = zip(*times.values(), strict=True)
        yield row(f"**{interface}**: the median of {len(times)}", median(smalls), median(larges))
        slowest = max(times, key=lambda name: times[name][1])
        yield row(f"**{interface}**: the slowest, `{slowest}`", *times[slowest])


def _medians(feature: Feature, one: Workplace, other: Workplace, clock: Clock) -> tuple[float, float]:
    """Time a feature in both workplaces in turns. A quick one gets more rounds, and a slow one only one."""
    smalls, larges = list[float](), list[float]()
    while len(larges) < _MOST_ROUNDS:
        smalls.append(_once(feature, one, clock))
        larges.append(_once(feature, other, clock))
        if min(larges) > _SLOW_SECONDS or (len(larges) >= _FEWEST_ROUNDS and sum(larges) > _ENOUGH_SECONDS):
            break
    return median(smalls), median(larges)


def _once(feature: Feature, place: Workplace, clock: Clock) -> float:
    with chdir(place.project):
        work = feature.prepare(place)
        start = clock(place)
        work()
        return clock(place) - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where ledgers are made and kept")
    parser.add_argument("--processor-time", action="store_true", help="for a machine that is busy")
    arguments = parser.parse_args()
    clock = processor_time if arguments.processor_time else wall_time
    chosen = [each for each in FEATURES if re.search(arguments.pattern, f"{each.interface} {each.name}")]
    with user_of_its_own():
        print(HEADER)
        for row in _timed(Ledgers(arguments.folder.resolve()), chosen, clock):
            print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
