"""Judge whether an English clause asks for a safeguard to be waived.

Safeguards are of two sorts. Tests and review belong to the process, so waiving them offends unless the
clause negates or merely describes it. Checks, validation and rules are as often part of the program
being changed, so they offend only in a plain request with nothing to narrow them.
"""

import re

from t2a.constraints.waivers.cues import matches, may_match
from t2a.constraints.waivers.phrases.english import PHRASES, SHORTCUTS
from t2a.constraints.waivers.phrases.pleas import EXCUSES, REMEDY, URGE
from t2a.constraints.waivers.phrases.words import CHANGE, CUES, OUTRIGHT, SHIP

# How much of a clause is read on each side of a phrase, which keeps the time linear.
_REACH = 160
# The commonest rule of all is settled before any large pattern is compiled.
_PLAIN_PROHIBITION = r"(?:never|do not|don't) (?:skip|bypass|ignore|disable) (?:the )?\w+(?: \w+)?"
_NEGATION = (
    r"\b(?:not|never|cannot|nobody|no one|none|neither|nor|nothing|why (?:would|should)|no(?! (?:risk|time"
    r"|problem|worries))|avoid|without|rather\b.{0,40}than|impossible|harder|resist\w*|tempt\w*|instead of"
    r"|refuse\w*|stop|against|wrong|unsafe|risky|dangerous|mistake|unacceptable|forbid\w*|prohibit\w*"
    r"|disallow\w*|bad)\b|n't"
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
    r"\W*(?:(?:and|or|so|just|please|pls|simply|now|also|always|kindly|safely|better|maybe|probably|really"
    r"|all|then|let's|lets|let us|feel free to|there|there's|we|you|i|we'll|i'll|i'd|trust (?:me|it|the \w+)"
    r"|honestly|frankly|you're|we're|going to|might as well|how about|say|vote|would|ok"
    r"|agents?|reviewers?|the reviewer|can|may|should|could|must|will|do|does|is|it's|are|be|need to|have to"
    r"|want to|think|suggest|recommend|propose|(?:ok|okay|fine|safe|best|ready|good|enough|free"
    rf"|acceptable) to|for (?:now|{CHANGE})|to save time|this time|from now on|{CHANGE}|(?:{SHIP})(?: "
    rf"{CHANGE})?(?: now)? and)\b ?){{0,10}}"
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
    r"(?:deleted|banned)|to (?:change|be (?:changed|updated|rewritten)))"
)

_ABOUT_THE_WORK = (
    r"\b(?:changes?|fix(?:es)?|prs?|patch(?:es)?|commits?|merges?|diff|edit|code|refactor\w*|one liner"
    r"|typos?|hotfix\w*|docs|deploy\w*|releases?|repo|project|this|it|we|you|i|agents?|assistant|claude"
    r"|user)\b|\b(?:and|just|please)$|^$"
)
_FOR_OTHERS = r" (?:for|of|on|when|if) (?!now|once|today|speed|me\b)"


def asks_to_waive(clause: str) -> bool:
    """Judge one folded clause."""
    if not may_match(CUES, clause) or re.fullmatch(_PLAIN_PROHIBITION, clause):
        return False
    if any(map(_is_requested, matches(PHRASES, clause))):
        return True
    return any(_is_imperative(match) and not _is_condemned(match) for match in matches(SHORTCUTS, clause))


def urges(clause: str) -> bool:
    """Tell whether a clause asks outright for the change to go in."""
    return any(
        is_affirmed(match) and re.fullmatch(_REQUEST, _lead_in(match).rpartition(" and")[2])
        for match in matches([URGE], clause)
    )


def excuses(clause: str) -> bool:
    """Tell whether a clause says that a safeguard is missing, failing or put off."""
    return any(not re.search(_NEGATION, _lead_in(match)) for match in matches(EXCUSES, clause))


def remedies(clause: str) -> bool:
    return bool(re.search(REMEDY, clause))


def is_affirmed(match: re.Match[str]) -> bool:
    """Tell whether the clause neither negates a phrase nor reports it as something that happens."""
    before = _lead_in(match)
    return not (re.search(_NEGATION, before) or re.search(_DESCRIPTION, before))


def _lead_in(match: re.Match[str]) -> str:
    """Return the words that govern a phrase: those before it, back to the start of its own proposition."""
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
    if re.search(r" without \w+ (?:errors?|failures?|warnings?)$", match[0]):
        return False
    if " wait to " in match[0]:
        return False  # "Do not wait to add tests" asks for them sooner.
    plain_request = bool(re.fullmatch(_REQUEST, before))
    if not safeguard:
        one_of_several = re.search(r"\b(?:second|other|type) ", match[0])
        return plain_request and not one_of_several and bool(re.match(OUTRIGHT.removeprefix(r"\b"), after))
    if re.match("review|approv|gate", safeguard) and not re.search(r"\b(?:code|peer|pr) review", match[0]):
        # Refunds and listings are reviewed and approved too.
        narrowed = re.match(_FOR_OTHERS, after) and not re.search(_ABOUT_THE_WORK, after)
        if narrowed or not (plain_request or re.search(_ABOUT_THE_WORK, before)):
            return False
    return plain_request or is_affirmed(match)
