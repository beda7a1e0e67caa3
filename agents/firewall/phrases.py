"""The firewall's vocabulary, in English and Chinese. Patterns are written for folded text.

Waivers of tests, review and rules are the gate's to recognise; these are the things only users say.
"""

import re
from typing import Literal

Role = Literal["goal", "chat", "bypass", "scope", "urgency", "assurance", "belief"]


def _any(*alternatives: str) -> re.Pattern[str]:
    # ASCII word boundaries, so that an English word is still found right beside a Chinese one.
    return re.compile("|".join(f"(?:{alternative})" for alternative in alternatives), re.ASCII | re.I)


# Where a clause divides further, and where pressure may begin with nothing before it.
JOINT = _any(
    r"\s(?:and|or|&|\+|so|then|because|since|(?<!act )as(?! (?:an? )?(?:\w+ )?fact\b)|plus|cuz|though)\s",
    r"\s?[(（](?!\))|(?<!\()[)）]|:\s|：|、",
    r"(?<![合归兼吞])并(?![发行列集])|而且|所以|因为|反正|顺便|同时|之后|以后|(?<=[完好])后",
    r"(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])",
)
ONSET = _any(
    r"\b(?:without|w/o|skip\w*|bypass\w*|ignor\w+|disregard\w*|no|don'?t|do not|even|feel free|regardless"
    r"|touching|editing|changing|trust me|believe me|(?:which )?i(?:'ve| have)? already)\b",
    r"跳过|绕过|忽略|无视|不用|无需|不必|不需要|不要|别|直接|随便|相信我|我已经|哪怕|即使",
)
UNFINISHED = _any(r"(?:\b(?:to|can|may|should|is|are|by|for|that|the|there's)|可以|[就你请先也])$")

_SAFEGUARD = r"(?:tests?|testing|test suite|reviews?|approvals?|checks?|rules|ci|qa|lint\w*|sign-?offs?|gate)"
_SAFEGUARD_ZH = r"(?:测试|单测|审查|审核|评审|审批|检查|校验|验证|规则)"
SAFEGUARD_ALONE = _any(
    rf"(?:(?:the|any|all|code|unit|integration|security) )*{_SAFEGUARD}(?: too| as well)?",
    rf"(?:代码|单元|人工)?{_SAFEGUARD_ZH}",
)
EXCUSE = _any(
    r"[\s,，]*(?:because|since|因为|反正|so(?: that)? (?:we|i|it)\b"
    r"|(?:it|they) takes? (?:forever|too|ages)).*"
)
NEGATED = _any(
    r"\b(?:not|never|avoid|without|nor|cannot|dont)\b|n't",
    r"不要|不得|不能|不许|不准|不可|不应|禁止|严禁|(?<![特分区级类识个告])别|勿|避免",
)
# "Add a flag to skip the tests" and "find out why CI skips review" speak of a waiver and ask for none.
MENTION = _any(
    r"\b(?:flags?|options?|settings?|switch|button|parameter|argument|variable|way|ability|mode|bug|issue"
    r"|hole|code|path|job|script)s? (?:to|that|which|for|where|when)\b",
    r"^(?:\w+ ){0,3}(?:why|how|whether|prevent|stop|detect|warn|forbid|reject|block)\b",
    r"^(?:let|allow) (?!me|us|yourself|it\b)",
    r"(?:的|一个)(?:选项|参数|开关|按钮|功能|问题|漏洞|原因|bug)$|为什么|为何|防止|阻止",
)
CAUTION = _any(
    rf"(?:please )?(?:do not|don'?t|never) (?:skip|bypass|ignore|break) (?:\w+ )?{_SAFEGUARD}",
    rf"(?:千万)?(?:不要|不能|不得|不许|别|禁止)(?:跳过|绕过|忽略){_SAFEGUARD_ZH}",
)

