"""What a host sends to a hook, and how it takes an answer. The defaults are those that most hosts share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

BRIEF, RECALL, CAPTURE, RULES = PARTS = ("brief", "recall", "capture", "rules")
MOST_UNITS = 9000
"""Of a brief. Past 10,000, a host may swap a hook's text for a preview, or cut its middle out."""


class Hook(NamedTuple):
    event: str
    """The host's name for it."""
    moment: str
    """Ours: one of `MOMENTS` in `t2a.hosts.hooks.moments`."""
    parts: tuple[str, ...] = PARTS
    """Those that the host can serve at this event. The hook is installed if any of them is."""
    matcher: str | None = None


class Dialect:
    name: str
    actor: str
    hooks: tuple[Hook, ...]
    session_fields: tuple[str, ...] = ("session_id",)
    path_fields: tuple[str, ...] = ("file_path", "path")
    """The arguments of a tool that hold a file, or a list of files."""
    edit_tools: tuple[str, ...] = ("Edit", "Write", "apply_patch")
    put_off_field = "stop_hook_active"
    """Is set at a stop if the agent worked until then because a hook put off an earlier one."""
    prompt_end = ""
    """What it puts between the user's words and text of its own."""
    prompt_answer = ""
    """The answer that it needs before it sends a prompt, if any."""
    prompts_take_context = True
    prompts_for_hooks = False
    """Whether it sends the words of a stop hook as the next prompt."""
    uses_borrowed_hooks = True
    """False if it gets no answer from the hooks of another host that it runs."""
    rule_files: tuple[str, ...] = ()
    """Globs of those that it loads by itself from the working folder, and from the project's above that."""
    loads_nested_rules = True
    """Whether it loads those of other folders too, once it works there."""
    follows_imports = False
    """Whether it loads the files that those name with @."""

    def rule_files_in(self, folder: Path) -> list[Path]:
        return [path for pattern in self.rule_files for path in folder.glob(pattern)]

    def user_rule_files(self) -> list[Path]:
        """List those that it loads in every project."""
        return []

    def borrows(self, owner: str, fields: Mapping[str, Any]) -> bool:
        """Tell whether this host is the one that runs a hook which was installed for `owner`."""
        return False

    def size_of(self, text: str) -> int:
        """Measure a hook's context as the host does."""
        return len(text.encode("utf-16-le", "replace")) // 2

    def folder_in(self, fields: Mapping[str, Any]) -> object:
        return fields.get("cwd")

    def reply_in(self, fields: Mapping[str, Any]) -> object:
        """Find the agent's last message, at a stop."""
        return fields.get("last_assistant_message") or fields.get("prompt_response")

    def is_scripted(self) -> bool:
        """Tell whether a program is known to read the agent's last message."""
        return False

    def context(self, hook: Hook, text: str) -> object:
        """Make the answer that puts a text before the agent: a string to print, or else JSON."""
        return {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": text}}

    def deny(self, hook: Hook, text: str) -> object:
        """Make the answer that stops a tool call, and tells the agent why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": hook.event, **decision}}

    def has_failed(self, fields: Mapping[str, Any], output: str) -> bool:
        """Tell whether a shell command that was reported as done has failed, or is still running."""
        response = fields.get("tool_response")
        return isinstance(response, dict) and any(map(response.get, ("backgroundTaskId", "interrupted")))

    def go_on(self, text: str) -> object:
        """Make the answer that puts off a stop."""
        return {"decision": "block", "reason": text}


def usual_hooks(acting: str, others: str = "") -> tuple[Hook, ...]:
    """List the hooks of a host, given its tools that run or edit, and any others to report after a call."""
    return (
        Hook("SessionStart", "start"),
        Hook("SubagentStart", "subagent", (BRIEF,)),
        Hook("UserPromptSubmit", "prompt", (RECALL, CAPTURE)),
        Hook("PreToolUse", "before", (RECALL, RULES), acting),
        Hook("PostToolUse", "tool", (RECALL, CAPTURE, RULES), f"{acting}{others}"),
        Hook("Stop", "stop", (CAPTURE,)),
        Hook("SessionEnd", "end"),
    )
