"""A capsule as files in a folder: the T2A protocol, with no ledger."""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from t2a.capsule.protocol.json_text import BadJson, dump_json, parse_json
from t2a.capsule.protocol.limits import CAPSULE_BYTES, CAPSULE_FILE_BYTES, CAPSULE_INPUT_FILES
from t2a.capsule.protocol.verdict import Verdict
from t2a.constraints.model.violation import Violation
from t2a.store import disk
from t2a.store.errors import InputError

PROTOCOL_VERSION = "0.1"
TASK_FILE = "task.json"
DEFAULT_FILES = {
    "prompt": "prompt.md",
    "input": "input.json",
    "inputs": "inputs",
    "output_schema": "output.schema.json",
    "output": "output.json",
    "validation": "validation.json",
}
TASK_DIR = "{task_dir}"
"""Stands for the folder in a declared command, so that a capsule can be moved or made again elsewhere."""


class BadCapsule(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.violation = Violation("limit" if code == "too_large" else "capsule", code, "", message)


class Handoff(NamedTuple):
    """A capsule that waits for its answer."""

    task_id: str
    task_dir: Path
    files: Mapping[str, bytes]

    def to_json(self, *, inline: bool = False) -> dict[str, Any]:
        result: dict[str, Any] = {
            "type": "t2a.handoff",
            "t2a_version": PROTOCOL_VERSION,
            "task_id": self.task_id,
            "local": {"task_dir": str(self.task_dir), "task_file": str(self.task_dir / TASK_FILE)},
        }
        if inline:
            result["capsule"] = _inline_capsule(self.files)
        return result


def _inline_capsule(files: Mapping[str, bytes]) -> dict[str, Any]:
    """Give a capsule's contents as JSON, for a caller that has no access to the folder."""
    names = declared_files(parse_json(files[TASK_FILE]))
    capsule = {
        "prompt": files.get(names["prompt"], b"").decode(errors="replace"),
        "input": parse_json(files.get(names["input"], b"null")),
        "output_schema": parse_json(files[names["output_schema"]]),
    }
    for role, prefix in (("inputs", names["inputs"] + "/"), ("local", "local/")):
        if found := {path.removeprefix(prefix): files[path] for path in files if path.startswith(prefix)}:
            capsule[role] = {path: content.decode(errors="replace") for path, content in found.items()}
    return capsule


def task_file(
    task_id: str, tool: str, paths: Iterable[str], validate: Sequence[str], resume: Sequence[str]
) -> bytes:
    """Write the task.json of a capsule that holds these paths."""
    present = {path.split("/")[0] for path in paths} | {DEFAULT_FILES["output"], DEFAULT_FILES["validation"]}
    files = {role: name for role, name in DEFAULT_FILES.items() if name in present}
    readable = [name for role, name in files.items() if role != "output"]
    return dump_json(
        {
            "t2a_version": PROTOCOL_VERSION,
            "task_id": task_id,
            "tool": {"name": tool},
            "files": files,
            "permissions": {"read": readable, "write": [files["output"]], "network": False},
            "validate": {"command": list(validate)},
            **({"resume": {"command": list(resume)}} if resume else {}),
        }
    )


def declared_files(task: Any) -> dict[str, str]:
    """Map each role to the path of its file. Raises BadCapsule for a path that leaves the folder."""
    declared = task.get("files") if isinstance(task, dict) else None
    names = dict(DEFAULT_FILES)
    for role, path in declared.items() if isinstance(declared, dict) else ():
        if isinstance(path, str):
            relative = safe_path(path)
            if role in names:
                names[role] = relative
    if len({TASK_FILE, *names.values()}) != len(names) + 1:
        raise BadCapsule("path_reused", f"{TASK_FILE} gives two files one name. Give each its own.")
    return names


def safe_path(path: str) -> str:
    posix = PurePosixPath(path.replace("\\", "/"))
    leaves = posix.is_absolute() or PureWindowsPath(path).drive or ".." in posix.parts
    if leaves or not posix.parts or not path.isprintable():
        raise BadCapsule("path_escape", f"{path[:200]!r} leads out of the capsule. Use a path inside it.")
    return posix.as_posix()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    disk.make_private(folder.parent)
    disk.make_private(folder)
    for path, content in files.items():
        target = folder / safe_path(path)
        if "/" in path:
            _require_inside(folder, target.parent)
            os.makedirs(target.parent, exist_ok=True)
        disk.replace_file(target, content)


class CapsuleFolder:
    """A capsule as it is on disk now. A fault in it is kept in `violations`, not raised."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = folder_named(path)
        self.task: dict[str, Any] = {}
        self.names = dict(DEFAULT_FILES)
        self.files: dict[str, bytes] = {}
        """What the tool wrote, by path: everything but the output and the report."""
        self.violations: list[Violation] = []
        self.exists = os.path.lexists(self.path / TASK_FILE)
        if self.exists:
            try:
                self._read()
            except BadCapsule as fault:
                self.violations.append(fault.violation)

    @property
    def declared_id(self) -> str:
        declared = self.task.get("task_id")
        return declared if isinstance(declared, str) else self.path.name

    def require_present(self) -> None:
        if not self.exists:
            cause = f"holds no {TASK_FILE}" if self.path.is_dir() else "is not a folder"
            raise InputError(f"{self.path} {cause}. Give the task_dir that the handoff printed.")

    def output(self) -> tuple[bytes | None, list[Violation]]:
        return self.content_of(self.names["output"])

    def content_of(self, name: str) -> tuple[bytes | None, list[Violation]]:
        """Read a file, cut one byte past the limit. Without one, return None and any fault to blame."""
        try:
            return self._file(name), []
        except BadCapsule as fault:
            return None, [fault.violation]

    def report(self, verdict: Verdict) -> Verdict:
        """Write a verdict into the folder, and return it. Nothing trusts that copy, so the write may fail."""
        if self.exists and verdict.status != "pending":
            with suppress(OSError, BadCapsule):
                target = self.path / self.names["validation"]
                _require_inside(self.path, target.parent)
                disk.replace_file(target, dump_json(verdict.to_json()))
        return verdict

    def _read(self) -> None:
        self._keep(TASK_FILE)
        try:
            task = parse_json(self.files.get(TASK_FILE, b""))
        except BadJson as error:
            raise BadCapsule("invalid_task", f"{TASK_FILE}: {error}") from None
        if not (isinstance(task, dict) and task.get("task_id") and isinstance(task["task_id"], str)):
            raise BadCapsule("invalid_task", f"{TASK_FILE} must be an object with a task_id string. Add one.")
        self.task = task
        if "t2a_version" not in task:
            raise BadCapsule("invalid_task", f'{TASK_FILE} has no t2a_version. Add "t2a_version": "0.1".')
        if not str(task["t2a_version"]).startswith("0."):
            message = f"{TASK_FILE} has a t2a_version other than 0.x. Upgrade t2a-ledger, or correct it."
            raise BadCapsule("unsupported_version", message)
        self.names = declared_files(task)
        for role in ("prompt", "input", "inputs", "output_schema"):
            self._keep(self.names[role])
        if (schema := self.names["output_schema"]) not in self.files:
            raise BadCapsule("missing_file", f"{schema} is missing. Issue the capsule again.")

    def _keep(self, name: str) -> None:
        target = self.path / name
        _require_inside(self.path, target)
        if target.is_dir():
            for child in sorted(os.listdir(target)):
                # A link to a folder in the capsule adds nothing, and could form a loop.
                if (target / child).is_symlink() and (target / child).is_dir():
                    _require_inside(self.path, target / child)
                else:
                    self._keep(safe_path(f"{name}/{child}"))
        elif (content := self._file(name)) is not None:
            if len(content) > CAPSULE_FILE_BYTES:
                message = f"{name} is over the limit of {CAPSULE_FILE_BYTES >> 20} MiB. Make it smaller."
                raise BadCapsule("too_large", message)
            self.files[name] = content
            if len(self.files) > CAPSULE_INPUT_FILES or sum(map(len, self.files.values())) > CAPSULE_BYTES:
                most = f"{CAPSULE_INPUT_FILES:,} files or {CAPSULE_BYTES >> 20} MiB"
                raise BadCapsule("too_large", f"the capsule holds over {most}. Split the task.")

    def _file(self, name: str) -> bytes | None:
        target = self.path / name
        _require_inside(self.path, target)
        try:
            # Reading a pipe or a device could wait for ever.
            if not stat.S_ISREG(target.stat().st_mode):
                raise BadCapsule("not_a_file", f"{name} is not a plain file. Replace it with one.")
            with target.open("rb") as file:
                return file.read(CAPSULE_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(
                f"Cannot read {target}: {error.strerror}. Make it readable and try again."
            ) from None


def folder_named(path: str | os.PathLike[str]) -> Path:
    """Find the capsule's folder, even if a person named its task.json or output.json."""
    absolute = Path(os.path.abspath(path))
    return absolute.parent if absolute.name in (TASK_FILE, DEFAULT_FILES["output"]) else absolute


def _require_inside(folder: Path, target: Path) -> None:
    if not Path(os.path.realpath(target)).is_relative_to(os.path.realpath(folder)):
        name = target.relative_to(folder).as_posix()
        raise BadCapsule("path_escape", f"{name} links out of the capsule. Replace it with a plain file.")
