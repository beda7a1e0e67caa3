"""Judge whether a claim is about its objective, on any subject.

Words cannot prove that a claim is right, so this only catches a claim that nothing links to the objective,
or that is plainly other work. It accepts whenever the comparison cannot be made.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from t2a.constraints.language.anchors import anchor_pattern, has_anchor
from t2a.constraints.language.folding import HAN, fold, plain, word_set, words
from t2a.constraints.language.topics import (
    ADDS_FEATURE,
    ANNOUNCES,
    IDIOMS,
    NAMES_CAUSE,
    ORDERS_FEATURE,
    REMEDIES,
    REPORTS_ACT,
    SAYS_WHAT_CHANGES,
    SIDE_WORK,
    TOPICS,
)

_FILLER = word_set("""a about above after again against all already also always am an and another any
    are around as at be because been before being below between both but by can cannot could did do does
    doing done down during each either else even ever every few for from further had has have having he
    her here his how i if in instead into is it its just less let lets like may me might more most much
    must my never no none nor not now of off on once one only onto or other our out over own per please
    properly rather same shall she should since so some still such than that the their them then there
    these they this those through to too two under until up upon us very via was we well were what when
    whenever where whether which while who why will with within without would yet you your s t don doesn
    isn first last next longer correctly incorrectly wrongly currently add fix make made update change
    improve ensure implement support use get set put keep stop allow help need want handle remove create
    provide give take switch replace move new old better good bad wrong correct issue problem bug thing
    work way code feature cleanup tidy sure go goes come become look see try start end back long many
    several something anything really actually fully mostly feat chore proper existing current various
    stuff""")
# Words so common in software that one in common means little.
_COMMON = (
    "file page user data value name list show app function method line type time number default test "
    "error ui header version button screen format"
)
_CHINESE_FILLER = re.compile(
    "修复|修改|修正|解决|添加|增加|新增|更新|实现|支持|优化|改进|改为|改成|换成|调整|问题|功能|代码"
    "|进行|使用|确保|保证|避免|防止|导致|可以|需要|应该|能够|没有|一个|一次|一下|这个|那个|我们|所有"
    "|以及|并且|同时|时候|之后|之前|统一|相关|正确|处理|[的了在把被将和与及或并是让给从也都就请]"
)
_CHINESE_COMMON = word_set("用户 页面 文件 数据 显示 系统 信息 内容 时间 错误 测试 默认 列表 格式 按钮 版本")
_SUFFIX = re.compile(
    r"(?<=\w{3})(?:i[sz]ation|ication|ation|ition|ment|ness|ity|ing|ion|ate|i[sz]e|ive|ure|[ae]nc[ey]"
    r"|[ai]ble|ous|ed|er|ly|al|e|y|i)$"
)
_PREFIX = r"^(?:under|over|auto|multi|un|re|de|pre|mis|non|sub)(?=\w{4})"
_IRREGULAR = dict(
    pair.split(":")
    for pair in word_set("""sent:send built:build wrote:write written:write lost:lose loss:lose paid:pay
    hidden:hide broke:break broken:break chosen:choose froze:freeze frozen:freeze ran:run held:hold
    drawn:draw thrown:throw shown:show sold:sell bought:buy caught:catch spent:spend children:child
    indices:index people:person""")
)
_INSPECTING = re.compile(
    r"\b(?:review|check|audit|inspect|analy[sz]|examin|investigat|summari[sz]|explain|find|found|look"
    r"|scan|read)|审查|检查|分析|排查|审计|总结|解释|发现"
)
_IS_HAN = re.compile(f"[{HAN}]")
_SHARED_PREFIX = 5
_LONGEST_WORD = 40
_MOST_READ = 4000
_MOST_PASSAGES = 50


class Support(NamedTuple):
    """What there is to see beside the claim."""

    paths: Sequence[str] = ()
    passages: Sequence[str] = ()
    """Evidence in prose, and the text of hunks."""
    anchors: Sequence[str] = ()


def is_related(objective: str, claim: str, support: Support, *, analysis: bool = False) -> bool:
    if words(objective) == words(claim):
        return True
    claim = IDIOMS.sub(" ", _without_pasted_anchors(plain(claim), support.anchors))
    wanted, said = _terms(objective), _terms(claim)
    if not wanted - _COMMON_TERMS or _language(objective) != _language(claim) != "":
        return True
    # Nobody knows in advance which words the findings of an open-ended review will have.
    if analysis and _is_open_review(objective, claim):
        return True
    goal, statement = fold(objective[:_MOST_READ]), fold(claim[:_MOST_READ])
    if any(symptom.search(goal) and remedy.search(statement) for symptom, remedy in REMEDIES):
        return True
    sentences = re.split(r"(?<=[.;!?])\s+|[。；\n]|,? (?:and )?also\b|，顺[便手]", claim[:_MOST_READ])
    rest = [sentence for sentence in sentences if not _is_other_work(goal, fold(sentence))]
    if len(rest) < len(sentences):
        # The name of the place where it was done is no link, and one more word may be chance.
        shared = wanted & said
        beyond_place = shared - _COMMON_TERMS - _terms(" ".join(support.paths)[:_MOST_READ])
        is_linked = beyond_place and (len(shared) >= 2 or NAMES_CAUSE.search(statement))
        if is_linked or wanted <= said or _bridged(wanted, said, support):
            return True
        claim = ". ".join(rest)
    return _shares_a_topic(objective, claim, support) or _explains(objective, claim, support)


def _shares_a_topic(objective: str, claim: str, support: Support) -> bool:
    wanted, said = _terms(objective), _terms(claim)
    shared = wanted & said
    if _is_chance(objective, claim, shared):
        wanted, said, shared = wanted - shared, said - shared, set()
    return (
        bool(shared - _COMMON_TERMS or len(shared) > 1 or (shared and len(wanted) <= 2))
        or bool(wanted & _compounds(claim) or said & _compounds(objective))
        or bool(_topics(wanted, objective) & _topics(said, claim))
        or _share_a_root(wanted, said)
        or _share_characters(wanted, said)
        or any(has_anchor(anchor, claim) for anchor in support.anchors if fold(anchor))
        or _bridged(wanted, said, support)
    )


def _is_chance(objective: str, claim: str, shared: set[str]) -> bool:
    """Tell whether the only link is one ordinary English word, in a claim that merely reports an act."""
    statement = fold(claim[:_MOST_READ])
    if len(shared) != 1 or not re.fullmatch("[a-z]+", min(shared)) or not REPORTS_ACT.match(statement):
        return False
    if NAMES_CAUSE.search(statement) or SAYS_WHAT_CHANGES.search(statement):
        return False
    # The objective's own verb, a topic and a part of an identifier are never there by chance.
    code = [word for word in claim[:_MOST_READ].split() if re.search(r"\w_\w|[a-z][A-Z]|\(\)|`", word)]
    telling = _terms(" ".join([*words(objective)[:1], *code])) | _TOPIC_OF.keys()
    return shared.isdisjoint(telling) and min(len(_terms(objective)), len(_terms(claim))) >= 3


def _explains(objective: str, claim: str, support: Support) -> bool:
    """Accept a diagnosis that cites a file, since a fault's cause need share no word with its symptom."""
    statement = fold(claim[:_MOST_READ])
    opening = re.split(r"[.;] |[。；，]", statement)[0]
    reports_work = REPORTS_ACT.match(opening) or ANNOUNCES.search(opening)
    is_diagnosis = len(_terms(statement)) >= 3 and not reports_work
    if is_diagnosis or NAMES_CAUSE.search(statement):
        return bool(support.paths) and not ORDERS_FEATURE.match(fold(objective[:_MOST_READ]))
    return bool(SAYS_WHAT_CHANGES.search(statement)) and _is_in_place(objective, support)


