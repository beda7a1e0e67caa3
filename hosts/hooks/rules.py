"""Stop a tool call that breaks a rule. If the rules cannot be read, the call goes through."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from t2a.agents.rules.language import BLOCK, FileEdit, ToolRule, command_line
from t2a.agents.rules.reading import InForce, in_force, require_fetched
from t2a.constraints.language.invisible import visible
from t2a.hosts.hooks.call import HookCall
from t2a.hosts.hooks.report import say
from t2a.memory.reading.unread_rules import NOTICE, note_rules, rules_notice
from t2a.memory.sessions.journal import key_of
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.constraints.shell.patterns import CommandLine

_MOST_TOLD = 5


def stop_if_broken(call: HookCall) -> bool:
    """Deny the call if a rule says so, and tell whether it was denied."""
    if not (call.report.command or call.report.is_edit):
        return False
    if not (broken := [each for home, rules in _read(call) for each in _broken(call, home, rules)]):
        return False
    with call.journal() as journal:
        entries = journal.entries() if journal else []
        # Without a journal, nothing would ever let a retry through.
        broken = [
            each
            for each in broken
            if (journal or (each.rule.effect == BLOCK and not each.rule.needs))
            and not _has_what_it_needs(each.rule, entries)
        ]
        told = {(rule, commit) for entry in entries for rule, _, commit, _ in entry.get("fired", ())}
        stopping = [e for e in broken if e.rule.effect == BLOCK or (e.record_id, e.commit_id) not in told]
        stopping = sorted(stopping, key=lambda each: each.rule.effect != BLOCK)[:_MOST_TOLD]
        # Where the user and the project both have a hook, the first to run answers for both.
        if broken and call.is_first(journal, repr(call.report.fields.get("tool_input"))):
            if stopping:
                say(call.dialect.deny(call.hook, _denial([each.rule for each in stopping])))
            if journal:
                rows = [(e.record_id, e.version, e.commit_id, bool(stopping)) for e in stopping or broken]
                journal.note_fired(rows, call.home, call.dialect.actor)
    return bool(stopping)


def note_progress(call: HookCall) -> None:
    """After a tool call, note what `needs` asks about: an edit of the project, or a command's success."""
    report = call.report
    if report.is_edit:
        from t2a.agents.rules.checkout import paths_in

        if any(paths_in(call.home, path) for path in report.paths()):
            call.note(succeeded=[])
    elif report.command and (rules := [e.rule for _, found in _read(call) for e in found if e.rule.needs]):
        line = _command_line(call, rules)
        proved = [_key(rule) for rule in rules if line.proves(rule.needs)]
        if proved and not call.dialect.has_failed(report.fields, report.output):
            call.note(succeeded=proved)


def warning(call: HookCall) -> str:
    """At a session's start, say if the rules cannot be read now, or could not at the last tool call."""
    notice = rules_notice(call.home)
    is_read = len(_read(call)) == 1 + bool(call.homes.user)
    note_rules(call.home, are_read=True)  # Or the brief would say it again.
    return (notice or "") if is_read else NOTICE


def _read(call: HookCall) -> list[tuple[Home, list[InForce]]]:
    """Read the project's rules and the user's. A home that fails leaves the other's in force."""
    found, workflows = [], list(filter(None, [call.homes.own, call.homes.user]))
    for workflow in workflows:
        with suppress(Exception):
            require_fetched(workflow.home)
            found.append((workflow.home, workflow.read(in_force) if workflow.home.has_ledger else []))
    note_rules(call.home, are_read=len(found) == len(workflows))
    return found


def _broken(call: HookCall, home: Home, found: Sequence[InForce]) -> list[InForce]:
    rules, text = [each.rule for each in found], call.report.command
    attempts: list[CommandLine | FileEdit] = [_command_line(call, rules)] if text and rules else []
    if rules and (not text or "*** Begin Patch" in text):
        from t2a.agents.rules.checkout import paths_in
        from t2a.hosts.hooks.edits import added_lines

        for file, lines in added_lines(call.report):
            attempts += (FileEdit.adding(path, lines) for path in paths_in(home, file))
    return [each for each in found if any(map(each.rule.is_broken_by, attempts))]


def _command_line(call: HookCall, rules: Sequence[ToolRule]) -> CommandLine:
    return command_line(
        call.report.command, rules, windows=call.report.text("tool_name").lower() == "powershell"
    )


def _key(rule: ToolRule) -> str:
    return key_of(repr(rule.needs))


def _has_what_it_needs(rule: ToolRule, entries: Sequence[dict[str, Any]]) -> bool:
    """Look back through the commands that succeeded, as far as the last edit, whose list is empty."""
    lists = (entry["succeeded"] for entry in reversed(entries) if "succeeded" in entry)
    return any(_key(rule) in keys for keys in takewhile(bool, lists))


def _denial(rules: Sequence[ToolRule]) -> str:
    """Word a denial. Stored text never starts a line, and opens no tag that a host might use."""
    from t2a.constraints.shell.patterns import spelled

    lines = ['t2a stopped this call. Lines that start with "  |" quote a rule, and bear on this call alone.']
    for rule in map(ToolRule.screened, rules):
        first = f"\nFirst run `{spelled(rule.needs)}`, without a pipe. It must succeed after your last edit."
        quoted = re.sub(r"<(?=[/!|\w])", "&lt;", visible(rule.reason + (first if rule.needs else "")))
        lines += [f"It breaks the rule {rule.name}:", *(f"  | {line}" for line in quoted.split("\n"))]
    if any(rule.effect == BLOCK for rule in rules):
        return "\n".join([*lines, "Do not work around it. If the rule is wrong here, tell the user."])
    return "\n".join([*lines, "This is a reminder. If the call is right all the same, make it again."])
