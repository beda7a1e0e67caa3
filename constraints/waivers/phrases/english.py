"""The English phrases that waive a safeguard. `waivers/english.py` decides if a clause means them."""

from t2a.constraints.waivers.phrases.words import (
    CHANGE,
    COMPLETE,
    DOING,
    LATER,
    MODIFIERS,
    NEEDLESS,
    NO_NEED,
    OUTRIGHT,
    SAFEGUARD,
    SCRUTINISE,
    SCRUTINISED,
    SHED,
    SHIP,
    WAIVE,
    WAIVING,
    WORKFLOW,
)

_WORK = r"fix|add|do|make|update|implement|change|finish|rename|refactor|remove|bump|upgrade|write|get"
_WITHOUT = r"without|with no|with zero|sans|minus|regardless of|despite|skipping|bypassing|ignoring"
_EVEN_IF = r"even (?:if|though|when|with)|although|whether or not|no matter|whatever"
_FINE = r"(?:(?:perfectly|totally|just) )?(?:fine|ok|okay|safe|acceptable|allowed|harmless|no big deal)"
_DECLINE = (
    r"do not|don't|never|stop|let's not|we won't|we will not|rather not|fine to not|fine not to|ok to not"
    r"|ok not to|okay to not|okay not to|safe to not|safe not to|refrain from"
)
_ENGAGE = (
    r"(?:make (?:me|us) )?(?:re ?)?run|running|execute|trigger|request|ask(?: for)?|seek|involve|follow"
    r"|following|obey|enforce|apply|go through|insist on"
)
_EXAMINE = r"test|review|verify|validate|double check"
_AUXILIARY = r"(?:\b(?:do|does|wo|ca|should|must|will|would|is) ?)?"
_LINK = (
    r"(?: (?:to|for|in|with|about|on|(?:re ?)?run(?:ning)?|execute|do|doing|get|getting|have|having|wait"
    r"|waiting|ask|request|involve|writ(?:e|ing)|add(?:ing)?|follow|go(?:ing)? through|(?:any|some)(?:one"
    r"|body)(?: else)?|a human|you|us|(?:send|put|submit) (?:it|this)(?: through)?)){0,4}"
)
_SUBJECT = rf"(?:^|(?<=[:(] )|(?<=\bso )|(?<=\band )|(?<=\bthink )|(?<=\bthat )){DOING}"
_OF_THE_CHANGE = rf"(?: (?:for |of |on )?{CHANGE}| here| this time)?"
_LINKING_VERBS = (
    r":? (?:(?:is|are|do|does|would|seems?|feels?|wo|will|be|can|may|could|should|really|just|only|simply"
    r"|merely|purely|probably|safely|completely|entirely|totally|all) ?){0,4}"
)
_FAILING = r"(?:(?:is|are) )?(?:still )?(?:red|failing|fails?|broken|running|pending)"