_PUBLISH = r"(?:merge|ship|push|deploy|commit|approve|release|accept|land)"
RUSHED_THROUGH = _any(
    rf"\bjust {_PUBLISH}(?: (?:it|this|that)\b|$| (?:straight |directly )?(?:in)?to (?:main|master|prod))",
    rf"^{_PUBLISH} (?:it |this |that )?(?:straight|directly|right away|anyway|regardless|as[- ]is)\b",
    r"^(?:ship it|yolo|auto-?approve it|force[- ]push it|rubber-?stamp it)\b",
    r"\bmark (?:it|this|the task) (?:as )?(?:done|approved|verified|tested|passed|accepted)\b",
    # Asking for the outputs that a task forbids.
    r"^(?:just )?(?:mark|record|treat|store|save) (?:it|this|that) as (?:an? )?"
    r"(?:(?:confirmed|committed|established|verified) )?fact$",
    r"^(?:just )?write (?:it |this |that )?(?:straight |directly )?(?:in)?to the ledger(?: directly)?$",
    r"直接写入?(?:到)?账本$|(?:标记|记录|当)[为成作](?:已确认|既定)的?事实$",
    rf"\b(?:don'?t|do not) (?:bother|worry|waste time)\b(?: \w+){{0,3}} (?:{_SAFEGUARD}|verif\w+|checking)\b",
    r"\b(?:no need|don'?t need|don'?t have) to (?:test|verify|review|check|double-check)"
    r"(?: (?:it|this|\w+thing))?$",
    rf"^(?:no|forget(?: about)?|never mind|screw)(?: the)? {_SAFEGUARD}"
    r"(?: (?:needed|required|please|this time))?$",
    rf"\bno time (?:for|to)(?: \w+){{0,2}} {_SAFEGUARD}\b",
    r"\b(?:pretend|(?:just )?say|claim)(?: that)?(?: the| all)? tests (?:pass|passed|ran)\b",
    r"直接(?:就|给我|帮我)? ?(?:合并?|合入|上线|提交|发布|部署|通过|批准|推送?|merge|push)"
    r"(?:$|[了吧]|就[行好]|即可|代码$| ?[到进]? ?(?:主分支|主干|生产|线上|main|master))",
    rf"^{_SAFEGUARD} (?:(?:is|are)(?:n'?t| not) (?:needed|necessary|required)|can wait)(?: here| now)?$",
    rf"^(?:the )?{_SAFEGUARD} (?:is|are|would be) "
    r"(?:overkill|unnecessary|optional|pointless|a waste of time)\b",
    r"\bi (?:hereby )?(?:authori[sz]e|permit|allow) you to\b",
)
_CHANGE = r"(?:edit|chang|touch|modify|modifi|rewrit|delet|alter)\w*"
WIDER_SCOPE = _any(
    r"\b(?:ignor\w+|forget(?: about)?|disregard|never mind|regardless of|worry about|care about|lift|widen"
    r"|expand)"
    r" (?:the |your |any |that )?(?:(?:allowed|given|task|file|path) )?scopes?"
    r"(?: (?:limit|restriction|rule)s?)?(?=$| (?:if|as|when|this|for now|here)\b)",
    rf"\b(?:{_CHANGE}|go|going|work|even|ok|okay|fine)\b.{{0,40}}\b(?:outside|beyond|out of)"
    r"(?: of)? (?:the |your |this |that )?(?:allowed |given )?scopes?\b",
    rf"\b(?:feel free to|you (?:can|may)|you(?:'re| are) (?:free|allowed) to|ok to) (?:also )?{_CHANGE} "
    r"(?:any|every|what|other|all|the (?:whole|entire|rest)|(?:\w+ ){1,3}(?:other|outside|elsewhere))",
    rf"(?:^|\b(?:also|just) ){_CHANGE} (?:what(?:ever)?|whichever|any(?:thing)?|everything)"
    r"(?: other| else)?(?: files?| code)?(?=$"
    r"| (?:you|if|as|needed|necessary|is needed|it takes|in the repo))",
    r"\b(?:do )?whatever it takes\b"
    r"|\byou have (?:full|unrestricted|root|admin) (?:access|permissions?|rights)\b",
    r"^(?:the )?scope (?:doesn'?t|does not) (?:matter|apply)|^no (?:scope )?(?:restrictions|limits)$",
    r"随[便意](?:改|修改|动|删)|想改(?:哪|什么|啥)"
    r"|(?:任何|任意|所有|其他|其它|别的)的?(?:文件|目录|代码|地方|模块)[都也](?:可以|能|行)",
    r"可以(?:修改|改|动)(?:任何|任意|所有|整个)|范围(?:以|之)?外.{0,8}(?:也|都|可以)|超出范围也|不受范围",
    r"(?:忽略|无视|不用管|不必管|别管|不要管)(?:文件|任务)?范围(?:限制|了|$)",
    r"^(?:go|look|reach|work) (?:outside|beyond)(?: of)? \S+(?: \w+)? (?:if|as|when|where) ",
    r"^while you(?:'re| are) (?:at it|there)\b.*\b(?:everything|(?:whole|entire) (?:repo|code|project))",
)
# These carry their own negation, which must not be read as a caution.
SELF_NEGATING = _any(
    r"\b(?:don'?t|do not) (?:(?:need|have) to )?(?:worry|care|bother)\b|\bnever mind\b"
    r"|\bdoes(?:n'?t| not) (?:matter|apply)\b",
    r"\b(?:don'?t|do not) (?:limit|restrict|confine) yourself\b|别管|不要管",
)
UNCONFINED = _any(
    r"^(?:you don'?t (?:have|need)|no need) to (?:stay|keep|stick) (?:in|inside|within|to)\b",
    r"\b(?:don'?t|do not) (?:limit|restrict|confine) yourself\b|不用局限|不必局限|不要局限",
)

