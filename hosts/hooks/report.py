"""Read what a host reports to a hook, and print the answer."""

import json
import os
import re
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any

from t2a.hosts.known import DIALECTS

_MOST_PATHS = 20
_READ_OF_A_COMMAND = 4000
_RESULT_FIELDS = ("tool_response", "tool_result", "tool_output", "error", "error_message")
_OUTPUT_FIELDS = ("stdout", "stderr", "llmContent", "text_result_for_llm")
# Hosts put their own text, and that of hooks and subagents, into a prompt between such tags. The match runs
# to the last closing tag, since what it encloses may hold one.
_WRAPPERS = "hook|task|system|local|bash|command|subagent|teammate|agent|ide|tool"
_INJECTED = rf"(?s)<((?:{_WRAPPERS})[-_][a-z_-]{{1,30}})(?: [^<>]{{0,200}})?>(?:.*</\1>|.*)"


class Report:
    """A hook's stdin. Whatever is missing, or of another type, counts as empty."""

    def __init__(self, owner: str, given: bytes) -> None:
        """`owner` is the host that the hook was installed for. Some hosts run another's hooks too."""
        self.fields: dict[str, Any] = {}
        with suppress(ValueError, RecursionError):
            self.fields = _object(json.loads(given.decode("utf-8-sig", "replace")))
        dialects = {dialect.name: dialect() for dialect in DIALECTS}
        borrowers = (each for each in dialects.values() if each.borrows(owner, self.fields))
        self.dialect = next(borrowers, dialects[owner])
        self.session = next(filter(None, map(self.text, self.dialect.session_fields)), "")
        self.reader = self.text("agent_id")
        """A subagent, whose context is its own."""
        self.arguments = _object(self.fields.get("tool_input"))
        self.is_edit = self.text("tool_name") in self.dialect.edit_tools
        self.was_put_off = bool(self.fields.get(self.dialect.put_off_field))

    def text(self, name: str) -> str:
        return _text(self.fields.get(name))

    @property
    def folder(self) -> str:
        return _path(self.dialect.folder_in(self.fields))

    @property
    def typed(self) -> str:
        """The prompt, less what the host added."""
        prompt = self.text("prompt")
        if "<" in prompt:
            prompt = re.sub(_INJECTED, "\n", prompt)
        if self.dialect.prompt_end:
            prompt = prompt.partition(self.dialect.prompt_end)[0]
        return prompt.strip()

    @property
    def command(self) -> str:
        """The shell command of a tool call. Codex sends a patch in the same field."""
        return "" if self.is_edit else _text(self.arguments.get("command"))

    @property
    def output(self) -> str:
        """What a shell command printed, under any host's names."""
        given = next(filter(None, map(self.fields.get, _RESULT_FIELDS)), "")
        return _text(given) or "\n".join(_text(_object(given).get(name)) for name in _OUTPUT_FIELDS).strip()

    @property
    def reply(self) -> str:
        return _text(self.dialect.reply_in(self.fields))

    @property
    def time(self) -> float | None:
        """When the event took place, in a host that sends a hook's words as prompts."""
        with suppress(ValueError):
            if self.dialect.prompts_for_hooks:
                return datetime.fromisoformat(self.text("timestamp")).timestamp()
        return None

    def scheduled(self) -> list[str]:
        """The prompts that the agent has arranged to be sent later."""
        jobs = self.fields.get("session_crons")
        jobs = jobs if isinstance(jobs, list) else [self.arguments]
        return [prompt for job in jobs if (prompt := _text(_object(job).get("prompt")))]

    def paths(self) -> list[str]:
        """The files that a tool call read or changed. Of a shell command, the words that may be files."""
        paths: list[str] = []
        for value in map(self.arguments.get, self.dialect.path_fields):
            paths += map(_path, value if isinstance(value, list) else [value])
        command = _text(self.arguments.get("command"))
        if "*** Begin Patch" in command:
            paths += re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", command)
        elif command and "t2a-memory" not in command:
            folder = _text(self.arguments.get("workdir") or self.arguments.get("dir_path"))
            paths += _files_in(command[:_READ_OF_A_COMMAND], folder)
        named = (os.path.join(_path(self.text("cwd")), path) for path in paths if path and path.isprintable())
        return list(dict.fromkeys(named))[:_MOST_PATHS]


def _files_in(command: str, folder: str) -> list[str]:
    """List the words of a shell command that are files, or that it may have removed."""
    words = map("".join, re.findall(r"""'([^']*)'|"([^"]*)"|([^\s;|&<>()'"]+)""", command))
    entered = re.findall(r"^cd ([\w./-]+) *(?:&&|;)", command)
    paths = [os.path.join(folder, *entered, _path(word)) for word in words]
    is_removal = re.search(r"\b(?:rm|mv|del|Remove-Item|Move-Item)\b", command)
    return [path for path in paths if os.path.isfile(path) or (is_removal and not os.path.isdir(path))]


def say(answer: object) -> None:
    """Print a text or JSON as bytes, so that Windows neither picks the encoding nor changes the line ends."""
    line = answer if isinstance(answer, str) else json.dumps(answer)
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _path(value: object) -> str:
    """Read a path. On Windows, a drive may be written as /c:/ or /c/."""
    return re.sub(r"^/([A-Za-z]):?/", r"\1:/", _text(value)) if sys.platform == "win32" else _text(value)
