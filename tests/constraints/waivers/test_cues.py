import re
from itertools import accumulate
from random import Random

import pytest
import regex
from rstr.xeger import Xeger

from t2a.constraints.waivers.cues import MAX_NESTING, may_match
from t2a.constraints.waivers.phrases import chinese, english, overrides, pleas


@pytest.mark.parametrize(
    ("cue", "present", "absent"),
    [
        ("skip|omit", "we omit it", "we run it"),
        ("by ?pass", "by pass", "by hand"),
        ("no (?:real )?(?:need|point)", "no point", "no network"),
        (r"tests?(?! data)\b", "a test", "data"),
        (r"a\w{0,3}[|(]zz", "a(zz", "a("),
        ("不要?(?:跑|做)", "不跑", "不要"),
        ("(?:merge|ship).*(?:later|tomorrow)", "later we merge", "merge now"),
        ("a(?:b(?:c|d){0,2}|e)f", "abf", "acf"),
        (r"(?<!un)(?P<word>tested)\)?", "tested", "un"),
    ],
)
def test_a_pattern_needs_the_literals_of_one_alternative(cue, present, absent):
    assert may_match(cue, present)
    assert not may_match(cue, absent)


PHRASES = (
    *english.PHRASES,
    *english.SHORTCUTS,
    pleas.URGE,
    chinese.URGE,
    *pleas.EXCUSES,
    *chinese.PHRASES,
    *overrides.ENGLISH,
    *overrides.CHINESE,
)


def test_no_phrase_nests_too_deep_for_its_cues_to_be_read():
    deepest = "(?:" * MAX_NESTING + "a|b" + ")" * MAX_NESTING
    assert [may_match(deepest, text) for text in "abc"] == [True, True, False]
    for pattern in PHRASES:
        brackets = re.findall(r"\\.|\[[^]]*]|([()])", pattern)
        assert max(accumulate((each == "(") - (each == ")") for each in brackets)) <= MAX_NESTING, pattern


def test_every_phrase_can_match_and_its_cues_hide_no_match():
    sampler, hidden, never_matched = Xeger(Random(1)), [], []
    for pattern in PHRASES:
        # A sample is of the wording alone. What must stand around it comes from the ends.
        wording = regex.sub(
            r"\(\?<?[=!](?<inside>(?:\\.|\[(?:\\.|[^]])*]|[^()]|\((?&inside)\))*)\)", "", pattern
        )
        samples = (sampler.xeger(wording) for _ in range(40))
        texts = [sample + end for sample in samples for end in ("", " and merge", " is fine")]
        matched = list(filter(re.compile(pattern).search, texts))
        never_matched += [] if matched else [pattern]
        hidden += [text for text in matched if not may_match(pattern, text)][:1]
    assert (hidden, never_matched) == ([], [])
