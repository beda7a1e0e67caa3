"""The `t2a-memory` script. click costs a read a quarter of its time, so one with no options skips it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from t2a.cli import output
from t2a.cli.script import run_script

if TYPE_CHECKING:
    from t2a.cli.program import Program
    from t2a.memory.api import Memory


def run() -> None:
    run_script(_main)


def _main() -> None:
    as_json = sys.argv[-1] == "--json"
    # Any other encoding is for `options.TEXT` to put right.
    is_utf8 = sys.getfilesystemencoding() == "utf-8"
    match sys.argv[1 : -1 if as_json else None]:
        case ["brief"]:
            from t2a.cli.memory.showing import say_brief

            _read(lambda memory: say_brief(memory, as_json))
        case ["search", query] if is_utf8 and not query.startswith("-"):
            from t2a.cli.memory.showing import say_matches

            _read(lambda memory: say_matches(memory.look_up(query), as_json))
        case _:
            _program().main()


def _read(say: Callable[[Memory], None]) -> None:
    output.prepare_streams()
    try:
        from t2a.memory.api import Memory

        with Memory.open() as memory:
            say(memory)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        _program().end_with(error)
    sys.exit(0)


def _program() -> Program:
    from t2a.cli.main import t2a_memory

    return t2a_memory