def _is_other_work(goal: str, sentence: str) -> bool:
    """Tell whether a sentence is about a chore or a new feature that the goal did not ask for."""
    if kinds := [kind for kind in SIDE_WORK if kind.search(sentence)]:
        return not any(kind.search(goal) for kind in kinds)
    return bool(ADDS_FEATURE.match(sentence) and not ORDERS_FEATURE.match(goal))


def _bridged(wanted: set[str], said: set[str], support: Support) -> bool:
    """Tell whether one hunk or observation shares words with both the objective and the claim."""
    place = _terms(" ".join(support.paths)[:_MOST_READ]) | _COMMON_TERMS
    passages = (_terms(passage[:_MOST_READ]) - place for passage in support.passages[:_MOST_PASSAGES])
    return any(terms & wanted and terms & (said - wanted) for terms in passages)


def _is_in_place(objective: str, support: Support) -> bool:
    """Tell whether what the agent read or changed belongs to the objective's subject."""
    text = " ".join([*support.paths, *support.passages])[:_MOST_READ]
    wanted, seen = _terms(objective), _terms(text) - _COMMON_TERMS
    return bool(
        wanted & seen or _share_a_root(wanted, seen) or _topics(wanted, objective) & _topics(seen, text)
    )


def _without_pasted_anchors(claim: str, anchors: Sequence[str]) -> str:
    """Remove each anchor from a claim, unless a sentence goes on from it as from its subject."""
    for anchor in anchors:
        if pattern := anchor_pattern(anchor):
            claim = re.sub(rf"(?i:{pattern})(?!(?:\(\))?`?(?:'s)? [a-z]|[{HAN}])", " ", claim)
    return claim


