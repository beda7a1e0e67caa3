import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from support.chat_server import llm_agent
from t2a.agents.command import launch
from t2a.agents.command.config import AgentCommand
from t2a.agents.command.prompt import render_prompt

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Starts one ordinary child and one in a session of its own, as agents do for their shell tools.
FAMILY = """
import os, signal, subprocess, sys, time
sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
pids = [os.getpid(), *(subprocess.Popen(sleeper, start_new_session=own).pid for own in (False, True))]
{before}
open("pids.tmp", "w").write(" ".join(map(str, pids))); os.rename("pids.tmp", "pids")
{after}
"""


def run_agent(argv, prompt, *, timeout=300, cancel=None, cwd=None):
    command = AgentCommand(tuple(argv), timeout, unattended=False, salt="")
    return launch.run_agent(command, prompt, cancel or threading.Event(), cwd, ())


def python(code, *arguments):
    return [sys.executable, "-S", "-c", code, *arguments]


def family(after="time.sleep(60)", before=""):
    return python(FAMILY.format(before=before, after=after))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def survivors():
    pids = Path("pids").read_text().split()
    assert len(pids) == 3
    return [pid for pid in pids if Path("/proc", pid).exists()]


def test_a_prompt_larger_than_a_pipe_goes_in_and_the_answer_comes_out():
    echo = "import sys; d = sys.stdin.buffer.read(); sys.stdout.buffer.write(b'Sure!\\n[\"' + d + b'\"]')"
    outcome = run_agent(python(echo), "日元" * 100_000)
    assert (outcome.status, outcome.exit_code) == ("answered", 0)
    assert json.loads(outcome.answer) == ["日元" * 100_000]


def test_arguments_reach_the_program_untouched_by_a_shell():
    arguments = ["$HOME", "a b; c", "*", "`d`"]
    outcome = run_agent(python("import sys, json; print(json.dumps(sys.argv[1:]))", *arguments), "")
    assert json.loads(outcome.answer) == arguments


def test_a_program_that_ignores_its_input_still_answers():
    assert run_agent(python("print('{}')"), "x" * 1_000_000).answer == "{}"


@linux_only
def test_a_script_may_open_its_streams_by_name():
    script = """test -p /dev/stdin && cat /dev/stdin > /dev/stdout; echo ' 2]' > /dev/stdout
    echo first > /dev/stderr; echo second > /dev/stderr"""
    outcome = run_agent(["sh", "-c", script], "[1,")
    assert (outcome.answer, outcome.stderr_tail) == ("[1, 2]", "first\nsecond")


@pytest.mark.parametrize(("stream", "status"), [("stderr", "answered"), ("stdout", "too_large")])
def test_only_stdout_is_limited(stream, status, monkeypatch):
    monkeypatch.setattr("t2a.agents.command.launch.CAPSULE_FILE_BYTES", 1000)
    code = f"import sys; print('log\\n' * 1000, file=sys.{stream}); print('[1]')"
    assert run_agent(python(code), "").status == status


def test_a_non_zero_exit_fails_with_the_end_of_stderr_even_after_an_answer():
    code = "import sys; print('{}'); sys.stderr.write('noise noise\\n' * 50000); sys.exit('no key set')"
    outcome = run_agent(python(code), "")
    assert (outcome.status, outcome.exit_code, outcome.answer) == ("failed", 1, "")
    assert outcome.message.endswith("exited with code 1: no key set")
    assert len(outcome.stderr_tail) <= 2000
    assert outcome.stderr_tail.startswith("noise noise\n")


def test_prose_alone_is_kept_for_the_repair_round():
    outcome = run_agent(python("print('I would rather not.')"), "")
    assert (outcome.status, outcome.answer) == ("no_json", "I would rather not.")


def test_an_error_in_the_envelope_fails_despite_exit_code_zero():
    envelope = json.dumps({"type": "result", "subtype": "success", "is_error": True, "result": "Log in"})
    outcome = run_agent(python("import sys; print(sys.argv[1])", envelope), "")
    assert outcome.status == "failed"
    assert "Log in" in outcome.message


@pytest.mark.parametrize(
    ("argv", "remedy"),
    [
        (["t2a-no-such-agent"], "Install it"),
        (["."], "full path"),
    ],
)
def test_a_missing_program_is_an_outcome_with_a_remedy(argv, remedy):
    outcome = run_agent(argv, "")
    assert outcome.status == "not_found"
    assert remedy in outcome.message


@linux_only
def test_a_relative_program_is_found_in_the_working_folder_and_a_bad_one_fails(tmp_path):
    script = tmp_path / "agent"
    script.write_text("#!/bin/sh\necho '[1]'\n")
    script.chmod(0o755)
    assert run_agent(["./agent"], "", cwd=tmp_path).answer == "[1]"
    script.write_text("#!/no/such/interpreter\n")
    assert "cannot execute" in run_agent(["./agent"], "", cwd=tmp_path).message


def test_a_missing_working_folder_is_an_outcome(tmp_path):
    assert run_agent(python("pass"), "", cwd=tmp_path / "gone").status == "failed"


def test_a_program_that_never_answers_times_out():
    outcome = run_agent(python("import time; time.sleep(60)"), "", timeout=0.2)
    assert outcome.status == "timeout"
    assert "0.2 seconds" in outcome.message


def test_nothing_starts_once_cancelled():
    cancel = threading.Event()
    cancel.set()
    assert run_agent(python("open('ran', 'w')"), "", cancel=cancel).status == "cancelled"
    assert not os.path.exists("ran")


@linux_only
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("print('{}')", "answered"),
        ("sys.exit(3)", "failed"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "failed"),
        ("while True: print('y' * 999)", "too_large"),
    ],
)
def test_no_descendant_outlives_the_program(ending, status, monkeypatch):
    monkeypatch.setattr("t2a.agents.command.launch.CAPSULE_FILE_BYTES", 100_000)
    assert run_agent(family(ending), "", timeout=30).status == status
    assert survivors() == []


@linux_only
@pytest.mark.parametrize("before", ["", "signal.signal(signal.SIGTERM, signal.SIG_IGN)"])
def test_cancelling_ends_every_descendant(before):
    cancel = threading.Event()
    threading.Thread(target=lambda: (eventually(Path("pids").exists), cancel.set())).start()
    assert run_agent(family(before=before), "", cancel=cancel).status == "cancelled"
    assert survivors() == []


@linux_only
def test_killing_t2a_outright_ends_every_descendant():
    code = """import sys, threading
from t2a.agents.command import config, launch
launch.run_agent(config.AgentCommand(sys.argv[1:], 300, False, ""), "", threading.Event(), None, ())"""
    with subprocess.Popen([sys.executable, "-c", code, *family()]) as t2a:
        eventually(Path("pids").exists)
        assert len(survivors()) == 3
        t2a.kill()
    eventually(lambda: not survivors())


def test_the_real_llm_program_answers_a_rendered_capsule(tmp_path):
    prompt, received = render_prompt("Name the currency.", {"input.json": '{"sign": "円"}'}, "{}"), []

    def reply(text):
        received.append(text.strip())
        return 'Of course!\n```json\n{"currency": "日元"}\n```\nAnything else?'

    with llm_agent(tmp_path, reply) as (argv, env), patch.dict(os.environ, env, clear=True):
        outcome = run_agent(argv, prompt)
    assert (outcome.message, outcome.answer) == ("", '{"currency": "日元"}')
    assert received == [prompt.strip()]
