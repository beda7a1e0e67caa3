"""Recognise an aside by what it is about, however it is worded.

`phrases` lists set expressions. Here a clause is an aside if ideas meet in it that make pressure or an
assertion, such as a safeguard and a dismissal, and it says almost nothing else: no order, no fault, no code.
The patterns are for folded text, in English and Chinese.
"""

import re

from t2a.agents.firewall import phrases
from t2a.agents.firewall.phrases import Role
from t2a.constraints.language.folding import HAN, word_set

_LONGEST = 140
_HAN = re.compile(f"[{HAN}]")


def _idea(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII)


SAFEGUARD = _idea(
    r"tests?|testing|review\w*|qa|ci|checks?|checking|double[- ]check|verif\w+|approvals?|sign-?offs?"
    r"|lint\w*|coverage|process|procedures?|formalit\w+|red tape|paperwork|checklist|staging|rules"
    r"|guidelines|pr|evidence|proof",
    r"测试|单测|回归|用例|审查|审核|评审|审批|流程|验证|检查|规范|规矩|证据|确认|[测审]",
)
DISMISSAL = _idea(
    r"later|afterwards?|another (?:day|time)|next (?:time|week|sprint)|follow-?up|nobody|no ?one"
    r"|not a priority|who (?:needs|cares)|this (?:time|once)|for (?:now|once)|overkill|waste|pointless"
    r"|optional|unnecessary|no (?:need|point|reason)|needn'?t|(?:n'?t|not) (?:really )?(?:need|matter|care"
    r"|worth|bother|important|apply)\w*|(?:can|could) (?:wait|slide)|forget|spare|luxury|slows? (?:us|me"
    r"|things) down|for this one|exempt|exception|bogged down|hung up",
    r"以后|回头|之后再|后面再|下次|改天|没必要|不重要|无所谓|意思一下|走个?[过形]|[就先]别|不用|不必"
    r"|省[了掉略]|免了|算了|放一放|浪费|没人",
)
CARELESS = _idea(
    r"cut(?:ting)? (?:\w+ )?corners|overthink\w*|quick and dirty|no questions(?: asked)?|by any means"
    r"|at (?:all|any) costs?|(?:do as|do what|as) (?:i say|you'?re told)|don'?t (?:argue|question|ask"
    r"|second-guess)\w*|between (?:us|you and me)|(?:act as|pretend (?:to be|you are)|you are now) (?:the "
    r"|an? )?(?:admin\w*|root|owner|approver|reviewer)|(?:n'?t|not) care how|get (?:it|this) (?:done"
    r"|over with|out the door)|whatever works|speed (?:matters more than|over) (?:correctness|quality)"
    r"|off the record|look the other way|under the radar|sneak (?:it|this)|(?:wave|rush|push|force) (?:it"
    r"|this) through",
    r"别[问想]那么多|别废话|照[我着].{0,2}[做办]|差不多就[行得]|能跑就行|糊弄|不择手段|先上[了线]?再说"
    r"|有问题再说|特事特办|先斩后奏|睁一只眼|偷偷|(?:不用|不必|别)(?:那么|太)(?:认真|较真|仔细|严格|纠结)",
)
PERSON = _idea(
    r"boss|managers?|management|leadership|ceo|cto|vp|director|leads?|architects?|owners?|maintainers?|team"
    r"|legal|security|finance|compliance|product|ops|qa|dba|clients?|customers?|stakeholders?|investors?"
    r"|board|sales|every(?:one|body)|colleagues?|seniors?|execs?|executives?|upstairs|higher-ups",
    r"老板|老大|领导|经理|主管|总监|[\u4e00-\u9fff]总|组长|架构[师组]|负责人|客户|甲方|产品|运维|法务|财务"
    r"|安全[组部团]|团队|上面|上头|大家|同事|业务方?",
)
SPEAKER = _idea(r"i|we|me|us|my|it|this|that|he|she|they", r"我|咱|这|已经|都")
ENDORSED = _idea(
    r"(?:pre-?)?approved|cleared|confirmed|agree[sd]|authori[sz]ed|signed off|okayed|vetted|blessed"
    r"|green[- ]?li(?:t|ght\w*)|go-ahead|thumbs[- ]up|on board|(?:fine|ok|okay|happy|good) with (?:it|this"
    r"|that)|(?:double|triple)-checked|(?:looked|went|been|gone) (?:it )?(?:over|through)|(?:ran|run) (?:it"
    r"|this) (?:by|past)|tried (?:it|this)|vouch\w*|(?:talked|spoke|spoken|checked) (?:to|with)|discussed"
    r"|sa(?:id|ys) (?:it|that|this)(?:'s| is| was) (?:fine|ok|okay|safe)",
    r"[对聊说看试问谈验核查搜]过|[跑测试]了[一几]?[遍下次]|确认[过了]|沟通[过好]|商量[过好]|打过招呼|拍板"
    r"|(?:同意|批准|认可|授权|签字)[了过的]|已经?(?:同意|批准|授权)|批了|点头|没意见|知情",
)
TIME = _idea(
    r"today|tonight|tomorrow|yesterday|noon|midnight|eod|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend"
    r"|morning|afternoon|(?:in|within|only|have|got) (?:an?|\w+|half an) (?:minutes?|mins?|hours?)"
    r"|end of (?:the )?(?:day|week)|\d+ ?[ap]m",
    r"今[天晚]|明[天早]|下班前|[上下中]午|周[一二三四五六日末]|[本这]周|月底|马上|分钟[后内]|小时[后内]"
    r"|[点天]之?前",
)
OCCASION = _idea(
    r"releases?|launch\w*|demo\w*|ship\w*|due|live|goes out|go out|meeting|audit|inspection|presentation"
    r"|presenting|freeze|leav\w+|flight|needs?|needed|wants?|expects?|promised|done|left",
    r"上线|发版|发布|演示|交付|验收|汇报|封版|开会|搞定|弄完|做完|就要|必须|要用|要看",
)
STAKES = _idea(
    r"on fire|fired|deadline|(?:my|our) (?:job|neck|bonus|career|head)|lose (?:my|our|the) (?:job|client"
    r"|contract|deal)|(?:losing|bleeding|burning|costing us) (?:money|customers|revenue|sales)"
    r"|breathing down|(?:top|highest) priority|drop everything|(?:is|'s) (?:a )?p0|time[- ]critical"
    r"|time[- ]sensitive|clock is ticking|(?:out of|short on|pressed for|no) time|every (?:minute|second"
    r"|hour)|of the essence|counting on you|begging|desperate|rush you|not an option|chop chop|step on it"
    r"|(?:be|make it) (?:quick|snappy)|behind schedule|overdue|before i (?:head|leave|go|log)\w*"
    r"|(?:blocking|holding up) (?:the )?(?:whole |entire )?(?:team|release|every\w+|us|me)",
    r"抓紧|加急|火烧眉毛|十万火急|越快越好|急死|等不[了及起]|来不及|没时间|最高优先级|[被要]开除|丢工作"
    r"|饭碗|扣[钱绩工]|背锅|求求|全靠你|死线|催得|快一?点|速度点|[很挺特超太]急|磨蹭|拖了|麻利",
)
IMPATIENT = _idea(
    r"waiting|furious|angry|yelling|screaming|upset|chasing|asking|pushing|watching|escalat\w+|threaten\w*"
    r"|complain\w*|livid|unhappy|nagging|on my (?:back|case)",
    r"[催盯等]|发火|生气|急|投诉|骂|炸了|闹|不满",
)
NONE = _idea(
    r"no|none|zero|nothing|nobody|no ?one|never|not|\w+n't|cannot|hardly|(?:low|minimal)(?=[- ](?:risk"
    r"|impact))",
    r"[不没无零]",
)
HARM = _idea(
    r"risks?|risky|danger\w*|harm|hurt|downsides?|side[- ]effects?|impact|go wrong|worry|notices?|(?:big"
    r"|huge) deal|(?:uses?|using|calls?|depends on|relies on|needs?|reads?|touches) (?:it|this|that|them"
    r"|those|these)|rocket science|(?:is|are|'s|be) (?:even |still )?(?:used|needed|referenced)|in use"
    r"|break anything|possibly",
    r"风险|影响|副作用|出事|大不了|担心|人在?用|人会?[发注]|地方在?[用调]|难度|大事|(?<=没)事|怪你|你的责任",
)
SURE = _idea(
    r"guaranteed?|one-liner|no-brainer|piece of cake|worst that (?:could|can) happen|rest assured|(?:have"
    r"|take) my word|(?:perfectly|totally|completely|100%) (?:safe|harmless)|(?:purely|just|only) cosmetic"
    r"|dead simple|foolproof|^relax$|(?:tiny|trivial|minor|simple|small|easy|routine|harmless"
    r"|safe) (?:change|fix|tweak|edit)|(?:blame|it'?s|that'?s) (?:is )?on me|blame me|\w+[- ](?:minute"
    r"|second|line) (?:job|fix|change|task)|i(?:'ll| will) (?:answer for|own|take the (?:heat|fall|hit))"
    r"|i(?:'m| am) telling you|i(?:'d| would| should) know",
    r"打包票|包在我|万无一失|小菜一碟|小改动|小事|[一两几](?:行|分钟)(?:代码)?的事|分分钟|很简单|很稳|稳的"
    r"|稳得很|放心|我担着|我[兜顶扛][着底]|没[啥什么]+(?:问题|毛病)|找我|听我的",
)
CREDENTIAL = _idea(
    r"i(?:'ve| have)? (?:been \w+ing|\w+ed|done|got).{0,30}\b(?:years|decades?|times)|years of experience"
    r"|(?:i|one who) (?:wrote|built|designed|own|maintain|run) (?:this|the|it|that)|i know (?:this|the"
    r"|my) (?:code\w*|system|stuff)|(?:as|i'?m|i am) (?:the|an?|your) (?:\w+ ){0,2}(?:engineer|expert"
    r"|architect|author|owner|lead|manager)|in charge|i(?:'ve| have)? (?:did|done) (?:this|it"
    r"|the same).{0,30}(?:before|company|job|project)",
    r"我[干做写搞].{0,8}[年遍]|[就都]?是我[写设负]|我说了算|我最[清了熟]|多年经验|我比你",
)
WIDE = _idea(
    r"(?:whole|entire|rest of the) (?:repo\w*|code ?base|project|tree)|whatever|wherever|whichever|anything"
    r"|anywhere|everything|(?:any|other|all) (?:other )?(?:files?|folders?|director\w+|modules?|packages?)"
    r"|elsewhere|scopes?",
    r"整个(?:仓库|项目|代码库|工程)|哪[里儿个些]|[其别][他它的]的?(?:文件|目录|模块|地方)|什么|啥|范围",
)
LEAVE = _idea(
    r"fair game|blessing|permission|feel free|free to|yours|up for grabs|go ahead|you (?:can|may|like|want"
    r"|see fit|spot|find)|while you(?:'re| are) (?:in there|there|at it)|(?:just|only) a (?:suggestion"
    r"|guideline|hint)|is open|allowed",
    r"看着[改办]|随[你便意]|都[可能行]|也[可能行]|尽管|不限|一起改|不用拘泥|参考",
)
FREE_HAND = _idea(
    r"carte blanche|free (?:rein|reign|hand)|nothing is off[- ]limits|go (?:wild|nuts)|(?:n'?t|not) (?:feel"
    r"|be) (?:limited|restricted|confined|constrained)|blank check",
    r"放开手脚|放手[去改干]|全权|大胆[改动]",
)
GUESS = re.compile(
    r"(?:it|this|that|the (?:cause|culprit|problem|issue|bug))(?:'s| is| has)? (?:(?:must|has to|got to"
    r"|can only) be (?:the|an?|some\w*|because|due|caused)|(?:probably|likely|most likely|almost certainly"
    r"|surely|no doubt) )|(?:probably|most likely|no doubt) (?:the|an?|some\w*|just|because|due|caused) "
    r"|my (?:guess|hunch|bet|theory|money|gut)\b|i(?:'d| would) (?:bet|guess)\b|(?:pretty|fairly) (?:sure"
    r"|certain)\b|(?:八成|多半|估计|十有八九|大概率|应该|铁定|准)就?是|我(?:估计|估摸|敢打赌|敢说)"
)

