"""When to ask the working agent what is worth keeping, and in which words."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from t2a.hosts.known.dialect import Dialect
from t2a.memory.sessions.journal import LOCK_PATIENCE, Journal, key_of, sightings_in
from t2a.store import clock, disk
from t2a.store.home import Home, checkout_root

if TYPE_CHECKING:
    from t2a.memory.reading.homes import Homes

OPENING = "t2a memory check:"
EDIT_WORK = 3
"""A prompt, a read and a command count as 1 each."""
_SUBSTANTIAL_WORK = 8
_PAUSE = 1800
_QUESTION = """\
{opening} is anything from this session worth keeping for a later one, and not kept yet?
If not, reply "Nothing to keep." and stop.

Keep every decision, correction or preference that the user settled, and every trap that took work to find. \
Leave out small talk, progress, one-off requests, what a glance at the code shows, secrets, and whatever \
memory already told you.

Run one command for each point. Make it clear alone: name its subject, and give exact values, exceptions, \
what was rejected and why. Its proof is checked.

{command} "A decision." --said "the user's exact words" --about FILE
{command} "A trap, and the way round it." --ran "a command you ran" --output "a line it printed"
{command} "A fact about the code." --cite PATH:LINE-LINE

Repeat --said for more words. An answer of one or two sentences counts with the question that you asked.
Use --about for what concerns some files: it is recalled with them, at any age. Use --pin only for what \
applies to every task: every session is shown it. With --about or --project the team gets it, quote \
included, so give neither for the user's own preference.
To amend a memory, restate the whole of it as it now stands, with --replaces ID.{given}
If you have t2a's MCP tool `capture`, prefer it, with session "{session}".
If one is refused, repair it once or drop it. Then say in one line what you kept, and stop.\
"""
_REMINDERS = (
    't2a: keep any lasting decision by the user: {} "STATEMENT" --said "QUOTE" [--about FILE|--project] '
    "[--replaces ID]",
    "t2a: keep the user's lasting decisions: {} --help",
)
_REMINDER_BYTES = 200
_FOR_A_PROGRAM = (
    "\nA program reads only your last message, so end it with your earlier answer, word for word."
)


def is_due(journal: Journal) -> bool:
    """True once for each stretch of substantial work, and once in half an hour for a project's sessions."""
    work = 0
    for entry in journal.entries():
        work = 0 if entry.get("asked") else work + entry.get("work", 0)
    if work < _SUBSTANTIAL_WORK:
        return False
    sessions, now = journal.folder.parent, clock.now().timestamp()
    mark = sessions / f"asked-{key_of(str(checkout_root(Path.cwd()) or Path.cwd()))}"
    with disk.exclusive_lock(sessions / "lock", LOCK_PATIENCE):
        for earlier in sessions.glob("asked-*"):
            if abs(now - earlier.stat().st_mtime) >= _PAUSE:
                earlier.unlink()
        if mark.exists():
            return False
        mark.touch(0o600)
        os.utime(mark, (now, now))
    journal.note(asked=True)
    return True


def question(journal: Journal, dialect: Dialect, homes: Homes, named_home: Home | None) -> str:
    """Write the stop hook's question. It lists the decisions that the agent was given, for it to amend."""
    from t2a.memory.model.fields import DECISION
    from t2a.memory.sessions.recall import recollection, with_ids

    shown = with_ids(homes, [seen.memory for _, seen in sightings_in(reversed(journal.entries()))])
    decisions = [memory for memory in shown if memory.kind == DECISION and memory.is_recalled]
    given = f" You were given these decisions:\n{recollection(decisions).text}" if decisions else ""
    command = f"{_commands(journal, named_home)[0]} --actor {dialect.actor}"
    text = _QUESTION.format(opening=OPENING, command=command, session=journal.key, given=given)
    return text + _FOR_A_PROGRAM if dialect.is_scripted() else text


def reminder(journal: Journal, named_home: Home | None) -> str:
    """Write the line that goes with every prompt, in the fullest form that long paths leave room for."""
    lines = [form.format(command) for command in _commands(journal, named_home) for form in _REMINDERS]
    return next((line for line in lines if len(os.fsencode(line)) <= _REMINDER_BYTES), lines[-1])


def _commands(journal: Journal, named_home: Home | None) -> list[str]:
    """Write the session's `capture` command, with the program's whole path and with its bare name."""
    from t2a.hosts.install.commands import Commands, scripts_folder
    from t2a.hosts.settings.quoting import command_line

    arguments = ["capture", journal.key, *(["--home", str(named_home.path)] if named_home else [])]
    programs = Commands(scripts_folder(), None).memory, "t2a-memory"
    return [command_line([program, *arguments]) for program in programs]
