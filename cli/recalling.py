"""`t2a-memory read`, `search` and `history`."""

from __future__ import annotations

from collections.abc import Callable

import click

from t2a.cli import output
from t2a.cli.options import TEXT, Call, at_option, command
from t2a.memory.api import read_memories, search_memories
from t2a.memory.record import MemoryRecord
from t2a.store.view import View

all_option = click.option(
    "--all", "every_status", is_flag=True, help="Include pruned, forgotten and merged memories."
)


@command("t2a-memory read", "t2a-memory read --at 30d --all")
@click.option("--topic", type=TEXT, help="Only this topic.")
@at_option
@all_option
def read(call: Call, topic: str | None, at: str | None, every_status: bool) -> None:
    """Print the active memories."""
    _say_memories(call, lambda view: read_memories(view, topic, every_status), at, "Memory:", every_status)


@command('t2a-memory search "package manager"')
@click.argument("query", type=TEXT)
@click.option("--limit", type=click.IntRange(1, 100_000), default=10, show_default=True, metavar="N")
@at_option
@all_option
def search(call: Call, query: str, limit: int, at: str | None, every_status: bool) -> None:
    """Find memories by their words, best first."""
    _say_memories(call, lambda view: search_memories(view, query, limit, every_status), at, "Matches:", True)


@command("t2a-memory history m-3f9a1c07b2d4")
@click.argument("memory_id", metavar="ID")
@at_option
def history(call: Call, memory_id: str, at: str | None) -> None:
    """Show every version of a memory, with the input, proposal, validation and actor behind it."""
    from t2a.capsule.story import one_line

    memory = call.memory()
    record, versions = memory.get(memory_id, at=at), memory.history(memory_id, at=at)
    if call.as_json:
        return output.say_json({"memory": record.to_json(), "versions": [v.to_json() for v in versions]})
    say_memory(record, with_details=True)
    for version in versions:
        when = f"{version.at[:10]} {version.at[11:19]}Z"
        void = "" if version.applies else " (void: its task was committed elsewhere first)"
        output.say(
            f"\n{version.version}. {version.op} by {version.actor} at {when}, task {version.task_id}{void}"
        )
        if version.statement is not None:
            output.say(f"   says:   {output.indented(version.statement, ' ' * 11)}")
        output.say(f"   input:  {'(purged)' if version.input is None else one_line(version.input, 200)}")
        ids = {
            "input": version.input_id,
            "proposal": version.proposal_id,
            "validation": version.validation_id,
            "approval": version.approval_id,
            "commit": version.commit_id,
        }
        output.say("   events: " + ", ".join(f"{role} {event[:10]}" for role, event in ids.items() if event))
    return None


def say_memory(memory: MemoryRecord, *, with_details: bool) -> None:
    facts = [memory.id, memory.topic, "pinned" if memory.pinned else f"{memory.confidence:.2f}"]
    facts += [] if memory.status == "active" else [memory.status]
    note = f"[{', '.join(filter(None, facts))}]" if with_details or memory.conflicts else ""
    for statement in (memory.statement or "(purged)", *memory.conflicts):
        line = output.safe(f"- {output.indented(statement)}")
        output.say_styled(*([line, "", output.styled(note, dim=True)] if note else [line]))


def _say_memories(
    call: Call, find: Callable[[View], list[MemoryRecord]], at: str | None, title: str, with_details: bool
) -> None:
    memories, label = call.workflow().read(lambda view: (find(view), view.label), at)
    if call.as_json:
        return output.say_json(
            {"memories": [m.to_json() for m in memories], **({"as_of": label} if label else {})}
        )
    output.say(title)
    for memory in memories:
        say_memory(memory, with_details=with_details)
    if not memories:
        output.say("(none)")
    if label:
        output.say(f"As of {label}.")
    return None
