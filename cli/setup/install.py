"""`t2a install` and `t2a-memory install`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from t2a.cli.mcp_server.command import MISSING_EXTRA, has_sdk
from t2a.cli.options import Call, command
from t2a.cli.output import finish, say, warn
from t2a.hosts.install.catalog import HOSTS, detected, hosts_in, project_root
from t2a.hosts.install.commands import Commands, scripts_folder
from t2a.hosts.install.installer import KIT, SKILLS, FileChange, Installer
from t2a.hosts.install.steps import steps_left
from t2a.hosts.known.dialect import BRIEF, CAPTURE, RECALL, RULES
from t2a.hosts.known.host import ALLOWED, MCP, Host
from t2a.store.errors import InputError
from t2a.store.home import find_home, user_home

_PARTS = {"hook": BRIEF, "recall": RECALL, "capture": CAPTURE, "rules": RULES, "mcp": MCP, "allow": ALLOWED}
_PLANNED = {"created": "would create", "updated": "would update", "removed": "would remove"}


@command(
    "t2a-memory install --all",
    "t2a-memory install --agent claude --mcp --hook --project",
    "t2a install tool-author-kit --agent auto",
)
@click.argument("kit", required=False, type=click.Choice(["tool-author-kit"]), metavar="[tool-author-kit]")
@click.option(
    "--agent",
    "agents",
    type=click.Choice(["auto", *HOSTS]),
    multiple=True,
    default=["auto"],
    help="The host to set up; repeatable. Default: auto, every one that is found.",
)
@click.option("--project", is_flag=True, help="For this project alone, rather than for the user.")
# Elsewhere --user names a home. Here people mean the scope, and would pin that home by accident.
@click.option("--user", is_flag=True, help="For the user, in every project. This is the default.")
@click.option("--all", is_flag=True, help="Turn on each of the next six options.")
@click.option("--mcp", is_flag=True, help="Also register the MCP server.")
@click.option("--hook", is_flag=True, help="Also give the agent a summary of memory when a session starts.")
@click.option("--recall", is_flag=True, help="Also show the memories that concern a prompt, file or command.")
@click.option("--capture", is_flag=True, help="Also ask the agent, after substantial work, what to keep.")
@click.option("--rules", is_flag=True, help="Also stop a tool call that breaks an approved rule.")
@click.option("--allow", is_flag=True, help="Also let the agent use memory without permission prompts.")
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
@click.option("--uninstall", is_flag=True, help="Remove the skills, server, hooks and rules. Memories stay.")
def install(
    call: Call, kit: str | None, agents: Sequence[str], uninstall: bool, dry_run: bool, **flags: bool
) -> None:
    """Set up Claude Code, Codex and other agent hosts to use t2a.

    Your other settings are kept. tool-author-kit installs a skill for writing T2A tools. If a file cannot
    be parsed or written, it is listed and the exit code is 2. With --home, hosts always use that home.
    """
    if flags["project"] and flags["user"]:
        raise InputError("--project and --user each say where to install. Give one of them.")
    root = project_root() if flags["project"] and project_root() != Path.home() else None
    if "auto" in agents:
        agents = [*agents, *(HOSTS if uninstall else detected(root))]
    hosts = {name: host for name, host in hosts_in(root).items() if name in agents}
    if not hosts:
        raise InputError(
            "Found no agent host: no program on PATH, and no settings folder. Name yours with one of "
            f"{', '.join(f'--agent {name}' for name in HOSTS)}."
        )
    commands = Commands(scripts_folder(), find_home(call.named_home).path if call.named_home else None)
    changes: list[FileChange] = []
    sharing: dict[str, list[Host]] = {}
    for host in hosts_in(root).values():
        sharing.setdefault(os.path.realpath(host.skills), []).append(host)
    wanted = {part for flag, part in _PARTS.items() if flags[flag] or flags["all"]}
    skills = KIT if kit else SKILLS
    for readers in (group for group in sharing.values() if any(host.name in hosts for host in group)):
        installer = Installer(readers, hosts, commands, dry_run)
        if uninstall:
            changes += installer.uninstall(skills, settings=not kit or bool(wanted))
        else:
            changes += installer.install(skills, wanted)

    notes = [] if uninstall or kit else list(_notes(list(hosts.values()), commands, root, wanted, dry_run))
    _say_changes(changes, dry_run, notes)
    failed = [change for change in changes if change.action == "failed"]
    for change in failed:
        warn(f"Left {change.path} alone: {change.reason}")
    listed = [{**change._asdict(), "path": str(change.path)} for change in changes]
    report = {"hosts": list(hosts), "dry_run": dry_run, "changes": listed, "notes": notes}
    finish(report, InputError.exit_code if failed else 0)


def _notes(
    hosts: Sequence[Host], commands: Commands, project: Path | None, wanted: set[str], dry_run: bool
) -> Iterator[str]:
    if MCP in wanted and not has_sdk():
        yield MISSING_EXTRA
    home = commands.home or (find_home() if project or os.environ.get("T2A_HOME") else user_home()).path
    for host in hosts:
        yield from (step.text for step in steps_left(host, home, wanted if dry_run else ()))
    if CAPTURE in wanted:
        yield (
            "Capture keeps a fact that rests on your words in your personal memory, unless the agent marks "
            "it as the project's. Project facts are shared, with their quotes, with all who sync its memory."
        )


def _say_changes(changes: Sequence[FileChange], dry_run: bool, notes: Sequence[str]) -> None:
    for title in dict.fromkeys(change.host for change in changes):
        say(title)
        for change in changes:
            if change.host == title:
                action = _PLANNED.get(change.action, change.action) if dry_run else change.action
                reason = f": {change.reason}" if change.action == "kept" else ""
                say(f"  {action:<12} {change.kind:<10}  {change.path}{reason}")
    if not changes:
        say("Nothing to remove. For what was installed in a project, add --project.")
    say(*notes)
    if not dry_run and any(change.action in _PLANNED for change in changes):
        say("This takes effect in your agent's next session.")
