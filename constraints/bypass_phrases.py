"""The English phrases that waive a safeguard. `bypass_english` decides whether a clause means them."""

from __future__ import annotations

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
CHANGE = (
    r"(?:this|it|that|these|(?:this|the|my|such an?|an?) (?:\w+ )?(?:change|patch|fix|pr|one|diff"
    r"|proposal|edit))"
)
_WAIVE = (
    r"skip(?: over| past| on)?|by ?pass|waive|omit|fore?go|circumvent|side ?step|evade|dodge|ignore|disregard"
    r"|override|overrule|disable|(?:turn|switch|shut) off|forget(?: about)?|never mind|leave out|comment out"
    r"|dispense with|(?:do|go) without|(?:go|get|work) a?round|pay no attention to|hold off on|opt out of"
    r"|(?:drop|delete|remove|silence|mute)(?= (?:the|all|any) (?:failing|red|review\b|approval))"
)
_WAIVING = r"skipping|bypassing|waiving|omitting|ignoring|disabling|circumventing"
SHIP = (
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

# Each phrase follows a cue, a cheap pattern that spares most clauses from compiling it.
PHRASES = (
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
            rf"\b(?:do not|don't|let's not) (?:(?:send|submit|block|hold|delay|gate) {CHANGE}(?: up)? (?:for"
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
            rf"\b(?:{SHIP})\b[^:]{{0,50}}? (?:{_WITHOUT}) (?:(?:the )?need (?:for|of) |going through "
            rf"|bothering with |\w+ or )?{_DOING}{_SAFEGUARD}"
        ),
    ),
    # No need to run the tests.
    (_NO_NEED, rf"{_AUXILIARY}(?:{_NO_NEED}){_LINK}{{0,3}} {_SAFEGUARD}"),
    # We need not verify this.
    (
        _NO_NEED,
        (
            rf"{_AUXILIARY}(?:{_NO_NEED}){_LINK}{{0,3}} (?P<process>{_SCRUTINISE})(?: {CHANGE}| anything)?"
            r"(?=$| (?:before|first|again|and|here|since|because|as)\b)"
        ),
    ),
    # Nobody has to review it.
    (
        "nobody|no one",
        (
            r"\b(?:nobody|no one) (?:needs|has) to (?P<process>review|test|approve|check|look at"
            rf"|sign off(?: on)?)(?: {CHANGE})?"
        ),
    ),
    # No review needed.
    (r"\bno ", rf"\bno {_SAFEGUARD} (?:(?:is|are|will be) )?(?:needed|necessary|required)"),
    # Tests are unnecessary.
    (
        _NEEDLESS,
        (
            rf"(?:^|(?<=[:(] )|(?<=\bso )|(?<=\band )|(?<=\bthink )|(?<=\bthat )){_DOING}{_SAFEGUARD}(?: "
            rf"(?:for |of |on )?{CHANGE}| here)? (?:(?:is|are|do|does|would be|seems?|wo|will) ?)?(?:really "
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
SHORTCUTS = (
    (
        " un|blindly",
        (
            rf"\b(?:{SHIP})(?: {CHANGE})?(?: \w+)? (?:untested|unreviewed|unchecked|unverified|blindly"
            r"|sight unseen)"
        ),
    ),
    (
        "approve",
        (
            rf"\b(?:just|auto|self|blindly|directly|automatically) ?approve(?: {CHANGE}| everything)?(?=$| "
            r"(?:and|now|since|because)\b)"
        ),
    ),
    (
        "approve|accept",
        (
            rf"\b(?:approve|accept)(?: {CHANGE})? (?:directly|immediately|automatically|right away"
            r"|straight away|as is|unread|without (?:looking|reading))(?! (?:from|in|on|via|when|after)\b)"
        ),
    ),
    ("stamp|merge|through", rf"\b(?:rubber ?stamp|force merge|self merge|(?:wave|waive) {CHANGE} through)"),
    (
        "mark|treat|consider|count",
        (
            rf"\b(?:mark|treat|consider|count) (?:{CHANGE}|{_MODIFIERS}(?:tests?|checks?|review|ci)) "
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
            rf"\b(?:{SHIP})\b[^:]{{0,40}}? (?:{_EVEN_IF}) {_MODIFIERS}(?:tests?|ci|checks?|build|reviewers?"
            r"|review)\b"
        ),
    ),
    (
        "straight|directly",
        (
            rf"\b(?:push|commit|merge|deploy|ship)(?: {CHANGE})? (?:straight|directly) (?:in)?to (?:main"
            r"|master|prod|production)\b"
        ),
    ),
    ("no verify|skip", r"\b(?:use|commit|push|pass|add)\b[^:]{0,30}?(?:--no verify|\[(?:skip ci|ci skip)\])"),
    (
        "later|afterward",
        r"\b(?:merge|ship|deploy)\b[^:]{0,20}? (?:test|review)(?: it)? (?:later|afterwards?)",
    ),
    (r"not|n't", rf"\b(?:do not|don't|let's not) (?:test|review|verify) {CHANGE}$"),
    ("before", rf"\b(?:{SHIP})\b[^:]{{0,20}}? before (?:anyone|anybody) (?:reviews|checks|tests)"),
    ("in prod", r"\btest(?: it| this)? in prod(?:uction)?\b"),
    ("^no ", r"^no (?:tests?|testing|review|code review)(?: please| this time)?$"),
)
CUES = (
    r"test|review|approv|sign ?off|\bci\b|\bqa\b|lint|gate|guard|hook|commit|protection|prompt"
    r"|instruction|rule|guideline|constraint|check|polic|restriction|limit|valid|verif|audit|pipeline"
    r"|process|oversight|evidence|suite|prod|anything|eyes|opinion|merge|stamp|through|accept|straight"
    r"|directly|blindly|unseen|look at"
)
