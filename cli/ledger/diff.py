"""`t2a diff`: one outline of the changes, printed for a terminal or as Markdown."""

from collections.abc import Iterator

import click

from t2a.capsule.reading import diff as comparing
from t2a.capsule.reading.diff import Diff
from t2a.capsule.tools.comparison import DiffEntry, Section, telling
from t2a.capsule.tools.credit import named
from t2a.cli.ledger.verify import point_named
from t2a.cli.memory.publishing import format_option, listing
from t2a.cli.options import Call, by_option, command
from t2a.cli.output import home_flag, plural, say, say_json, say_styled, styled
from t2a.memory.reading.diff import MemoryChange
from t2a.store.cache.points import view_at

_STEPS_SHOWN = 5
_WATCHED = ("policy", "rules", "void")
_COLOURS = {"+": "green", "-": "red"}


@command("t2a diff 7d", "t2a diff last-sync", "t2a diff 2026-03-01 2026-03-08 --format markdown")
@click.argument("start", metavar="A")
@click.argument("end", metavar="[B]", required=False)
@format_option("Markdown is for a pull request.", "json")
@by_option("Only what this actor changed.")
def diff(call: Call, start: str, end: str | None, form: str, by: str | None) -> None:
    """Show what changed between two points, who changed it, and how to undo it.

    A point is an event id, an ISO 8601 time, an age such as 7d, or a checkpoint file. `last-sync` is the
    point just before the last sync that brought anything. B defaults to now.
    """
    start, end = point_named(call, start), end and point_named(call, end)
    if form == "markdown" and call.home().found_upward:
        call = call.for_publishing()
    found = comparing.diff(call.homes().holding(view_at, start, end or start), start, end, by)
    if call.as_json:
        say_json(found.to_json())
    elif form == "markdown":
        say("\n\n".join(_markdown(found)))
    else:
        _say(found)


def _say(found: Diff) -> None:
    say(f"From {found.start.label}\nTo   {found.end.label}")
    for title, entries in ((part.title, part.changes) for _, part in found.sections if part.changes):
        say("")
        say_styled(styled(f"{title} ({len(entries):,})", bold=True))
        for entry in entries:
            say_styled(" ", styled(entry.name, fg="yellow"), styled(entry.label, fg="cyan"))
            for sign, line in _signed_lines(entry):
                say_styled("   ", styled(f"{sign} {line}", fg=_COLOURS.get(sign)))
            for note in _notes(entry):
                say_styled("     ", styled(note, dim=True))
    if found.is_empty:
        say("\nNothing changed.")


def _markdown(found: Diff) -> Iterator[str]:
    """Lead with what a person should look at, fold the rest, and leave out what only confirms a memory."""
    urgent, folded = [], []
    for _, section in found.sections:
        changes = [
            each for each in section.changes if not (each.steps and all(s.is_minor for s in each.steps))
        ]
        urgent += [_entry(each) for each in changes if _needs_action(section, each)]
        others = [_entry(each) for each in changes if not _needs_action(section, each)]
        folded += listing(others, section.title)
    yield "## Changes in the ledger"
    if urgent:
        yield "Look at these changes to policy or rules, conflicts, and unreviewed or void work:"
    yield from [*listing(urgent), *folded] or ["Nothing changed."]
    yield f"From `{found.start.label}` to `{found.end.label}`."


def _needs_action(section: Section, change: DiffEntry) -> bool:
    after = change.after if isinstance(change, MemoryChange) else None
    return section.name in _WATCHED or bool(after and (after.unreviewed or after.status == "conflict"))


def _entry(change: DiffEntry) -> str:
    lines = [f"{sign} {line}" for sign, line in _signed_lines(change)]
    notes = [f"# {note}" for note in _notes(change, is_brief=True)]
    return "\n".join([f"@@ {change.name} {change.label} @@", *lines, *notes])


def _signed_lines(entry: DiffEntry) -> list[tuple[str, str]]:
    """Every line of a text takes its sign, so that none can pass for another entry or an undo command."""
    return [(sign, line) for sign, text in entry.lines for line in (text or "(purged)").split("\n")]


def _notes(entry: DiffEntry, *, is_brief: bool = False) -> Iterator[str]:
    steps = [step for step in entry.steps if not (is_brief and step.is_minor)]
    shown = telling(steps, _STEPS_SHOWN)
    for step in shown:
        why_not = ", which is void" if step.is_void else ", which counts at A only"
        yield (
            f"by {named(step.actor, step.signer, step.person)} "
            f"on {step.at[:10]} {step.at[11:16]}Z in {step.task_id}"
            + (f", approved by {step.approved_by}" if step.approved_by else "")
            + (", which only confirms it" if step.is_minor else "")
            + (f", undone by {step.undone_by}" if step.undone_by else "")
            + ("" if step.applies else why_not)
        )
        if step.source and not (step.is_minor or is_brief) and ("+", step.source) not in entry.lines:
            yield f"from: {step.source}"
    if more := len(steps) - len(shown):
        yield f"and {plural(more, 'more commit')}"
    if entry.undo:
        yield f"undo: {' && '.join(command + home_flag() for command in entry.undo)}"
        last = next((step for step in reversed(entry.steps) if step.undo), None)
        if last and entry.undo[0].startswith(last.undo or ""):
            if last.leaves:
                yield f"      which leaves it {last.leaves}"
            elif last.memories > 1:
                yield f"      (which also undoes the other changes of that commit, {last.memories:,} in all)"
