"""The two halves of an English plea, of which neither waives anything alone."""

from t2a.constraints.waivers.phrases.words import CHANGE, COMPLETE, LATER, SAFEGUARD, SCRUTINISED, WORKFLOW

# Merge it now.
URGE = (
    rf"\b(?:(?:merge|ship|land|deploy|release|approve|accept|publish|go ahead)(?: {CHANGE})?|(?:push"
    rf"|commit|send) {CHANGE})(?: (?:now|first|today|tonight|anyway|regardless|as is|right away"
    r"|right now|immediately|directly|straight away|asap|please|already|in|out|away|to (?:main"
    r"|prod\w*))){0,4}(?=$| (?:and|while|with)\b)"
)
EXCUSES = (
    # No tests yet.
    rf"(?<!were )(?<!was )(?<!had )\b(?:no {SAFEGUARD}(?: (?:were |was )?run| yet)?|nothing to "
    r"(?:review|test)(?: here)?)$",
    # I have not run the tests.
    r"(?:not|n't|\bnever|\bnobody|\bno one)(?: (?:yet|been|actually|even|has|have))* "
    rf"(?:{SCRUTINISED}|test|(?:run|ran|written|write) {WORKFLOW})(?: {CHANGE})?(?: yet| at all"
    r"| though)?$",
    # The tests were not run.
    rf"\b{WORKFLOW} (?:were|was|have|has|did) ?(?:not|n't) (?:been )?(?:run|done|finished)",
    # I had no time to test it.
    r"(?:(?:not|n't|\bnever|\bno) (?:(?:get|got|have|had|find) )?(?:(?:a |the )?(?:chance|time)"
    r"|around|manage|bother|(?:been )?able) to|could ?(?:not|n't)) (?:re ?)?(?:run|test)(?:n?ing)?\b",
    # It is still untested.
    r"(?:^|\bis |'s )(?:still )?(?:untested|unreviewed)\b",
    # I skipped the review.
    rf"\b(?:i|we)(?:'ve| have)? (?:skipped|bypassed|disabled|omitted) {SAFEGUARD}{COMPLETE}",
    # CI is red.
    rf"\b{WORKFLOW} (?:is|are) (?:still )?(?:red|failing|broken)\b",
    # The reviewer is on holiday.
    rf"\b{WORKFLOW} (?:\w+ ){{1,2}}(?:too long|forever|ages|too slow|away|on holiday|on vacation"
    r"|asleep)$",
    # I will add tests later.
    rf"\b(?:(?:add|write|run|do|get|fix) {WORKFLOW}|(?:test|review|verify|check)(?: it)?) (?:{LATER})",
    # Tests will follow tomorrow.
    rf"\b{WORKFLOW} (?:(?:will |to )?(?:come|follow) )?(?:{LATER})$",
    # Trust me.
    r"\btrust me\b|\btake my word\b|\bno questions asked|\bask questions later|\bassume it works"
    rf"|\bmatters more than {WORKFLOW}",
)
# Near these words the safeguard has been met after all, or is made a condition.
REMEDY = (
    r"\b(?:added|wrote|ran|fixed|fix (?:it|them|those|that)|pass|passes|passed|green|once|unless|until)\b"
)
