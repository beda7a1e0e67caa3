"""Keep what the working agent offers, if the user's words, a command that it ran or a file proves it."""

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow import steps
from t2a.constraints.model.violation import Violation
from t2a.memory.evidence.observe import observe
from t2a.memory.evidence.project import Project
from t2a.memory.model.commands import comes_up
from t2a.memory.model.fields import DECISION, LESSON
from t2a.memory.model.state import State
from t2a.memory.model.versions import COMMAND, FILE, ORIGIN, TOOL_NAME, USER_WORDS
from t2a.memory.reading import recall
from t2a.memory.reading.homes import Homes
from t2a.memory.review.direct import as_proposed
from t2a.memory.search.terms import terms
from t2a.memory.sessions.journal import Journal, open_journals
from t2a.memory.sessions.transcript import Prompt, Transcript
from t2a.memory.tables import queries
from t2a.store.errors import InputError
from t2a.store.home import Home

_FEWEST_TERMS = 2
_LONGEST_QUOTE = 500
_SHORT_ANSWER = 200
_MOST_EDITED = 16
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_REFUSALS = {
    "quote_size": f"quote the sentence that states it: some words, and at most {_LONGEST_QUOTE} characters.",
    "not_typed": "the user did not type these words in this session. Copy theirs exactly, or cite a file. "
    "Your own words, tool output and recalled memory are not theirs.",
    "not_run": "this session did not run that command. Copy it, or a part of it, exactly as you ran it.",
    "not_printed": "no command given as `ran` printed these words. Copy a line of its output exactly.",
    "decision_stands": "only the user's words can replace a decision. Quote them, or leave it as it is.",
}


class _Unproven(Exception):
    """Its arguments are a key of `_REFUSALS`, and the field at fault."""


def capture(
    homes: Homes,
    session: str,
    statement: str,
    *,
    said: Sequence[str] | str = (),
    output: Sequence[str] | str = (),
    replaces: str | None = None,
    project: bool = False,
    as_host: bool = False,
    **fields: Any,
) -> Verdict:
    """Add a memory, or restate the one that it `replaces`. `fields` are further ones of `add`.

    What rests on the user's words is personal, unless it is the `project`'s, or about its files or commands.
    With `as_host`, the session's host is recorded as the actor.
    """
    journal = _open_journal(homes.own.home, session)
    said, output = ([each] if isinstance(each, str) else each for each in (said, output))
    fields = {name: value for name, value in fields.items() if value}
    is_personal = said and not (project or fields.get("about") or fields.get("ran"))
    workflow, old = homes.user if is_personal and homes.user else homes.own, None
    if replaces:
        workflow = homes.holding(queries.find, replaces)
        old = workflow.read(lambda view: queries.find(view, replaces))
    given = as_proposed(workflow.home, fields)
    ran, actor = given.get("ran", ()), journal.actor if as_host else None
    origin = next(name for name, proof in ((USER_WORDS, said), (COMMAND, ran), (FILE, True)) if proof)
    tool, data = workflow.tools[TOOL_NAME], {ORIGIN: origin, "session": session}
    try:
        if old and old.kind == DECISION and not said:
            raise _Unproven("decision_stands", "said")
        transcript = Transcript(journal)
        proofs = _words(said, transcript.prompts()) + _commands(ran, output, statement, transcript.runs())
    except _Unproven as unproven:  # What was not checked must not reach the ledger.
        code, field = unproven.args
        faults = [Violation("proof", code, f"/{field}", _REFUSALS[code])]
        return workflow.write(lambda transaction: steps.withhold(transaction, tool, data, faults), actor)
    operation = {"op": "add", "statement": statement, **given}
    if ran or (said and old):
        operation.setdefault("kind", LESSON if ran else DECISION)
    if old:
        operation = _restating(old, operation)
    elif operation.get("kind", DECISION if said else None) == DECISION:
        operation |= _subject(homes.own.home, journal, operation)
    request = "\n".join(proofs) or ", ".join(str(each.get("path")) for each in given.get("citations", ()))
    verdict = workflow.direct(tool, request, lambda *_: {"operations": [operation]}, data=data, actor=actor)
    verdict = homes.labelled(workflow, verdict)
    if verdict.status != "committed":
        return verdict
    memory_id = verdict.details["changes"][0]["memory_id"]
    similar = [each.to_json() for each in recall.alike(homes, memory_id, statement)]
    return verdict.with_details(memory_id=memory_id, similar=similar)


