"""The commands that change memory directly, and so write the proposal themselves."""

import os
from collections.abc import Callable
from typing import Any, NoReturn

import click

from t2a.capsule.protocol.verdict import Verdict
from t2a.cli.options import TEXT, Call, command, text_or_stdin
from t2a.cli.output import finish, finish_with, indented, say, say_verdict
from t2a.memory.model.citation import DOUBTED
from t2a.memory.model.fields import OPTIONAL, STRINGS
from t2a.memory.review.direct import lines_at
from t2a.memory.tables import queries

confidence_option = click.option("--confidence", type=float, help="From 0 to 1.")


def _field_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each of a memory's fields that has one. Read their values with `_fields_given`."""
    cite_help = "Lines that prove it, so that it is flagged when they change; repeatable."
    cite = click.option("--cite", multiple=True, type=TEXT, metavar="PATH:LINE[-LINE]", help=cite_help)
    for name, field in reversed(OPTIONAL.items()):
        if field.option:
            flag, _, metavar = field.option.partition(" ")
            is_list = field.shape is STRINGS
            function = click.option(
                flag,
                name,
                type=click.Choice(field.choices) if field.choices else TEXT,
                multiple=is_list,
                metavar=metavar or None,
                help=f"{field.help} Repeatable." if is_list else field.help,
            )(function)
    return cite(function)


def _fields_given(about: tuple[str, ...], cite: tuple[str, ...], **options: Any) -> dict[str, Any]:
    """Keep the options that were used."""
    citations = []
    for place in cite:
        if not (lines := lines_at(place)):
            raise click.UsageError(f"--cite takes PATH:LINE[-LINE], such as app.py:12, not {place!r}.")
        citations.append(lines | {"path": _located(lines["path"])})
    fields = {**options, "about": tuple(map(_located, about)), "citations": citations or None}
    return {name: value for name, value in fields.items() if value not in (None, ())}


def _located(path: str) -> str:
    """Read a path from the working folder if it is there, and else from the project's top."""
    return os.path.join(os.getcwd(), path) if os.path.lexists(path) else path


def _change(example: str) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command that changes one memory. Its function takes `memory_id` and `expect`."""
    memory_id = click.argument("memory_id", metavar="ID")
    only_if = "Only if it still has this version."
    expect = click.option("--expect", type=click.IntRange(0), metavar="VERSION", help=only_if)
    return lambda function: command(example, writes=True)(memory_id(expect(function)))


@command(
    't2a-memory add "Retries wait 20 seconds." --cite src/retry.py:12',
    't2a-memory add "Use pnpm here, never npm." --topic tooling --pin',
    't2a-memory add "Refunds round down, as finance asked." --kind decision --about src/billing/',
    writes=True,
)
@click.argument("statement", type=TEXT)
@_field_options
@confidence_option
@click.option("--pin", "pinned", is_flag=True, help="A standing rule, which does not decay.")
def add(call: Call, statement: str, **options: Any) -> None:
    """Store a statement as it is, and list close matches that it may contradict."""
    _finish_adding(call.memory().add(text_or_stdin(statement), **_fields_given(**options)))


@command(
    't2a-memory capture 5d1f0c7a9e3b2c41 "Refunds round down." --said "round them down" --about refunds.py',
    't2a-memory capture 5d1f0c7a9e3b2c41 "The user wants short answers." --said "keep it short" --pin',
    't2a-memory capture 5d1f0c7a9e3b2c41 "Tests need Redis." --ran "make test" --output "redis: refused"',
    't2a-memory capture 5d1f0c7a9e3b2c41 "Retries wait 20 seconds." --cite src/retry.py:12',
    writes=True,
)
@click.argument("session")
@click.argument("statement", type=TEXT)
@click.option("--said", multiple=True, type=TEXT, metavar="WORDS", help="The user's exact words; repeatable.")
@click.option(
    "--output", multiple=True, type=TEXT, metavar="WORDS", help="A line that --ran printed; repeatable."
)
@click.option("--replaces", metavar="ID", help="The memory that it amends. Restate the whole of it.")
@click.option("--project", is_flag=True, help="Share it, quote included, with the team. --about does so too.")
@_field_options
@click.option("--pin", "pinned", is_flag=True, help="It applies to every task, so every session is shown it.")
def capture(call: Call, session: str, statement: str, **options: Any) -> None:
    """Store a decision (--said), lesson (--ran) or fact (--cite) from a session, after checking its proof.

    Write a statement that is clear alone, with its reason. Use --about if it concerns some files, and --pin
    only if it applies to every task. The user's words are shared only with --about or --project.
    """
    from t2a.memory.sessions.capture import capture as keep

    fields = _fields_given(**options)
    _finish_adding(keep(call.homes(), session, text_or_stdin(statement), as_host=not call.actor, **fields))


def _finish_adding(verdict: Verdict) -> NoReturn:
    say_verdict(verdict)
    if similar := verdict.details.get("similar", []):
        say("Close matches. If this replaces one, run `t2a-memory forget ID`, or amend it next time:")
    for match in similar:
        mark = ", DOUBTED on this branch, so add --here" if match["evidence"] in DOUBTED else ""
        say(f"- {indented(match['statement'])}  [{match['id']}{mark}]")
    finish(verdict.to_json(), verdict.exit_code)


@_change('t2a-memory update m-3f9a1c07b2d4 "The staging port is 6543."')
@click.argument("statement", type=TEXT, required=False)
@_field_options
@confidence_option
@click.option("--no-cite", is_flag=True, help="Drop its citations.")
@click.option("--no-about", is_flag=True, help="Clear its --about paths.")
def update(call: Call, memory_id: str, statement: str | None, **options: Any) -> None:
    """Change a memory's statement or other fields. Giving a statement also settles a conflict."""
    dropped = {"citations": options.pop("no_cite"), "about": options.pop("no_about")}
    fields: dict[str, Any] = {name: [] for name, is_dropped in dropped.items() if is_dropped}
    fields |= _fields_given(**options)
    if statement is None and fields.keys() <= {"confidence", "expect"}:
        raise click.UsageError("Give the new STATEMENT, or an option such as --cite, --kind or --about.")
    finish_with(call.memory().update(memory_id, statement and text_or_stdin(statement), **fields))


