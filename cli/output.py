"""Talk to people and to programs. Stored text is data, so it can never drive the terminal.

A command gives its result in both forms: in words to `say`, and as JSON to `finish`. Only one is printed.
"""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import click

from t2a.constraints.language.invisible import visible, visible_json
from t2a.store.errors import InputError, shell_words
from t2a.store.progress import DECIDING, READING, StageProgress, reporting_to

if TYPE_CHECKING:
    from t2a.capsule.protocol.folder import Handoff
    from t2a.capsule.protocol.verdict import Verdict
    from t2a.constraints.model.violation import Violation

_QUIET_BELOW = 2000
_CLEAR_LINE = "\r\x1b[K"


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or a file its legacy code page, which lacks most of the world's text.
            if sys.platform == "win32" and not stream.isatty() and not os.environ.get("PYTHONIOENCODING"):
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def indented(text: str, prefix: str = "  ") -> str:
    """Keep the later lines of a stored text from passing for entries of their own."""
    return text.replace("\n", "\n" + prefix)


def styled(text: str, **style: Any) -> str:
    """Escape what a terminal would act on, for `say_styled`. On a terminal, also apply any style."""
    if not style or not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return visible(text)
    return click.style(visible(text), **style)


def _given() -> dict[str, Any]:
    """Return the options of the command that is running."""
    context = click.get_current_context(silent=True)
    return context.params if context else {}


def wants_json() -> bool:
    return bool(_given().get("as_json")) or _given().get("form") == "json"


def say(*lines: str) -> None:
    """Print lines for a person. Under --json they are left out."""
    if not wants_json():
        sys.stdout.writelines(visible(line) + "\n" for line in lines)


def say_styled(*parts: str) -> None:
    """Print parts that `styled` made."""
    if not wants_json():
        click.echo(" ".join(parts))


def warn(text: str) -> None:
    sys.stderr.write(visible(text) + "\n")


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def require_terminal(work: str, command: str) -> None:
    if not has_terminal():
        raise InputError(f"{work} takes a person at a terminal. Ask one to run `{command}{home_flag()}`.")


def confirm(question: str, if_declined: str) -> None:
    """Exit 3 unless the person answers yes."""
    if answer_to(f"{question} [y/N] ") not in ("y", "yes"):
        warn(if_declined)
        raise click.exceptions.Exit(3)


def answer_to(question: str) -> str:
    """Return the person's answer in lower case. The end of input counts as `quit`."""
    click.echo(question, nl=False, err=True)
    return (sys.stdin.readline() or "quit").strip().lower()


def say_json(value: object) -> None:
    """Print one line of JSON, which any console can encode and any JSON reader gets back unchanged."""
    # PowerShell, and Python's `text=True`, read a pipe on Windows in a legacy code page.
    is_guessed = sys.platform == "win32" and not sys.stdout.isatty()
    if (sys.stdout.encoding or "").lower().replace("-", "") == "utf8" and not is_guessed:
        sys.stdout.write(visible_json(value).encode(errors="backslashreplace").decode() + "\n")
    else:
        sys.stdout.write(json.dumps(value) + "\n")


def say_handoff(handoff: Handoff | None, inline: bool, if_none: str = "") -> None:
    """Print a handoff, or why there is none. An agent reads it, so it is JSON even without --json."""
    say_json(handoff.to_json(inline=inline) if handoff else {"status": "nothing_to_do", "message": if_none})


def say_file(text: str) -> None:
    """Print the contents of a file, whose text is already safe: UTF-8, whatever the console's encoding."""
    click.echo(text.encode(), nl=False)


def say_first(lines: Sequence[str], indent: str = "  ", most: int = 50) -> None:
    """Print the start of a list that --json gives whole."""
    say(*(indent + line for line in lines[:most]))
    if lines[most:]:
        say(f"{indent}and {len(lines) - most:,} more; --json lists all")


def say_list(title: str, lines: Sequence[str], most: int | None = 50) -> None:
    """Print a list under its title, or nothing if it is empty."""
    if lines:
        say(f"\n{title} ({len(lines):,}):")
        say_first(lines, most=most or len(lines))


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def to_the_second(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]}Z"


def finish(result: dict[str, Any], exit_code: int = 0) -> NoReturn:
    """End the command. Under --json, print its result."""
    if wants_json():
        say_json(result)
    raise click.exceptions.Exit(exit_code)


def finish_with(verdict: Verdict, **details: Any) -> NoReturn:
    """Print a verdict with any further details, and exit with its code."""
    verdict = verdict.with_details(**details)
    say_verdict(verdict)
    finish(verdict.to_json(), verdict.exit_code)


def say_verdict(verdict: Verdict, source: str = "") -> None:
    """Print a verdict for a person. `source` is the file that its paths point into."""
    status = verdict.status.replace("_", " ")
    colour = {0: "green", 3: "yellow"}.get(verdict.exit_code, "red")
    say_styled(styled(f"{status}:", fg=colour, bold=True), styled(verdict.task_id))
    if verdict.details.get("home") == "user":
        say("  in the user's home (--user)")
    for violation in verdict.violations:
        # A direct command's paths point into a proposal that the user never saw.
        place = f"{source} {violation.path}".strip() if source and violation.check != "capsule" else ""
        say(violation_line(violation, place))
    say_first([f"{each['op']} {each['memory_id']}" for each in verdict.details.get("changes", [])], most=20)
    say(*(f"  {note}" for note in verdict.details.get("notes", [])))
    if verdict.status == "pending":
        say(f"  There is no {source or 'answer'} yet. Follow the capsule's prompt to write it.")
    elif verdict.status == "needs_approval":
        task = verdict.task_id + (" --user" if verdict.details.get("home") == "user" else home_flag())
        say(f"  Nothing has changed. A person decides: `t2a approve {task}`, or `t2a deny`.")


def say_violations(violations: Iterable[Violation]) -> None:
    say(*(violation_line(violation, violation.path) for violation in violations))


def violation_line(violation: Violation, place: str = "") -> str:
    return indented(f"  [{violation.check}] {place}{place and ': '}{violation.message}", "    ")


def home_flag() -> str:
    """Give the option that a suggested command needs to reach the home that this command named."""
    given = _given()
    if given.get("in_user_home"):
        return " --user"
    return f" {shell_words('--home', given['home'])}" if given.get("home") else ""


@contextmanager
def progress(reading: str = "") -> Iterator[StageProgress]:
    """Show how far long work is, by tenths if not on a terminal.

    For a replay or an audit, `reading` labels its reading of events, and only its own stages are shown.
    """
    on_terminal = sys.stderr.isatty()
    shown: dict[str, int] = {}

    def update(stage: str, done: int, total: int) -> None:
        step = done * (100 if on_terminal else 10) // max(total, 1)
        is_wanted = not reading or stage in (READING, DECIDING)
        if is_wanted and total >= _QUIET_BELOW and step != shown.get(stage):
            shown[stage] = step
            line = f"{reading if reading and stage == READING else stage}: {done:,} of {total:,}"
            print(_CLEAR_LINE + line if on_terminal else line + "\n", end="", file=sys.stderr, flush=True)

    try:
        with reporting_to(update):
            yield update
    finally:
        if on_terminal and shown:
            sys.stderr.write(_CLEAR_LINE)
