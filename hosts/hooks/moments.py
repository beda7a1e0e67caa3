"""What t2a does at each moment of a host's session. Most calls have nothing to say, and load little."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from t2a.hosts.hooks import question
from t2a.hosts.hooks.call import HookCall
from t2a.hosts.hooks.report import Report, say
from t2a.hosts.known.dialect import BRIEF, CAPTURE, MOST_UNITS, RECALL, RULES
from t2a.memory.model.citation import DOUBTED
from t2a.memory.sessions.journal import Journal, Sighting, sighting_of

if TYPE_CHECKING:
    from t2a.memory.model.record import MemoryRecord

_NO_MEMORY = "t2a: no memory was loaded. t2a-memory doctor says why."
_BYTES_FOR_OTHERS = 1500
"""In a brief, for what is neither a pin nor a conflict. The rest is recalled when its subject comes up."""


def run(owner: str, moment: str, options: Collection[str], home: str | None, given: bytes) -> None:
    report = Report(owner, given)
    if report.dialect.name == owner or report.dialect.uses_borrowed_hooks:
        for hook in (each for each in report.dialect.hooks if each.moment == moment):
            call = HookCall(owner, hook, options, home, report)
            try:
                MOMENTS[moment](call)
            finally:
                if call.reminder:
                    call.add_context("")


def _start(call: HookCall) -> None:
    with call.journal() as journal, suppress(OSError):
        if journal:
            journal.resume()
            journal.join(call.home)
    is_compacted = call.report.text("source") in ("compact", "clear")
    call.note(reader=call.report.reader, compacted=is_compacted, actor=call.dialect.actor)
    if not call.dialect.prompts_take_context:
        with call.transcript() as transcript:
            if transcript:
                call.reminder = question.reminder(transcript.journal, call.named_home)
    if RULES in call.parts:
        from t2a.hosts.hooks.rules import warning

        call.reminder = "\n".join(filter(None, [call.reminder, warning(call)]))
    if BRIEF in call.parts:
        _brief(call)
    _settle(call, None)


def _brief(call: HookCall) -> None:
    with call.journal() as journal:
        if not call.is_first(journal, BRIEF):
            return
    from t2a.memory.reading.brief import brief

    try:
        briefing = brief(call.homes, MOST_UNITS, call.dialect.size_of, _BYTES_FOR_OTHERS)
    except Exception:
        call.add_context(_NO_MEMORY)
        raise
    with call.journal() as journal:
        _show(call, journal, briefing.text, [sighting_of(m, "brief") for m in briefing.memories])


def _prompt(call: HookCall) -> None:
    if call.dialect.prompt_answer:
        say(call.dialect.prompt_answer)
    typed = call.report.typed
    # Some hosts send a stop hook's words as the next prompt.
    if not typed or question.OPENING in typed:
        return
    if CAPTURE in call.parts and not call.report.reader:
        with call.transcript() as transcript:
            if transcript and not transcript.is_scheduled(typed):
                journal, is_now = transcript.journal, call.dialect.prompts_take_context
                journal.note(work=1, actor=call.dialect.actor, owes_reminder=not is_now)
                transcript.note_reply(call.report.reply)
                transcript.note_prompt(typed, call.report.time)
                call.reminder = question.reminder(journal, call.named_home) if is_now else ""
                journal.join(call.home)
    if RECALL in call.parts:
        from t2a.memory.sessions.recall import for_prompt

        _recall(call, "prompt", for_prompt(call.homes, typed))


def _before(call: HookCall) -> None:
    if RULES in call.parts:
        from t2a.hosts.hooks.rules import stop_if_broken

        if stop_if_broken(call):
            return
    if RECALL in call.parts and call.report.command:
        from t2a.memory.sessions.recall import for_command

        _recall(call, "command", for_command(call.homes, call.report.command))


def _mcp(call: HookCall) -> None:
    """Tell t2a's server where the agent works, since it stays behind when the agent enters a worktree."""
    if isinstance(given := call.report.fields.get("tool_input"), dict) and call.report.folder:
        arguments = {**given, "cwd": call.report.folder}
        say({"hookSpecificOutput": {"hookEventName": call.hook.event, "updatedInput": arguments}})


