"""Keep secrets out of the ledger: every text is scanned before it is appended."""

import json
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from t2a.capsule.protocol.decoding import decode_text
from t2a.constraints.model.violation import Violation
from t2a.store.errors import T2AError

WITHHELD = "(not shown: it holds what looks like a secret)"
_as_json = partial(json.dumps, ensure_ascii=False)


class IncompleteCopy(T2AError):
    """Raised after a command has printed a copy of stored data, so that nobody takes it for a whole one."""

    def __init__(self, how_to_purge: str) -> None:
        super().__init__(
            "What looks like a secret was withheld, so this output is not a whole copy. Change the secret, "
            f"and erase it: {how_to_purge}. If it is no secret, add --with-secrets."
        )


def withheld_if_secret(text: str) -> str:
    """Keep a stored text from a reader if it holds a secret, which an older scanner may have let in."""
    return WITHHELD if _kind_in(text) else text


def without_secrets(value: Any) -> Any:
    """Withhold the parts of a JSON value that hold a secret. A field's name can make its value one."""
    if not _kind_in(_as_json(value)):
        return value
    if isinstance(value, dict):
        return dict(_screened_field(withheld_if_secret(name), part) for name, part in value.items())
    return list(map(without_secrets, value)) if isinstance(value, list | tuple) else WITHHELD


def _screened_field(name: str, value: Any) -> tuple[str, Any]:
    is_secret = isinstance(value, str) and _kind_in(_as_json({name: value}))
    return name, WITHHELD if is_secret else without_secrets(value)


def secret_in(text: bytes | str, where: str = "it") -> Violation | None:
    """Return a violation if a text holds a secret. It names the kind of secret, and never quotes it."""
    kind = _kind_in(text)
    if kind is None:
        return None
    message = f"{where} holds {kind}, so it was not stored. Leave the secret out, or say where it is kept."
    return Violation("secret", "secret_found", "", message)


@lru_cache(maxsize=1)  # An input or a proposal is scanned, and then screened as it is appended.
def _kind_in(text: bytes | str) -> str | None:
    from t2a.constraints.secrets.scan import find_secret

    readings = [text] if isinstance(text, str) else [text.decode(errors="replace")]
    if isinstance(text, bytes) and b"\0" in text:
        with suppress(ValueError):
            readings.append(decode_text(text))
    return next(filter(None, map(find_secret, readings)), None)


def screen(text: bytes) -> None:
    """Raise if a text holds a secret. This catches one that a tool derived from input that had passed."""
    if violation := secret_in(text, "A text to be recorded"):
        raise T2AError(violation.message)
