"""`t2a put`, `delete` and `revert`."""

from typing import Any, NoReturn

import click

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.cli.options import TEXT, Call, command, name_of, read_text
from t2a.cli.output import finish_with
from t2a.cli.records.read import with_collection
from t2a.records.collection import write
from t2a.records.model import TRANSACTION_BYTES, TRANSACTION_CHANGES
from t2a.store.errors import InputError
from t2a.store.format.event import Json

_expect = click.option(
    "--expect", type=click.IntRange(0), metavar="VERSION", help="Only if it has this version; 0 if it is new."
)
_FIELDS = ("key", "value", "delete", "expect")


def read_json(file: str) -> Any:
    return _parsed(read_text(file, TRANSACTION_BYTES), name_of(file))


def _parsed(text: str, where: str) -> Any:
    try:
        return parse_json(text)
    except BadJson as error:
        raise InputError(f"{where}: {error}") from None


def _read_lines(file: str) -> list[Json]:
    numbered = enumerate(read_text(file, TRANSACTION_BYTES).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    if len(lines) > TRANSACTION_CHANGES:
        raise InputError(f"{name_of(file)} has over {TRANSACTION_CHANGES:,} records. Split it.")
    changes = []
    for number, line in lines:
        where = f"Line {number} of {name_of(file)}"
        fields = _parsed(line, where)
        if not isinstance(fields, dict) or "key" not in fields:
            raise InputError(f'{where} is no record. Write each line as {{"key": ..., "value": ...}}.')
        # `t2a get` prints these further fields, and its lines can be put back as they are.
        if unknown := sorted(fields.keys() - {*_FIELDS, "version", "conflicts", "unreviewed"}):
            raise InputError(
                f"{where} has the field {unknown[0]!r:.40}, so nothing was changed. A line takes only "
                f"{', '.join(_FIELDS)}."
            )
        changes.append({name: fields[name] for name in _FIELDS if name in fields})
    if not changes:
        raise InputError(f"{name_of(file)} holds no record, so nothing was changed.")
    return changes


def _write(call: Call, name: str, changes: list[Json], expect: int | None) -> NoReturn:
    common = {"collection": name} | ({} if expect is None else {"expect": expect})
    finish_with(write(with_collection(call, name), [common | change for change in changes]))


@command("t2a put tickets t-1 ticket.json --expect 2", "t2a put tickets --jsonl tickets.jsonl", writes=True)
@click.argument("name")
@click.argument("key", type=TEXT, required=False)
@click.argument("file", metavar="[FILE|-]", required=False)
@click.option("--jsonl", metavar="FILE|-", help='Store lines of {"key", "value"}, all or none.')
@_expect
def put(
    call: Call, name: str, key: str | None, file: str | None, jsonl: str | None, expect: int | None
) -> None:
    """Check a JSON value against its collection, and store it under a key."""
    if jsonl is not None and key is None:
        _write(call, name, _read_lines(jsonl), expect)
    if jsonl is not None or file is None:
        raise InputError("Give a KEY and a FILE (or - for stdin), or else --jsonl FILE.")
    _write(call, name, [{"key": key, "value": read_json(file)}], expect)


@command("t2a delete tickets t-1", writes=True)
@click.argument("name")
@click.argument("key", type=TEXT)
@_expect
def delete(call: Call, name: str, key: str, expect: int | None) -> None:
    """Delete a record. Its history stays; `t2a purge --collection` erases that too."""
    _write(call, name, [{"key": key, "delete": True}], expect)


@command("t2a revert records-3f9a1c07b2d4", writes=True)
@click.argument("task_ids", metavar="TASK_ID...", nargs=-1, required=True)
def revert(call: Call, task_ids: tuple[str, ...]) -> None:
    """Undo the changes that tasks made to records or memories. The undo is one new, checked commit."""
    finish_with(call.homes().undo(task_ids))
