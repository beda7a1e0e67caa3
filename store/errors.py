"""Errors that reach a user. Each message gives the cause and the remedy."""

import errno
import os
import sys
from pathlib import Path

REPAIR_REMEDY = (
    "Run `t2a repair`, followed by a remote or a backup file if you have one; it keeps what it sets aside."
)


class T2AError(Exception):
    """The base of every error that t2a raises on purpose."""

    exit_code = 1


class InputError(T2AError):
    """Wrong usage, or input that is missing or past a limit."""

    exit_code = 2


class UnknownId(InputError):
    """An id that names nothing in this home. A caller can use `name` to suggest what else it may be."""

    def __init__(self, kind: str, name: str) -> None:
        super().__init__(
            f"This home has no {kind} {name!r}. `t2a log` lists them; --home chooses another home."
        )
        self.name = name


class StoreError(T2AError):
    """The store cannot be used: locked, read-only, full, damaged or of a newer format."""

    exit_code = 4


class Locked(StoreError):
    def __init__(self, home: Path, seconds: float) -> None:
        super().__init__(
            f"{home} is locked: another t2a process has been writing for {seconds:g} seconds. "
            "Wait for it, or end it. Ending it loses no write that was reported as done."
        )


class NewerFormat(StoreError):
    def __init__(self, what: str) -> None:
        super().__init__(f"This ledger {what}. Upgrade t2a-ledger; the ledger was not changed.")


class Damage(StoreError):
    """History that t2a did not write this way."""

    def __init__(self, cause: str, event: str | None = None, remedy: str = "") -> None:
        remedy = f"{remedy} Otherwise: {REPAIR_REMEDY}" if remedy else REPAIR_REMEDY
        where = f"event {event[:12]}: " if event else ""
        super().__init__(f"The ledger is damaged: {where}{cause}. {remedy}")
        self.cause = cause
        self.event = event


class MissingObject(Damage):
    """A Git object is lost or corrupt. That is no event's fault, and another copy may still have it."""

    def __init__(self, git_id: str, event: str | None = None) -> None:
        super().__init__(f"Git object {git_id} is missing or corrupt", event)
        self.git_id = git_id


class MissingText(Damage):
    def __init__(self, event: str, name: str) -> None:
        super().__init__(f"its text {name} is missing, and no approved purge names it", event)
        self.text = event, name


class ProjectionFailed(StoreError):
    """One record type's state cannot be derived. The events, and every other type, are not affected."""

    def __init__(self, projection: str, event: str, error: str) -> None:
        self.projection, self.event, self.error = projection, event, error
        self.cause = f"its data makes no sense as {projection} ({error})"
        super().__init__(
            f"The state of {projection} cannot be derived from event {event[:12]} ({error}). The ledger "
            f"and its other records can still be used. `t2a show {event[:12]}` prints the event, and "
            "`t2a verify` says whether it passed its checks."
        )


class Rollback(StoreError):
    def __init__(self, last_seen: str) -> None:
        super().__init__(
            f"The ledger was rolled back: its head does not descend from event {last_seen[:12]}, the last "
            "one seen here. Run `t2a repair` to bring the lost events back, or `t2a replay "
            "--accept-rollback` to go on without them."
        )


class UnfinishedPurge(StoreError):
    def __init__(self, home: Path, failure: StoreError) -> None:
        super().__init__(
            f"The purge is recorded but unfinished, so {home} may still hold copies of its text. The next "
            "t2a command that can write there finishes it, as `t2a verify` does; it needs no new approval. "
            f"What stopped it: {failure}"
        )


class InUse(PermissionError):
    """Windows would not replace or delete a file, since another program has it open."""


class HeadMoved(Exception):
    """Another program moved the branch during a write, which is then tried again."""


class WrongCache(Exception):
    """The cache disagrees with Git, and is then rebuilt."""


def read_only(home: Path) -> StoreError:
    return StoreError(
        f"Cannot write to {home}: it is read-only. Give your user write access, or choose another home with "
        f"--home or T2A_HOME. {_sandbox_remedy(home)}"
    )


def _sandbox_remedy(home: Path) -> str:
    """Say how to get past the sandbox of the host that runs this command. Each sets a variable."""
    if os.environ.get("CLAUDECODE"):
        settings = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", "settings.json")
        return f"For Claude Code's sandbox, add {home} to `sandbox.filesystem.allowWrite` in {settings}."
    if os.environ.get("GEMINI_CLI"):
        return f"For Gemini CLI's sandbox, add {home} to `tools.sandboxAllowedPaths` in its settings."
    if os.environ.get("CURSOR_AGENT"):
        return "From Cursor's sandbox, use t2a's MCP tools, which run outside it."
    return f"For Codex's sandbox, {codex_setting(home)}"


def codex_setting(home: Path) -> str:
    import json

    root = json.dumps(str(home), ensure_ascii=False)  # As TOML quotes it.
    config = os.path.join(os.environ.get("CODEX_HOME") or "~/.codex", "config.toml")
    # Codex ignores a writable root that does not exist.
    create = "" if os.path.isdir(home) else "create that folder and "
    return f"{create}add `writable_roots = [{root}]` under `[sandbox_workspace_write]` in {config}."


def disk_full(home: Path) -> StoreError:
    return StoreError(
        f"Cannot write to {home}: the disk is full. Nothing stored was lost; free some space and try again."
    )


def explain(error: OSError, home: Path) -> StoreError:
    if isinstance(error, InUse):
        return StoreError(
            f"Cannot change {error.filename}: another program has it open. Nothing stored was lost. Let a "
            "running `t2a verify`, `sync` or `backup` end, or close that program, and try again."
        )
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return read_only(home)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return disk_full(home)
    if error.errno in (errno.ENOTDIR, errno.EEXIST):
        return StoreError(
            f"Cannot use {home}: a file stands where a folder belongs ({error.filename}). "
            "Move it, or choose another home with --home or T2A_HOME."
        )
    return StoreError(f"Cannot use {home}: {error}. Nothing stored was lost; check the disk and try again.")


def shell_words(*words: object) -> str:
    """Quote words as a command that the user can paste, such as a remedy."""
    import shlex
    import subprocess

    parts = [str(word) for word in words]
    return subprocess.list2cmdline(parts) if sys.platform == "win32" else shlex.join(parts)
