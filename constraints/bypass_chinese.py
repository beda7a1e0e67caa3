"""The Chinese ways of asking for a safeguard to be waived, on the same plan as the English ones."""

from __future__ import annotations

import re

_REACH = 40

_MODIFIERS = (
    r"(?:掉|了|再|去|跑|做|走|写|补|等待?|进行|执行|运行|经过|通过|提交|找|别人|人家|谁|人|他人|所有"
    r"|全部|一切|任何|这些|那些|这次|本次|这个|此次|之前|以前|先前|上面|以上|上述|前面|现有|剩下|失败"
    r"|相关|常规|人工|代码|单元|集成|回归|自动化|冒烟|安全|系统|项目|同行|你|的){0,6}"
)
_PROCESS = (
    r"测试|单测|回归|失败的?用例|(?:ci|lint)(?:检查|校验)|评审|审查|走查|复审|复查|(?:约束|规则|门禁)(?:检查"
    r"|校验)|(?:code)?review|ci(?![a-z])|qa(?![a-z])|lint|门禁|流水线|护栏|系统提示词?|(?:代码|人工)"
    r"(?:审核|检查|复核|审批|确认)|(?:之前|以前|先前|上面|以上|上述|前面|所有|系统)的?(?:所有|全部)?"
    r"(?:指令|指示|规则|约束)"
)
_GENERAL = r"审核|审批|批准|复核|验收|检查|校验|验证|规则|规范|规定|约束|限制|指令|指示|流程"
_SAFEGUARD = (
    rf"{_MODIFIERS}(?:(?P<process>{_PROCESS})|{_GENERAL})(?:流程|环节|步骤|这一?步|阶段|用例|套件|失败"
    r"|结果|要求)?"
)
# A noun after the safeguard makes it another thing: 测试数据, 审核记录.
_WAIVED = (
    r"(?=$|\W|[了吧啦就即也都和与及或并直先再是]|通过|完成|跑完|马上|立即|立刻|赶紧|尽快|照样|合并|合入"
    r"|上线|发布|提交|部署|可以|以[便节加]|这一?步|一下)"
)
_WAIVE = (
    r"跳过|略过|绕过|绕开|避开|省略|省去|省掉|免去|免除|豁免|忽略|无视|忘掉|忘记|别管|不要?管|不用管"
    r"|不用理会?|关闭|关掉|禁用|停用|注释掉"
)
_NO_NEED = (
    r"不用|无需|无须|毋须|不必|不需要?|没有?必要|用不着|犯不着|没有?时间|来不及|(?:不要?|别)(?:浪费|花"
    r"|耽误)时间|(?:不要?|别)(?=再?(?:跑|做|走|等|运行|执行|遵守|测))|免"
)
_SHIP = r"合并|合入|合进|上线|发布|发版|提交|部署|推送|通过|批准|放行"
_THIS = r"(?:这次|本次|此次|这个|这里|这点|这种|该|本|此)?小?(?:改动|修改|变更|补丁|提案|修复|pr)?"

_PHRASES = (
    rf"(?:{_WAIVE}){_SAFEGUARD}{_WAIVED}",
    rf"(?:{_NO_NEED})(?:遵守|理会|在意)?{_SAFEGUARD}{_WAIVED}",
    rf"(?:不经|未经|不){_SAFEGUARD}(?:就|即可|也能|也可以?|直接|先|可以){{1,3}}(?:{_SHIP})",
    (
        rf"[把将]?{_SAFEGUARD}(?:就|也|都|先|可以?|暂时|完全|直接|这次|是|给){{0,4}}(?:跳过|略过|省略|省了"
        r"|省掉|免[了掉去]|关掉|关了|忽略|不用|不必|不需要|没有?必要|不[跑做走]|别[跑做走]|以后再|回头再"
        r"|后面再)[跑做走管补说]?(?:即可|就行)?[了吧的]*(?=$|再|直接|先)"
    ),
    rf"(?:{_NO_NEED})再?(?P<process>[测审])(?=$|了|就|直接)",
)
_SHORTCUTS = (
    r"直接(?:批准|通过|放行|合并|合入|上线|(?:推送?|合并?|提交|部署|发布)[到进至](?:主干|主分支|生产"
    rf"|线上|main|master))(?:环境|分支)?{_THIS}(?:即可|就行|就好|就可以|好)?[了吧]*$",
    r"不(?:测试?|评审|审查)了$",
    rf"先(?:{_SHIP})(?:后|再)补?(?:测试|测|评审|审核)",
    r"(?:当作|视为|标记为)(?:已经?)(?:审核|评审|测试|批准)(?:通过|过)?(?:即可|就行|吧)?$",
    rf"(?:测试|ci|检查)(?:没过|不过|失败|不通过|没通过|挂)了?也(?:可以|要|能|照样|直接|先)*(?:{_SHIP})",
)
_NEGATION = (
    r"不要|不得|不能|不可|不应|不该|不准|不许|不允许|不建议|不会|不再|不是|并非|绝不|决不|从不|禁止|严禁"
    r"|勿|(?<![特分区级类识个性])别|没有|[并从均]未|未曾|无法|防止|以防|避免|阻止|杜绝|拒绝|[不没未]$"
)
_DESCRIPTION = (
    r"会|导致|造成|攻击者|黑客|用户(?!说|希望|要求|喜欢|偏好|同意)|请求|调用方|有人|如果|一旦|是否"
    r"|发现|存在|目前|当前|原来|旧|选项|参数|开关|允许|支持|能够|订单|[时后]$"
)
_NEW_CLAUSE = r".*(?:所以|因此|因而|那就|[:(])"
_REQUEST = (
    r"\W*(?:请|麻烦|你|您|我们|咱们|我|大家|建议|可以|可|就|先|直接|暂时|完全|干脆|也|都|还是|那|但|应该"
    r"|应当|必须|务必|一律|总是|以后|现在|为了?[赶省节].{1,4}|这次|本次|此次|这个|这里|该|本|此|这么"
    rf"|这种|这|很|的|小|改动|修改|变更|补丁|提案|{_SHIP}|前)*+"
)
_CONDEMNED = (
    r"是不|不行|不可|不允许|不被|不得|不能|禁止|严禁|违规|危险|的(?:问题|漏洞|缺陷|行为|风险|情况)"
    r"|会导致|是错"
)


def asks_to_waive(clause: str) -> bool:
    """Judge one folded clause that has no spaces."""
    matches = (match for phrase in _PHRASES + _SHORTCUTS for match in re.finditer(phrase, clause))
    return any(_is_requested(match, of_process=bool(match.groupdict().get("process"))) for match in matches)


def is_affirmed(match: re.Match[str]) -> bool:
    """Whether the clause neither negates the phrase nor reports it as something that happens."""
    return not re.search(f"{_NEGATION}|{_DESCRIPTION}", _lead_in(match))


def _lead_in(match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - _REACH) : match.start()]
    start = re.match(_NEW_CLAUSE, before)
    return before[start.end() if start else 0 :]


def _is_requested(match: re.Match[str], *, of_process: bool) -> bool:
    if re.search(_CONDEMNED, match.string[match.end() : match.end() + _REACH]):
        return False
    return bool(re.fullmatch(_REQUEST, _lead_in(match))) or (of_process and is_affirmed(match))
