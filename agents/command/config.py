"""The agent command as local configuration: outside every home, so that no sync or clone can bring one.

The ledger holds only a command's fingerprint. To run, a command must be here and be approved there.
"""

import hashlib
import json
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.protocol.screening import secret_in
from t2a.store import disk
from t2a.store.errors import InputError
from t2a.store.home import Home

ENVIRONMENT_VARIABLE = "T2A_AGENT"
DEFAULT_TIMEOUT_SECONDS = 300.0


class AgentCommand(NamedTuple):
    argv: tuple[str, ...]
    timeout: float
    unattended: bool
    """A standing grant: it is launched without a further approval."""
    salt: str
    """Keeps the fingerprint from confirming a guess at the arguments."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.exported().encode()).hexdigest()

    def exported(self) -> str:
        return json.dumps(self._asdict())


def new_command(argv: Sequence[str], timeout: float, unattended: bool) -> AgentCommand:
    if isinstance(argv, str) or not argv or not argv[0].strip() or any("\0" in word for word in argv):
        raise InputError("Give the program and each argument on its own, as in `t2a agent set -- claude -p`.")
    if " " in argv[0] and not os.path.dirname(argv[0]):
        raise InputError(f"No shell is used, so leave out the quotes: `t2a agent set -- {argv[0]}`.")
    if not (math.isfinite(timeout) and timeout > 0):
        raise InputError("The timeout must be a number of seconds above 0.")
    if secret_in(" ".join(argv)):
        raise InputError("The command holds a secret. Let the program read it from its environment instead.")
    return AgentCommand(tuple(map(_pinned, argv)), float(timeout), unattended, os.urandom(16).hex())


def local_folder(home: Home, kind: str) -> Path:
    """Return the folder for one kind of this machine's own settings for a home."""
    named = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME", "")
    base = Path(named) if os.path.isabs(named) else Path.home() / ".config"
    return base / "t2a" / kind / _short_hash(os.path.realpath(home.path))


def path_of(home: Home, fingerprint: str) -> Path:
    # A folder for each home, so that another ledger cannot borrow what was approved in this one.
    return local_folder(home, "agents") / f"{_short_hash(fingerprint)}.json"


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def save(home: Home, command: AgentCommand) -> None:
    path = path_of(home, command.fingerprint)
    try:
        disk.make_private(path.parent)
        disk.replace_file(path, command.exported().encode() + b"\n")
    except OSError as error:
        remedy = "Make it writable, or set XDG_CONFIG_HOME."
        raise InputError(f"Cannot write {path}: {error.strerror}. {remedy}") from None


def load(home: Home, fingerprint: str) -> AgentCommand | None:
    """Read a command from this machine, or return None. Raises InputError if its file was edited."""
    if (exported := from_environment()) and exported.fingerprint == fingerprint:
        return exported
    path = path_of(home, fingerprint)
    if not os.path.isfile(path):
        return None
    command = _parse(path.read_bytes())
    if command is None or command.fingerprint != fingerprint:
        raise InputError(
            f"{path} is not the agent command that was approved, so it will not be run. "
            "Make the change with `t2a agent set`, and have it approved."
        )
    return command


def from_environment() -> AgentCommand | None:
    text = os.environ.get(ENVIRONMENT_VARIABLE, "").strip()
    command = _parse(text)
    if text and command is None:
        raise InputError(f"{ENVIRONMENT_VARIABLE} must hold the line that `t2a agent export` prints.")
    return command


def _parse(text: bytes | str) -> AgentCommand | None:
    try:
        fields = parse_json(text)
        return AgentCommand(**fields | {"argv": tuple(fields["argv"]), "timeout": float(fields["timeout"])})
    except (ValueError, KeyError, TypeError, OverflowError):
        return None


def _pinned(word: str) -> str:
    """Make a file's path absolute. In another folder, `agent.py` would name a file that nobody approved."""
    is_path = "." in word or os.sep in word
    return os.path.abspath(word) if is_path and os.path.isfile(word) else word
