"""Codex."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2a.hosts.known.dialect import usual_hooks
from t2a.hosts.known.host import ALLOWED, COMMANDS, Host, Setup, Todo, at
from t2a.store.errors import codex_setting

_TRANSCRIPT_END = 4 << 20

_MOST_RULE_BYTES = 32 << 10


class Codex(Host):
    name, title, actor = "codex", "Codex", "codex"
    programs = ("codex",)
    folder_name, folder_variable = ".codex", "CODEX_HOME"
    hooks = usual_hooks("Bash|apply_patch")
    server_keys = ("mcp_servers",)
    loads_nested_rules = False
    harmful_rule = r'(?m)^prefix_rule\(pattern=\[\[".*", "t2a-memory"\]'
    harm = "let any file named t2a-memory run outside its sandbox"

    def __init__(self, project: Path | None = None) -> None:
        super().__init__(project)
        self.skills = self.root / ".agents" / "skills"
        self.hook_file, self.mcp_file = self.folder / "hooks.json", self.folder / "config.toml"
        self.allow_file = self.folder / "rules" / "t2a.rules"
        # Codex gives a server only the variables that are named. It also keeps deferred tools from the
        # model until that searches for them.
        self.server_fields = {"env_vars": ["T2A_HOME", "T2A_DEVICE_KEY"], "omit_tools_from": ["deferred"]}
        self.server_approval = {"default_tools_approval_mode": "approve"}
        # Its first request goes without a server that has not started within a second, which Python may
        # need. `required = true` would wait too, but then Codex does not start at all while t2a is broken.
        self.mcp_file_settings = {"mcp_optional_startup_grace_ms": 10_000}

    def rule_files_in(self, folder: Path) -> list[Path]:
        """Choose the one file that it takes from a folder, unless it would cut that short."""
        present = [path for name in ("AGENTS.override.md", "AGENTS.md") if (path := folder / name).is_file()]
        return [path for path in present[:1] if path.stat().st_size <= _MOST_RULE_BYTES]

    def user_rule_files(self) -> list[Path]:
        return self.rule_files_in(self.folder)

    def size_of(self, text: str) -> int:
        return len(text.encode(errors="replace"))

    def has_failed(self, fields: Mapping[str, Any], output: str) -> bool:
        """Look up the exit code in the end of the transcript, since the hook is told only the output."""
        with (
            suppress(OSError, ValueError, KeyError, TypeError),
            open(fields["transcript_path"], "rb") as file,
        ):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_END))
            lines = [line for line in file if f'"id":"{fields["tool_use_id"]}"'.encode() in line]
            return any(at(json.loads(line), "payload", "item", "exit_code") for line in lines)
        return False

    def allow_rules(self, program: str) -> list[str]:
        """Name the whole path alone: an allowed command leaves the sandbox, and a bare name fits any file."""
        pattern = json.dumps([program, COMMANDS], ensure_ascii=False)
        return [f'prefix_rule(pattern={pattern}, decision="allow")']

    def steps(self, setup: Setup) -> Iterator[Todo]:
        config = setup.read(Codex().mcp_file)
        roots = at(config, "sandbox_workspace_write", "writable_roots")
        if ALLOWED not in setup.parts and setup.is_sandboxed_from_home(roots):
            yield Todo(f"So that Codex's sandbox lets it save memories, {codex_setting(setup.home)}", False)
        if self.project and at(config, "projects", str(self.project), "trust_level") != "trusted":
            yield Todo(
                f"Codex ignores a project's settings until you start `codex` in {self.project} and trust it.",
                bool(setup.parts),
            )
        trusted = [self._is_trusted(setup, config, keys) for keys in setup.hooks]
        if setup.has_hooks and not (trusted and all(trusted)):
            yield Todo(
                "Codex skips hooks, silently, until you trust them: start `codex`, enter /hooks, and trust "
                "t2a's."
            )
        if setup.has_hooks and at(config, "features", "hooks") is False:
            yield Todo(f"Codex runs no hooks until you remove `hooks = false` from {Codex().mcp_file}.")

    def _is_trusted(self, setup: Setup, config: dict[str, Any], keys: tuple[str | int, ...]) -> bool:
        """Compare a hook with the digest that Codex took when the user reviewed it."""
        from hashlib import sha256

        event = re.sub("(?<=.)(?=[A-Z])", "_", str(keys[1])).lower()
        identity = {"event_name": event, "hooks": [{"async": False, **setup.hooks[keys]}]}
        if matcher := setup.read(self.hook_file)["hooks"][keys[1]][keys[2]].get("matcher"):
            identity["matcher"] = matcher
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = f"sha256:{sha256(text.encode()).hexdigest()}"
        paths = (self.hook_file, os.path.realpath(self.hook_file))
        states = (at(config, "hooks", "state", f"{path}:{event}:{keys[2]}:{keys[4]}") for path in paths)
        return any(at(each, "trusted_hash") == digest and at(each, "enabled") is not False for each in states)
