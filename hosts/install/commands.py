"""The commands that a host is told to run. They are absolute, since its PATH is often not the user's."""

import os
import re
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from t2a.hosts.known.dialect import BRIEF, PARTS, Hook
from t2a.hosts.known.host import Host
from t2a.hosts.settings.quoting import command_line
from t2a.store.errors import InputError

_SUFFIX = ".exe" if sys.platform == "win32" else ""
_HOOK_MODULE = "t2a.hosts.hooks"
_HOOK_SECONDS = {"start": 15, "subagent": 15, "end": 3}
_USUAL_SECONDS = 5
_NO_MEMORY = ' || echo "t2a: no memory was loaded. t2a-memory doctor says why."'


class Commands(NamedTuple):
    scripts: Path
    home: Path | None
    """A home that every command names."""

    def server(self, host: Host) -> dict[str, Any]:
        arguments = ["mcp", "--actor", host.actor, *self._home_option, *host.server_options]
        return {"command": str(self._program("t2a")), "args": arguments}

    def hook(self, host: Host, hook: Hook, parts: Collection[str]) -> dict[str, Any]:
        """Make a hook's entry. Python runs it directly, for speed, and -P keeps the project off its path."""
        python = Path(sys.executable).as_posix()
        chosen = [f"--{part}" for part in PARTS if part in parts]
        if host.project:  # Where the user has hooks too, this lets the two tell each other apart.
            chosen.append("--project")
        command = command_line(
            [python, "-P", "-Xutf8", "-m", _HOOK_MODULE, host.name, hook.moment, *chosen, *self._home_option]
        )
        if sys.platform != "win32":
            # It succeeds even if t2a is gone. No such form suits both of the shells that Windows has.
            command += _NO_MEMORY if hook.moment == "start" and host.shows_plain_text else " || true"
        seconds = _HOOK_SECONDS.get(hook.moment, _USUAL_SECONDS)
        return {"type": "command", "command": command, "timeout": seconds * host.timeout_units_per_second}

    @property
    def memory(self) -> str:
        return self._program("t2a-memory").as_posix()

    def fill(self, template: str, host: Host) -> str:
        """Fill in a skill's template. A <posix> or <windows> section is kept on that system alone."""
        values = {
            "t2a": command_line([self._program("t2a").as_posix()]),
            "memory": command_line([self.memory]),
            "host": host.title,
            "actor": host.actor,
            "home": "".join(f" {command_line([word])}" for word in self._home_option),
        }
        other = "posix" if sys.platform == "win32" else "windows"
        template = re.sub(rf"(?s)<{other}>\n.*?</{other}>\n", "", template)
        template = re.sub(r"</?(?:posix|windows)>\n", "", template)
        return re.sub(r"\{\{(\w+)\}\}", lambda match: values[match[1]], template)

    @property
    def _home_option(self) -> list[str]:
        return ["--home", str(self.home)] if self.home else []

    def _program(self, name: str) -> Path:
        return self.scripts / (name + _SUFFIX)


def scripts_folder() -> Path:
    """Find the folder that holds the programs of the running installation."""
    running = Path(os.path.abspath(sys.argv[0]))
    folders = [running.parent, running.resolve().parent] if running.name.startswith("t2a") else []
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        folders.append(Path(sysconfig.get_path("scripts", scheme)))
    for folder in folders:
        if all((folder / (name + _SUFFIX)).is_file() for name in ("t2a", "t2a-memory")):
            return folder
    raise InputError("Cannot find the t2a and t2a-memory programs. Install t2a-ledger again with pip.")


def is_our_server(entry: Any) -> bool:
    """Tell whether any installation of t2a wrote this MCP server entry."""
    return (
        isinstance(entry, dict)
        and bool(re.search(r"[/\\]t2a(\.exe)?$", str(entry.get("command"))))
        and isinstance(entry.get("args"), list)
        and entry["args"][:2] == ["mcp", "--actor"]
    )


def parts_of(hook: Any) -> set[str]:
    """Name what a hook of t2a is set to do, such as `brief`. Another program's hook has no parts."""
    command = hook.get("command") if isinstance(hook, dict) else None
    if runs_brief(hook) and hook["command"].endswith(_NO_MEMORY):  # As t2a 0.1 wrote it.
        return {BRIEF}
    ours = isinstance(command, str) and re.search(rf" -m {_HOOK_MODULE} \w+ \w+((?: --\w+)+)", command)
    return set(ours[1].split(" --")) & set(PARTS) if ours else set()


def runs_brief(hook: Any) -> bool:
    command = hook.get("command") if isinstance(hook, dict) else None
    return isinstance(command, str) and bool(re.search(r"t2a-memory(\.exe)?['\"]? brief\b", command))
