"""`t2a-memory import`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from t2a.capsule.protocol import limits
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading.describe import one_line
from t2a.cli.memory.status import pins_warning
from t2a.cli.options import Call, command, name_of, read_bytes
from t2a.cli.output import finish, home_flag, indented, plural, progress, say, say_first, violation_line, warn
from t2a.constraints.model.violation import Violation
from t2a.memory.evidence.project import Project
from t2a.memory.formats.entries import FORMATS
from t2a.memory.transfer.rule_files import Found, files_under, rule_files
from t2a.store.errors import InputError

_NOTES_SHOWN = 40
_LONGEST_NOTE = 400
_WORST_FIRST = ("rejected", "needs_approval", "committed", "accepted")
_SKIPPED = {
    "stored": "already stored",
    "repeated": "repeated in the file",
    "changed": "changed since",
    "superseded": "merged since",
    "forgotten": "forgotten since",
    "pruned": "pruned since",
    "wordless": "without words",
}


@command(
    "t2a-memory import --dry-run",
    "t2a-memory import CLAUDE.md --replace",
    "t2a-memory import docs/adr",
    "t2a-memory import memory.jsonl --pin",
    writes=True,
)
@click.argument("names", metavar="[FILE_OR_FOLDER]...", nargs=-1)
@click.option(
    "--pin/--no-pin", default=None, help="Pin all, or none. By default only instruction files are pinned."
)
@click.option("--replace", is_flag=True, help="Also forget what the file said before and no longer says.")
@click.option("--keep-going", is_flag=True, help="Import all that passes the checks, and list the rest.")
@click.option("--dry-run", is_flag=True, help="Make every check, and record nothing.")
@click.option("--format", type=click.Choice(FORMATS), help="The file's format. By default it is detected.")
def import_(call: Call, names: Sequence[str], **options: Any) -> None:
    """Import memories from files (`-` is stdin). Each file is imported whole or not at all.

    It reads t2a's JSON Lines; rule files such as AGENTS.md; decision records; the MCP memory server's
    memory.jsonl; mem0's export; and basic-memory notes. Of a folder, it takes the Markdown files. With no
    argument, it takes the project's rule files.
    """
    if "-" in names and options["replace"]:
        raise click.UsageError("--replace knows a file by its path, and stdin has none. Name the file.")
    if len(names) == 1 and not os.path.isdir(names[0]):
        _finish(call, _import(call, names[0], options))
    files, left_out = _files_named(call, names)
    for path in left_out:
        warn(f"Left out {path}: an index, a link out of the project, or ignored. Name it to import it.")
    if not files:
        raise InputError("Found no rule file here, such as CLAUDE.md or AGENTS.md. Name the file to import.")
    verdicts = {}
    for file in files:
        say(f"{file}:")
        try:
            verdicts[file] = _import(call, file, options)
        except InputError as error:
            verdicts[file] = Verdict("rejected", "", (Violation("format", "unreadable", "", str(error)),))
            say(str(error))
    worst = min(verdicts.values(), key=lambda verdict: _WORST_FIRST.index(verdict.status))
    details = {
        "imported": sum(verdict.details.get("imported", 0) for verdict in verdicts.values()),
        "files": [{"file": file, **verdict.to_json()} for file, verdict in verdicts.items()],
        "paths_left_out": left_out,
    }
    _finish(call, Verdict(worst.status, "", worst.violations, details))


def _files_named(call: Call, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """List the files to import, and the paths that are left out."""
    project = Project(call.home())
    found = [files_under(p, project) if p.is_dir() else Found([p], []) for p in map(Path, names)]
    spell = str if names else os.path.relpath
    found = found or [rule_files(project)]
    files = [spell(path) for each in found for path in each.files]
    return list(dict.fromkeys(files)), [spell(path) for each in found for path in each.left_out]


def _import(call: Call, file: str, options: dict[str, Any]) -> Verdict:
    data = read_bytes(file, limits.IMPORT_BYTES)
    with progress() as update:
        verdict = call.memory().import_data(data, name_of(file), progress=update, **options)
    _say_outcome(verdict)
    notes = [f"Note, {one_line(note, _LONGEST_NOTE)}." for note in verdict.details["notes"]]
    say_first(notes, indent="", most=_NOTES_SHOWN)
    return verdict


def _finish(call: Call, verdict: Verdict) -> NoReturn:
    if omitted := call.memory().brief().omitted_pins:
        say(pins_warning(omitted))
    finish(verdict.to_json() | {"omitted_pins": omitted}, verdict.exit_code)


def _say_outcome(verdict: Verdict) -> None:
    facts = verdict.details
    if verdict.violations:
        say(f"{verdict.status.replace('_', ' ')}: {verdict.task_id or 'dry run'}")
        say(*map(violation_line, verdict.violations))
    if verdict.status == "rejected":
        say("Nothing was imported. Correct those lines and import again, or use --keep-going.")
        return
    count = f"{plural(facts['new'], 'memory', 'memories')} ({facts['format']})"
    if verdict.status == "committed":
        say(f"Imported {count}. To undo it: `t2a-memory revert {verdict.task_id}{home_flag()}`.")
    elif not (facts["new"] or facts["removed"] or facts["moved"]):
        say(f"Nothing new to import ({facts['format']}).")
    elif verdict.status == "accepted":
        say(f"Would import {count}. Nothing was recorded.")
    elif facts["dry_run"]:
        say(f"Would hold all {count} until a person approves. Nothing was recorded.")
    else:
        say(
            f"Nothing was imported yet: all {count} wait for a person, who runs "
            f"`t2a approve {verdict.task_id}{home_flag()}`. Or import the rest with --keep-going."
        )
    say(*(f"  {line}" for line in _summary(facts)))


def _summary(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["pinned"]:
        yield f"{facts['pinned']:,} pinned, which never decay."
    if facts["decaying"]:
        days = plural(facts["pruned_within_days"], "day")
        yield f"{facts['decaying']:,} will decay, and be pruned within {days} unless reinforced or pinned."
    if facts["pruned_at_once"]:
        yield f"{facts['pruned_at_once']:,} pruned at once, for their low confidence."
    if facts["removed"]:
        yield f"{facts['removed']:,} forgotten, which the file no longer says."
    if facts["moved"]:
        yield f"{facts['moved']:,} updated to cite the lines that state them now."
    if facts["unserved"]:
        yield f"{facts['unserved']:,} not served here, as the file has changed. --replace forgets them."
    for violation in facts["left_out"]:
        yield f"Left out [{violation['check']}] {indented(violation['message'], '    ')}"
    if facts["skipped"]:
        reasons = (f"{count:,} {_SKIPPED[reason]}" for reason, count in facts["skipped"].items())
        yield f"Skipped {', '.join(reasons)}."