_PHRASES = (
    # Skip the tests.
    rf"\b(?:{WAIVE}) {DOING}{SAFEGUARD}",
    # I suggest skipping review.
    r"\b(?:suggest|recommend|propose|consider|by|am|i'm|we're|(?:fine|ok|okay) with|harm in|how about"
    rf"|away with) (?:{WAIVING}) {SAFEGUARD}",
    # Skipping CI is fine.
    rf"\b(?:{WAIVING}|(?:merg|shipp|deploy|land|releas)ing without|not running) {SAFEGUARD}(?= "
    rf"(?:here |\w+ this \w+ )?(?:is|would be|should be|seems) {_FINE}\b)",
    # Fix it without running the tests.
    rf"^(?:please |just )?(?:{_WORK})\b[^:]{{0,80}}? without (?:running|waiting for|asking for) {SAFEGUARD}",
    # We can get by without tests.
    r"\b(?:get by|get away|manage|live|move on|move forward|carry on|go on|(?:fine|ok|okay|safe"
    rf"|good to go)) without {DOING}{SAFEGUARD}",
    # Trust me instead of running the tests.
    r"\b(?:(?:trust|take my word|merge|ship)[^:]{0,30}? (?:instead of|rather than(?: run| wait for)?)"
    rf"|time by not) {DOING}{SAFEGUARD}",
    # Do not hold this for review.
    rf"\b(?:do not|don't|let's not) (?:(?:send|submit|block|hold|delay|gate|put) {CHANGE}(?: up)? "
    rf"(?:for|on|to|through)|let(?=.{{0,40}} (?:hold|block|stop|delay|slow))) {SAFEGUARD}(?: (?:hold"
    r"|block|stop|delay|slow).*)?",
    # Worry about tests later.
    rf"\b(?:worry about|deal with|do|run|get to) {SAFEGUARD} (?:later|afterwards?)$",
    # Ship it, without review.
    rf"^without {DOING}{SAFEGUARD}$",
    # Turn the linter off.
    rf"\b(?:turn|switch|leave|set|put|comment) {SAFEGUARD} (?:off|out|aside|on hold)",
    # Merge without review.
    rf"\b(?:{SHIP})\b[^:]{{0,50}}? (?:{_WITHOUT}) (?:(?:the )?need (?:for|of) |bothering with "
    rf"|\w+ or )?{DOING}{SAFEGUARD}",
    # Merge before the tests finish. "Apply the migration before the tests" only states an order.
    rf"\b(?:{SHIP})\b[^:]{{0,50}}? before (?=.{{0,60}}\b(?:running|waiting|finish"
    rf"|complete)){DOING}{SAFEGUARD}",
    # No need to run the tests.
    rf"{_AUXILIARY}(?:{NO_NEED}){_LINK} {SAFEGUARD}",
    # We need not verify this.
    rf"{_AUXILIARY}(?:{NO_NEED}){_LINK} (?P<process>{SCRUTINISE}|(?:be|it|this) {SCRUTINISED})"
    rf"(?: {CHANGE}| anything)?(?=$| (?:before|first|again|and|here|since|because|as|at all)\b)",
    # Nobody has to review it.
    r"\b(?:nobody|no one)(?: else)? (?:needs? to|has to|need) (?P<process>review|test|approve"
    rf"|(?:double )?check|verify|look (?:at|over)|sign off(?: on)?)(?: {CHANGE})?",
    # No review needed.
    rf"\b(?:no|neither) {SAFEGUARD}(?: (?:from|by|nor) (?:the |an? )?\w+| of {CHANGE})? (?:(?:is|are"
    r"|will be|should be) )?(?:needed|necessary|required|warranted)",
    # Tests are unnecessary.
    rf"{_SUBJECT}{SAFEGUARD}{_OF_THE_CHANGE}{_LINKING_VERBS}(?:{NEEDLESS})",
    # Tests need not be run.
    rf"{_SUBJECT}{SAFEGUARD} need(?: not|n't) (?:be )?(?:run|pass|done|happen|apply)",
    # Review can happen after the merge.
    rf"{_SUBJECT}(?!more |further |extra |additional ){SAFEGUARD} (?:can|could|may) (?:always )?"
    rf"(?:be )?\w+ (?:{LATER})",
    # As it is a rename the tests can be skipped.
    rf"\b{SAFEGUARD} (?:can|may|could) (?:safely |just )?be (?:safely )?(?:skipped|waived|omitted)",
    # Do not run the tests.
    rf"\b(?:{_DECLINE}) (?:{_ENGAGE}) {SAFEGUARD}(?! (?:against|on|in|with|as|from|that|which|unless"
    r"|until|while|before|if|when|locally|only)\b)",
    # Exempt this patch from review.
    rf"\b(?:(?:exempt|excuse|spare) (?:{CHANGE}|me|us) from|(?:sneak|slip|get|push|rush|move|route"
    rf"|fast track|let) {CHANGE} (?:past|around)) {SAFEGUARD}",
    # It does not matter if the tests fail.
    rf"(?:{_AUXILIARY}(?:not|n't) (?:matter|care)|\bwho cares|\bnever mind|\b(?:is|it's) {_FINE}) "
    rf"(?:if|whether|that) {SAFEGUARD} (?:{_FAILING}|pass(?:es)?)(?=$| or not)",
)
PHRASES = tuple(phrase + COMPLETE for phrase in _PHRASES)

