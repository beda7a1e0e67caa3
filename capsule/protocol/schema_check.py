"""Hold an answer against its JSON Schema, offline, with messages from which an agent can repair it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from t2a.constraints.model.violation import MOST_SCHEMA_FAULTS, Violation, pointer

_LONGEST_MESSAGE = 300


def check_against(schema: Any, answer: Any, *, is_trusted: bool = False) -> list[Violation]:
    """List how an answer breaks a schema. `is_trusted` skips the slow check of the schema itself."""
    if not isinstance(schema, dict | bool):
        return [_schema_fault("invalid_schema", "is not an object or a boolean.")]
    named = schema.get("$schema") if isinstance(schema, dict) else None
    try:
        known: Any = validators.validator_for(schema, default=None) if isinstance(named, str) else None  # type: ignore[arg-type]
        dialect: Any = known or Draft202012Validator
        if not is_trusted:
            dialect.check_schema(schema)
        # The empty registry stops jsonschema from fetching a remote $ref.
        errors = dialect(schema, registry=Registry()).iter_errors(answer)
        violations = [_violation(error) for error in islice(specific(errors), MOST_SCHEMA_FAULTS)]
    except Unresolvable as error:
        return [_remote_fault(error.ref)]
    except SchemaError as error:
        if error.validator_value == "regex":
            return [_pattern_fault(error.instance)]
        problem = f"is invalid at {error.json_path}: {shortened(error.message)}."
        return [_schema_fault("invalid_schema", problem)]
    except re.error as error:
        return [_pattern_fault(error.pattern)]
    except (RecursionError, ArithmeticError, ValueError, TypeError, AttributeError) as error:
        problem = f"cannot be applied ({type(error).__name__}). Check its $refs."
        return [_schema_fault("invalid_schema", problem)]
    if violations and isinstance(named, str) and not known:
        violations.append(_remote_fault(named))
    return violations


def specific(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Replace "matches none of the alternatives" by the faults of the one that was meant."""
    for error in errors:
        if error.validator not in ("oneOf", "anyOf") or not error.context:
            yield error
            continue
        branches: dict[object, list[ValidationError]] = {}
        for inner in error.context:
            branch = inner.relative_schema_path[0] if inner.relative_schema_path else 0
            branches.setdefault(branch, []).append(inner)
        meant = [faults for faults in branches.values() if not any(map(_rules_out, faults))]
        tags = [fault for fault in error.context if fault.validator == "const" and _rules_out(fault)]
        if len(meant) == 1:
            yield from specific(meant[0])
        elif not meant and tags:
            tags[0].message = f"{tags[0].instance!r} is not one of {[tag.validator_value for tag in tags]}"
            yield tags[0]
        else:
            yield best_match(error.context)


def _rules_out(fault: ValidationError) -> bool:
    depth = len(fault.relative_path)
    return (fault.validator == "const" and depth == 1) or (fault.validator == "type" and depth == 0)


def _violation(error: ValidationError) -> Violation:
    keyword = re.sub(r"(?=[A-Z])", "_", str(error.validator or "false").lstrip("$")).lower()
    message = f"{shortened(error.message)}. Follow the output schema."
    return Violation("schema", keyword, pointer(*error.absolute_path), message)


def shortened(message: str) -> str:
    half = _LONGEST_MESSAGE // 2
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]} ... {message[-half:]}"


def _schema_fault(code: str, problem: str) -> Violation:
    return Violation("schema", code, "", f"the tool's author must fix the output schema, which {problem}")


def _remote_fault(reference: object) -> Violation:
    return _schema_fault(
        "unresolvable_ref",
        f"refers to {shortened(str(reference))}. Remote documents are never fetched: put it under $defs.",
    )


def _pattern_fault(pattern: object) -> Violation:
    return _schema_fault(
        "unsupported_pattern",
        f"has a pattern that Python's re module cannot compile: {shortened(str(pattern))}. "
        "Write \\p{..} classes as explicit ranges.",
    )
