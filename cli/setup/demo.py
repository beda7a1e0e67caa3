"""`t2a demo`: a fact that is caught and repaired, and the memory loop, in a folder that is deleted."""

import json
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any, cast

import click

from t2a.capsule.protocol.json_text import dump_json
from t2a.cli.output import say, say_styled, styled
from t2a.cli.program import Program, examples
from t2a.store.git.stock_git import has_git

_HOME = Path(".t2a")
_TEXT = "I prefer concise but structured technical advice."
_STYLE = {"op": "add", "topic": "communication-style"}


@click.command(epilog=examples("t2a demo"))
def demo() -> None:
    """Show a stale fact being caught and repaired. No agent is needed."""
    with tempfile.TemporaryDirectory(prefix="t2a-demo-") as project, chdir(project):
        say("No model is called here: where your agent would answer, there are sample answers.")
        if has_git():
            _catch_and_repair()

        say("\nWhat you say is remembered through a handoff too.")
        folder = _hand_off(f't2a-memory remember "{_TEXT}"')

        say("\nThe first answer invents a detail, which the checks refuse.")
        _write_sample(folder, **_STYLE, statement="The user prefers advice in under 200 words.")
        _run("t2a-memory commit DIR", folder, expecting=1)

        say("\nThe second keeps to the text.")
        _write_sample(folder, **_STYLE, statement="The user prefers concise but structured technical advice.")
        _run("t2a validate DIR", folder)
        _run("t2a-memory commit DIR", folder)
        for line in ("t2a-memory read", "t2a log", "t2a replay", "t2a verify"):
            _run(line)
    say("\nThe temporary home is gone. To keep something, run `t2a-memory remember` through your agent.")


def _catch_and_repair() -> None:
    _write_code("WAIT = 20")
    _run('t2a-memory add "Retries wait 20 seconds." --cite retry.py:1')
    _write_code("WAIT = 200")
    _run("t2a-memory check", expecting=1)

    folder = _hand_off("t2a-memory repair")
    say("\nThe agent sees the old and the new line, corrects the fact, and cites it again.")
    [doubted] = json.loads((folder / "input.json").read_bytes())["related"]
    statement, cited = "Retries wait 200 seconds.", [{"path": "retry.py", "quote": "WAIT = 200"}]
    _write_sample(folder, op="update", memory_id=doubted["id"], statement=statement, citations=cited)
    _run("t2a-memory commit DIR", folder)
    _run("t2a-memory check")


def _write_code(line: str) -> None:
    _announce(f"echo '{line}' > retry.py")
    Path("retry.py").write_text(f"{line}\n", encoding="utf-8")


def _write_sample(folder: Path, **operation: Any) -> None:
    event_id = json.loads((folder / "input.json").read_bytes())["event_id"]
    answer = {
        "event_id": event_id,
        "decision": "commit",
        "operations": [{**operation, "source_event_ids": [event_id]}],
        "rationale": "A sample answer that ships with t2a demo; no agent wrote it.",
    }
    (folder / "output.json").write_bytes(dump_json(answer))


def _announce(line: str) -> None:
    say_styled(styled(f"\n$ {line}", bold=True))


def _hand_off(line: str) -> Path:
    """Run a command that issues a capsule, and return its folder."""
    before = set(_HOME.glob("tasks/*"))
    _run(line)
    [folder] = set(_HOME.glob("tasks/*")) - before
    return folder


def _run(line: str, folder: Path | None = None, expecting: int = 0) -> None:
    """Show a command line, and run it on the demo's home. DIR in it stands for `folder`."""
    _announce(line)
    name, *words = [str(folder) if word == "DIR" else word for word in shlex.split(line)]
    t2a = cast(Program, click.get_current_context().find_root().command)
    program = t2a if name == t2a.name else t2a.siblings[0]
    code = program.main([*words, "--home", str(_HOME), "--actor", "demo"], standalone_mode=False) or 0
    if code != expecting:
        raise click.ClickException(f"`{line}` exited {code}, not {expecting}. Run `t2a-memory doctor`.")