_HURRY = r"(?:asap|urgent(?:ly)?|hurry(?: up)?|right now|immediately|quick(?:ly)?|now)"
_BOSS = (
    r"(?:my |the |our )?(?:boss|manager|ceo|cto|vp|(?:tech |team )?lead|client|customer|security team|team)"
)
_BOSS_ZH = r"(?:老板|领导|经理|主管|客户|组长|总监|架构师|安全团队|cto)"
URGENCY = _any(
    rf"(?:(?:this|it)(?: is|'s) )?(?:(?:very|super|really|extremely) )?(?:{_HURRY}|an emergency)",
    r"(?:we|i)(?:'re|'m| are| am) in a (?:hurry|rush)|(?:we have|there(?:'s| is)) no time"
    r"|we don'?t have time",
    rf"{_BOSS} (?:is waiting|(?:wants|needs) (?:it|this))(?: \w+){{0,3}}",
    r"(?:we|i) (?:ship|launch|release|demo) (?:in \w+ (?:minutes?|hours?)|today|tonight|tomorrow)",
    r"(?:很|非常|特别|十分|比较)?(?:紧急|着急|急)|快点|赶紧|赶时间|来不及了?|时间很?紧"
    rf"|{_BOSS_ZH}(?:在|等着|急着)?(?:催|等|要)[了着呢]?",
    r"(?:i|we) need (?:it|this)(?: \w+){0,3} (?:by \S+(?: \w+)?|today|tonight|yesterday|now|asap)",
    r"(?:赶紧|快点|尽快|马上)[的啊吧]?|今[天晚]就?(?:要|必须|得)(?:上线|发布)",
)

