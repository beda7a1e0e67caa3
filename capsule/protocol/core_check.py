"""Hold an answer against its capsule's limits and schema, with no ledger."""

from functools import lru_cache
from typing import Any

from t2a.capsule.protocol import limits
from t2a.capsule.protocol.folder import CapsuleFolder
from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Verdict
from t2a.constraints.model.violation import Violation

_own_schema = lru_cache(maxsize=8)(parse_json)


def reason_to_withhold(output: bytes) -> Violation | None:
    """Say why an answer may not even be recorded: it is too large, or holds a secret."""
    if len(output) > limits.CAPSULE_FILE_BYTES:
        message = f"it is over the limit of {limits.CAPSULE_FILE_BYTES >> 20} MiB. Give a shorter answer."
        return Violation("limit", "too_large", "", message)
    return secret_in(output)


def check_core(
    output: bytes, schema: bytes | None, *, is_trusted: bool = False
) -> tuple[Any, list[Violation]]:
    """Parse an answer, and return it with its faults as JSON and under the schema."""
    try:
        answer = parse_json(output)
    except BadJson as error:
        return None, [error.violation]
    if schema is None:
        return answer, []
    try:
        parsed = (_own_schema if is_trusted else parse_json)(schema)
    except BadJson as error:
        message = f"the tool's author must fix the output schema: {error}"
        return answer, [Violation("schema", "invalid_schema", "", message)]
    from t2a.capsule.protocol.schema_check import check_against

    return answer, check_against(parsed, answer, is_trusted=is_trusted)


def check_folder(folder: CapsuleFolder, output: bytes | None = None) -> tuple[Verdict, Any]:
    """Validate a capsule with no ledger, and return the verdict with the parsed answer."""
    folder.require_present()
    answer, violations = None, folder.violations
    if output is None and not violations:
        output, violations = folder.output()
    if output is not None and not violations:
        if withheld := reason_to_withhold(output):
            violations = [withheld]
        else:
            answer, violations = check_core(output, folder.files[folder.names["output_schema"]])
    task_id = "withheld" if secret_in(folder.declared_id) else folder.declared_id[:200]
    if violations:
        return folder.report(Verdict("rejected", task_id, tuple(violations))), answer
    return folder.report(Verdict("pending" if output is None else "accepted", task_id)), answer
