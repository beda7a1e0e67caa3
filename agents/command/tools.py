"""Setting and launching the agent command, as tools of the one workflow."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from t2a.agents.command.config import AgentCommand, load
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.task import INPUT_TEXT, answer_behind, find_task
from t2a.capsule.tools.tool import RecordType
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event
from t2a.store.home import Home

_MALFORMED = Review([Violation("schema", "fields", "", "use `t2a agent` to make this proposal.")])


class _CommandPresenter(Presenter):
    def __init__(self, home: Home) -> None:
        self._home = home

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        task = find_task(view, validation.task_id or "")
        try:
            command = _local(self._home, json.loads(answer_behind(view, validation) or "{}"))
        except InputError as error:
            return [str(error)]
        return [
            (view.text(task.input, INPUT_TEXT) or b"").decode(),
            f"The command: {shlex.join(command.argv)}",
            f"It runs under your login for up to {command.timeout:g} seconds at a time, and is sent each "
            "capsule and the files in its scope.",
        ]

    def describe(self, view: View, commit: Event) -> str:
        task_id = commit.data["effect"].get("task_id")
        return f"allow the agent command to answer {task_id}" if task_id else commit.outcome


class _CommandTool(RecordType):
    """A proposal names a command by its fingerprint. Only a machine that has it can show it to a person."""

    ruleset = "1"

    def __init__(self, home: Home) -> None:
        self._home = home
        self.presenter = _CommandPresenter(home)

    @classmethod
    def made_for(cls, home: Home, tools: Mapping[str, RecordType]) -> RecordType:
        return cls(home)

    def needs_approval(self, view: View, commit: Event) -> bool:
        return bool(commit.data["effect"].get("action") != "unset")

    def observe(self, case: Case) -> None:
        if case.output.get("action") != "unset":
            _local(self._home, case.output)


class AgentTool(_CommandTool):
    name = "t2a-agent"
    task_prefix = "agent"

    def review(self, case: Case) -> Review:
        action, replaces = case.output.get("action"), case.output.get("replaces", [])
        if not (isinstance(replaces, list) and all(map(_is_fingerprint, replaces))):
            return _MALFORMED
        if action == "unset":
            return Review(effect={"action": action, "replaces": replaces})
        command, unattended = case.output.get("command"), case.output.get("unattended")
        if action != "set" or not _is_fingerprint(command) or not isinstance(unattended, bool):
            return _MALFORMED
        holds = [Violation("agent_command", "sets_command", "", "it sets the program that answers capsules.")]
        if unattended:
            message = "it lets that program be launched on any capsule, with no further approval."
            holds.append(Violation("agent_command", "standing_grant", "", message))
        effect = {"action": action, "command": command, "unattended": unattended, "replaces": replaces}
        return Review(holds=holds, effect=effect)

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return f"{effect['action']} agent command" + (", unattended" if effect.get("unattended") else "")


class LaunchTool(_CommandTool):
    name = "t2a-launch"
    task_prefix = "launch"

    def review(self, case: Case) -> Review:
        command, subject = case.output.get("command"), case.output.get("task_id")
        if not (_is_fingerprint(command) and re.fullmatch(r"[a-z0-9._-]{1,64}", str(subject))):
            return _MALFORMED
        hold = Violation("agent_command", "launches_command", "", f"it runs the agent command for {subject}.")
        return Review(holds=[hold], effect={"command": command, "task_id": subject})

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return "allow launch"


def _local(home: Home, proposal: Mapping[str, Any]) -> AgentCommand:
    command = load(home, str(proposal.get("command")))
    if command is None:
        raise InputError("That agent command is not on this machine. Approve it where it was set.")
    if proposal.get("unattended", command.unattended) != command.unattended:
        raise InputError("The proposal misstates the command's grant. Use `t2a agent set` again.")
    return command


def _is_fingerprint(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value) is not None
