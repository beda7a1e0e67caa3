"""Run the user's agent program once: a prompt on stdin, an answer on stdout, and an outcome in every case."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event, Thread
from typing import IO, Any, Literal, NamedTuple

from t2a.agents.command.config import AgentCommand
from t2a.agents.command.extract_json import AgentReportedError, extract_answer, printed_text
from t2a.capsule.protocol.limits import CAPSULE_FILE_BYTES

STDERR_TAIL_BYTES = 2000
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 2.0


class AgentRun(NamedTuple):
    """How a run ended. Its texts come from the program: scan them for secrets before recording them."""

    status: Literal["answered", "no_json", "failed", "timeout", "too_large", "not_found", "cancelled"]
    message: str = ""
    """The cause and the remedy; empty when answered."""
    answer: str = ""
    """The JSON as the agent wrote it; for `no_json`, what it wrote instead."""
    exit_code: int | None = None
    stderr_tail: str = ""


class _Tail:
    """Drains a pipe on a thread, so that the program never blocks, and keeps the last `limit` bytes."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        self.is_cut, self._kept = False, bytearray()
        self._thread = Thread(target=self._drain, args=(pipe, limit), daemon=True)
        self._thread.start()

    def _drain(self, pipe: IO[bytes], limit: int) -> None:
        with pipe:
            while chunk := pipe.read(65536):
                self._kept += chunk
                self.is_cut |= len(self._kept) > limit
                del self._kept[:-limit]

    def finish(self) -> str:
        """Return the text. A line that was cut is dropped, as half of a secret would get past the scan."""
        self._thread.join(_DRAIN_SECONDS)
        text = printed_text(bytes(self._kept))
        return (text.partition("\n")[2] if self.is_cut else text).strip()


def run_agent(
    command: AgentCommand, prompt: str, cancel: Event, cwd: Path | None, keys: Collection[str]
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
    # Files would not do: a script that writes to /dev/stdout twice would empty it the second time.
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    try:
        with _process_tree(argv, cwd=cwd, env=env, bufsize=0, **pipes) as process:
            assert process.stdout and process.stderr
            Thread(target=_feed, args=(process.stdin, prompt), daemon=True).start()
            stdout = _Tail(process.stdout, CAPSULE_FILE_BYTES)
            stderr = _Tail(process.stderr, STDERR_TAIL_BYTES)
            stopped = _wait(process, command, cancel, stdout)
    except (OSError, ValueError) as error:
        return AgentRun("failed", f"Could not start {name}: {error}. Check the agent command.")
    output, stderr_tail = stdout.finish(), stderr.finish()
    if stdout.is_cut:
        remedy = "Turn off its verbose output."
        stopped = AgentRun("too_large", f"{name} printed more than {CAPSULE_FILE_BYTES:,} bytes. {remedy}")
    outcome = stopped or _judge(name, process.returncode, output, stderr_tail, keys)
    return outcome._replace(stderr_tail=stderr_tail)


@contextmanager
def _process_tree(argv: Sequence[str], **options: Any) -> Iterator[Popen[Any]]:
    """Run `argv`, with the `options` of Popen. Leaving the block ends it, and all that it started."""
    if sys.platform == "win32":
        process = Popen(argv, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
        try:
            yield process
        finally:
            if process.poll() is None:
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
                process.kill()
                process.wait()
    else:
        reading, writing = os.pipe()
        watchdog = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py")), str(reading)]
        with open(reading, "rb"), open(writing, "wb") as lifeline:
            process = Popen([*watchdog, *argv], pass_fds=[reading], start_new_session=True, **options)
            try:
                yield process
            finally:
                lifeline.close()
                process.wait()


def _feed(pipe: IO[bytes], prompt: str) -> None:
    rest = memoryview(prompt.encode(errors="replace"))
    with suppress(OSError), pipe:  # A program may exit without reading its input.
        while rest:
            rest = rest[pipe.write(rest) :]


def _wait(process: Popen[Any], command: AgentCommand, stop: Event, stdout: _Tail) -> AgentRun | None:
    """Wait until the program exits or prints too much. Return a cancellation or timeout if it comes first."""
    name, deadline = command.argv[0], time.monotonic() + command.timeout
    while process.poll() is None and not stdout.is_cut:
        if stop.is_set():
            return AgentRun("cancelled", f"{name} was cancelled.")
        if time.monotonic() >= deadline:
            remedy = "Raise the timeout, or check that it reads stdin."
            return AgentRun("timeout", f"{name} gave no answer in {command.timeout:g} seconds. {remedy}")
        stop.wait(_POLL_SECONDS)
    return None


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
