"""Tell whether a command line runs the command that a lesson is about."""

from contextlib import suppress

from t2a.constraints.language.folding import word_set
from t2a.constraints.shell.calls import ShellCall, TooComplex, calls

_INCIDENTAL = word_set("cd pushd export set source . echo cat head tail grep tee sort wc true sleep")
"""These prepare for a line's real work, or trim its output."""


def programs_in(line: str) -> set[str]:
    return {call.program for call in _calls(line)}


def comes_up(command: str, line: str) -> bool:
    """Tell whether `line` runs a program of `command` with the same operands, whatever its options.

    `npm run build` comes up in `cd web && npm run build -s | tail`, and not in `npm run lint`.
    """
    wanted = _calls(command)
    wanted = [call for call in wanted if call.program not in _INCIDENTAL] or wanted
    return any(
        ours.program == theirs.program and _operands(ours) <= _operands(theirs)
        for theirs in _calls(line)
        for ours in wanted
    )


def _calls(line: str) -> list[ShellCall]:
    with suppress(TooComplex):
        return [call for call in calls(line) if call.program and not call.delegates]
    return []


def _operands(call: ShellCall) -> set[str]:
    """List a call's operands, less numbers, which are usually the values of options."""
    return {each.removeprefix("./").rstrip("/") for each in call.operands if not each.isdigit()}