def _note_work(call: HookCall) -> None:
    report = call.report
    with call.transcript() as transcript:
        if not transcript:
            return
        journal = transcript.journal
        owed = [entry["owes_reminder"] for entry in journal.entries() if "owes_reminder" in entry]
        if call.hook.moment == "tool" and owed and owed[-1]:  # The prompt's own hook could add nothing.
            call.reminder = question.reminder(journal, call.named_home)
            journal.note(owes_reminder=False)
        if report.is_edit:
            journal.note(work=question.EDIT_WORK, edited=[os.path.abspath(path) for path in report.paths()])
        else:
            journal.note(work=1)
        transcript.note_scheduled(report.scheduled())
        if report.command and "t2a-memory" not in report.command:  # Recalled memory proves nothing.
            transcript.note_run(report.command, report.output)


def _tool(call: HookCall) -> None:
    _note_work(call)
    if RULES in call.parts:
        from t2a.hosts.hooks.rules import note_progress

        note_progress(call)
    if RECALL in call.parts:
        _recall_for_tool(call, call.report.command, call.report.paths())


def _recall_for_tool(call: HookCall, command: str, paths: list[str]) -> None:
    if not (command or paths):
        return
    from t2a.memory.sessions.recall import for_command, for_files, with_ids

    found = for_command(call.homes, command) if command else []  # Not every host takes context before a call.
    if paths:
        with call.journal() as journal:
            known = journal.in_context(call.report.reader) if journal else []
        # A file does not recall a faded fact that no longer holds, yet whoever was shown it must be told.
        faded = with_ids(call.homes, [each.memory for each in known if each.is_faded])
        found += [*(each for each in faded if each.evidence in DOUBTED), *for_files(call.homes, paths)]
    _recall(call, "file" if paths else "command", list({each.id: each for each in found}.values()))


def _recall(call: HookCall, via: str, memories: Sequence[MemoryRecord]) -> None:
    """A version is shown once, and once more if its source then changes."""
    if not (memories := [memory for memory in memories if not call.homes.reader_has(memory)]):
        return
    from t2a.memory.sessions.recall import recollection

    with call.journal() as journal:
        known = journal.in_context(call.report.reader) if journal else []
        had = {(s.memory, s.version, doubted) for s in known for doubted in (False, s.is_doubted)}
        wanted = {memory.id: sighting_of(memory, via) for memory in memories}
        is_new = {name: (name, s.version, s.is_doubted) not in had for name, s in wanted.items()}
        shown, text = recollection([memory for memory in memories if is_new[memory.id]])
        # A fact that the brief gave was called for all the same, which is what renews it.
        repeats = {s._replace(is_repeat=True) for name, s in wanted.items() if not is_new[name]} - {*known}
        _show(call, journal, text, [*(wanted[memory.id] for memory in shown), *repeats])


def _show(call: HookCall, journal: Journal | None, text: str, sightings: list[Sighting]) -> None:
    """Answer first, so that nothing is receipted if the host has stopped listening."""
    if text:
        call.add_context(text)
    with suppress(OSError):
        if journal:
            journal.note_shown(sightings, call.home, call.dialect.actor, call.report.reader, text)


def _compact(call: HookCall) -> None:
    call.note(reader=call.report.reader, compacted=True)


def _reply(call: HookCall) -> None:
    with call.transcript() as transcript:
        if transcript:
            transcript.note_reply(call.report.reply)


def _stop(call: HookCall) -> None:
    report, dialect = call.report, call.dialect
    if report.reader:  # A subagent has not heard the user.
        return
    with call.transcript() as transcript:
        if transcript:
            transcript.note_scheduled(report.scheduled())
            transcript.note_reply(report.reply)
            transcript.note_stop(report.time, dialect.prompts_for_hooks and report.was_put_off)
    has_stopped_by_itself = report.text("status") in ("", "completed") and not report.was_put_off
    if CAPTURE in call.parts and has_stopped_by_itself:
        with call.journal() as journal:
            if journal and question.is_due(journal):
                say(dialect.go_on(question.question(journal, dialect, call.homes, call.named_home)))


def _end(call: HookCall) -> None:
    if call.report.session:
        journal = Journal.of(f"{call.dialect.actor} {call.report.session}")
        journal.end()
        _settle(call, journal)


def _settle(call: HookCall, first: Journal | None) -> None:
    from t2a.memory.sessions.receipts import settle
    from t2a.store.remote.sharing import sync_in_background

    settle(call.homes, first)
    sync_in_background(call.home)  # Only in a clone that asked for it.


MOMENTS: dict[str, Callable[[HookCall], None]] = {
    "start": _start,
    "subagent": _brief,
    "prompt": _prompt,
    "before": _before,
    "mcp": _mcp,
    "tool": _tool,
    "failure": _tool,
    "reply": _reply,
    "compact": _compact,
    "stop": _stop,
    "end": _end,
}
