"""A read that skips click must be indistinguishable from one that does not."""

import os
import subprocess
import sys

import pytest

from support.commands import BIN, spawn, t2a_memory

THROUGH_CLICK = [sys.executable, "-c", "from t2a.cli.main import t2a_memory as m; m(prog_name='t2a-memory')"]
BARE = [["brief"], ["brief", "--json"], ["search", "端口 staging"], ["search", "staging", "--json"]]
NEARLY_BARE = [["search"], ["search", "--json"], ["search", ""], ["search", "-x"], ["brief", "x"], ["--json"]]


@pytest.fixture(autouse=True)
def more_memories_than_a_search_lists(home, memory, set_day):
    set_day(0)
    for number in range(12):
        memory.add(f"The staging 端口 of service {number} is {6540 + number}.")


def both(arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    runs = (subprocess.run([*p, *arguments], **options) for p in ([BIN / "t2a-memory"], THROUGH_CLICK))
    ours, theirs = ((ran.returncode, ran.stdout, ran.stderr.replace(b".exe", b"")) for ran in runs)
    assert ours == theirs
    return ours


@pytest.mark.parametrize("arguments", BARE)
def test_it_prints_the_same_without_importing_click(arguments):
    code, out, _ = both(arguments)
    assert code == 0
    assert b"6545" in out
    imports = spawn("t2a-memory", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "t2a.memory.api" in imports
    assert "click" not in imports


@pytest.mark.parametrize("arguments", NEARLY_BARE)
def test_slips_get_the_same_answer(arguments):
    assert both(arguments)[0] == (0 if "" in arguments else 2)


@pytest.mark.parametrize(
    "setting", [{"PYTHONIOENCODING": "ascii"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_a_legacy_encoding_changes_both_alike(setting):
    assert b"6545" in both(["search", "端口"], env={**os.environ, **setting})[1]


def test_a_failure_has_the_same_message_and_exit_code(home):
    (home / "ledger.git/refs/heads/main").write_text("not a commit")
    code, _, said = both(["brief"])
    assert code == t2a_memory("brief").code == 4
    assert b"does not name a commit" in said


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as another error")
@pytest.mark.parametrize("arguments", BARE)
def test_a_reader_that_has_left_ends_it_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        assert both(arguments, stdout=closed) == (1, None, b"")