@_change("t2a-memory reinforce m-3f9a1c07b2d4")
@confidence_option
def reinforce(call: Call, memory_id: str, confidence: float | None, expect: int | None) -> None:
    """Confirm a memory: raise its confidence by 0.15, and restart its decay."""
    finish_with(call.memory().reinforce(memory_id, confidence=confidence, expect=expect))


@_change("t2a-memory forget m-3f9a1c07b2d4")
@click.option("--here", is_flag=True, help="Only where its code has changed. Other branches keep it.")
def forget(call: Call, memory_id: str, here: bool, expect: int | None) -> None:
    """Take a memory out of use, on every branch. Its text stays in the history; `purge` erases that."""
    finish_with(call.memory().forget(memory_id, here=here, expect=expect))


@_change("t2a-memory pin m-3f9a1c07b2d4")
def pin(call: Call, memory_id: str, expect: int | None) -> None:
    """Stop a memory from decaying."""
    finish_with(call.memory().pin(memory_id, expect=expect))


@_change("t2a-memory unpin m-3f9a1c07b2d4")
def unpin(call: Call, memory_id: str, expect: int | None) -> None:
    """Let a pinned memory decay, starting now."""
    finish_with(call.memory().unpin(memory_id, expect=expect))


@_change("t2a-memory restore m-3f9a1c07b2d4")
def restore(call: Call, memory_id: str, expect: int | None) -> None:
    """Bring back a pruned, forgotten or merged memory, at full confidence."""
    finish_with(call.memory().restore(memory_id, expect=expect))


@command("t2a-memory purge m-3f9a1c07b2d4", writes=True)
@click.argument("names", metavar="ID...", nargs=-1, required=True)
def purge(call: Call, names: tuple[str, ...]) -> None:
    """Erase a memory and every copy of it, for ever. `forget` only takes it out of use.

    It lists what will go, and waits for `t2a approve` (exit 3).
    """
    from t2a.purge import propose
    from t2a.purge.request import Request

    homes = call.homes()
    workflow = homes.holding(queries.find, *names)
    ids = workflow.read(lambda view: sorted({queries.find(view, name).id for name in names}))
    finish_with(homes.labelled(workflow, propose.propose(workflow, Request({"memories": ids}, [], []))))
