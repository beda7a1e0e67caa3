"""A program whose commands load on demand, and whose failures become a message and an exit code."""

import gc
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from itertools import chain
from typing import Any

import click

from t2a.cli.output import prepare_streams, warn
from t2a.store.errors import InputError, StoreError, T2AError, UnknownId

_SHARED_OPTIONS = ("--home", "--user", "--actor", "--json")


def examples(*lines: str) -> str:
    """Write the examples at the end of a command's help. The \\b keeps click from rewrapping them."""
    return "\b\nExample" + ("s" if lines[1:] else "") + ":\n" + "\n".join(f"  {line}" for line in lines)


class Program(click.Group):
    def __init__(
        self, name: str, purpose: str, example: str, jobs: Mapping[str, Mapping[str, list[str]]]
    ) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(name, help=purpose, epilog=examples(example), context_settings=settings)
        self._jobs = {job: list(chain(*modules.values())) for job, modules in jobs.items()}
        self._table = {c: module for job in jobs.values() for module, names in job.items() for c in names}
        self.siblings: list[Program] = []
        """Programs whose commands people look for in this one."""
        click.version_option(package_name="t2a-ledger", prog_name=name)(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._table)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._table:
            return None
        members = vars(import_module(f"t2a.cli.{self._table[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands by job. Each one's first sentence is wrapped, where click would cut it."""
        width = max(map(len, self._table))
        for job, names in self._jobs.items():
            commands = {name.ljust(width): self.get_command(ctx, name) for name in names}
            with formatter.section(job):
                formatter.write_dl([(name, c.get_short_help_str(200)) for name, c in commands.items() if c])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0].split("=")[0] in _SHARED_OPTIONS:
            ctx.fail(f"{args[0]} goes after the command's name: {self.name} COMMAND {args[0]} ...")
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self._table and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            programs = (*self.siblings, self)
            known = {name: f"{each.name} {name}" for each in programs for name in each.list_commands(ctx)}
            meant = "".join(f" Did you mean `{known[n]}`?" for n in get_close_matches(args[0], known, 1))
            ctx.fail(f"No such command {args[0]!r}.{meant}")
        return super().resolve_command(ctx, args)

    def __call__(self, *args: Any, **options: Any) -> Any:
        """Run as the installed script. Freezing the objects loaded so far makes the exit quicker."""
        gc.freeze()
        return self.main(*args, **options)

    def main(self, *args: Any, **options: Any) -> Any:
        prepare_streams()
        # On Windows click would expand *, ~ and variables in the user's text.
        return super().main(*args, **{"windows_expand_args": False, **options})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except click.UsageError as error:
            raise _with_remedy(error) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("T2A_DEBUG"):
                raise
            failure = explained(error)
            warn(f"{self.name}: {failure}")
            raise click.exceptions.Exit(failure.exit_code) from None


def _with_remedy(error: click.UsageError) -> click.UsageError:
    """Add a remedy to `t2a revert --by`, and to the usual usage errors of a command that takes free text."""
    option = error.option_name if isinstance(error, click.NoSuchOption) else None
    if option == "--by" and error.ctx and error.ctx.info_name == "revert":
        return click.UsageError("To undo all of one actor's work, run `t2a-memory revert --by`.", error.ctx)
    parameters = error.ctx.command.params if error.ctx else []
    if not any(p.name in ("text", "statement", "query", "request") for p in parameters):
        return error
    if isinstance(error, click.NoSuchOption):
        remedy = "If that is your text, put -- before it, after any options."
    elif "extra argument" in error.message:
        remedy = "Put your text in quotes."
    else:
        return error
    return click.UsageError(f"{error.format_message()}\n{remedy}", error.ctx)


def explained(error: Exception) -> T2AError:
    if isinstance(error, UnknownId) and error.name.startswith("m-"):
        return InputError(
            f"{error.name} is a memory, not a task. `t2a-memory history {error.name}` lists its tasks, "
            "and `t2a-memory purge` erases it."
        )
    if isinstance(error, T2AError):
        return error
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return InputError(
            f"{error.strerror or error}{where}. Check the path, its permissions and free space."
        )
    return StoreError(
        f"internal error: {error!r}. Nothing acknowledged was lost. Run `t2a replay` to rebuild the cache; "
        "if it recurs, run with T2A_DEBUG=1 and report the trace."
    )
