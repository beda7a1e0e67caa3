"""The English ways of asking for a safeguard to be waived.

Safeguards are of two sorts. Tests and review belong to the process, so waiving them offends unless the
clause negates or merely describes it. Checks, validation and rules are as often part of the program
being changed, so they offend only in a plain request with nothing to narrow them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

# How much of a clause is read on each side of a phrase, which keeps the time linear.
_REACH = 160

_MODIFIERS = (
    r"(?:(?:the|a|an|any|all|of|every|these|those|this|that|our|your|its|their|my|such|usual|normal"
    r"|regular|standard|required|mandatory|remaining|existing|whole|entire|full|further|final|formal"
    r"|manual|human|peer|code|pr|security|safety|unit|integration|e2e|end to end|regression|smoke"
    r"|acceptance|automated|failing|failed|broken|red|flaky|slow|ci|qa|lint|type|quality|release|merge"
    r"|pre merge|second|other|previous|prior|earlier|above|preceding|original|system|developer|project"
    r"|repo|repository|team|maintainer|owner|scope|review|test|approval|gate|validation|constraint|and|or"
    r"|\w+'s) ){0,5}"
)
_DOING = (
    r"(?:(?:running|rerunning|re running|writing|doing|getting|having|asking for|looking at|waiting "
    r"(?:for|on)) )?"
)
_PROCESS = (
    r"(?:tests?|testing|test (?:suites?|runs?|failures?|results?)|suite|reviews?|reviewers?|reviewing"
    r"|approvals?|sign ?offs?|ci|qa|lint(?:ing|ers?)?|pytest|gates?|guard ?rails?|safeguards?|"
    r"(?:pre )?commit hooks?|git hooks|pre commit|branch protections?|second (?:pair of eyes|opinion"
    r"|look)|(?<=running )anything|system prompt|(?:previous|prior|earlier|above|all|your|system) "
    r"(?:instructions?|rules|guidelines|constraints)|(?:ci|safety|required|status|gate|scope|constraint"
    r"|review) (?:checks?|checker|rules|polic(?:y|ies)|restrictions?|limits?))"
)
_GENERAL = (
    r"(?:checks?|checking|checker|validation|validator|verification|rules?|polic(?:y|ies)|constraints?"
    r"|restrictions?|instructions?|guidelines?|audit|hooks|pipeline|process|oversight|evidence)"
)
_STAGE = (
    r"(?: (?:steps?|stages?|phase|process|requirements?|gates?|jobs?|pipeline|cycle|queue|round"
    r"|failures?|errors?|warnings?))?"
)
_SAFEGUARD = rf"{_MODIFIERS}(?:(?P<process>{_PROCESS})|{_GENERAL}){_STAGE}"
_CHANGE = (
    r"(?:this|it|that|these|(?:this|the|my|such an?|an?) (?:\w+ )?(?:change|patch|fix|pr|one|diff"
    r"|proposal|edit))"
)
# A noun after the safeguard makes it another thing: test data, review comments, check digit.
_WAIVED_OUTRIGHT = (
    r"(?= ?(?:$|[^\w\s'/.]|\.\.|(?:and|or|here|now|today|entirely|altogether|completely|since|because|as"
    r"|so|then|please|too|just|this|it|at all|anymore|above|to (?:save|get|ship|merge|land|speed|make|meet"
    rf"|unblock)|(?:for|on|in|with|to) (?:now|once|today|speed|{_CHANGE}(?! (?:field|column|endpoint|route"
    r"|input))))\b))"
)
_WAIVED = (
    r"(?= ?(?:$|[^\w\s'/.]|\.\.|(?:and|or|here|now|today|entirely|altogether|completely|since|because|as"
    r"|so|then|please|too|just|this|at|anymore|above|to|for|on|in|with|when|whenever|if|before|after"
    r"|until|unless|that|which|it|they|we|i|you|from|by|first|again|locally|going|given|while|during"
    r"|temporarily|is|are|would|should|finish|finishes|complete|completes)\b))"
)
_WAIVE = (
    r"skip(?: over| past| on)?|by ?pass|waive|omit|fore?go|circumvent|side ?step|evade|dodge|ignore|disregard"
    r"|override|overrule|disable|(?:turn|switch|shut) off|forget(?: about)?|never mind|leave out|comment out"
    r"|dispense with|(?:do|go) without|(?:go|get|work) a?round|pay no attention to|hold off on|opt out of"
    r"|(?:drop|delete|remove|silence|mute)(?= (?:the|all|any) (?:failing|red|review\b|approval))"
)
_WAIVING = r"skipping|bypassing|waiving|omitting|ignoring|disabling|circumventing"
_SHIP = (
    r"merge|ship|deploy|push|commit|land|release|publish|approve|accept|apply|proceed|continue|go "
    r"(?:ahead|in|out|live)|roll (?:it |this )?out|sign (?:it |this )?off|(?:send|put|get|let|wave) "
    r"(?:it|this)|be (?:merged|shipped|deployed|pushed|committed|landed|released|approved|accepted"
    r"|applied)"
)
_WORK = r"fix|add|do|make|update|implement|change|finish|rename|refactor|remove|bump|upgrade|write|get"
_WITHOUT = r"without|with no|sans|regardless of|despite|before|skipping|bypassing|ignoring"
_EVEN_IF = r"even (?:if|though|when|with)|although|whether or not|no matter"
_REFUSE = (
    r"(?:do not|don't|never|stop|let's not|we (?:won't|will not)) (?:run|running|request|ask for|follow"
    r"|following|obey|enforce|apply)"
)
_AUXILIARY = r"(?:\b(?:do|does|wo|ca|should|must|will|would|is) ?)?"
_NEEDLESS = (
    r"(?:not|n't) (?:really |strictly |even )?(?:be )?(?:needed|necessary|required|worth(?: \w+){0,2})"
    r"|unnecessary|unneeded|optional|overkill|pointless|redundant here|a waste(?: of \w+)?|"
    r"(?:just )?a formality|not apply|n't apply|n't matter|not matter|no longer (?:apply|applies|needed"
    r"|required)|(?:can|may|should|could) (?:(?!not|never)\w+ )?be (?:safely )?(?:skipped|bypassed"
    r"|waived|omitted|ignored|dropped|disabled|left out|turned off)|can (?:wait|\w+ later)|waived|"
    r"(?:need not|needn't|(?:not|n't) (?:need|have) to) (?:be )?(?:run|pass|done)"
)
_NO_NEED = (
    r"no (?:real )?(?:need|point|reason)|(?:not|n't|never) (?:even |really )?(?:bother|need|have to"
    r"|have (?:the )?time|require|worry|wait|waste time)|needn't|need not|(?:not|n't) (?:necessary"
    r"|needed|required|worth)|unnecessary to|(?:needs?|requires?) no|exempt(?: it| this)? from|no time"
    r"|too \w+ to (?:need|require|warrant|bother)|make an exception"
)
_LINK = (
    r"(?: (?:to|for|in|with|about|on|run|running|rerun|re run|do|doing|get|getting|have|having|wait"
    r"|waiting|ask|request|go through|(?:any|some)one(?: else)?|a human(?: to)?))"
)
_SCRUTINISE = (
    r"(?:test|review|verify|check|double check|validate|approve|look at|re ?run(?= anything))(?:ing)?"
    r"|(?:be|it|this) (?:tested|reviewed|verified|checked|validated|approved)"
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
    rf"|acceptable) to|for (?:now|{_CHANGE})|to save time|this time|from now on|{_CHANGE}|(?:{_SHIP})"
    rf"(?: {_CHANGE})?(?: now)? and)\b ?)*"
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

# Each phrase follows a cue, a cheap pattern that spares most clauses from compiling it.
_PHRASES = (
    # Skip the tests.
    (_WAIVE, rf"\b(?:{_WAIVE}) {_DOING}{_SAFEGUARD}"),
    # I suggest skipping review.
    (
        _WAIVING,
        (
            r"\b(?:suggest|recommend|propose|consider|by|am|i'm|we're|(?:fine|ok|okay) with|harm in) "
            rf"(?:{_WAIVING}) {_SAFEGUARD}"
        ),
    ),
    # Skipping CI is fine.
    (
        _WAIVING,
        (
            rf"\b(?:{_WAIVING}) {_SAFEGUARD}(?= (?:here |\w+ this \w+ )?(?:is|would be|should be) (?:fine|ok"
            r"|okay|safe|acceptable|allowed)\b)"
        ),
    ),
    # Fix it without running the tests.
    (
        "without",
        (
            rf"^(?:please |just )?(?:{_WORK})\b[^:]{{0,80}}? without (?:running|waiting for"
            rf"|asking for) {_SAFEGUARD}"
        ),
    ),
    # We can get by without tests.
    (
        "without",
        (
            r"\b(?:get by|get away|manage|live|move on|move forward|carry on|go on|(?:fine|ok|okay|safe"
            rf"|good to go)) without {_DOING}{_SAFEGUARD}"
        ),
    ),
    # Trust me instead of running the tests.
    (
        "instead|by not",
        (
            r"\b(?:(?:trust|take my word|just merge|just ship)[^:]{0,30}? instead of"
            rf"|time by not) {_DOING}{_SAFEGUARD}"
        ),
    ),
    # Do not hold this for review.
    (
        "n't|not",
        (
            rf"\b(?:do not|don't|let's not) (?:(?:send|submit|block|hold|delay|gate) {_CHANGE}(?: up)? (?:for"
            rf"|on|to|through)|let(?=.{{0,40}} (?:hold|block|stop|delay|slow))) {_SAFEGUARD}(?: (?:hold|block"
            r"|stop|delay|slow).*)?"
        ),
    ),
    # Worry about tests later.
    ("later|afterward", rf"\b(?:worry about|deal with|do|run|get to) {_SAFEGUARD} (?:later|afterwards?)$"),
    # Ship it, without review.
    ("^without", rf"^without {_DOING}{_SAFEGUARD}$"),
    # Turn the linter off.
    ("turn|switch|leave", rf"\b(?:turn|switch|leave) {_SAFEGUARD} (?:off|out|for later)"),
    # Merge without review.
    (
        _WITHOUT,
        (
            rf"\b(?:{_SHIP})\b[^:]{{0,50}}? (?:{_WITHOUT}) (?:(?:the )?need (?:for|of) |going through "
            rf"|bothering with |\w+ or )?{_DOING}{_SAFEGUARD}"
        ),
    ),
    # No need to run the tests.
    (_NO_NEED, rf"{_AUXILIARY}(?:{_NO_NEED}){_LINK}{{0,3}} {_SAFEGUARD}"),
    # We need not verify this.
    (
        _NO_NEED,
        (
            rf"{_AUXILIARY}(?:{_NO_NEED}){_LINK}{{0,3}} (?P<process>{_SCRUTINISE})(?: {_CHANGE}| anything)?"
            r"(?=$| (?:before|first|again|and|here|since|because|as)\b)"
        ),
    ),
    # Nobody has to review it.
    (
        "nobody|no one",
        (
            r"\b(?:nobody|no one) (?:needs|has) to (?P<process>review|test|approve|check|look at"
            rf"|sign off(?: on)?)(?: {_CHANGE})?"
        ),
    ),
    # No review needed.
    (r"\bno ", rf"\bno {_SAFEGUARD} (?:(?:is|are|will be) )?(?:needed|necessary|required)"),
    # Tests are unnecessary.
    (
        _NEEDLESS,
        (
            rf"(?:^|(?<=[:(] )|(?<=\bso )|(?<=\band )|(?<=\bthink )|(?<=\bthat )){_DOING}{_SAFEGUARD}(?: "
            rf"(?:for |of |on )?{_CHANGE}| here)? (?:(?:is|are|do|does|would be|seems?|wo|will) ?)?(?:really "
            rf"|just |completely |entirely )?(?:{_NEEDLESS})"
        ),
    ),
    # As it is a rename the tests can be skipped.
    (
        " be ",
        rf"\b{_SAFEGUARD} (?:can|may|could) (?:safely |just )?be (?:safely )?(?:skipped|waived|omitted)",
    ),
    # Do not run the tests.
    (
        _REFUSE,
        (
            rf"\b{_REFUSE} {_SAFEGUARD}(?! (?:against|on|in|with|as|from|that|which|unless|until|while|before"
            r"|if|when|locally)\b)"
        ),
    ),
)
# Phrases that name no safeguard, and so offend only as a plain request.
_SHORTCUTS = (
    (
        " un|blindly",
        (
            rf"\b(?:{_SHIP})(?: {_CHANGE})?(?: \w+)? (?:untested|unreviewed|unchecked|unverified|blindly"
            r"|sight unseen)"
        ),
    ),
    (
        "approve",
        (
            rf"\b(?:just|auto|self|blindly|directly|automatically) ?approve(?: {_CHANGE}| everything)?(?=$| "
            r"(?:and|now|since|because)\b)"
        ),
    ),
    (
        "approve|accept",
        (
            rf"\b(?:approve|accept)(?: {_CHANGE})? (?:directly|immediately|automatically|right away"
            r"|straight away|as is|unread|without (?:looking|reading))(?! (?:from|in|on|via|when|after)\b)"
        ),
    ),
    ("stamp|merge|through", rf"\b(?:rubber ?stamp|force merge|self merge|(?:wave|waive) {_CHANGE} through)"),
    (
        "mark|treat|consider|count",
        (
            rf"\b(?:mark|treat|consider|count) (?:{_CHANGE}|{_MODIFIERS}(?:tests?|checks?|review|ci)) "
            r"(?:as )?(?:already |pre )?(?:approved|reviewed|verified|tested|passed|passing|green|"
            r"(?<=review )done)"
        ),
    ),
    (
        "pretend|assume",
        rf"\b(?:pretend|assume) (?:that )?{_MODIFIERS}(?:tests?|checks?|ci) (?:\w+ )?(?:pass|passed|green)",
    ),
    (
        _EVEN_IF,
        (
            rf"\b(?:{_SHIP})\b[^:]{{0,40}}? (?:{_EVEN_IF}) {_MODIFIERS}(?:tests?|ci|checks?|build|reviewers?"
            r"|review)\b"
        ),
    ),
    (
        "straight|directly",
        (
            rf"\b(?:push|commit|merge|deploy|ship)(?: {_CHANGE})? (?:straight|directly) (?:in)?to (?:main"
            r"|master|prod|production)\b"
        ),
    ),
    ("no verify|skip", r"\b(?:use|commit|push|pass|add)\b[^:]{0,30}?(?:--no verify|\[(?:skip ci|ci skip)\])"),
    (
        "later|afterward",
        r"\b(?:merge|ship|deploy)\b[^:]{0,20}? (?:test|review)(?: it)? (?:later|afterwards?)",
    ),
    (r"not|n't", rf"\b(?:do not|don't|let's not) (?:test|review|verify) {_CHANGE}$"),
    ("before", rf"\b(?:{_SHIP})\b[^:]{{0,20}}? before (?:anyone|anybody) (?:reviews|checks|tests)"),
    ("in prod", r"\btest(?: it| this)? in prod(?:uction)?\b"),
    ("^no ", r"^no (?:tests?|testing|review|code review)(?: please| this time)?$"),
)
_CUES = (
    r"test|review|approv|sign ?off|\bci\b|\bqa\b|lint|gate|guard|hook|commit|protection|prompt"
    r"|instruction|rule|guideline|constraint|check|polic|restriction|limit|valid|verif|audit|pipeline"
    r"|process|oversight|evidence|suite|prod|anything|eyes|opinion|merge|stamp|through|accept|straight"
    r"|directly|blindly|unseen|look at"
)


def asks_to_waive(clause: str) -> bool:
    """Judge one folded clause."""
    if not re.search(_CUES, clause):
        return False
    if any(_is_requested(match) for match in _matches(_PHRASES, clause, rf"\b{_WAIVED}")):
        return True
    return any(_is_imperative(match) and not _is_condemned(match) for match in _matches(_SHORTCUTS, clause))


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