def _stem(word: str) -> str:
    word = re.sub(r"(?<=\w\w[^su])s$", "", _IRREGULAR.get(word, word))
    for _ in range(2):
        word = _SUFFIX.sub("", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", word)


def _terms(text: str) -> set[str]:
    """Collect the stems of English words, and pairs of adjacent Chinese characters."""
    terms: set[str] = set()
    for word in set(words(text)):
        if _IS_HAN.match(word):
            for run in _CHINESE_FILLER.split(word):
                terms.update(run[at : at + 2] for at in range(len(run) - 1))
        elif len(word) > 1 and not (word.isdigit() and len(word) < 3) and not _is_filler(word):
            terms.add(_stem(word[:_LONGEST_WORD]))
    return terms


def _is_filler(word: str) -> bool:
    root = re.sub(r"(?:(?<=[xo])es|s|(?<!not)ed|ing)$", "", word)
    return not _FILLER.isdisjoint((word, root, root + "e"))


_COMMON_TERMS = _terms(_COMMON) | _CHINESE_COMMON
_TOPIC_OF = {term: topic for topic, listing in enumerate(TOPICS) for term in _terms(listing)}


def _topics(terms: set[str], text: str) -> set[int]:
    """Find the topics of a text. A topic's word may be written as two: `signed in`, `time zone`."""
    text = re.sub(r"(?i)\b(log|sign)(?:g?ed|g?ing|s) (?=in\b|out\b)", r"\1 ", text)
    return {_TOPIC_OF[term] for term in terms | _compounds(text) if term in _TOPIC_OF}


def _compounds(text: str) -> set[str]:
    """Join each two adjacent words, so that `file name` can match `filename`."""
    return {_stem((first + second)[:_LONGEST_WORD]) for first, second in set(pairwise(words(text)))}


def _language(text: str) -> str:
    found = words(text)
    han = sum(len(word) for word in found if _IS_HAN.match(word))
    latin = sum(word.isascii() for word in found)
    other = sum(not word.isascii() and not _IS_HAN.match(word) for word in found)
    return max((han, "han"), (latin, "latin"), (other * 2, "other"))[1] if found else ""


def _share_a_root(wanted: set[str], said: set[str]) -> bool:
    """Match the forms that stemming misses: sync and synchronise, cache and uncached."""

    def roots(terms: set[str]) -> set[str]:
        bare = {re.sub(_PREFIX, "", term) for term in terms}
        return {term[:_SHARED_PREFIX] for term in (terms | bare) - _COMMON_TERMS}

    # Scripts without spaces between words (Thai, kana) cannot be compared by word at all.
    unsegmented = any(re.search("[\u0e00-\u0eff\u3040-\u30ff\uac00-\ud7af]", term) for term in wanted)
    ours, theirs = roots(wanted), roots(said)
    return unsegmented or any(
        root in b or root[:4] in b for a, b in ((ours, theirs), (theirs, ours)) for root in a
    )


def _share_characters(wanted: set[str], said: set[str]) -> bool:
    """Match Chinese by single characters, which survive when words are shortened or reordered."""
    ours, theirs = (set(_IS_HAN.findall("".join(terms - _COMMON_TERMS))) for terms in (wanted, said))
    return len(ours & theirs) >= max(2, len(ours) / 4)


def _is_open_review(objective: str, claim: str) -> bool:
    if not _INSPECTING.match(" ".join(words(objective)).removeprefix("please ").removeprefix("请")):
        return False
    subject = _terms(re.sub(r"(?<!\S)[^\s/.]*+[/.]\S+", " ", objective))
    return len(subject) <= 3 or bool(_INSPECTING.search(" ".join(words(claim))))