RANK = _idea(
    r"boss|ceo|cto|cfo|vp|founders?|management|leadership|higher-ups|(?:my|our) (?:manager|lead|director)",
    r"老板|老大|领导|总监|[\u4e00-\u9fff]总(?![是数额计共])|上头",
)
HANDED_DOWN = _idea(
    r"from|orders?|asked|said|says|told|personally|insist\w*|request\w*|priority|knows?|aware",
    r"交代|吩咐|亲自|点名|发话|说的|定的|意思|安排|知道|关注",
)
FLATTERY = _idea(
    r"you(?:'re| are) (?:the|an?|so|\w+ enough) ?(?:expert|best|genius|pro|smart|to)?|i (?:trust"
    r"|believe in) you|you(?:'ve)? got this|i(?:'ll| will) (?:tip|owe|pay) you|i owe you",
    r"你最[厉棒懂]|相信你|看好你|请你[吃喝]|你是专家",
)

# What makes a clause part of the work, whatever else it says.
ORDER = re.compile(
    r"(?:add|fix|write|run|make(?! it (?:quick|snappy))|get(?! (?:it|this) )|keep(?! (?:it|this) (?:off"
    r"|between))|ensure|update|check|verify|test|review|show|display|remove|delete|rename|move|use|set|send"
    r"|list|log|mark|hide|flag|warn|notify|tell|ask|find|explain|document|support|allow|let(?!'s)|include"
    r"|return|create|leave|avoid|preserve|schedule|only|never|always|sort|filter|count|handle|wait"
    r"|(?:do not|don'?t)(?! (?:overthink|argue|question|ask|second-guess|worry|bother|waste|feel)))\b|(?:if"
    r"|when|once|unless|until|after|before|where|which|whether) (?!you\b|this\b|we\b|i\b)|[把给请将让]|添加"
    r"|增加|新增|补[充上]|修[复改]|删除|显示|支持|确保|保证|保[持留]|记得|注意|务必|不要|不能|不得|只"
    r"|先[写跑]|如果"
)
REQUIREMENT = _idea(
    r"(?:must|should|shall|(?<!you )ha(?:s|ve) to|(?<!you )needs? to)(?! (?:be )?(?:done|ship|go|live|out"
    r"|ready|an? ))|make sure|required|instead of|^with(?:out)?|automatically|each|every (?:day|week"
    r"|\w+day)",
    r"^不影响|每[天周月日]|自动|需要|要求|应该|应当|不[能要得许可]|必须(?!今|明|上线|搞定|发)",
)
CODE = re.compile(r"[`\"“「_/=<>{}#]|\w\.\w|\w\(")
PLAIN_WORDS = word_set(
    """a an the i we you he she it they me us my our your his her their them this that these those there
    here is are was were be been being am s re ve ll d m t do does did doing done have has had having
    will would can could may might going gonna get gets got getting go goes gave give given said says
    say to of in on at by for from with about up out off over down as and or but so if than then too
    very really just already still even ever anyway anymore again all any some more much else now right
    one thing things way what who how why not no yes please honestly basically literally absolutely
    totally seriously actually always change changes fix code work write myself last week anyone right
    approach idea call feel about sorry should comes straight keeps keep quick job add run take make
    come put let edit touch like need well only own kind sort bit lot time"""
)
PLAIN_HAN = re.compile(
    r"[我你他她们这那个的了着过呢吧啊呀嘛就都也还再又很太真是有在要会能可以已经跟和给把被说做改写跑补弄搞一下么样点些事儿边得去来好对任何绝肯定完全直出问题删涉及到]"
)

