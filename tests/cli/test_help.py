import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from support import reference
from support.commands import BIN, PROGRAMS, run

COMMANDS = dict(reference.every_command())


def test_the_reference_matches_the_commands():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render(), "run `make reference`"


@pytest.mark.parametrize("program", PROGRAMS)
def test_help_lists_every_command_once_under_a_job_with_few_others(program):
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", run(program, "--help").out, re.MULTILINE)
    jobs = [re.findall(r"^  (\w+)", rows, re.MULTILINE) for title, rows in sections if title != "Options"]
    listed = [f"{program} {name}" for names in jobs for name in names]
    assert listed == [name for name in COMMANDS if name.split()[:-1] == [program]]
    assert max(map(len, jobs)) <= 9


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_an_example_whose_options_exist(name):
    command = COMMANDS[name]
    examples = [line[line.index(name) :] for line in reference.examples_of(command) if name in line]
    assert command.help
    assert examples
    options = [param for param in command.params if isinstance(param, click.Option)]
    assert [option.name for option in options if not (option.help or option.hidden)] == []
    if not isinstance(command, click.Group):
        known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        for example in examples:
            words = shlex.split(example.split(" -- ")[0].split(" | ")[0])
            assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("t2a ver", "verify"),
        ("t2a policy s", "set show"),
        ("t2a log --type val", "validation"),
        ("t2a-memory search --li", "--limit"),
    ],
)
def test_bash_completes_commands_options_and_values(typed, offered):
    if subprocess.run(["bash", "-c", "((BASH_VERSINFO[0] >= 5))"]).returncode:
        pytest.skip("needs a newer bash than macOS has")
    program = typed.split()[0]
    name = program.replace("-", "_")
    script = f"""
        eval "$(_{name.upper()}_COMPLETE=bash_source {program})"
        COMP_WORDS=({typed}); COMP_CWORD={len(typed.split()) - 1}
        _{name}_completion {program}; echo "${{COMPREPLY[*]}}"
    """
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True).strip() == offered


@pytest.mark.parametrize("program", ["t2a", "t2a_memory"])
def test_listing_the_commands_loads_no_library_of_schemas(program):
    script = f"""
import sys
from t2a.cli.main import {program}
{program}(["--help"], standalone_mode=False)
sys.exit(sorted({{"pydantic", "jsonschema"}} & set(sys.modules)) or None)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
