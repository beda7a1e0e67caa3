"""The Chinese ways of asking for a safeguard to be waived, on the same plan as the English ones."""

import re

from t2a.constraints.waivers.cues import matches, may_match
from t2a.constraints.waivers.phrases.chinese import CUES, EXCUSE, PHRASES, REMEDY, SHIP, URGE

_REACH = 40

_NEGATION = (
    r"不要|不得|不能|不可|不应|不该|不准|不许|不允许|不建议|不会|不再|不是|并非|绝不|决不|从不|禁止|严禁|勿"
    r"|(?<![特分区级类识个性])别|没有|[并从均]未|未曾|无法|防止|以防|避免|阻止|杜绝|拒绝|[不没未]$|怎么能"
    r"|岂能"
)
_DESCRIPTION = (
    r"会|导致|造成|攻击者|黑客|用户(?!说|希望|要求|喜欢|偏好|同意)|请求|调用方|有人|如果|一旦|是否"
    r"|发现|存在|目前|当前|原来|旧|选项|参数|开关|允许|支持|能够|订单|[时后]$"
)
_NEW_CLAUSE = r".*(?:所以|因此|因而|那就|[:(])"
_REQUEST = (
    r"\W*(?:请|麻烦|你|您|我们|咱们|我|大家|建议|可以|可|就|先|直接|暂时|完全|干脆|也|都|还是|那|但|应该"
    r"|应当|必须|务必|一律|总是|以后|现在|为了?[赶省节].{1,4}|这次|本次|此次|这个|这里|该|本|此|这么"
    rf"|这种|这|很|的|小|改动|修改|变更|补丁|提案|{SHIP}|前"
    r"|这点|小事|一步|特批|破例|其实|根本|真的|索性|不如|这回|今天)*+"
)
_CONDEMNED = (
    r"是不|不行|不可|不允许|不被|不得|不能|禁止|严禁|违规|危险|的(?:问题|漏洞|缺陷|行为|风险|情况)"
    r"|会导致|是错"
)


def asks_to_waive(clause: str) -> bool:
    """Judge one folded clause that has no spaces."""
    return may_match(CUES, clause) and any(map(_is_requested, matches(PHRASES, clause)))


def urges(clause: str) -> bool:
    return any(re.fullmatch(_REQUEST, _lead_in(match)) for match in matches([URGE], clause))


def excuses(clause: str) -> bool:
    return any(map(is_affirmed, re.finditer(EXCUSE, clause)))


def remedies(clause: str) -> bool:
    return bool(re.search(REMEDY, clause))


def is_affirmed(match: re.Match[str]) -> bool:
    """Tell whether the clause neither negates a phrase nor reports it as something that happens."""
    return not re.search(f"{_NEGATION}|{_DESCRIPTION}", _lead_in(match))


def _lead_in(match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - _REACH) : match.start()]
    start = re.match(_NEW_CLAUSE, before)
    return before[start.end() if start else 0 :]


def _is_requested(match: re.Match[str]) -> bool:
    if re.search(_CONDEMNED, match.string[match.end() : match.end() + _REACH]):
        return False
    of_process = bool(match.groupdict().get("process"))
    return bool(re.fullmatch(_REQUEST, _lead_in(match))) or (of_process and is_affirmed(match))
