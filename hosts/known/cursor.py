"""Cursor, as its documentation describes it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from t2a.hosts.known.dialect import CAPTURE, RECALL, RULES, Hook
from t2a.hosts.known.host import Host


class Cursor(Host):
    name, title, actor = "cursor", "Cursor", "cursor"
    programs = ("cursor", "cursor-agent")
    folder_name = ".cursor"
    hooks = (
        Hook("sessionStart", "start"),
        Hook("beforeSubmitPrompt", "prompt", (CAPTURE,)),  # It takes no context.
        Hook("preToolUse", "before", (RULES,)),
        Hook("postToolUse", "tool", (RECALL, CAPTURE, RULES)),
        Hook("postToolUseFailure", "failure", (CAPTURE,)),
        Hook("afterAgentResponse", "reply", (CAPTURE,)),
        Hook("preCompact", "compact", (RECALL,)),
        Hook("stop", "stop", (CAPTURE,)),
        Hook("sessionEnd", "end"),
    )
    groups_hooks, hook_file_version, shows_plain_text, uses_borrowed_hooks = False, 1, False, False
    prompts_take_context, prompts_for_hooks = False, True
    put_off_field, prompt_answer = "loop_count", '{"continue": true}'
    session_fields = ("conversation_id", "session_id")
    rule_files = ("AGENTS.md", ".cursorrules", ".cursor/rules/**/*.mdc")
    path_fields = ("file_path", "target_file", "path")
    edit_tools = ("Edit", "StrReplace", "Write", "Delete")
    server_options = ("--project", "${workspaceFolder}")  # It may start a server in any folder.
    approval_advice = (
        "keeps its allowlist in its own settings: when it asks about one of t2a's tools, allow that tool. "
        "Do not allow the whole `t2a-memory` program, which can also propose a purge."
    )

    def __init__(self, project: Path | None = None) -> None:
        super().__init__(project)
        self.hook_file, self.mcp_file = self.folder / "hooks.json", self.folder / "mcp.json"

    def borrows(self, owner: str, fields: Mapping[str, Any]) -> bool:
        return "cursor_version" in fields

    def folder_in(self, fields: Mapping[str, Any]) -> object:
        roots = fields.get("workspace_roots")
        return roots[0] if isinstance(roots, list) and roots else fields.get("cwd")

    def reply_in(self, fields: Mapping[str, Any]) -> object:
        return fields.get("text")

    def context(self, hook: Hook, text: str) -> object:
        return {"additional_context": text}

    def deny(self, hook: Hook, text: str) -> object:
        return {"permission": "deny", "agent_message": text, "user_message": text}

    def has_failed(self, fields: Mapping[str, Any], output: str) -> bool:
        return bool(re.search(r'"exitCode": ?-?[1-9]', output))

    def go_on(self, text: str) -> object:
        return {"followup_message": text}
