"""What `install` must know of a host: its files, its allow rules, and the steps left to the user."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from t2a.hosts.known.dialect import PARTS, Dialect

SERVER = "t2a"
MCP, ALLOWED = "MCP server", "allow rules"
_EITHER = ("brief", "search", "history", "remember", "add", "update", "reinforce", "forget", "pin", "restore")
TOOLS = (*_EITHER, "capture", "submit", "propose_rule")
# Not approve, purge, policy or sync, which are a person's; nor import and export, which take any file.
COMMANDS = (
    *_EITHER,
    "capture",
    "commit",
    "validate",
    "unpin",
    "read",
    "recall",
    "exposure",
    "usage",
    "check",
    "repair",
)


class Todo(NamedTuple):
    """A step that only the user can take."""

    text: str
    is_needed: bool = True
    """False where memory may work without it, depending on how the host is started."""


class Setup(NamedTuple):
    """What is installed in a host, or would be after a dry run."""

    home: Path
    root: Path
    """The project that the user stands in."""
    parts: set[str]
    """Of `PARTS`, `MCP` and `ALLOWED`."""
    hooks: Mapping[tuple[str | int, ...], Any]
    """Those that are there already, by their keys in the hook file."""
    read: Callable[[Path], dict[str, Any]]
    """Parses a settings file. One that is missing or broken is empty."""

    @property
    def has_hooks(self) -> bool:
        return bool(self.parts & {*PARTS})

    def is_sandboxed_from_home(self, writable: Any) -> bool:
        """Tell whether a sandbox that may write the project and these folders leaves the home out."""
        is_inside = self.home.is_relative_to(self.root) and self.root != Path.home()
        return not is_inside and not covers(writable, self.home)


class Host(Dialect):
    """A host as it is set up for one project, or for the user."""

    title: str
    programs: tuple[str, ...]
    folder_name: str
    folder_variable = ""
    """Moves the user's folder."""
    accepts_comments = False
    """In its JSON files."""

    hook_file: Path
    groups_hooks = True
    """False if it lists an event's hooks directly."""
    hook_file_version: int | None = None
    timeout_units_per_second = 1
    shows_plain_text = True
    """Whether a start hook may answer without JSON."""

    mcp_file: Path
    server_keys: tuple[str, ...] = ("mcpServers",)
    server_options: tuple[str, ...] = ()
    server_fields: Mapping[str, Any] = {"type": "stdio"}
    """What its MCP entry needs beside the command."""
    server_approval: Mapping[str, Any] = {}
    """What --allow adds to that entry."""
    mcp_file_settings: Mapping[str, int] = {}
    """Top-level settings that the server needs in a TOML file."""

    allow_file: Path | None = None
    allow_keys: tuple[str, ...] = ()
    """Where that file lists its rules. Without any, the whole file is t2a's."""
    harmful_rule = ""
    """A pattern for the rules of an earlier release that must not stay."""
    harm = ""
    """What those rules do."""
    approval_advice = (
        "may ask before a memory call, and refuses it when nobody is there to answer. "
        "`t2a-memory install --allow` adds narrow rules."
    )
    """What follows its title, while nothing allows t2a's tools."""

    def __init__(self, project: Path | None = None) -> None:
        self.project = project
        self.root = project or Path.home()
        named = None if project else named_folder(self.folder_variable)
        self.folder = named or self.root / self.folder_name
        self.skills = self.folder / "skills"

    def former(self) -> Host | None:
        """Return this host with the files that an earlier release used, if those were others."""
        return None

    def allow_rules(self, program: str) -> list[str]:
        """List the entries, or a whole file's lines, that allow `TOOLS` and this program's `COMMANDS`."""
        return []

    def steps(self, setup: Setup) -> Iterator[Todo]:
        """Yield what only the user can do."""
        yield from ()


def named_folder(variable: str) -> Path | None:
    named = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(named))) if named else None


def command_prefixes(program: str) -> list[str]:
    """List how each allowed command begins. The skills give the whole path, and the brief the bare name."""
    from t2a.hosts.settings.quoting import command_line

    return [f"{each} {name}" for each in (command_line([program]), "t2a-memory") for name in COMMANDS]


def at(settings: Any, *keys: str | int) -> Any:
    """Look up a value in parsed settings. It is None if any part of the way is missing."""
    for key in keys:
        is_item = isinstance(settings, list) and isinstance(key, int)
        settings = settings[key] if is_item or (isinstance(settings, dict) and key in settings) else None
    return settings


def covers(roots: Any, path: Path) -> bool:
    return any(path.is_relative_to(os.path.expanduser(root)) for root in roots or () if isinstance(root, str))
