"""The options and arguments that commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from t2a.cli.output import finish_with, wants_json, warn
from t2a.cli.program import examples
from t2a.store.errors import InputError, T2AError
from t2a.store.home import Home, find_home, home_of_task, is_personal, user_home

if TYPE_CHECKING:
    from t2a.capsule.workflow.workflow import Workflow
    from t2a.memory.api import Memory
    from t2a.memory.reading.homes import Homes

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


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

    def refuse_personal(self, verb: str, *, anywhere: bool = False) -> None:
        """Refuse to guess between a project that has no home yet and the personal one.

        With `anywhere`, the personal home must be named outside a project too.
        """
        home = self.home()
        is_unmade = home.found_upward and not (home.has_ledger or os.path.exists(home.cache))
        is_unnamed = is_personal(home) and not (self.named_home or os.environ.get("T2A_HOME"))
        if is_unmade or (anywhere and is_unnamed):
            raise InputError(
                "No project's home is here. Run `t2a init` in the project first. "
                f"To {verb} your personal memory, {user_home().path}, add --user."
            )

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
    *example_lines: str, writes: bool = False, group: click.Group | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command with --home, --json and, if it `writes`, --actor. Its first parameter is a Call."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(home: str | None, as_json: bool, actor: str | None = None, **arguments: Any) -> None:
            if arguments.pop("in_user_home", False):
                if home:
                    raise InputError("--user and --home each name a home. Give one of them.")
                home = str(user_home().path)
            call = Call(home, actor, wants_json())
            if "task_dir" in arguments:
                arguments["task_dir"] = _folder_of(call, arguments["task_dir"])
            try:
                function(call, **arguments)
            except T2AError as error:
                # Refused input, such as a secret, comes with a verdict that programs can read.
                if call.as_json and (verdict := getattr(error, "verdict", None)):
                    finish_with(verdict)
                raise

        name = function.__name__.removesuffix("_")
        made: click.Command = click.command(name, epilog=examples(*example_lines))(run)
        own = {flag for parameter in made.params for flag in parameter.opts}
        made.params += [option for option in _shared_options(writes) if own.isdisjoint(option.opts)]
        if group:
            group.add_command(made)
        return made

    return decorate


def command_group(name: str, purpose: str, *example_lines: str) -> click.Group:
    return click.Group(name, help=purpose, epilog=examples(*example_lines))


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


def text(argument: str) -> str:
    """Read an argument that was sent as UTF-8, even where the locale says ASCII."""
    with suppress(UnicodeError):
        return os.fsencode(argument).decode()
    return argument


TEXT = click.types.convert_type(text)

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


def by_option(what: str) -> Decorator:
    others = "It also takes a person, a signer, 'ACTOR for PERSON' or SIGNER/ACTOR."
    return click.option("--by", type=TEXT, metavar="ACTOR", help=f"{what} {others}")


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


def read_text(file: str, limit: int, limit_in_words: str = "") -> str:
    """Read a text file, or stdin for `-`, in any supported encoding. Refuse one of over `limit` bytes."""
    from t2a.capsule.protocol.decoding import decode_text

    data = read_bytes(file, limit)
    if len(data) > limit:
        stated = limit_in_words or f"{limit >> 20} MiB"
        raise InputError(f"{name_of(file)} is over the limit of {stated}. Split it.")
    try:
        return decode_text(data)
    except ValueError as error:
        raise InputError(f"{name_of(file)}, {error}") from None


def text_or_stdin(given: str) -> str:
    """Return the text given to `remember` or `ask`, reading it from stdin for `-`."""
    from t2a.capsule.protocol.limits import REQUEST_BYTES

    most = 4 * REQUEST_BYTES + 4  # UTF-32 at the limit, with its mark.
    return read_text(given, most, f"{REQUEST_BYTES >> 10} KiB").strip() if given == "-" else given
