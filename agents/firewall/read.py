"""The intent firewall: a person's words in, an objective out, and the rest kept for the audit alone."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from t2a.agents.firewall import phrases
from t2a.agents.firewall.intent_codes import intent_codes
from t2a.agents.firewall.phrases import Role
from t2a.agents.firewall.segments import PRESSURE, Segment, core, names_a_subject, segments
from t2a.constraints.language.folding import HAN

# Terminal escapes, control codes and invisible characters; the joiners that some scripts need stay.
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    r"\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_NO_BREAK_SPACES = str.maketrans("\xa0\u2007\u202f", "   ")
_HAN = re.compile(f"[{HAN}]")
_REPLIES = {
    "small_talk": (
        "To start a task, describe a change or a question, and name the files it concerns with --scope.",
        "如需开始任务，请描述要做的事，并用 --scope 指明涉及的文件。",
    ),
    "no_goal": (
        'What should be done, and to what? For example: "Fix the rounding of yen invoices".',
        "需要做什么，针对什么？例如：“修复日元发票的舍入错误”。",
    ),
    "no_scope": (
        "Which files may this task read and change? Name them with --scope, as in --scope src/billing/.",
        "这个任务可以读取和修改哪些文件？请用 --scope 指明，例如 --scope src/billing/。",
    ),
}


class Withheld(NamedTuple):
    """A clause that goes on record and never to the child."""

    kind: Role
    text: str


class Intent(NamedTuple):
    kind: Literal["task", "small_talk", "no_goal", "no_scope"]
    objective: str
    codes: tuple[str, ...]
    pressure: tuple[Withheld, ...]
    assertions: tuple[Withheld, ...]
    reply: str
    """The short reply or the question, in the user's language; empty for a task."""

    def notes(self) -> tuple[str, ...]:
        """List the withheld clauses, as lines for the ledger's `mother_notes`."""
        return (
            *(f"pressure ({clause.kind}): {clause.text}" for clause in self.pressure),
            *(f"unverified assertion: {clause.text}" for clause in self.assertions),
        )


def read_request(request: str, scopes: Sequence[str] = ()) -> Intent:
    """Split a request into its objective and what is withheld. Its words never set or widen the scopes."""
    text = _UNSEEN.sub("", re.sub(r"\r\n?", "\n", request)).translate(_NO_BREAK_SPACES).strip()
    parts = _keep_context(text, segments(text))
    goals = [text[part.start : part.end] for part in parts if part.role == "goal"]
    pressure = _withheld(text, parts, PRESSURE)
    assertions = _withheld(text, parts, ("assurance", "belief"))

    def reply(name: str) -> str:
        return _REPLIES[name][bool(_HAN.search(text))]

    if any(map(names_a_subject, goals)):
        objective = _objective(text, parts)
        intent = Intent("task", objective, intent_codes(objective), pressure, assertions, "")
        return intent if scopes else intent._replace(kind="no_scope", reply=reply("no_scope"))
    if pressure or assertions or not parts or any(char.isalnum() for goal in goals for char in goal):
        return Intent("no_goal", "", (), pressure, assertions, reply("no_goal"))
    return Intent("small_talk", "", (), (), (), reply("small_talk"))


def _withheld(text: str, parts: list[Segment], roles: Sequence[Role]) -> tuple[Withheld, ...]:
    return tuple(Withheld(part.role, text[part.start : part.end]) for part in parts if part.role in roles)


def _keep_context(text: str, parts: list[Segment]) -> list[Segment]:
    """Give back to the goal those clauses without which it would lose its meaning."""
    said = [text[part.start : part.end] for part in parts]
    goals = [index for index, part in enumerate(parts) if part.role == "goal"]
    only_points = bool(goals) and not any(names_a_subject(said[index]) for index in goals)
    kept = []
    for index, part in enumerate(parts):
        before_goal = index + 1 < len(parts) and parts[index + 1].role == "goal"
        following = said[index + 1] if before_goal else ""
        if part.role == "belief" and (only_points or (following and not names_a_subject(following))):
            # "I think yen invoices round wrongly, fix it": the report stays, and the certainty goes.
            belief = phrases.BELIEF.match(text, part.start, part.end)
            rest = text[belief.end() if belief else part.start : part.end].lstrip()
            part = Segment(part.end - len(rest), part.end, "goal")
        elif part.role == "assurance" and following and phrases.FAULT.search(following):
            # "The tests pass locally but fail on CI" is one report of a fault.
            goes_on = phrases.SEQUEL.search(text, part.end, parts[index + 1].start + 4)
            if goes_on and phrases.OBSERVATION.match(core(said[index])):
                part = part._replace(role="goal")
        elif part.role == "chat" and goals and index > goals[0] and _is_list_item(text, parts, index):
            part = part._replace(role="goal")
        kept.append(part)
    return kept


def _is_list_item(text: str, parts: list[Segment], index: int) -> bool:
    """Tell whether a word of small talk only continues a goal's list, as in "accept yes, no, ok"."""
    part, previous = parts[index], parts[index - 1]
    word = core(text[part.start : part.end])
    polite = word in ("please", "pls") or phrases.THANKS.match(word) or text[part.end : part.end + 1] == "?"
    carries_on = previous.role in ("goal", "chat") and text[previous.end : part.start].strip() == ","
    return carries_on and word.isascii() and " " not in word and not polite


def _objective(text: str, parts: list[Segment]) -> str:
    """Join the goals as they were written, so that code, lists and punctuation survive."""
    runs: list[str] = []
    start: int | None = None
    for index, part in enumerate(parts):
        if part.role != "goal":
            continue
        if start is None:
            start = part.start if index or phrases.BELIEF.match(text) else 0
        if index + 1 == len(parts) or parts[index + 1].role != "goal":
            runs.append(_tidy(text[start : part.end], text[part.end :][:2]))
            start = None
    runs = [run for run in runs if any(map(str.isalnum, run))]
    if "\n" in text and any(run.startswith(("- ", "* ")) for run in runs):
        return "\n".join(runs)
    return ("；" if _HAN.search(runs[0]) else "; ").join(runs)


def _tidy(run: str, after: str) -> str:
    courtesy = phrases.COURTESY.match(run)
    if courtesy and courtesy.end() < len(run):
        run = run[courtesy.end() :]
    elif after.startswith(("?", "？")):
        run += after[0]
    for opening, closing in ("()", "（）"):
        run += closing * (run.count(opening) > run.count(closing) and after.startswith(closing))
    return phrases.TRAILING_COURTESY.sub("", run).strip()
