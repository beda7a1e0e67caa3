"""Claude Code."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from t2a.hosts.known.dialect import CAPTURE, RECALL, Hook, usual_hooks
from t2a.hosts.known.host import MCP, SERVER, TOOLS, Host, Setup, Todo, at, command_prefixes, named_folder
from t2a.store.home import checkout_root

_OWN_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_FIRST_WITH_AGENTS_MD = [2, 1, 277]
_MOST_NOTE_LINES = 200


class Claude(Host):
    name, title, actor = "claude", "Claude Code", "claude-code"
    programs = ("claude",)
    folder_name, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    hooks = (
        *usual_hooks("Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell", "|Read|CronCreate|ScheduleWakeup"),
        Hook("PostToolUseFailure", "failure", (RECALL, CAPTURE), "Bash|PowerShell"),
        Hook("PreToolUse", "mcp", matcher=f"mcp__{SERVER}__.*"),
    )
    path_fields = ("file_path", "notebook_path")
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    allow_keys = ("permissions", "allow")
    rule_files, follows_imports = (*_OWN_FILES, ".claude/rules/**/*.md"), True

    def __init__(self, project: Path | None = None) -> None:
        super().__init__(project)
        name = "settings.local.json" if project else "settings.json"
        self.hook_file = self.allow_file = self.folder / name
        self.mcp_file = (named_folder(self.folder_variable) or Path.home()) / ".claude.json"
        if project:  # The local scope, which all the worktrees of a checkout share.
            self.server_keys = ("projects", (checkout_root(project) or project).as_posix(), "mcpServers")

    def former(self) -> Host | None:
        if not self.project:
            return None
        team = Claude(self.project)
        team.hook_file = team.allow_file = self.folder / "settings.json"
        team.mcp_file, team.server_keys = self.project / ".mcp.json", Host.server_keys
        return team

    def rule_files_in(self, folder: Path) -> list[Path]:
        """Add AGENTS.md where there is no CLAUDE.md, if this version is known to load it."""
        version = [int(part) for part in re.findall(r"\d+", os.environ.get("AI_AGENT", ""))]
        around = (each for each in (folder, Path.cwd(), *Path.cwd().parents) if each != Path.home())
        has_own = any((each / name).exists() for each in around for name in _OWN_FILES)
        fallback = [] if has_own or version < _FIRST_WITH_AGENTS_MD else [folder / "AGENTS.md"]
        return super().rule_files_in(folder) + fallback

    def user_rule_files(self) -> list[Path]:
        project = re.sub("[^0-9A-Za-z]", "-", str(checkout_root(Path.cwd()) or Path.cwd()))
        notes = self.folder.glob(f"projects/{project}/memory/MEMORY.md")
        whole = [path for path in notes if path.read_bytes().count(b"\n") < _MOST_NOTE_LINES]
        return [self.folder / "CLAUDE.md", *self.folder.glob("rules/**/*.md"), *whole]

    def is_scripted(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def context(self, hook: Hook, text: str) -> object:
        """Give the brief as plain text, which a person who tries the hook can read."""
        return text if hook.moment == "start" else super().context(hook, text)

    def go_on(self, text: str) -> object:
        """Add context, since the user would be shown a `block` as an error."""
        return self.context(Hook("Stop", "stop"), text)

    def allow_rules(self, program: str) -> list[str]:
        shells = ("Bash", "PowerShell") if sys.platform == "win32" else ("Bash",)
        return [
            "Skill(t2a-memory)",
            *(f"mcp__{SERVER}__{name}" for name in TOOLS),
            *(f"{shell}({prefix} *)" for shell in shells for prefix in command_prefixes(program)),
        ]

    def steps(self, setup: Setup) -> Iterator[Todo]:
        local = setup.root / self.folder_name
        files = (Claude().hook_file, local / "settings.json", local / "settings.local.json")
        layers = {path: setup.read(path) for path in files}
        roots: list[str] = []
        for path, settings in layers.items():
            roots += at(settings, "sandbox", "filesystem", "allowWrite") or ()
            if setup.has_hooks and settings.get("disableAllHooks") is True:
                yield Todo(f"Claude Code runs no hooks until you remove `disableAllHooks` from {path}.")
        has_sandbox = any(at(settings, "sandbox", "enabled") for settings in layers.values())
        if has_sandbox and setup.is_sandboxed_from_home(roots):
            yield Todo(
                "So that commands in Claude Code's sandbox can save memories, add "
                f"{json.dumps(str(setup.home))} to `sandbox.filesystem.allowWrite` in {files[0]}.",
                MCP not in setup.parts,
            )
