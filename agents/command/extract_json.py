"""Find the one JSON answer in what an agent program printed.

The answer is returned as written, so that validation sees duplicate keys and NaN and records the very bytes.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.DOTALL)
# Valid JSON has no raw newline in a string, so a line that is a fence is never part of an answer.
_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[\w+-]*[ \t\r]*$", re.MULTILINE)
_OPENING = re.compile(r"""\{\s*+(?:["'}]|//|\w++\s*+:)|\[(?=\s*+(?:[\[{"\]]|-?[\d.]++\s*+[,\]]))""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[\[\]{}]')
_GEMINI_KEYS = {"session_id", "response", "stats", "error", "warnings"}


class AgentReportedError(Exception):
    """The program's own JSON envelope says that the run failed."""


class _Candidate(NamedTuple):
    text: str
    value: Any
    problem: str
    fenced: bool = False
    starts_line: bool = True


def printed_text(data: bytes) -> str:
    """Decode a program's output, without its byte order mark and terminal colours."""
    return _COLOUR.sub("", data.decode(json.detect_encoding(data), "replace"))


def extract_answer(output: str, expected_keys: Collection[str] = ()) -> tuple[str, str]:
    """Return the answer's text and, if it is not valid JSON, what is wrong. Raises AgentReportedError."""
    candidates = _candidates(output)
    reply = _unwrap([candidate.value for candidate in candidates if candidate.starts_line])
    if reply is not None:
        output, candidates = reply, _candidates(reply)
    if not candidates:
        return output.strip(), "printed no JSON. The answer must be one JSON value."
    # Among equals the last wins, as agents correct themselves.
    best = max(candidates[::-1], key=lambda candidate: _rank(candidate, expected_keys))
    return best.text, f"printed broken JSON: {best.problem}." if best.problem else ""


def _rank(candidate: _Candidate, expected_keys: Collection[str]) -> tuple[int, ...]:
    # A broken answer must outrank a well-formed example beside it, or the example would be submitted.
    fields = candidate.value if isinstance(candidate.value, dict) else {}
    keys = sum(f'"{key}"' in candidate.text if candidate.problem else key in fields for key in expected_keys)
    has_object = "{" in candidate.text
    inline_size = 0 if candidate.starts_line else len(candidate.text)
    return keys, has_object, candidate.fenced, candidate.starts_line, inline_size


def _candidates(text: str) -> list[_Candidate]:
    found = []
    for number, part in enumerate(_FENCE.split(_THINKING.sub("", text))):
        fenced = number % 2 == 1
        whole = _parse(part.strip())
        if not whole.problem:
            found.append(whole._replace(fenced=fenced))
            continue
        for start, end in _bracketed(part):
            before = part[max(0, start - 80) : start].rpartition("\n")[2]
            found.append(_parse(part[start:end])._replace(fenced=fenced, starts_line=not before.strip()))
    return found


def _parse(text: str) -> _Candidate:
    try:
        return _Candidate(text, json.loads(text), "")
    except RecursionError:
        return _Candidate(text, None, "it is nested too deeply")
    except ValueError as error:
        return _Candidate(text, None, str(error))


def _bracketed(text: str) -> Iterator[tuple[int, int]]:
    """Yield the outermost bracketed spans, so that no piece of a truncated answer passes for the answer."""
    end = 0
    while opening := _OPENING.search(text, end):
        depth, end = 0, len(text)
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                end = token.end()
                break
        yield opening.start(), end


def _unwrap(events: list[Any]) -> str | None:
    """Take the model's reply out of a known program's JSON output. Return None for any other output."""
    if len(events) == 1 and isinstance(events[0], list):
        events = events[0]
    reply = None
    for event in events:
        match event:
            # claude -p --output-format json, or stream-json
            case {"type": "result", "subtype": kind, "is_error": is_error} if is_error or kind != "success":
                raise AgentReportedError(event.get("result") or kind)
            case {"type": "result", "subtype": "success", "structured_output": dict() | list() as answer}:
                reply = json.dumps(answer, ensure_ascii=False)
            case {"type": "result", "subtype": "success", "is_error": False}:
                reply = str(event.get("result") or "")
            # codex exec --json. An `error` before the last event is a retry.
            case {"type": "thread.started" | "turn.started"}:
                reply = ""
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                reply = text
            case {"type": "turn.failed", "error": {"message": message}}:
                raise AgentReportedError(message)
            case {"type": "error", "message": message} if reply is not None and event is events[-1]:
                raise AgentReportedError(message)
            # gemini --output-format json
            case {"error": {"type": _, "message": message}} if event.keys() <= _GEMINI_KEYS:
                raise AgentReportedError(message)
            case {"response": str(text), "stats": dict()} if event.keys() <= _GEMINI_KEYS:
                reply = text
            # gemini --output-format stream-json. The reply is what follows the last use of a tool.
            case {"type": "message", "role": "assistant", "content": str(chunk), "delta": True}:
                reply = (reply or "") + chunk
            case {"type": "tool_result"} if reply:
                reply = ""
            case {"type": "result", "status": "error", "error": {"message": message}} if len(events) > 1:
                raise AgentReportedError(message)
    return reply
