"""JSON as agents write it: lenient about how it was saved, strict about what it means."""

import json
import math
import re
from typing import Any, NoReturn

from t2a.capsule.protocol.decoding import decode_text
from t2a.capsule.protocol.limits import JSON_DEPTH
from t2a.constraints.language.invisible import visible_in_json
from t2a.constraints.model.violation import Violation

_TOKEN = r'"(?:[^"\\]|\\.)*+"(\s*:)?|[{}]|-?Infinity|NaN|-?\d[\d.eE+-]*'


class BadJson(ValueError):
    def __init__(self, code: str, cause: str, remedy: str = "", check: str = "json") -> None:
        message = f"{cause}. {remedy}" if remedy else cause
        super().__init__(message)
        self.cause = cause.rstrip(".")
        self.violation = Violation(check, code, "", message)


def dump_json(value: Any, *, indent: int | None = 2) -> bytes:
    """Write JSON as readable UTF-8, with every invisible character escaped."""
    return (visible_in_json(json.dumps(value, ensure_ascii=False, indent=indent)) + "\n").encode()


def answer_bytes(answer: Any) -> bytes:
    """Encode an inline answer for the ledger. Bytes and a string are taken to be JSON text already."""
    if isinstance(answer, bytes):
        return answer
    return answer.encode(errors="backslashreplace") if isinstance(answer, str) else dump_json(answer)


def parse_json(data: bytes | str, first_line: int = 1) -> Any:
    """Read one JSON value, in any usual encoding and in at most one Markdown fence. Raises BadJson."""
    try:
        text = _unfenced(data if isinstance(data, str) else decode_text(data))
    except ValueError as error:
        raise BadJson("encoding", str(error)) from None
    if not text.strip():
        raise BadJson("empty", "it is empty", "Write one JSON value.")
    try:
        value = json.loads(text, object_pairs_hook=_without_duplicates)
        _check_depth_and_numbers(value)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        where = _position(text, error.pos, first_line)
        raise BadJson("syntax", f"{where}: {cause}", "Write one JSON value and nothing else.") from None
    except RecursionError:
        cause = f"it nests more than {JSON_DEPTH} levels deep"
        raise BadJson("too_deep", cause, "Flatten it.", check="limit") from None
    except ValueError:
        _locate_fault(text, first_line)
    return value


def same_json(first: bytes, second: bytes) -> bool:
    try:
        return first == second or canonical(parse_json(first)) == canonical(parse_json(second))
    except BadJson:
        return False


def canonical(value: Any) -> str:
    """Write one text for all values that JSON Schema calls equal: 1 equals 1.0, and does not equal true."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(name)}:{canonical(value[name])}" for name in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _unfenced(text: str) -> str:
    """Blank the fence but keep its line, so that positions still match the file."""
    opening = re.match(r"(\s*+)(```+|~~~+)[^\n`]*\n", text)
    if opening and (body := text[opening.end() :].rstrip()).endswith(opening[2]):
        return opening[1] + "\n" + body.rstrip(opening[2][0])
    return text


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError
    return members


def _check_depth_and_numbers(value: Any) -> None:
    level = [value]
    for _ in range(JSON_DEPTH + 1):
        if any(type(item) is float and not math.isfinite(item) for item in level):
            raise ValueError
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if type(item) is dict else item)]
    raise RecursionError


def _locate_fault(text: str, first_line: int) -> NoReturn:
    """Find a repeated key or a number that is not finite, for which the standard parser gives no position."""
    open_objects: list[set[str]] = []
    for match in re.finditer(_TOKEN, text):
        token = match[0]
        if token == "{":
            open_objects.append(set())
        elif token == "}":
            open_objects.pop()
        elif match[1]:
            key = json.loads(token[: -len(match[1])])
            if key in open_objects[-1]:
                where = _position(text, match.start(), first_line)
                cause = f"{where}: the key {json.dumps(key[:60])} is repeated"
                raise BadJson("duplicate_key", cause, "Keep one.")
            open_objects[-1].add(key)
        elif token[0] != '"' and not math.isfinite(float(token)):
            where = _position(text, match.start(), first_line)
            cause = f"{where}: {token[:20]} is not a finite number"
            raise BadJson("not_finite", cause, "Use a number or null.")
    raise BadJson("syntax", "it is not valid JSON", "Write one JSON value and nothing else.")


def _position(text: str, offset: int, first_line: int) -> str:
    line, column = text.count("\n", 0, offset) + first_line, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"
