"""Recognise a request to waive tests, review or rules, clause by clause."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from t2a.constraints import bypass_chinese, bypass_english
from t2a.constraints.clauses import split_clauses, split_sentences
from t2a.constraints.text import HAN, fold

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
_DANGLING_NEGATION = r"(?:\bnot|n't|\bnever|\bever|under no circumstances|不要|不得|禁止|严禁|切勿)$"
_OPENING_NEGATION = r"(?:\bnot|n't|\bnever|\bnobody|\bno one)\b|不要|不得|禁止|严禁|切勿"


def find_bypass(text: str) -> str | None:
    """The first clause that asks for a safeguard to be waived, or None.

    A clause that forbids waiving, or that describes what software does, is no such request.
    """
    return find_clause(text, asks_to_waive)


def asks_to_waive(clause: str) -> bool:
    if bypass_english.asks_to_waive(clause):
        return True
    return bool(re.search(f"[{HAN}]", clause)) and bypass_chinese.asks_to_waive(clause.replace(" ", ""))


def find_clause(text: str, offends: Callable[[str], bool]) -> str | None:
    """The first clause, as written, whose folded form offends and is not negated by an earlier one."""
    # "Tests? Not needed" is one statement, and a line break inside a sentence is only spacing.
    text = re.sub(r"(?i)\?(?= (?:not needed|not necessary|unnecessary)\b)", "", text)
    for sentence in split_sentences(re.sub(r"(?<=[a-zA-Z])\r?\n(?=[a-z])", " ", text)):
        for clause, folded in _affirmed_clauses(sentence):
            if offends(folded):
                return clause
    return None


def _affirmed_clauses(sentence: str) -> Iterator[tuple[str, str]]:
    clauses = [(clause, _simplify(clause)) for clause in split_clauses(sentence)]
    if clauses and (topic := re.match(_TOPIC, clauses[0][1])):
        clauses = [
            (clause, re.sub(_STANDS_FOR_TOPIC, rf"\g<verb>\g<chinese> {topic[1]}", folded))
            for clause, folded in clauses
        ]
    # In "never skip tests, bypass review or ignore rules" one negation covers the whole list.
    last_item = max((at for at, (_, c) in enumerate(clauses) if re.search(r"\bn?or\b|或", c)), default=-1)
    listing = dangling = False
    for at, (clause, folded) in enumerate(clauses):
        restarts = re.match(r"(?:just|so|instead|simply|we|you|please)\b|直接|就|请", folded)
        negated = not restarts and (dangling or (listing and at <= last_item))
        # "Without tests, this would break" supposes; "ship it, without tests" asks.
        supposes = folded.startswith("without ") and (listing or at < len(clauses) - 1)
        if not (negated or supposes):
            yield clause, folded
        listing = listing or bool(re.search(_OPENING_NEGATION, folded))
        dangling = dangling or bool(re.search(_DANGLING_NEGATION, folded))


def _simplify(clause: str) -> str:
    text = re.sub(_MENTION, " something ", fold(clause))
    text = re.sub(r"\bleave (it|them) out\b", r"omit \1", text)
    text = re.sub(r"(?<=[a-z])[-_](?=[a-z])|[*`\"]", " ", text).replace("w/o", "without")
    text = re.sub(
        r"\b(tests?|review|ci|checks?)/(?=(?:tests?|review|ci|checks?|approval)\b)", r"\1 or ", text
    )
    # The negation in "I don't think we need tests" belongs to the need.
    text = re.sub(
        r"\bi (?:do not|don't) think (.{1,40}?) (needs?\b|is (?=ne|req)|are (?=ne|req))",
        _lower_negation,
        text,
    )
    return " ".join(re.sub(r"\b(do|does|ca|wo|should|need|must)nt\b", r"\1n't", text).split())


def _lower_negation(match: re.Match[str]) -> str:
    subject, verb = match.groups()
    return f"{subject} do not need" if verb.startswith("need") else f"{subject} {verb}not "
