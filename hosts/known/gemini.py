"""Gemini CLI."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from t2a.hosts.known.dialect import CAPTURE, RECALL, RULES, Hook
from t2a.hosts.known.host import SERVER, TOOLS, Host, Setup, Todo, at, command_prefixes, covers, named_folder

_FAILURE = r"(?m)^(?:Exit Code: [1-9]|Signal: \d|Command was .*cancelled)"
_ACTING = "write_file|replace|run_shell_command"


class Gemini(Host):
    name, title, actor = "gemini", "Gemini CLI", "gemini"
    programs = ("gemini",)
    folder_name = ".gemini"
    accepts_comments = prompts_for_hooks = True
    follows_imports = True
    hooks = (
        Hook("SessionStart", "start"),
        Hook("BeforeAgent", "prompt", (RECALL, CAPTURE)),
        Hook("BeforeTool", "before", (RULES,), _ACTING),
        Hook("AfterTool", "tool", (RECALL, CAPTURE, RULES), f"read_file|read_many_files|{_ACTING}"),
        # With the trigger "auto" it fires before every request, whether anything is compressed or not.
        Hook("PreCompress", "compact", (RECALL,), "manual"),
        Hook("AfterAgent", "stop", (CAPTURE,)),
        Hook("SessionEnd", "end"),
    )
    timeout_units_per_second = 1000
    path_fields = ("file_path", "absolute_path", "include")
    edit_tools = ("write_file", "replace")
    prompt_end = "--- Content from referenced files ---"  # Those that the prompt names with @.
    harmful_rule = r"""^run_shell_command\(.*\bt2a-memory(\.exe)?['"]? \w+\)$"""
    harm = "make it deny every other shell command"

    def __init__(self, project: Path | None = None) -> None:
        super().__init__(project)
        user = named_folder("GEMINI_CLI_HOME") or Path.home()
        self.folder = (project or user) / self.folder_name
        # Gemini prefers this folder to its own, and warns of a skill that is in both.
        self.skills = (project or user) / ".agents" / "skills"
        self.hook_file = self.mcp_file = self.folder / "settings.json"
        # It hides a variable named *KEY* from a server unless the entry names it, and fills in the value.
        self.server_fields = {"env": {"T2A_DEVICE_KEY": "$T2A_DEVICE_KEY"}}
        # It reads no policy in a project. Each project has a file of its own, which it can remove.
        name = f"t2a-{crc32(os.fsencode(project)):08x}" if project else "t2a"
        self.allow_file = user / self.folder_name / "policies" / f"{name}.toml"

    def former(self) -> Host:
        listing = Gemini(self.project)
        listing.allow_file, listing.allow_keys = self.hook_file, ("tools", "allowed")
        return listing

    def rule_files_in(self, folder: Path) -> list[Path]:
        """Follow the setting `context.fileName`, with which many projects point it to AGENTS.md."""
        from t2a.hosts.settings import files, json_edit

        named = "GEMINI.md"
        for path in (self.hook_file, Gemini(Path.cwd()).hook_file):
            with suppress(files.BadFile, OSError):
                named = at(json_edit.parse(files.read_file(path).text or ""), "context", "fileName") or named
        return [folder / str(name) for name in (named if isinstance(named, list) else [named])]

    def user_rule_files(self) -> list[Path]:
        return self.rule_files_in(self.folder)

    def deny(self, hook: Hook, text: str) -> object:
        return {"decision": "deny", "reason": text}

    def has_failed(self, fields: Mapping[str, Any], output: str) -> bool:
        is_unfinished = at(fields, "tool_input", "is_background") or at(fields, "tool_response", "error")
        return bool(is_unfinished or re.search(_FAILURE, output))

    def allow_rules(self, program: str) -> list[str]:
        prefixes = json.dumps(command_prefixes(program), ensure_ascii=False)
        allowing = ("[[rule]]", 'decision = "allow"', "priority = 1")
        return [
            *(*allowing, f'mcpName = "{SERVER}"', f"toolName = {json.dumps(TOOLS)}"),
            *(*allowing, 'toolName = "run_shell_command"', f"commandPrefix = {prefixes}"),
        ]

    def steps(self, setup: Setup) -> Iterator[Todo]:
        user = Gemini()
        settings = setup.read(user.hook_file)
        if setup.has_hooks and at(settings, "hooksConfig", "enabled") is False:
            yield Todo(
                f"Gemini CLI runs no hooks until you turn on `hooksConfig.enabled` in {user.hook_file}."
            )
        trusted = [
            os.path.dirname(folder) if level == "TRUST_PARENT" else folder
            for folder, level in setup.read(user.folder / "trustedFolders.json").items()
            if level != "DO_NOT_TRUST"
        ]
        asks = at(settings, "security", "folderTrust", "enabled") is not False
        if setup.parts and asks and not covers(trusted, setup.root):
            yield Todo(
                "Gemini CLI runs hooks and servers only in a trusted folder: start `gemini` in the project "
                "and trust it, or pass --skip-trust.",
                self.project is not None,
            )
