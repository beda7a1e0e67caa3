"""`t2a get` and `t2a changes`. Records are JSON, so both always print it."""

from collections.abc import Sequence
from typing import Any

import click

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.screening import IncompleteCopy, without_secrets
from t2a.capsule.workflow.workflow import Workflow
from t2a.cli.options import TEXT, Call, at_option, command, secrets_option
from t2a.cli.output import say_json
from t2a.records import feed, queries
from t2a.records.model import Record
from t2a.records.unreviewed import marked
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json


@command("t2a get tickets t-1", "t2a get tickets --where state=open --at 7d")
@click.argument("name")
@click.argument("key", type=TEXT, required=False)
@at_option
@click.option("--where", multiple=True, type=TEXT, metavar="FIELD=VALUE", help="Only matching records.")
@click.option("--history", is_flag=True, help="Every version of the record, oldest first.")
@secrets_option
def get(
    call: Call,
    name: str,
    key: str | None,
    at: str | None,
    where: tuple[str, ...],
    history: bool,
    with_secrets: bool,
) -> None:
    """Print a record as JSON; without a key, a collection's records as JSON Lines."""
    if (history and key is None) or (where and key is not None):
        raise InputError("--history needs a KEY, and --where takes none.")
    wanted = _conditions(where)

    def look(view: View) -> list[Json]:
        if key is None:
            return list(map(_as_json, marked(view, name, queries.find(view, name, wanted))))
        if history:
            return [change._asdict() for change in feed.history(view, name, key)]
        record = queries.get(view, name, key)
        return list(map(_as_json, marked(view, name, [record] if record else [])))

    found = with_collection(call, name).read(look, at)
    if key is not None and not found:
        raise InputError(
            f"{name} has no record {key!r:.80}{' at that point' if at else ''}. `t2a get {name}` lists them."
        )
    say_copy(found, with_secrets)


@command("t2a changes tickets --after 8c41e0a7")
@click.argument("name", required=False)
@click.option("--after", metavar="CURSOR", help="Only the changes since this cursor.")
@secrets_option
def changes(call: Call, name: str | None, after: str | None, with_secrets: bool) -> None:
    """Print the changes to records as JSON, with a cursor to pass to --after next time."""
    workflow = call.workflow() if name is None else with_collection(call, name)
    found = workflow.read(lambda view: feed.read(view, after, name))
    say_copy([found._asdict() | {"changes": [change._asdict() for change in found.changes]}], with_secrets)


def say_copy(entries: list[Json], with_secrets: bool, purged_by: str = "--collection NAME KEY") -> None:
    shown = entries if with_secrets else without_secrets(entries)
    for entry in shown:
        say_json(entry)
    if shown != entries:
        raise IncompleteCopy(f"`t2a purge {purged_by}`")


def with_collection(call: Call, name: str) -> Workflow:
    """Open the home, and refuse if it has no such collection."""
    workflow = call.workflow()
    workflow.read(lambda view: queries.require_definition(view, name))
    return workflow


def _as_json(record: Record[Any]) -> Json:
    fields = {**record._asdict(), "unreviewed": record.unreviewed}
    return {name: value for name, value in fields.items() if value or name not in ("conflicts", "unreviewed")}


def _conditions(where: Sequence[str]) -> dict[str, list[Any]]:
    """Parse `--where`. `n=3` matches both the number and the text, and `n='"3"'` only the text."""
    wanted: dict[str, list[Any]] = {}
    for condition in where:
        field, equals, text = condition.partition("=")
        if not (field and equals) or field in wanted:
            raise InputError(f"Cannot use --where {condition!r:.80}. Give FIELD=VALUE, once for each field.")
        try:
            wanted[field] = [text, parse_json(text)]
        except BadJson:
            wanted[field] = [text]
    return wanted
