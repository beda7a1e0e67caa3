"""A JSON Schema that a stranger can safely apply: offline, in linear time, and within counted limits.

Work is counted, never timed, so that every replica reaches the same verdict.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from t2a.capsule.protocol.json_text import canonical
from t2a.capsule.protocol.schema_check import shortened, specific

STEPS = 100_000
STEPS_PER_BYTE = 2
_NESTING = 150
_MOST_ERRORS = 10
_PATTERN_CHARACTERS = 1000
_SMALL = 2048
# The library follows these outside the keywords that are counted, or with a backtracking engine.
_UNCOUNTED = ("unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef")
# JSON Schema's patterns are ECMAScript's, where these are spaces. RE2 knows only the first few. Each list
# has a class at both ends, so that a dash beside it makes no range.
_SPACES = {
    r"\s": r"\s\v\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}\s",
    r"\S": r"\w\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}"
    r"\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}\w",
}
_CLASS_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]\\])*\]|\\Q.*?(?:\\E|\Z)|\\.", re.DOTALL)

_Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], _Errors | None]
SchemaFault = tuple[str, tuple[str | int, ...], str]
"""A keyword, the path of the field that breaks it, and a message."""


class UnusableSchema(ValueError):
    """The schema is not allowed, or applying it takes too much work."""


class Budget:
    """The work that one proposal may take: a fixed allowance, and more for each byte."""

    def __init__(self, size: int = 0, *, is_exact: bool = False) -> None:
        self.is_exact = is_exact
        """Whether `multipleOf` is decimal, and `\\s` knows Unicode. t2a 0.2 decided without either."""
        self.left = STEPS + STEPS_PER_BYTE * size
        self.depth = 0
        self.sizes: dict[int, int] | None = None

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0 or self.depth > _NESTING:
            raise UnusableSchema("takes too many steps to apply. Simplify it, and look for $refs that loop")

    def weight_of(self, instance: object) -> int:
        """Weigh a step by the size of its instance, since each failed alternative quotes the instance."""
        if self.sizes is None or not isinstance(instance, dict | list | str):
            return 1
        if id(instance) not in self.sizes:
            self.sizes[id(instance)] = 1 + len(json.dumps(instance)) // _SMALL
        return self.sizes[id(instance)]


_budget: ContextVar[Budget] = ContextVar("budget")


class BoundedSchema:
    def __init__(self, schema: Any) -> None:
        """Raises UnusableSchema."""
        if not isinstance(schema, dict | bool):
            raise UnusableSchema("is not an object or a boolean")
        dialect: Any = Draft202012Validator
        if isinstance(schema, dict) and "$schema" in schema:
            dialect = isinstance(schema["$schema"], str) and validators.validator_for(schema, default=None)  # type: ignore[arg-type]
            if not dialect or dialect is validators.Draft3Validator:
                raise UnusableSchema("names an unknown dialect. Leave $schema out, for draft 2020-12")
            # Wherever it meets $schema, the library changes to a validator that counts nothing.
            schema = {name: value for name, value in schema.items() if name != "$schema"}
        try:
            dialect.check_schema(schema, format_checker=None)
            _require_countable(schema, dialect)
        except SchemaError as error:
            raise UnusableSchema(f"is invalid at {error.json_path}: {shortened(error.message)}") from None
        except (RecursionError, TypeError, AttributeError):
            raise UnusableSchema("is malformed, or nests too deeply") from None
        self._validator = _counting(dialect)(schema, registry=Registry())
        self.faults({}, 0, Budget())

    def faults(self, instance: Any, size: int, budget: Budget) -> list[SchemaFault]:
        """List how an instance of `size` bytes breaks the schema. Raises UnusableSchema past the budget."""
        budget.sizes = {} if size > _SMALL else None
        token = _budget.set(budget)
        try:
            errors = list(islice(self._validator.iter_errors(instance), _MOST_ERRORS))
            return [_fault(error) for error in islice(specific(errors), _MOST_ERRORS)] if errors else []
        except (Unresolvable, ArithmeticError, TypeError, AttributeError):
            raise UnusableSchema("cannot be applied to it. Check the schema's $refs and numbers") from None
        finally:
            _budget.reset(token)


@lru_cache(maxsize=64)
def bounded(text: str) -> BoundedSchema:
    """Compile a schema once, since checking it takes far longer than applying it."""
    return BoundedSchema(json.loads(text))


def _fault(error: ValidationError) -> SchemaFault:
    return str(error.validator or "false"), tuple(error.absolute_path), shortened(error.message)


def _require_countable(schema: Any, dialect: Any) -> None:
    specification = specification_with(dialect.META_SCHEMA["$schema"])
    resolver = Registry().resolver_with_root(specification.create_resource(schema))
    waiting, seen = [schema], set()
    while waiting:
        part = waiting.pop()
        if not isinstance(part, dict) or id(part) in seen:
            continue
        seen.add(id(part))
        for keyword in (*_UNCOUNTED, *(() if part is schema else ("$schema", "$id"))):
            if keyword in part:
                raise UnusableSchema(f"uses {keyword}, whose work cannot be bounded there. Leave it out")
        for pattern in part.get("patternProperties", ()):
            _compiled(pattern)
        if "pattern" in part:
            _compiled(part["pattern"])
        if "$ref" in part:
            try:
                target = resolver.lookup(part["$ref"]).contents if part["$ref"].startswith("#") else None
            except (Unresolvable, ValueError):
                target = None
            if not isinstance(target, dict | bool):
                raise UnusableSchema(
                    f"refers to {shortened(part['$ref'])}, which is not a schema in it. Nothing is ever "
                    "fetched: put it under $defs, and refer to #/$defs/NAME"
                )
            waiting.append(target)
        waiting += specification.subresources_of(part)
        waiting += part.get("dependencies", {}).values()


def _with_all_spaces(part: re.Match[str]) -> str:
    if part[0].startswith("["):
        return re.sub(r"\\.", lambda escape: _SPACES.get(escape[0], escape[0]), part[0])
    return f"[{_SPACES[part[0]]}]" if part[0] in _SPACES else part[0]


@lru_cache(maxsize=256)
def _compiled(pattern: str, is_exact: bool = False) -> tuple[Any, int]:
    """Compile a pattern, and bound its number of states in a way that no version of RE2 changes."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 2 << 20
    spelled = re.sub(r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    try:
        if len(pattern) > _PATTERN_CHARACTERS:
            raise UnusableSchema(f"has a pattern of over {_PATTERN_CHARACTERS:,} characters. Shorten it")
        if is_exact:
            spelled = _CLASS_OR_ESCAPE.sub(_with_all_spaces, spelled)
        matcher = re2.compile(spelled.encode(errors="replace"), options)
    except re2.error:
        raise UnusableSchema(
            f"has a pattern that RE2 cannot match in linear time: {shortened(pattern)}. "
            "Write it without look-around, back-references and counts over 1,000"
        ) from None
    repeats = [(group, int(most) or 1) for group, most in re.findall(r"(\)?)\{(?:\d+,)?(\d+),?\}", pattern)]
    of_a_character = max((count for group, count in repeats if not group), default=1)
    copies = of_a_character * math.prod(count for group, count in repeats if group)
    return matcher, len(pattern) * min(copies, 1000)


def _matches(pattern: str, text: str) -> bool:
    matcher, states = _compiled(pattern, _budget.get().is_exact)
    _budget.get().spend(1 + len(text) * states // 2000)
    return matcher.search(text.encode(errors="replace")) is not None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> _Errors:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, instance: Any, schema: Any) -> _Errors:
    for name, value in instance.items() if isinstance(instance, dict) else ():
        for pattern, part in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value, part, path=name, schema_path=pattern)