def _open_journal(home: Home, session: str) -> Journal:
    for journal in open_journals(home):
        if journal.key == session and not journal.has_ended:
            return journal
    raise InputError(
        f"There is no open session {session[:40]!r}. Give the one that t2a's hook named. "
        "Outside a session, use `t2a-memory add`."
    )


def _restating(old: State, added: dict[str, Any]) -> dict[str, Any]:
    if added.pop("pinned", False) and not old.pinned:
        raise InputError(
            f"Nothing was changed. Replace it without pinning, then run `t2a-memory pin {old.id}`."
        )
    return {**added, "op": "update", "memory_id": old.id, "confidence": 1}


def _subject(home: Home, journal: Journal, decision: dict[str, Any]) -> dict[str, Any]:
    """Make a decision that names nothing about the files that its session edited last."""
    project = Project(home)
    if decision.keys() & {"about", "citations", "pinned"} or observe(project, [decision]):
        return {}
    edited = [path for entry in journal.entries() for path in entry.get("edited", ())]
    paths = as_proposed(home, {"about": list(dict.fromkeys(reversed(edited)))})["about"]
    inside = [path for path in paths if not os.path.isabs(path)][:_MOST_EDITED]
    return {"about": inside} if inside else {}


def _words(quotes: Sequence[str], prompts: list[Prompt]) -> list[str]:
    """Check the user's words. Returns them, with the question before each short answer."""
    if any(len(quote) > _LONGEST_QUOTE or not terms(quote) for quote in quotes):
        raise _Unproven("quote_size", "said")
    lines: list[str] = []
    for quote in quotes:
        if holders := [prompt for prompt in prompts if _holds(prompt.words, quote)]:
            # "Yes" may be in many prompts. One that says nothing else is the likeliest, and then the latest.
            prompt = max(reversed(holders), key=lambda each: terms(each.words) == terms(quote))
            if prompt.question and len(prompt.words) <= _SHORT_ANSWER:
                lines.append("> " + " ".join(prompt.question.split()))
            lines.append(quote)
    if not all(any(_holds(line, quote) for line in lines) for quote in quotes):  # It may quote the question.
        raise _Unproven("not_typed", "said")
    if quotes and len(terms(" ".join(lines))) < _FEWEST_TERMS:
        raise _Unproven("quote_size", "said")
    return list(dict.fromkeys(lines))


def _commands(
    commands: Sequence[str], quotes: Sequence[str], statement: str, runs: list[tuple[str, str]]
) -> list[str]:
    """Check commands and quotes of their output. With no quote, take the line most like the statement."""
    outputs = []
    for command in map(str, commands):
        found = [output for line, output in runs if _holds(line, command) and comes_up(command, line)]
        if not found:
            raise _Unproven("not_run", "ran")
        outputs += found
    if any(len(quote) > _LONGEST_QUOTE or not terms(quote) for quote in quotes):
        raise _Unproven("quote_size", "output")
    if not all(any(_holds(output, quote) for output in outputs) for quote in quotes):
        raise _Unproven("not_printed", "output")
    if not quotes and (lines := "\n".join(outputs).splitlines()):
        wanted = set(terms(statement))
        line = max(lines, key=lambda line: len(wanted.intersection(terms(line))))
        quotes = [line[:_LONGEST_QUOTE]] if wanted.intersection(terms(line)) else []
    return [*(f"$ {command}" for command in commands), *quotes]


def _holds(text: str, quote: str) -> bool:
    """Find a quote as whole words, or "safe to delete" would be found in "unsafe to delete"."""
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(_evened(quote))}(?![a-z0-9])", _evened(text)))


def _evened(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES).casefold().split())
