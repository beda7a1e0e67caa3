"""Turn any JSON value into a record, or into violations that say why it is not one."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from t2a.constraints.model.records import AgentProposal, RecordEnvelope, TaskSpec
from t2a.constraints.model.violation import Violation, pointer

MAX_DEPTH = 64

Location = tuple[str | int, ...]

# For each field, the check that answers for it and the value that stands in when it is malformed.
_FIELDS: dict[str, tuple[str, object]] = {
    "envelope": ("envelope", dict.fromkeys(RecordEnvelope.model_fields, "")),
    "task_id": ("task_mismatch", ""),
    "child_agent_id": ("authority", ""),
    "child_role": ("authority", ""),
    "proposal_kind": ("proposal_kind", ""),
    "claim": ("claim", ""),
    "evidence": ("evidence", ()),
    "evidence_provenance": ("evidence", ()),
    "patch_hunks": ("patch_hunk", ()),
    "proposed_scopes": ("scope", ()),
    "proposed_outputs": ("forbidden_output", ()),
    "required_anchor_text": ("anchor", ""),
    "test_commands": ("test", ()),
    "confidence": ("confidence", 0.0),
    "metadata": ("metadata_leak", {}),
}
_EXPECTED = {
    "string_type": "a string",
    "tuple_type": "a list",
    "float_type": "a number",
    "bool_type": "true or false",
    "dict_type": "an object",
    "model_type": "an object",
}


def read_task(value: object) -> tuple[TaskSpec | None, list[Violation]]:
    try:
        return TaskSpec.model_validate(_fields(value)), []
    except ValidationError as error:
        return None, [_violation("sanitized_task", fault, "task") for fault in error.errors()]


def read_proposal(value: object) -> tuple[AgentProposal | None, list[Violation]]:
    """Parse a proposal. Malformed fields are reported and blanked, so that the others can be checked."""
    fields = _fields(value)
    if not isinstance(fields, dict):
        return None, [Violation("envelope", "wrong_type", "", "The proposal must be a JSON object.")]
    violations = []
    if any(len(at) > MAX_DEPTH for at, _ in walk(fields.get("metadata"))):
        message = f"Nest metadata at most {MAX_DEPTH} levels deep."
        violations.append(Violation("metadata_leak", "too_deep", "/metadata", message))
    try:
        return AgentProposal.model_validate(fields), violations
    except ValidationError as error:
        blanks = {}
        for fault in error.errors():
            name = str(fault["loc"][0])
            check, blanks[name] = _FIELDS[name]
            violations.append(_violation(check, fault))
    return AgentProposal.model_validate(fields | blanks), violations


def walk(value: object, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Yield every value with its location, without recursion, down to one level past MAX_DEPTH."""
    pending = [(at, value)]
    while pending:
        location, item = pending.pop()
        item = _fields(item)
        yield location, item
        if len(location) - len(at) > MAX_DEPTH:
            continue
        if isinstance(item, dict):
            pending += [((*location, str(key)), child) for key, child in reversed(item.items())]
        elif isinstance(item, list | tuple):
            pending += [((*location, index), item[index]) for index in reversed(range(len(item)))]


def _fields(value: object) -> object:
    if isinstance(value, BaseModel):
        return dict(vars(value))
    return dict(value) if isinstance(value, Mapping) and not isinstance(value, dict) else value


def _violation(check: str, fault: ErrorDetails, *root: str) -> Violation:
    at, kind = (*root, *fault["loc"]), fault["type"]
    if kind == "missing":
        return Violation(check, "missing_field", pointer(*at), f"Add the required field {at[-1]!r}.")
    message = f"This must be {_EXPECTED[kind]}." if kind in _EXPECTED else f"{fault['msg']}."
    return Violation(check, "too_many" if kind == "too_long" else "wrong_type", pointer(*at), message)