def _additional_properties(validator: Any, part: Any, instance: Any, schema: Any) -> _Errors:
    named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    for name, value in instance.items() if isinstance(instance, dict) else ():
        if name not in named and not any(_matches(pattern, name) for pattern in patterns):
            if part is False:
                yield ValidationError("this field is not allowed", path=[name])
            else:
                yield from validator.descend(value, part, path=name)


def _required(validator: Any, names: Any, instance: Any, schema: Any) -> _Errors:
    for name in names if isinstance(instance, dict) else ():
        if name not in instance:
            yield ValidationError("this field is required", path=[name])


def _unique_items(validator: Any, is_asked: Any, instance: Any, schema: Any) -> _Errors:
    """Check `uniqueItems` in linear time, where the library would compare every pair."""
    if is_asked and isinstance(instance, list):
        items = [canonical(item) for item in instance]
        _budget.get().spend(sum(map(len, items)) // 16)
        if len(set(items)) < len(items):
            yield ValidationError("its items are not unique")


def _multiple_of(validator: Any, unit: Any, instance: Any, schema: Any) -> _Errors:
    """Divide the numbers as they were written. In binary, 19.99 is no multiple of 0.01."""
    if not _budget.get().is_exact:
        yield from Draft202012Validator.VALIDATORS["multipleOf"](validator, unit, instance, schema)
    elif validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(unit)):
        yield ValidationError(f"{instance!r} is not a multiple of {unit}")


_REPLACED: dict[str, Keyword] = {
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "required": _required,
    "uniqueItems": _unique_items,
}


@cache
def _counting(dialect: Any) -> Any:
    keywords = {name: _counted(name, keyword) for name, keyword in (dialect.VALIDATORS | _REPLACED).items()}
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _counted(name: str, keyword: Keyword) -> Callable[[Any, Any, Any, Any], list[ValidationError]]:
    compares = name in ("enum", "const")

    def apply(validator: Any, value: Any, instance: Any, schema: Any) -> list[ValidationError]:
        budget = _budget.get()
        steps = 1 + len(schema) // 16
        if compares:
            steps += len(json.dumps(value)) // 256
        elif isinstance(value, list):
            steps += len(value)
        elif isinstance(value, dict):
            steps += len(value) // 8
        members = len(instance) // 4 if isinstance(instance, dict | list) else 0
        budget.spend(steps * budget.weight_of(instance) + members)
        budget.depth += 1
        try:
            return list(islice(keyword(validator, value, instance, schema) or (), _MOST_ERRORS))
        finally:
            budget.depth -= 1

    return apply
