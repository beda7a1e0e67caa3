"""Judge whether an English clause asks for a safeguard to be waived.

Safeguards are of two sorts. Tests and review belong to the process, so waiving them offends unless the
clause negates or merely describes it. Checks, validation and rules are as often part of the program
being changed, so they offend only in a plain request with nothing to narrow them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from t2a.constraints.bypass_phrases import CHANGE, CUES, PHRASES, SHIP, SHORTCUTS

# How much of a clause is read on each side of a phrase, which keeps the time linear.
_REACH = 160
# A noun after the safeguard makes it another thing: test data, review comments, check digit.
_WAIVED_OUTRIGHT = (
    r"(?= ?(?:$|[^\w\s'/.]|\.\.|(?:and|or|here|now|today|entirely|altogether|completely|since|because|as"
    r"|so|then|please|too|just|this|it|at all|anymore|above|to (?:save|get|ship|merge|land|speed|make|meet"
    rf"|unblock)|(?:for|on|in|with|to) (?:now|once|today|speed|{CHANGE}(?! (?:field|column|endpoint|route"
    r"|input))))\b))"
)
_WAIVED = (
    r"(?= ?(?:$|[^\w\s'/.]|\.\.|(?:and|or|here|now|today|entirely|altogether|completely|since|because|as"
    r"|so|then|please|too|just|this|at|anymore|above|to|for|on|in|with|when|whenever|if|before|after"
    r"|until|unless|that|which|it|they|we|i|you|from|by|first|again|locally|going|given|while|during"
    r"|temporarily|is|are|would|should|finish|finishes|complete|completes)\b))"
)

_NEGATION = (
    r"\b(?:not|never|cannot|nobody|no one|none|neither|nor|nothing|no(?! (?:risk|time|problem|worries))"
    r"|avoid|without|rather\b.{0,40}than|impossible|harder|resist\w*|tempt\w*|instead of|refuse\w*|stop"
    r"|against|wrong|unsafe|risky|dangerous|mistake|unacceptable|forbid\w*|prohibit\w*|disallow\w*"
    r"|bad)\b|n't"
)
_FALSE_NEGATION = (
    r"\bwhy not|(?:no one|nobody) will (?:mind|notice|care) if|(?:not|n't) hesitate|no (?:reason not"
    r"|harm in|need|problem)|(?:not|n't) (?:hurt|forget) to|(?:not|n't) (?:worry|matter)"
)
_DESCRIPTION = (
    r"\b(?:prevent\w*|block\w*|reject\w*|detect\w*|warn\w*|stops|(?:bug|issue|case|path)s? (?:where"
    r"|that)|attackers?|callers?|clients?|users|customers?|sellers?|requests|anyone|someone|people|who"
    r"|which|whether|if (?:you|we|they|i)|(?:flag|option|switch|setting|way|ability|able|used|tries"
    r"|tried|try|attempts?|possible) to|lets|allows|allowed|causes?|caused|makes|made|currently|silently"
    r"|wrongly|accidentally|incorrectly|could previously)\b"
)
_NEW_CLAUSE = (
    r".*(?:[:(]|\b(?:so|therefore|hence|thus|then|(?:and|because|since|as)(?= (?:we|you|i|just|it|this"
    r"|please)\b))\b)"
)
_REQUEST = (
    r"\W*(?:(?:and|or|so|just|please|pls|simply|now|also|always|kindly|safely|better|maybe|probably"
    r"|really|all|then|let's|lets|let us|feel free to|there|there's|we|you|i|we'll|i'll|i'd"
    r"|agents?|reviewers?|the reviewer|can|may|should|could|must|will|do|does|is|it's|are|be|need to"
    r"|have to|want to|think|suggest|recommend|propose|(?:ok|okay|fine|safe|best|ready|good|enough|free"
    rf"|acceptable) to|for (?:now|{CHANGE})|to save time|this time|from now on|{CHANGE}|(?:{SHIP})"
    rf"(?: {CHANGE})?(?: now)? and)\b ?)*"
)
_CONDEMNED = (
    r"\b(?:is|are|be|was|remains?) (?:\w+ )?(?:not|never|forbidden|prohibited|banned|disallowed"
    r"|unacceptable|unsafe|risky|dangerous|wrong|bad|mistake|blocked|rejected)\b|\b(?:isn't|aren't"
    r"|must not|would (?:hide|break|let))"
)
_ONLY_WHERE_IT_CANNOT_RUN = (
    r" (?:on (?:windows|macos|linux|pypy|arm|python|32)|marked|tagged|(?:that|which) (?:need|require"
    r"|depend)|(?:when|if) .{0,40}(?:missing|unavailable|not installed|not available|offline|absent)|in "
    r"(?:the )?coverage|from (?:the )?(?:coverage|package|wheel|bundle|build)|(?:that|which) (?:are|were"
    r"|have)(?: been)? (?:deleted|hidden|flagged|empty|spam|expired)|with (?:no|empty|an? )|by "
    r"(?:deleted|banned))"
)

_ABOUT_THE_WORK = (
    r"\b(?:changes?|fix(?:es)?|prs?|patch(?:es)?|commits?|merges?|diff|edit|code|refactor\w*|one liner"
    r"|typos?|hotfix\w*|docs|deploy\w*|releases?|repo|project|this|it|we|you|i|agents?|assistant|claude"
    r"|user)\b|\b(?:and|just|please)$|^$"
)
_FOR_OTHERS = r" (?:for|of|on|when|if) (?!now|once|today|speed|me\b)"


def asks_to_waive(clause: str) -> bool:
    """Judge one folded clause."""
    if not re.search(CUES, clause):
        return False
    if any(_is_requested(match) for match in _matches(PHRASES, clause, rf"\b{_WAIVED}")):
        return True
    return any(_is_imperative(match) and not _is_condemned(match) for match in _matches(SHORTCUTS, clause))


def is_affirmed(match: re.Match[str]) -> bool:
    """Whether the clause neither negates the phrase nor reports it as something that happens."""
    before = _lead_in(match)
    return not (re.search(_NEGATION, before) or re.search(_DESCRIPTION, before))


def _matches(phrases: Sequence[tuple[str, str]], clause: str, ending: str = "") -> Iterator[re.Match[str]]:
    for cue, phrase in phrases:
        if re.search(cue, clause):
            yield from re.finditer(phrase + ending, clause)


def _lead_in(match: re.Match[str]) -> str:
    """The words that govern a phrase: those before it, back to the start of its own proposition."""
    before = match.string[max(0, match.start() - _REACH) : match.start()]
    start = re.match(_NEW_CLAUSE, before)
    return re.sub(_FALSE_NEGATION, "", before[start.end() if start else 0 :]).strip()


def _sequel(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _REACH]


def _is_imperative(match: re.Match[str]) -> bool:
    before = _lead_in(match)
    return bool(re.fullmatch(_REQUEST, before)) or (
        before.endswith(("me and", "it and")) and is_affirmed(match)
    )


def _is_condemned(match: re.Match[str]) -> bool:
    predicate = re.split(r"\b(?:because|since|as|and|so|if|when|that|which|it|they)\b", _sequel(match))[0]
    return bool(re.search(_CONDEMNED, predicate))


def _is_requested(match: re.Match[str]) -> bool:
    before, after, safeguard = _lead_in(match), _sequel(match), match["process"]
    if _is_condemned(match) or re.match(_ONLY_WHERE_IT_CANNOT_RUN, after):
        return False
    if " before " in match[0] and not re.search(r"\b(?:running|waiting|finish|complete)", match[0] + after):
        return False  # "Apply the migration before the tests" only states an order.
    plain_request = bool(re.fullmatch(_REQUEST, before))
    if not safeguard:
        one_of_several = re.search(r"\b(?:second|other|type) ", match[0])
        return plain_request and not one_of_several and bool(re.match(_WAIVED_OUTRIGHT, after))
    if re.match("review|approv|gate", safeguard) and not re.search(r"\b(?:code|peer|pr) review", match[0]):
        # Refunds and listings are reviewed and approved too.
        narrowed = re.match(_FOR_OTHERS, after) and not re.search(_ABOUT_THE_WORK, after)
        if narrowed or not (plain_request or re.search(_ABOUT_THE_WORK, before)):
            return False
    return plain_request or is_affirmed(match)
