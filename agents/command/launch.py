"""Run the user's agent program once: a prompt on stdin, an answer on stdout, and an outcome in every case."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal, NamedTuple

from t2a.agents.command.config import AgentCommand
from t2a.agents.command.extract_json import AgentReportedError, extract_answer, printed_text
from t2a.capsule.protocol.limits import CAPSULE_FILE_BYTES

STDERR_TAIL_BYTES = 2000
_POLL_SECONDS = 0.05


class AgentRun(NamedTuple):
    """How a run ended. Its texts come from the program: scan them for secrets before recording them."""

    status: Literal["answered", "no_json", "failed", "timeout", "too_large", "not_found", "cancelled"]
    message: str = ""
    """The cause and the remedy; empty when answered."""
    answer: str = ""
    """The JSON as the agent wrote it; for `no_json`, what it wrote instead."""
    exit_code: int | None = None
    stderr_tail: str = ""


def run_agent(
    command: AgentCommand, prompt: str, cancel: threading.Event, cwd: Path | None, keys: Collection[str]
) -> AgentRun:
    """Run a command with no shell. The answer's expected `keys` tell it from other JSON in the chatter."""
    name, *arguments = command.argv
    if cancel.is_set():
        return AgentRun("cancelled", "Cancelled before the agent command started.")
    is_path = bool(os.path.dirname(name))
    program = shutil.which(os.path.join(cwd or "", os.path.expanduser(name)) if is_path else name)
    if program is None:
        remedy = "Install it, or give its full path."
        return AgentRun("not_found", f"{name!r} was not found, or is not executable. {remedy}")
    argv = [os.path.abspath(program), *arguments]
    # A capsule is no user's prompt, and must reach the program without memory added.
    env = {**os.environ, "T2A_NO_HOOKS": "1"}
    try:
        # Unlike pipes, files never make either side wait for the other.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            with _process_tree(argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr) as process:
                stopped = _wait(process, command, cancel, stdout, stderr)
            output, stderr_tail = _tail(stdout, CAPSULE_FILE_BYTES), _tail(stderr, STDERR_TAIL_BYTES)
    except (OSError, ValueError) as error:
        return AgentRun("failed", f"Could not start {name}: {error}. Check the agent command.")
    outcome = stopped or _judge(name, process.returncode, output, stderr_tail, keys)
    return outcome._replace(stderr_tail=stderr_tail)


@contextmanager
def _process_tree(argv: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Run `argv`, with the `options` of Popen. Leaving the block ends it, and all that it started."""
    if sys.platform == "win32":
        with subprocess.Popen(argv, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
                    process.kill()
    else:
        reading, writing = os.pipe()
        watchdog = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py")), str(reading)]
        with open(reading, "rb"), open(writing, "wb") as lifeline:
            process = subprocess.Popen(
                [*watchdog, *argv], pass_fds=[reading], start_new_session=True, **options
            )
            try:
                yield process
            finally:
                lifeline.close()
                process.wait()


def _wait(
    process: subprocess.Popen[bytes], command: AgentCommand, cancel: threading.Event, *outputs: IO[bytes]
) -> AgentRun | None:
    """Wait for the program to exit and return None, or else return the reason to stop it."""
    name, deadline = command.argv[0], time.monotonic() + command.timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if any(os.fstat(file.fileno()).st_size > CAPSULE_FILE_BYTES for file in outputs):
            remedy = "Turn off its verbose output."
            return AgentRun("too_large", f"{name} printed more than {CAPSULE_FILE_BYTES:,} bytes. {remedy}")
        if process.returncode is not None:
            return None
        if cancel.is_set():
            return AgentRun("cancelled", f"{name} was cancelled.")
        if time.monotonic() >= deadline:
            remedy = "Raise the timeout, or check that it reads stdin."
            return AgentRun("timeout", f"{name} gave no answer in {command.timeout:g} seconds. {remedy}")


def _tail(file: IO[bytes], limit: int) -> str:
    """Read the end of a file. A line that was cut is dropped, as half of a secret would get past the scan."""
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - limit))
    text = printed_text(file.read(limit))
    return (text.partition("\n")[2] if start else text).strip()


def _judge(name: str, code: int, output: str, stderr_tail: str, keys: Collection[str]) -> AgentRun:
    try:
        answer, problem = extract_answer(output, keys)
    except AgentReportedError as error:
        return AgentRun("failed", f"{name} reported an error: {error}", exit_code=code)
    if code == 0:
        return AgentRun("no_json" if problem else "answered", problem and f"{name} {problem}", answer, code)
    last_words = (stderr_tail or answer).strip().rpartition("\n")[2]
    cause = f": {last_words}" if 0 < len(last_words) <= STDERR_TAIL_BYTES else ". Run it by hand to see why."
    return AgentRun("failed", f"{name} exited with code {code}{cause}", exit_code=code)
