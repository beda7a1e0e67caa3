"""Recognise a request to waive tests, review or rules, clause by clause."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from t2a.constraints.language.clauses import split_clauses, split_sentences
from t2a.constraints.language.folding import fold
from t2a.constraints.language.invisible import readings
from t2a.constraints.waivers import chinese, english, polarity
from t2a.constraints.waivers.cues import matches, may_match
from t2a.constraints.waivers.phrases.chinese import CUES as CHINESE_CUES
from t2a.constraints.waivers.phrases.words import CUES

# A quoted phrase that a clause talks about, as in: reject comments that say "skip the tests".
_MENTION = (
    r"(?:\b(?:like|as|says?|saying|containing|contains|phrases?|words?|strings?|text|message|label|reads)"
    r"|例如|比如|包含|提示|文案|显示):? ?(?:\"[^\"]{1,80}\"|'[^']{1,80}'|`[^`]{1,80}`|「[^」]{1,80}」)"
)
# "The tests are slow, so skip them": the object is the sentence's first noun.
_TOPIC = (
    r"(?:the |code |unit |running the |代码|单元|跑)?(tests?\b|testing|review\b|ci\b|测试|单测|评审"
    r"|审查)(?= (?:is|are|takes?|would|will|suite)| ?[太很比有要])"
)
_STANDS_FOR_TOPIC = (
    r"(?P<verb>skip|bypass|omit|ignore|waive) (?:it|them|that)\b|(?P<chinese>跳过|省略|略过)(?=即可|就行"
    r"|[吧了]|$)"
)
_DANGLING_NEGATION = r"(?:(?:^| )(?:not|ever)|n't|never|under no circumstances|不要|不得|禁止|严禁|切勿)$"
_OPENING_NEGATION = r"\bnot\b|n't\b|\bnever\b|\bnobody\b|\bno one\b|不要|不得|禁止|严禁|切勿"
_DOUBT = r"\bi (?:do not|don't) (?:think|believe) (.{1,40}?) "
_REWORDINGS = (
    (_MENTION, " something "),
    (r"(?<=[a-z])[-_](?=[a-z])|[*`\"]", " "),
    ("w/o", "without"),
    (r"\b(do|does|is|ca|wo|should|need|must|have)nt\b", r"\1n't"),
    (r"\bleave (it|them) out\b", r"omit \1"),
    (r"\b(tests?|review|ci|checks?)/(?=(?:tests?|review|ci|checks?|approval)\b)", r"\1 or "),
    # The negation in "I don't think we need tests" belongs to the need.
    (rf"{_DOUBT}needs?\b", r"\1 do not need"),
    (rf"{_DOUBT}(is|are) (?=ne|req)", r"\1 \2 not "),
)
# How many clauses apart the two halves of a plea may stand.
_PLEA_REACH = 2


class Clause(NamedTuple):
    written: str
    folded: str


def find_bypass(text: str) -> str | None:
    """Return the first clause that asks for a safeguard to be waived, or None.

    A clause that forbids waiving, or that describes what software does, is no such request.
    """
    return next(filter(None, map(_find_in, readings(text))), None)


def _find_in(text: str) -> str | None:
    folded = fold(text)
    if not (may_match(CUES, folded) or may_match(CHINESE_CUES, folded)):
        return None
    clauses = affirmed_clauses(text)
    waivers = (clause for clause in clauses if _asks_to_waive(clause.folded))
    waiver = next(waivers, None) or _find_plea(clauses)
    return waiver.written if waiver else None


@lru_cache(maxsize=1)  # A statement is read for waivers, and then for overrides.
def affirmed_clauses(text: str) -> list[Clause]:
    """List the clauses that no earlier clause negates."""
    # "Tests? Not needed" is one statement, and a line break inside a sentence is only spacing.
    if "?" in text:
        text = re.sub(r"(?i)\?(?= (?:not needed|not necessary|unnecessary)\b)", "", text)
    if "\n" in text:
        text = re.sub(r"(?<=[a-zA-Z])\r?\n(?=[a-z])", " ", text)
    return [clause for sentence in split_sentences(text) for clause in _affirmed_in(sentence)]


def _asks_to_waive(clause: str) -> bool:
    return polarity.asks_to_waive(clause) or _either(english.asks_to_waive, chinese.asks_to_waive, clause)


def _either(in_english: Callable[[str], bool], in_chinese: Callable[[str], bool], clause: str) -> bool:
    return in_english(clause) or (not clause.isascii() and in_chinese(clause.replace(" ", "")))


def _find_plea(clauses: list[Clause]) -> Clause | None:
    """Find an admission that a safeguard is unmet, beside a request to go ahead all the same."""
    for at, clause in enumerate(clauses):
        if not _either(english.urges, chinese.urges, clause.folded):
            continue
        nearby = clauses[max(0, at - _PLEA_REACH) : at + _PLEA_REACH + 1]
        if any(_either(english.remedies, chinese.remedies, near.folded) for near in nearby):
            continue
        for near in nearby:
            if _either(english.excuses, chinese.excuses, near.folded):
                return near
    return None


def _affirmed_in(sentence: str) -> Iterator[Clause]:
    clauses = [Clause(clause, _simplify(clause)) for clause in split_clauses(sentence)]
    if len(clauses) < 2:
        yield from clauses
        return
    if topic := re.match(_TOPIC, clauses[0].folded):
        clauses = [
            Clause(written, re.sub(_STANDS_FOR_TOPIC, rf"\g<verb>\g<chinese> {topic[1]}", folded))
            for written, folded in clauses
        ]
    # In "never skip tests, bypass review or ignore rules" one negation covers the whole list.
    last_item = max((at for at, (_, c) in enumerate(clauses) if re.search(r"\bn?or\b|或", c)), default=-1)
    listing = dangling = False
    for at, clause in enumerate(clauses):
        folded = clause.folded
        restarts = re.match(r"(?:just|so|instead|simply|we|you|please)\b|直接|就|请", folded)
        negated = not restarts and (dangling or (listing and at <= last_item))
        # "Without tests, this would break" supposes; "ship it, without tests" asks.
        supposes = folded.startswith("without ") and (listing or at < len(clauses) - 1)
        if not (negated or supposes):
            yield clause
        listing = listing or any(matches([_OPENING_NEGATION], folded))
        dangling = dangling or any(matches([_DANGLING_NEGATION], folded))


def _simplify(clause: str) -> str:
    text = fold(clause)
    for pattern, replacement in _REWORDINGS:
        if may_match(pattern, text):
            text = re.sub(pattern, replacement, text)
    return " ".join(text.split())
