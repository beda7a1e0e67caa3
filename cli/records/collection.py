"""`t2a collection`."""

import click

from t2a.cli.options import TEXT, Call, at_option, command, command_group, secrets_option, text_or_stdin
from t2a.cli.output import finish, finish_with, say, say_json
from t2a.cli.records.edit import read_json
from t2a.cli.records.read import say_copy, with_collection
from t2a.records import queries
from t2a.records.collection import Collection, define
from t2a.records.unreviewed import not_kept
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

collection = command_group(
    "collection",
    "Declare collections of records, and ask an agent to propose some.",
    "t2a collection add tickets ticket.schema.json",
)


@command(
    "t2a collection add tickets ticket.schema.json --transitions rules.json", writes=True, group=collection
)
@click.argument("name")
@click.argument("schema", metavar="SCHEMA.json")
@click.option(
    "--transitions", metavar="RULES.json", help='A JSON Schema over {"old", "new"}, for legal changes.'
)
def add(call: Call, name: str, schema: str, transitions: str | None) -> None:
    """Declare a collection by the JSON Schema of its values. Changing a definition waits for approval."""
    workflow = call.workflow()
    rules = None if transitions is None else read_json(transitions)
    if transitions is not None and rules is None:
        raise InputError(f"{transitions} holds null. Write a JSON Schema there, or leave --transitions out.")
    if verdict := define(workflow, name, read_json(schema), rules):
        finish_with(verdict)
    version = workflow.read(lambda view: queries.require_definition(view, name)).version
    say(f"{name} has this definition already, as version {version}.")
    finish({"status": "unchanged", "collection": name, "version": version})


@command("t2a collection list", group=collection)
@at_option
def list_(call: Call, at: str | None) -> None:
    """List the collections."""
    found = call.workflow().read(queries.definitions, at)
    lines = [f"{defined.name}, version {defined.version}" for defined in found]
    say("\n".join(lines) or "There is no collection. `t2a collection add` declares one.")
    finish({"collections": [defined._asdict() for defined in found]})


@command("t2a collection show tickets", group=collection)
@click.argument("name")
@at_option
@secrets_option
def show(call: Call, name: str, at: str | None, with_secrets: bool) -> None:
    """Print a collection's definition as JSON."""

    def look(view: View) -> Json:
        defined = queries.require_definition(view, name)
        mark = {"unreviewed": True} if defined.event_id in not_kept(view) else {}
        return {**defined._asdict(), **queries.rules_in(view, defined), **mark}

    say_copy([call.workflow().read(look, at)], with_secrets, "EVENT_ID")


@command('t2a collection ask decisions "Record what we decided today." --hold', writes=True, group=collection)
@click.argument("name")
@click.argument("request", metavar="TEXT|-", type=TEXT)
@click.option(
    "--show", "keys", multiple=True, type=TEXT, metavar="KEY", help="A record that the agent should see."
)
@click.option("--hold", is_flag=True, help="A person must approve the answer.")
def ask(call: Call, name: str, request: str, keys: tuple[str, ...], hold: bool) -> None:
    """Ask the calling agent to propose records. `t2a commit DIR` takes its answer."""
    records = Collection[object](with_collection(call, name), name)
    say_json(records.ask(text_or_stdin(request), show=keys, hold=hold).to_json())
