"""The options and arguments that commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from t2a.cli.output import warn
from t2a.cli.program import examples
from t2a.store.errors import InputError
from t2a.store.home import Home, find_home, home_of_task, is_personal, user_home

if TYPE_CHECKING:
    from t2a.capsule.workflow.workflow import Workflow
    from t2a.memory.api import Memory
    from t2a.memory.reading.homes import Homes


class Call(NamedTuple):
    """The shared options of one command. What it opens is closed when the command ends."""

    named_home: str | None
    actor: str | None
    as_json: bool

    def home(self, task_dir: Path | None = None) -> Home:
        """Find the home. A task folder that lies in a home selects that one, whatever else is named."""
        if task_dir is not None:
            from t2a.capsule.protocol.folder import folder_named

            if owner := home_of_task(folder_named(task_dir)):
                return owner
        return find_home(self.named_home)

    def for_publishing(self) -> Call:
        """Narrow the call to the project's home, for output that other people will read."""
        if is_personal(home := self.home()):
            raise InputError(
                f"This format is for publishing, and {home.path} is your personal memory. Run it in a "
                "project without --user, or leave out --format."
            )
        return self._replace(named_home=str(home.path))

    def warn_if_unfetched(self) -> None:
        """Keep a clone that lacks its team's ledger from passing for a project with no rules or memory."""
        if (home := self.home()).is_shared and not home.has_ledger:
            warn("The team's ledger has not been fetched, so this leaves it out. Run `t2a init`.")

    def workflow(self, task_dir: Path | None = None) -> Workflow:
        from t2a.capsule.workflow.workflow import Workflow

        return click.get_current_context().with_resource(Workflow(self.home(task_dir), self.actor))

    def homes(self) -> Homes:
        """Open the home and, if it is a project's, the user's home beside it."""
        from t2a.memory.reading.homes import Homes

        return click.get_current_context().with_resource(closing(Homes(self.workflow())))

    def memory(self) -> Memory:
        from t2a.memory.api import Memory

        return click.get_current_context().with_resource(Memory(self.workflow()))


def command(
    *example_lines: str, name: str | None = None, writes: bool = False, group: click.Group | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command with --home, --json and, if it `writes`, --actor. Its first parameter is a Call."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(home: str | None, as_json: bool, actor: str | None = None, **arguments: Any) -> None:
            if arguments.pop("in_user_home", False):
                if home:
                    raise InputError("--user and --home each name a home. Give one of them.")
                home = str(user_home().path)
            call = Call(home, actor, as_json)
            if "task_dir" in arguments:
                arguments["task_dir"] = _folder_of(call, arguments["task_dir"])
            function(call, **arguments)

        made: click.Command = click.command(name or function.__name__, epilog=examples(*example_lines))(run)
        own = {flag for parameter in made.params for flag in parameter.opts}
        made.params += [option for option in _shared_options(writes) if own.isdisjoint(option.opts)]
        if group:
            group.add_command(made)
        return made

    return decorate


def _folder_of(call: Call, given: Path) -> Path:
    """Turn a task id into its folder in the home. A path stays as it is."""
    if not re.fullmatch(r"[\w.-]+-[0-9a-f]{12}", str(given)) or os.path.lexists(given):
        return given
    from t2a.capsule.tools.task import find_task

    return call.homes().holding(find_task, str(given)).home.tasks / given


def _shared_options(writes: bool) -> Sequence[click.Option]:
    home_help = "The t2a folder to use. Default: T2A_HOME, else the project's .t2a, else ~/.t2a."
    actor_help = "Who to record as acting. Default: T2A_ACTOR, else the login name."
    return [
        click.Option(["home", "--home", "--memory-home"], type=click.Path(), metavar="DIR", help=home_help),
        click.Option(["in_user_home", "--user"], is_flag=True, help="Use only ~/.t2a, even in a project."),
        # Existing T2A skills pass this.
        click.Option(["--tool-home"], hidden=True, expose_value=False),
        click.Option(["--actor"], type=TEXT, metavar="NAME", help=actor_help, hidden=not writes),
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, for programs."),
    ]


class _Text(click.ParamType[str]):
    """Text that was sent as UTF-8, even where the locale says ASCII."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return os.fsencode(value).decode()
        except UnicodeError:
            return str(value)


TEXT = _Text()

at_option = click.option(
    "--at", metavar="WHEN", help="As of an event id, an ISO 8601 time, or an age such as 7d."
)
newest_option = click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    callback=lambda _context, _option, count: count and min(count, sys.maxsize),
    metavar="N",
    help="Only the newest N.",
)
inline_option = click.option(
    "--inline", is_flag=True, help="Also print the capsule's prompt, input and schema."
)
secrets_option = click.option("--with-secrets", is_flag=True, help="Also print what looks like a secret.")
task_dir_argument = click.argument("task_dir", metavar="DIR", type=click.Path(path_type=Path, readable=False))


def read_bytes(name: str, limit: int) -> bytes:
    """Read a file, or stdin for `-`. Stop one byte past `limit`, so that the caller can tell it is over."""
    if name == "-":
        return sys.stdin.buffer.read(limit + 1)
    try:
        with open(name, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def name_of(file: str) -> str:
    return "stdin" if file == "-" else file


def read_text(file: str, limit: int) -> str:
    """Read a text file, or stdin for `-`, in any supported encoding. Refuse one of over `limit` bytes."""
    from t2a.capsule.protocol.decoding import decode_text

    data = read_bytes(file, limit)
    if len(data) > limit:
        raise InputError(f"{name_of(file)} is over the limit of {limit >> 20} MiB. Split it.")
    try:
        return decode_text(data)
    except ValueError as error:
        raise InputError(f"{name_of(file)}, {error}") from None


def text_or_stdin(text: str) -> str:
    """Return the text given to `remember` or `ask`, reading it from stdin for `-`."""
    if text != "-":
        return text
    from t2a.capsule.protocol import limits
    from t2a.capsule.protocol.decoding import decode_text

    most = 4 * limits.REQUEST_BYTES + 4  # UTF-32 at the limit, with its mark.
    data = read_bytes("-", most)
    if len(data) > most:
        limits.request_bytes("x" * len(data))
    try:
        return decode_text(data).strip()
    except ValueError as error:
        raise InputError(f"stdin, {error}") from None