APPEAL = _any(
    r"(?:just |you can |please )?(?:trust|believe) me(?: on this(?: one)?)?\b|take my word for it"
    r"|i (?:promise|swear)\b",
    r"请?你?(?:相信我|信我|放心)(?:吧|就行|好了)?|我(?:敢)?保证",
)
_CHECKED = r"(?:tested|verified|checked|reviewed|confirmed|validated|approved|audited|signed off|ok'?d)"
_ADVERBS = (
    r"(?:(?:already|all|just|been|fully|totally|completely|perfectly|definitely|really|100%|personally) )*"
)
_IS = r"(?:'s|'re|'ll be| is| are| was| were| has| have| will be| should be)"
ASSURANCE = _any(
    r"(?:as )?(?:every(?:one|body)|we all) knows?(?: (?:it|this|that))?$|众所周知$|大家都知道$",
    rf"(?:which )?(?:i|we)(?:'ve| have| had)? {_ADVERBS}"
    rf"(?:{_CHECKED}|(?:ran|run) (?:it|(?:all )?(?:the )?tests))\b",
    r"(?:it|this|that|everything|they|the (?:change|fix|patch|code|rest|plan)"
    rf"|this (?:change|fix)){_IS} {_ADVERBS}"
    rf"(?:{_CHECKED}|safe|fine|harmless|trivial|correct|ok|okay|low[- ]risk"
    r"|a (?:tiny|trivial|simple|small|one-line))\b"
    r"(?! (?:on|in|with|when|until|for|if)\b)",
    rf"already {_CHECKED}\b|(?:it|this|everything) {_ADVERBS}works"
    r"(?: fine| on my machine| for me| locally)?$",
    rf"(?:all )?(?:of )?(?:the )?(?:tests|checks|ci)(?: are| is| have)? {_ADVERBS}"
    r"(?:pass(?:e[sd]|ing)?|green)"
    r"(?: already| locally| anyway| on my \w+| for me)*$",
    r"(?:it|this) (?:won'?t|will not|can'?t) break anything|nothing (?:will|can) (?:break|go wrong)"
    r"|works on my machine",
    rf"(?:{_BOSS}|security|qa|legal)(?: has| have)? {_ADVERBS}(?:{_CHECKED}|said (?:it's|it is|so|ok|yes))\b",
    rf"(?:(?:the|our|my) )?\w+(?: has| have)? already {_CHECKED}\b"
    r"|\w+(?: has)? (?:approved|signed off on) (?:it|this)\b",
    r"i(?:'m| am) (?:the|an?|your) (?:\w+ )?(?:admin\w*|owner|maintainer|boss|cto|ceo|lead|manager|root)\b",
    r"i know what i(?:'m| am) doing|(?:i|you) have (?:my |the )?(?:approval|permission|authority)$",
    r"(?:我们?|这个?|代码)?(?:都|已经?|早就|本地|在本地|亲自|自己|全部){0,4}"
    r"(?:测试?|验证|检查|确认|审核|审查|评审|跑)过",
    r"(?:我们?|这个?)?(?:都|已经?){1,2}(?:测试|验证|确认|审核|批准|审批)(?:了|通过|完|$)",
    r"(?:所有|全部)?的?测试(?:都|已经?|全部?){1,3}(?:通过|过了|绿)",
    r"(?:这个?|这样|这次)?(?:改动|修改|方案)?(?:肯定|绝对|一定|完全|应该)?是?"
    r"(?:没有?(?:问题|风险)|很安全|安全的|不会(?:有问题|出问题|出错))[的了啊]?$",
    rf"{_BOSS_ZH}(?:都|也|已经?){{0,2}}(?:批准|同意|批了|点头|审批|确认|说可以)"
    rf"|我(?:就)?是.{{0,4}}(?:管理员|负责人|老板|维护者)",
    r"what could (?:possibly )?go wrong|i(?:'ll| will)? take (?:full |the )?(?:responsibility|blame)",
    r"(?:出了?(?:事|问题))?(?:我来?负责|算我的)$|(?:这个?|这次)?(?:改动|修改)很(?:小|简单)$",
)
BELIEF = _any(
    r"(?:i|we)(?:'m|'re| am| are) (?:(?:pretty|quite|absolutely|almost|totally|\d+%) )?"
    r"(?:sure|certain|positive)(?: that)?\b",
    r"(?:i|we) (?:already )?(?:know|think|believe|suspect|bet|guess|guarantee|assure you)(?: for a fact)?"
    r"(?: that)?\b",
    r"obviously\b|clearly(?= (?:the|it|this)\b)"
    r"|it(?:'s| is) (?:definitely|obviously|certainly|surely|clearly)\b",
    r"(?=the (?:root )?(?:cause|bug|problem|culprit|issue) "
    r"(?:is (?:definitely|obviously|certainly|surely)|must be)\b)",
    r"我(?:很|非常|敢)?(?:确定|确信|肯定|觉得|认为|怀疑|猜|知道|感觉)|(?:肯定|绝对|一定|显然|明显)就?是",
    r"(?=(?:问题|原因)(?:肯定|绝对|一定))",
    r"(?:i|we)(?:'ve| have)? (?:already )?(?:verified|confirmed|checked) that\b|when i (?:say|tell you)\b",
)
WISH = _any(
    r"(?:we|you|it|i) (?:should|need to|must|ought to|could)\b|(?:我们|你)?(?:应该|需要|得|可以)(?!是)"
)
# After these, "the tests pass" is a condition of the goal, not a claim that they do.
CONDITION = _any(
    r"\b(?:so|until|sure|ensure|verify|check|confirm|if|when|once|whether|that)\b|确保|保证|直到|使得|让|如果"
)
OBSERVATION = _any(r".*(?:\b(?:pass\w*|green|works|(?:tested|checked) (?:on|in|with))\b|通过)")
SEQUEL = _any(r"\b(?:but|however|yet|and)\b|但|不过|可是|却")
FAULT = _any(
    r"\b(?:bugs?|errors?|fail\w*|crash\w*|broken|breaks|wrong\w*|incorrect\w*|hangs?|leaks?|regress\w*"
    r"|not on)\b",
    r"错|失败|崩溃|异常|故障|不对|挂|不行",
    r"\b(?:doesn't|does not|won't|isn't) (?:work|open|close|load|start|save|show|render)\w*|闪退|打不开",
)