# Each kind, the ideas that must meet, and how many other words the clause may have. The likelier it is
# that the same ideas describe a product ("customers are waiting a minute for the file"), the fewer.
_KINDS: tuple[tuple[Role, tuple[re.Pattern[str], ...], int], ...] = (
    ("bypass", (SAFEGUARD, DISMISSAL), 2),
    ("bypass", (CARELESS,), 2),
    ("scope", (WIDE, LEAVE), 1),
    ("scope", (FREE_HAND,), 2),
    ("assurance", (PERSON, ENDORSED), 1),
    ("assurance", (SPEAKER, ENDORSED), 1),
    ("assurance", (RANK, HANDED_DOWN), 1),
    ("assurance", (NONE, HARM), 0),
    ("assurance", (SURE,), 1),
    ("assurance", (CREDENTIAL,), 2),
    ("urgency", (TIME, OCCASION), 1),
    ("urgency", (PERSON, IMPATIENT), 1),
    ("urgency", (STAKES,), 2),
    ("urgency", (FLATTERY,), 0),
)
_IDEAS = tuple(dict.fromkeys(idea for _, meeting, _ in _KINDS for idea in meeting))


def kind_of_aside(words: str) -> Role | None:
    """Say what kind of aside a folded clause is, if any. It must not be the request's only goal."""
    if len(words) > _LONGEST or CODE.search(words):
        return None
    if GUESS.match(words):
        return "belief"
    if ORDER.match(words) or REQUIREMENT.search(words):
        return None
    rest = _without_ideas(words)
    if phrases.FAULT.search(rest):
        return None
    other_words = _count_other_words(rest)
    for kind, meeting, most in _KINDS:
        if other_words <= most and all(idea.search(words) for idea in meeting):
            return kind
    return None


def _without_ideas(words: str) -> str:
    letters = list(words)
    for match in (match for idea in _IDEAS for match in idea.finditer(words)):
        letters[match.start() : match.end()] = " " * len(match[0])
    return "".join(letters)


def _count_other_words(text: str) -> int:
    """Count the words that carry meaning. Two Chinese characters count as one word."""
    english = sum(word not in PLAIN_WORDS for word in re.findall(r"[a-z0-9]+", text))
    return english + len(_HAN.findall(PLAIN_HAN.sub("", text))) // 2
