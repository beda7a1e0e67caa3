"""`t2a check`: the gate alone, recording nothing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

from t2a.capsule.protocol import limits
from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow.policy import policy_at
from t2a.cli.options import Call, command, name_of, read_text
from t2a.cli.output import indented, say, say_json, say_verdict, say_violations, warn
from t2a.constraints.model.violation import Violation
from t2a.store.errors import InputError


class _InputEntry(NamedTuple):
    label: str
    value: Any
    faults: list[Violation]
    """What the workflow would refuse in its JSON, such as a repeated key."""


@command(
    "t2a check proposal.json", "t2a check cases.jsonl --json", "t2a check - --workspace . < proposal.json"
)
@click.argument("file")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also compare cited files, hashes and hunks with this folder.",
)
def check(call: Call, file: str, workspace: Path | None) -> None:
    """Run the checks of `t2a ask` on proposals in a file. Policy applies, and nothing is recorded.

    FILE (`-` is stdin) holds {"id", "task", "proposal"} as one JSON document, a list or JSON Lines.
    Exits 1 if any is rejected.
    """
    entries = _read_entries(file)
    policy = call.workflow().read(policy_at)
    if disabled := tuple(name for name in installed_checks() if policy.disables("gate", name)):
        warn(f"Disabled by policy: {', '.join(disabled)}")
    rejected = 0
    for label, value, faults in entries:
        case = value if isinstance(value, dict) else {}
        violations = faults + (_judge(case, disabled, workspace) if case or not faults else [])
        rejected += bool(violations)
        case_id = case.get("id") if isinstance(case.get("id"), str | int) else None
        name = indented(label if case_id is None else str(case_id))
        say_verdict(Verdict("rejected" if violations else "accepted", name))
        say_violations(violations)
        if call.as_json:
            found = [violation.to_json() for violation in violations]
            say_json({"id": case_id, "accepted": not violations, "violations": found})
    if len(entries) > 1:
        say(f"{len(entries) - rejected:,} accepted, {rejected:,} rejected")
    raise click.exceptions.Exit(1 if rejected else 0)


def installed_checks() -> tuple[str, ...]:
    """Load other packages' checks, and list the ids of all of the gate's."""
    from t2a.constraints.gate import run
    from t2a.constraints.gate.plugins import PluginError, load_plugins

    try:
        load_plugins()
    except PluginError as error:
        raise InputError(str(error)) from None
    return run.check_ids()


def _judge(case: dict[str, Any], disabled: tuple[str, ...], workspace: Path | None) -> list[Violation]:
    from t2a.constraints.gate import run

    task, proposal, facts = case.get("task"), case.get("proposal"), None
    if workspace:
        from t2a.agents.ask.observe import facts_of, read_files

        facts = facts_of(proposal, *read_files({"task": task, "workspace": workspace}, proposal))
    return run.check(task, proposal, disabled=disabled, workspace=facts)


def _read_entries(file: str) -> list[_InputEntry]:
    name = name_of(file)
    try:
        entries = _entries(name, read_text(file, limits.IMPORT_BYTES))
    except ValueError as error:
        raise InputError(f"{name}, {error}") from None
    if not entries:
        raise InputError(f'{name} holds no proposal. Give {{"id", "task", "proposal"}} as JSON.')
    return entries


def _entries(name: str, text: str) -> list[_InputEntry]:
    # Files joined with `cat` keep a byte order mark at each seam.
    numbered = enumerate((line.lstrip("\ufeff").strip() for line in text.split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("```")]
    if len(lines) > 1 and _is_whole_value(lines[0][1]):
        return [_InputEntry(f"{name} line {number}", *_parse(line, number)) for number, line in lines]
    value, faults = _parse(text, 1) if lines else ([], [])
    if isinstance(value, list):
        return [_InputEntry(f"{name} item {number}", item, faults) for number, item in enumerate(value, 1)]
    return [_InputEntry(name, value, faults)]


def _is_whole_value(line: str) -> bool:
    try:
        _parse(line, 1)
    except ValueError:
        return False
    return True


def _parse(text: str, first_line: int) -> tuple[Any, list[Violation]]:
    """Parse one entry. Broken syntax raises, while JSON that is not allowed is returned with its fault."""
    try:
        return parse_json(text, first_line), []
    except BadJson as error:
        if error.violation.code == "syntax":
            raise
        faults = [error.violation]
    with suppress(ValueError, RecursionError):
        return json.loads(text), faults
    return None, faults
