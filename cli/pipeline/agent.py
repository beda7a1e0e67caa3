"""`t2a agent` and `t2a answer`: the user's own agent program."""

import shutil
from pathlib import Path

import click

from t2a.agents.command import config, grants
from t2a.cli.answering import finish_answer
from t2a.cli.options import Call, command, command_group, task_dir_argument
from t2a.cli.output import finish, finish_with, say, say_file, warn
from t2a.store.errors import shell_words

agent = command_group(
    "agent", "Set and show the program that answers tasks on this machine.", "t2a agent set -- claude -p"
)


@command(
    "t2a agent set -- claude -p",
    "t2a agent set --unattended --timeout 600 -- codex exec",
    writes=True,
    group=agent,
)
@click.argument("argv", nargs=-1, required=True, metavar="-- PROGRAM [ARGUMENT]...")
@click.option(
    "--timeout",
    type=float,
    default=config.DEFAULT_TIMEOUT_SECONDS,
    metavar="SECONDS",
    help=f"For each run. Default: {config.DEFAULT_TIMEOUT_SECONDS:g}.",
)
@click.option("--unattended", is_flag=True, help="Have one approval cover every launch, for CI and cron.")
def set_(call: Call, argv: tuple[str, ...], timeout: float, unattended: bool) -> None:
    """Propose a program that reads a prompt on stdin and answers on stdout. Waits for approval (exit 3).

    The command stays on this machine, outside the home; the ledger records only its fingerprint.
    """
    verdict = grants.set_command(call.workflow(), argv, timeout=timeout, unattended=unattended)
    if not shutil.which(argv[0]):
        warn(f"t2a: {argv[0]} is not on PATH here, or is not executable.")
    finish_with(verdict)


@command("t2a agent show", group=agent)
def show(call: Call) -> None:
    """Print the approved agent command."""
    if (found := grants.current_command(call.workflow())) is None:
        say("No agent command is approved on this machine. See `t2a agent set --help`.")
        finish({"agent": None})
    say(f"Command: {shell_words(*found.argv)}")
    say(f"Timeout: {found.timeout:g} seconds")
    say(f"Launch:  {'unattended' if found.unattended else 'each needs approval'}")
    finish({"agent": {"argv": found.argv, "timeout": found.timeout, "unattended": found.unattended}})


@command("t2a agent export", group=agent)
def export(call: Call) -> None:
    """Print the approved command as one line, for T2A_AGENT on a machine that syncs this ledger."""
    say_file(grants.require_command(call.workflow()).exported() + "\n")


@command("t2a agent unset", writes=True, group=agent)
@click.option("--all", "everywhere", is_flag=True, help="Also withdraw other machines' commands.")
def unset(call: Call, everywhere: bool) -> None:
    """Withdraw the agent command. Exported copies stop working when they next sync."""
    finish_with(grants.unset_command(call.workflow(), everywhere=everywhere))


@command("t2a answer ~/.t2a/tasks/ask-3f9a1c07b2d4", writes=True)
@task_dir_argument
@click.option("--no-commit", is_flag=True, help="Check the answer and write output.json, but commit nothing.")
def answer(call: Call, task_dir: Path, no_commit: bool) -> None:
    """Run the program from `t2a agent set` on a task's folder. A rejected answer gets one retry.

    An answer to `ask` or `remember` is committed; one to another tool is left in output.json for that tool.
    The launch waits for approval (exit 3) unless it was set --unattended. Run this again once approved.
    """
    from t2a.agents.command.answer_capsule import answer_capsule

    finish_answer(call, answer_capsule(call.workflow(task_dir), task_dir, commit=not no_commit), task_dir)
