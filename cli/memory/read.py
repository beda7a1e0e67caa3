"""`t2a-memory read`, `search`, `brief`, `recall` and `history`."""

import click

from t2a.cli.memory.showing import say_memories, say_memory
from t2a.cli.options import TEXT, Call, at_option, by_option, command, text_or_stdin
from t2a.cli.output import finish, indented, plural, say, say_json, to_the_second, warn
from t2a.memory.model.record import MemoryRecord
from t2a.memory.model.versions import IMPORT
from t2a.memory.reading import recall
from t2a.memory.reading.homes import Homes

all_option = click.option(
    "--all", "every_status", is_flag=True, help="Include pruned, forgotten and merged memories."
)


@command("t2a-memory read", "t2a-memory read --at 30d --all")
@click.option("--topic", type=TEXT, help="Only this topic.")
@at_option
@all_option
@by_option("Only memories whose current text this actor wrote.")
def read(call: Call, topic: str | None, at: str | None, every_status: bool, by: str | None) -> None:
    """Print the active memories."""
    call.warn_if_unfetched()
    homes = call.homes()
    found = recall.read(homes, topic, at, every_status, by)
    if not (call.as_json or every_status or by):
        found = found._replace(memories=_with_headings(homes, found.memories))
    say_memories(found, "Memory:", every_status or by is not None)
    if found.has_faded:
        say("Older decisions or lessons are still recalled and searched. Add --all to list them.")


def _with_headings(homes: Homes, memories: list[MemoryRecord]) -> list[MemoryRecord]:
    """Begin each imported rule with its heading, which may be what forbids it."""
    readings = homes.read(lambda view: list(view.events(outcome=IMPORT)))
    formats = {event.id: event.data.get(IMPORT) for reading in readings for event in reading.result}

    def headed(memory: MemoryRecord) -> MemoryRecord:
        # A rule that went through an export is known by its pin.
        sources = set(map(formats.get, memory.sources))
        is_rule = "markdown" in sources or (memory.pinned and "jsonl" in sources)
        if not is_rule or memory.topic == "general" or memory.statement.startswith(memory.topic):
            return memory
        return memory._replace(statement=f"{memory.topic}: {memory.statement}")

    return list(map(headed, memories))


@command('t2a-memory search "package manager"')
@click.argument("query", type=TEXT)
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=10, metavar="N", help="The most to list. Default: 10."
)
@at_option
@all_option
def search(call: Call, query: str, limit: int, at: str | None, every_status: bool) -> None:
    """Find memories by their words, best first."""
    call.warn_if_unfetched()
    say_memories(call.memory().look_up(query, limit, at=at, all=every_status), "Matches:", True)


@command("t2a-memory brief", "t2a-memory brief --max-chars 2000")
@click.option(
    "--max-chars", type=click.IntRange(0), default=9000, metavar="N", help="Its size limit. Default: 9000."
)
@click.option("--hook", is_flag=True, help="Fit the output to Claude Code's limit for a hook.")
def brief(call: Call, max_chars: int, hook: bool) -> None:
    """Print what an agent should know at the start of its work: pins and recent changes first."""
    if hook:
        from t2a.hosts.known.dialect import MOST_UNITS, Dialect

        briefing = call.memory().brief(min(max_chars, MOST_UNITS), measure=Dialect().size_of)
    else:
        briefing = call.memory().brief(max_chars)
    if call.as_json:
        say_json(briefing.to_json())
    elif briefing.text:
        say(briefing.text)
    else:
        warn(f"Not even the heading fits in {plural(max_chars, 'character')}. Raise --max-chars.")


@command('t2a-memory recall "why do retries take so long?"', "t2a-memory recall --file src/retry.py")
@click.argument("prompt", type=TEXT, required=False)
@click.option("--file", "files", multiple=True, metavar="PATH", help="Recall for this file; repeatable.")
def recall_(call: Call, prompt: str | None, files: tuple[str, ...]) -> None:
    """Print the memories that the hooks would show for a prompt or a file. There may be none."""
    from t2a.memory.sessions.recall import for_files, for_prompt, recollection

    if prompt is None and not files:
        raise click.UsageError("Give a PROMPT, - to read one from stdin, or --file PATH.")
    call.warn_if_unfetched()
    homes = call.homes()
    found = [*for_files(homes, files), *(for_prompt(homes, text_or_stdin(prompt)) if prompt else ())]
    recalled = recollection(list({memory.id: memory for memory in found}.values()))
    if recalled.text:
        say(recalled.text)
    finish(recalled.to_json())


@command("t2a-memory history m-3f9a1c07b2d4")
@click.argument("memory_id", metavar="ID")
@at_option
def history(call: Call, memory_id: str, at: str | None) -> None:
    """Show every version of a memory, with the input, proposal, validation and actor behind it."""
    from t2a.capsule.reading.describe import one_line
    from t2a.capsule.tools.credit import named
    from t2a.memory.model.record import NOT_REVIEWED

    memory = call.memory()
    record, versions = memory.get(memory_id, at=at), memory.history(memory_id, at=at)
    say_memory(record, with_details=True)
    for version in versions:
        who, when = named(version.actor, version.signer, version.person), to_the_second(version.at)
        say(
            f"\n{version.version}. {version.op} by {who} at {when}, task {version.task_id}"
            + (f", approved by {version.approved_by}" if version.approved_by else "")
            + (f", undone by {version.undone_by}" if version.undone_by else "")
            + (f", {NOT_REVIEWED}" if version.unreviewed else "")
            + (", still told where its citations hold" if version.stands else "")
            + (f" (void: {version.why_void})" if version.why_void else "")
        )
        if version.statement is not None:
            say(f"   says:   {indented(version.statement, ' ' * 11)}")
        for name, value in version.labels.items():
            if value:
                words = value if isinstance(value, str) else " ".join(value)
                say(f"   {name + ':':8}{indented(words, ' ' * 11)}")
        for cited in version.citations:
            say("   cites:  " + indented(f"{cited['path']}: {cited['quote'].strip()}", " " * 11))
        if version.origin:
            proof = "the user's own words" if version.origin == "user_words" else "a file"
            say(f"   origin: captured, on the proof of {proof}")
        say(f"   input:  {'(purged)' if version.input is None else one_line(version.input, 200)}")
        ids = {
            "input": version.input_id,
            "proposal": version.proposal_id,
            "validation": version.validation_id,
            "approval": version.approval_id,
            "commit": version.commit_id,
        }
        say("   events: " + ", ".join(f"{role} {event[:10]}" for role, event in ids.items() if event))
    finish({"memory": record.to_json(), "versions": [version.to_json() for version in versions]})
