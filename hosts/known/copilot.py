"""GitHub Copilot CLI."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2a.hosts.known.dialect import CAPTURE, RECALL, RULES, Hook
from t2a.hosts.known.host import Host, Setup, Todo, covers

GITHUB_RULE_FILES = (
    *("AGENTS.md", "CLAUDE.md", ".claude/rules/**/*.md"),
    *(".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
)


class Copilot(Host):
    name, title, actor = "copilot", "GitHub Copilot CLI", "copilot"
    programs = ("copilot",)
    folder_name, folder_variable = ".copilot", "COPILOT_HOME"
    accepts_comments = prompts_for_hooks = True
    rule_files, follows_imports = (*GITHUB_RULE_FILES, "GEMINI.md"), True
    # Under these capitalised names, its events have the fields and tool names of Claude Code's.
    hooks = (
        Hook("SessionStart", "start"),
        Hook("UserPromptSubmit", "prompt", (RECALL, CAPTURE)),
        Hook("PreToolUse", "before", (RULES,)),
        Hook("PostToolUse", "tool", (RECALL, CAPTURE, RULES)),
        Hook("PreCompact", "compact", (RECALL,)),
        Hook("Stop", "stop", (CAPTURE,)),
        Hook("SessionEnd", "end"),
    )
    groups_hooks, shows_plain_text = False, False
    # A subagent has a session id of its own, whose end is never reported.
    session_fields = ("parent_agent_id", "session_id")
    approval_advice = (
        "keeps approvals for each folder: when it asks about one of t2a's tools, allow that tool, or pass "
        "`--allow-tool t2a`. Do not allow the whole `t2a-memory` program."
    )

    def __init__(self, project: Path | None = None) -> None:
        super().__init__(project)
        if project:
            self.folder, self.skills = project / ".github" / "copilot", project / ".github" / "skills"
            self.hook_file = self.folder / "settings.local.json"
            self.mcp_file = project / ".github" / "mcp.json"
        else:
            self.hook_file, self.hook_file_version = self.folder / "hooks" / "t2a.json", 1
            self.mcp_file = self.folder / "mcp-config.json"

    def user_rule_files(self) -> list[Path]:
        return [self.folder / "copilot-instructions.md"]

    def borrows(self, owner: str, fields: Mapping[str, Any]) -> bool:
        # A Claude Code that Copilot started inherits the variable. It sends a transcript and no timestamp.
        is_claude = "transcript_path" in fields and "timestamp" not in fields
        return owner == "claude" and "COPILOT_CLI" in os.environ and not is_claude

    def reply_in(self, fields: Mapping[str, Any]) -> object:
        """Read the agent's last message from the session's log, which has it only by the next prompt."""
        path = Copilot().folder / "session-state" / str(fields.get("session_id")) / "events.jsonl"
        with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - (1 << 18)))
            messages = [line for line in log if line.startswith(b'{"type":"assistant.message",')]
            return "prompt" in fields and json.loads(messages[-1])["data"]["content"]
        return None

    def context(self, hook: Hook, text: str) -> object:
        return {"additionalContext": text}

    def deny(self, hook: Hook, text: str) -> object:
        return {"permissionDecision": "deny", "permissionDecisionReason": text}

    def has_failed(self, fields: Mapping[str, Any], output: str) -> bool:
        return not output.endswith("exit code 0>")

    def steps(self, setup: Setup) -> Iterator[Todo]:
        user = Copilot().folder
        for path in (user / "settings.json", Copilot(setup.root).hook_file):
            if setup.has_hooks and setup.read(path).get("disableAllHooks") is True:
                yield Todo(f"Copilot CLI runs no hooks until you remove `disableAllHooks` from {path}.")
        if self.project and not covers(setup.read(user / "config.json").get("trustedFolders"), self.project):
            yield Todo(
                f"Copilot CLI ignores a project's settings until you start `copilot` in {self.project} and "
                "trust that folder.",
                bool(setup.parts),
            )