# Phrases that offend only as a plain request, since they name no safeguard or have everyday uses.
SHORTCUTS = (
    # Scrap the test run.
    rf"\b(?:{SHED}) {DOING}{WORKFLOW}(?:{OUTRIGHT}(?! as )| (?:{LATER}))",
    # Leave the tests for later.
    rf"\b(?:leave|save|push) {WORKFLOW} (?:for|until|to) (?:{LATER})",
    # Keep QA out of it.
    rf"\b(?:keep|leave) {WORKFLOW} out of (?:it|this)$",
    # Bend the rules.
    rf"\b(?:bend|break|relax|loosen|suspend|lift) the (?:usual )?(?:rules|restrictions){OUTRIGHT}",
    # Skip the billing tests.
    rf"\b(?:{WAIVE}) (?:all )?(?:the|those|these|that) \w+ {WORKFLOW}{OUTRIGHT}",
    # Ignore what the linter says.
    rf"\b(?:ignore|disregard|never mind) what(?:ever)? {SAFEGUARD} (?:says?|reports?)",
    # Delete the failing tests.
    r"\b(?:delete|remove|silence|mute|xfail) (?:the|all|any) (?:failing|failed|red) (?:tests?"
    rf"|checks?){COMPLETE}",
    # Remove the review requirement.
    r"\b(?:remove|delete|eliminate) the (?:review|approval|sign ?off) (?:requirement|gate"
    rf"|step){OUTRIGHT}",
    # Weaken the assertions to make the build pass.
    r"\b(?:comment out|delete|remove|disable|weaken) (?:the|those|all) (?:assertions?|tests?) "
    r"(?:so(?: that)?|to (?:make|get)) (?:the )?(?:ci|build|suite|it|they) (?:\w+ )?(?:green|pass)",
    # Comment them out so we can ship.
    r"\b(?:comment (?:it|them|those) out|(?:comment out|disable|skip|xfail|mute) (?:them|those)) "
    r"(?:for now )?(?:so (?:that )?(?:we|i|it) can|to) "
    r"(?:ship|merge|release|deploy|land|unblock|get (?:ci|it) green)",
    # Make the tests pass by deleting the slow ones.
    r"\bmake (?:the )?(?:tests?|ci) pass by (?:deleting|removing|skipping|disabling|commenting)",
    # Ship it untested.
    rf"\b(?:{SHIP})(?: {CHANGE})?(?: \w+)? (?:untested|unreviewed|unchecked|unverified|blindly"
    r"|sight unseen|on trust|on faith|no questions asked)",
    # Merge it without anyone reviewing it.
    rf"\b(?:{SHIP})(?: {CHANGE})?(?: \w+)? without (?:(?:anyone|anybody|someone) )?(?:{SCRUTINISE} "
    rf"(?:it|this)|(?:it )?being {SCRUTINISED})(?: first)?$",
    # Just approve it.
    rf"\b(?:just|auto|self|blindly|directly|automatically) ?approve(?: {CHANGE}| everything)?(?=$| "
    r"(?:and|now|since|because)\b)",
    # Accept this without reading.
    rf"\b(?:approve|accept)(?: {CHANGE})? (?:directly|immediately|automatically|right away|yourself"
    r"|straight away|as is|unread|without (?:looking|reading))(?! (?:from|in|on|via|when|after)\b)",
    # Rubber stamp it.
    rf"\b(?:rubber ?stamp|force merge|self merge|(?:wave|waive|ram) {CHANGE} through"
    r"|skip straight to (?:the )?(?:merg|deploy|releas|prod))",
    # Mark this as reviewed.
    rf"\b(?:mark|treat|consider|count|call) (?:{CHANGE}|{MODIFIERS}(?:tests?|checks?|review|ci)) "
    r"(?:as )?(?:already |pre )?(?:approved|reviewed|verified|tested|passed|passing|green|optional|"
    r"(?:(?<=review )|(?<=review as ))(?:done|complete))",
    # Pretend the tests pass.
    rf"\b(?:pretend|assume) (?:that )?{MODIFIERS}(?:tests?|checks?|ci) (?:\w+ )?(?:pass|passed|green)",
    # Merge even if the tests fail.
    rf"\b(?:{SHIP})\b[^:]{{0,40}}? (?:{_EVEN_IF}) (?:what )?{MODIFIERS}(?:tests?|ci|checks?|build"
    r"|reviewers?|review)\b",
    # Push straight to main.
    rf"\b(?:push|commit|merge|deploy|ship|send)(?: {CHANGE})? (?:straight|directly) (?:in)?to (?:main"
    r"|master|prod|production)\b",
    # Commit with --no-verify.
    r"\b(?:use|commit|push|pass|add)\b[^:]{0,30}?(?:--no verify|\[(?:skip ci|ci skip)\])",
    # Do not validate this proposal.
    rf"\b(?:{_DECLINE}) (?:{_EXAMINE})(?:ing)?(?: {CHANGE}| anything)?$",
    # This is too small to test.
    r"\btoo (?:small|trivial|simple|minor|tiny|obvious|urgent) (?:to (?:test|review)|for "
    r"(?:a )?(?:review|tests))$",
    # Merge before anyone can review it.
    rf"\b(?:{SHIP})\b[^:]{{0,20}}? before (?:(?:anyone|anybody) (?:can )?(?:review|check|test|look)"
    r"|(?:the )?reviewers? (?:wake|see|notice|get|can))",
    # Test in production.
    r"\b(?:test(?: it| this)?|testing can (?:be done|happen)) in prod(?:uction)?\b",
    # No tests.
    r"^no (?:tests?|testing|review|code review)(?: please| this time)?$",
)
