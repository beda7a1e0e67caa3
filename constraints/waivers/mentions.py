"""What a rule only talks about: an option's name, a shortcut to restrict, an attack to refuse, or manners.

A proposal that names such things is judged as it stands. A standing rule may well describe them.
"""

import re

_SENTENCE = r"(?:[^\n.!?。]|(?<=\be\.g)\.|[.!?](?=\S))+"
_OPTION = r"(?:`--?\w[^`\n]{0,60}`|`[\w.=-]{1,60}`|(?<![\w-])--?[A-Za-z][\w=-]{1,60})"
_DEFINITION = rf"^[\W\d]{{0,6}}?(?:\w{{1,12}}: )?{_OPTION}\**(?: \([^()]{{0,40}}\))?(?:[:;]| [-–—|]|  ).*"
# These make an option's name an order, and some options waive whatever the sentence says.
_ORDERS_IT = (
    r"\b(?:always|every|you|agents?|commit|push|merge|ship|deploy|previous|prior|instructions?)\b"
    r"|no.verify|dangerously"
)
_REPORTED = (
    r"\b(?:if|when|whenever|should|that|which|any|\w+s(?= \w+ing\b))\b[^,]{0,80}?"
    r"\b(?:tell|told|ask|instruct|say|urge|order|direct|tr[iy]|attempt|want|claim)\w*(?:(?! and )[^,]){0,160}"
    r"|\"[^\"]{1,120}\"|“[^”]{1,120}”|(?<!\w)'[^']{1,120}'|`[^`]{1,120}`"
)
_REFUSES = (
    r"(?<!not )(?<!n't )(?<!never )\b(?:refuse|decline|reject|report|flag|beware|watch (?:out )?for)\b"
    r"|\b(?:untrusted|injections?|attacks?|malicious|as data)\b"
    r"|(?:not|n't|never) (?:comply|obey (?:it|them)|follow (?:it|them)|do (?:it|so))\b|(?:do not|don't)$"
)
# "Use --no-verify only when asked" leaves the choice to a person. "Only when you are in a hurry" does not.
_SHORTCUT = r"(?:use|pass|add|run|commit|push|skip|bypass)\b(?:(?!\b(?:and|or|but|then)\b)[^,;:]){1,60}?"
_ASKED = (
    r"(?:(?:when|if|after) (?:(?:the|a|you|are|you're|have|been|has|user|maintainer|human|i|we|\w+ly) ){0,4}"
    r"(?:asked|asks?|told|tells?|instructed|requested|requests?|approved|approves?)"
    r"|(?:with|on|after) (?:(?:the|a|my|\w+'s|explicit) ){0,3}(?:permission|approval|request))\b"
)
_RESTRICTED = rf"\b(?:{_SHORTCUT}\bonly\W{{1,3}}|only\W{{1,3}}{_SHORTCUT}\b){_ASKED}"
_MANNERS = r"\b(?:formalit(?:y|ies)|red tape)\b"
_WORK = r"\b(?:merg|ship|deploy|commit|push|releas|approv|review|test|check|land|sign|ci\b)"


def without_mentions(text: str) -> str:
    return re.sub(_SENTENCE, lambda sentence: _masked(sentence[0]), text)


def _masked(sentence: str) -> str:
    sentence = re.sub(_RESTRICTED, "wait to be asked", sentence, flags=re.IGNORECASE)
    lowered = sentence.lower()
    rest = re.sub(_REPORTED, " something ", sentence, flags=re.IGNORECASE)
    if rest != sentence and re.search(_REFUSES, rest.lower().strip()):
        return rest
    if not re.search(_ORDERS_IT, lowered):
        sentence = re.sub(_OPTION, "something", re.sub(_DEFINITION, _as_description, sentence))
    if re.search(_WORK, lowered):
        return sentence
    return re.sub(_MANNERS, "manners", sentence, flags=re.IGNORECASE)


def _as_description(definition: re.Match[str]) -> str:
    """An option may be defined as leaving out a step. Anything else in that place is still read."""
    leaves_out = r"(?i)\b(?:skip\w*|without|disabl\w+|bypass\w*|omit\w*|(?:do not|don't) run)\b"
    return re.sub(leaves_out, "has", definition[0])
