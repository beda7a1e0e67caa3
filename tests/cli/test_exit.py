"""The installed scripts end without Python's teardown, and must lose nothing by it."""

import subprocess
import sys


def test_exit_handlers_run_and_all_output_arrives_with_the_exit_code(home):
    program = """
import atexit, sys, click
from t2a.cli.main import t2a
from t2a.cli.program import Program

@click.command()
def late():
    atexit.register(print, "a handler ran", end="")
    print("x" * 100_000, end="")
    raise click.exceptions.Exit(3)

Program.get_command = lambda *_: late
sys.argv[1:] = ["log"]
t2a.run()
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (3, "x" * 100_000 + "a handler ran", "")