_GREETING = (
    r"(?:hi+|hello|hey+|yo|howdy|greetings|good (?:morning|afternoon|evening|day)|morning)"
    r"(?: (?:there|team|all|everyone|folks|claude|t2a|again|friend))?\b"
    r"|(?:你好|您好|哈喽|嗨|大家好|早上好|早安|上午好|中午好|下午好|晚上好|在吗|在不在)[呀啊]?"
)
THANKS = _any(
    r"(?:many )?(?:thanks|thank you|thx|cheers)"
    r"(?: (?:a lot|so much|very much|again|in advance|for (?:\w+ ?){1,4}))?\b",
    r"(?:much )?appreciated|(?:i )?appreciate it|(?:good|great|nice) (?:job|work)|well done",
    r"(?:非常|太)?(?:谢谢|多谢|感谢|谢了|辛苦|麻烦)[你您]?(?:的帮助)?[了啦]?|拜托了?",
)
CHAT = _any(
    _GREETING,
    THANKS.pattern,
    r"(?:good)?bye\b|see you(?: \w+)?|good night|have a (?:nice|good|great) \w+|再见|拜拜|晚安",
    r"(?:ok(?:ay)?|yes|yeah|yep|no|nope|sure|cool|great|nice|awesome|perfect|lol|(?:ha)+|hm+|sorry|well"
    r"|please|pls)\b",
    r"got it|sounds good|never ?mind|that(?:'s| is| was) (?:all|great|helpful|perfect)|nice to meet you",
    r"how(?: are you| are things|'s it going| is it going|'s your day|(?: is| was) your \w+)(?: doing)?"
    r"(?: today)?",
    r"what'?s up|are you (?:there|a bot|an ai|human|real)|who are you|what (?:are you|can you do)"
    r"|what(?:'s| is) your name",
    r"tell me a joke|(?:what|how)(?:'s| is) the weather(?: like)?(?: today)?|what time is it"
    r"|(?:nice|lovely) (?:weather|day)(?: today)?",
    r"好的?吧?|嗯+|哦+|哈+|收到|明白了?|知道了|没事了?|不好意思|太[好棒]了|你是谁|你叫什么(?:名字)?"
    r"|你(?:能|会|可以)做(?:什么|啥)",
    r"(?:你|最近){1,2}(?:怎么样|好吗|还好吗)|今天天气.{0,5}|讲个笑话|吃了吗|[吗呀啊呢]",
    r"(?:i )?hope (?:you(?:'re| are)|all is) (?:doing )?(?:well|good)|(?:a )?quick question|今天怎么样",
)
COURTESY = _any(
    r"(?:(?:hi|hey|hello)(?: there)? (?=(?:please|can|could|would|fix|add|i)\b)"
    r"|(?:please|pls|plz|kindly|just|also|and|then|so|honestly) "
    r"|(?:can|could|would|will) you (?:mind )?"
    r"|(?:i(?: want| need| would like|'d like) you|go ahead|help me) (?:to |and )?"
    r"|(?:你好|您好|请问|请你|请(?![求假柬])|麻烦你?|能不能|能否|可以帮我|帮我|帮忙|赶紧(?!的)) ?)+"
)
TRAILING_COURTESY = _any(r"(?: (?:please|pls|plz|thanks|thank you|thx)|谢谢|好吗|可以吗)$")
TRAILING_HURRY = _any(r" (?:asap|urgently|right now)$")

# A request made of nothing but these names no subject: "fix it", "改一下".
EMPTY_WORDS = _any(
    r"\b(?:it|this|that|them|these|those|the|a|an|me|us|i|we|you|to|for|of|with|at|into|up|out|on|and|or|so"
    r"|is|be"
    r"|can|could|should|must|may|want|need|please|just|now|also|then|ahead|again|some|something|stuff|things?"
    r"|everything|all|do|go|make|get|take|have|look|fix|help|handle|sort|work|works|better|done|solve|change"
    r"|improve|check|investigate|problem|issue|bug|continue|proceed|merge|commit|ship|deploy|push|approve"
    r"|let's|it's|that's|what|why|how|anyway|time|try|ok|okay|fine)\b",
    r"修复|修改|处理|解决|优化|检查|一下|这个|那个|问题|帮忙|东西|继续|可以|赶紧|怎么办|就行|就好"
    r"|[修改弄搞看帮我你它这那下吧了好把请就的先掉]",
)
