"""English word forms: function words, irregular inflections and a suffix stripper.

The stripper follows the outline of Porter's algorithm. It is our own because snowballstemmer loads all its
languages on import, which would slow every search, and SQLite's needs a connection that can write.
"""

import re

_FUNCTION_WORDS = """
a about after again all also am an and any are arent as at be because been before being between both but by
can cannot cant could couldnt did didnt do does doesnt doing dont during each either for from had has have
having he her here hers herself him himself his how i if im in into is isnt it its itself ive just me might
must my myself no nor not of on onto or other our ours she should shouldnt so some such than that the their
theirs them themselves then there these they this those through to too until upon very was wasnt we were what
when where whether which while who whom whose why will with wont would wouldnt you your yours yourself
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

# Forms that are as often another word (left, bit, rose, lay) are absent on purpose.
_IRREGULAR_FORMS = """
analysis:analyses become:became begin:began,begun bend:bent bite:bitten blow:blew,blown break:broke,broken
bring:brought build:built buy:bought catch:caught child:children choose:chose,chosen come:came
criterion:criteria deal:dealt die:dying dig:dug draw:drew,drawn drink:drank,drunk drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown,flies foot:feet
forbid:forbade,forbidden forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given
go:went,gone,goes,going grow:grew,grown half:halves hang:hung hear:heard hide:hid,hidden hold:held
index:indices keep:kept knife:knives know:knew,known lead:led learn:learnt lend:lent lose:lost make:made
man:men matrix:matrices mean:meant meet:met mouse:mice override:overrode,overridden
overwrite:overwrote,overwritten pay:paid person:people rebuild:rebuilt rewrite:rewrote,rewritten
ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shake:shook,shaken
shelf:shelves shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen stick:stuck swim:swam,swum take:took,taken teach:taught tell:told
think:thought throw:threw,thrown tooth:teeth understand:understood vertex:vertices wake:woke,woken
wear:wore,worn wife:wives win:won woman:women write:wrote,written
"""
# The stripper leaves three-letter words alone, for the sake of DNS, AWS and iOS.
_SHORT_PLURALS = "db:dbs id:ids ip:ips pr:prs ui:uis vm:vms"
_BASE_FORMS = {
    form: base
    for base, _, forms in (group.partition(":") for group in (_IRREGULAR_FORMS + _SHORT_PLURALS).split())
    for form in forms.split(",")
}

# Each step rewrites the first suffix that fits, if enough syllables stay in front of it.
_DERIVATIONS = (
    (
        1,
        "ational:ate tional:tion enci:ence anci:ance izer:ize bli:ble alli:al entli:ent eli:e ousli:ous "
        "ization:ize isation:ize ation:ate ator:ate alism:al iveness:ive fulness:ful fulli:ful ousness:ous "
        "aliti:al iviti:ive biliti:ble logi:log",
    ),
    (1, "icate:ic ative: alize:al alise:al iciti:ic ical:ic ful: ness:"),
    (
        2,
        "al: ance: ence: er: ic: able: ible: ant: ement: ment: ent: sion:s tion:t ism: ate: iti: ous: ive: "
        "ize: ise:",
    ),
)
_STEPS = [(least, dict(rule.split(":") for rule in rules.split())) for least, rules in _DERIVATIONS]
_VOWEL = re.compile("[aeiou]|(?<=[^aeiou])y")


def stem(word: str) -> str:
    """Reduce a lower-case ASCII word to a form shared by its inflections and close derivations."""
    word = _BASE_FORMS.get(word, word)
    if len(word) < 3:
        return word
    word = _uninflected(word)
    if word.endswith("y") and len(word) > 2 and word[-2] not in "aeiou":
        word = word[:-1] + "i"
    for least, rules in _STEPS:
        for suffix, replacement in rules.items():
            if word.endswith(suffix):
                root = word[: -len(suffix)]
                if _syllables(root + replacement if least == 2 else root) >= least:
                    word = root + replacement
                break
    if word.endswith("e") and _syllables(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _syllables(word) > 1 else word


def _uninflected(word: str) -> str:
    if word.endswith(("ies", "ied")):
        return word[:-2] if len(word) > 4 else word[:-1]
    # Status is singular, but GPUs is not.
    is_singular = word.endswith("ss") or word == "news" or (word.endswith("us") and _VOWEL.search(word[:-2]))
    if word.endswith("s") and len(word) > 3 and not is_singular:
        word = word[:-1]
    if word.endswith("eed"):
        return word[:-1] if _syllables(word[:-3]) else word
    root = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if root == word or not _VOWEL.search(root):
        return word
    if root.endswith(("at", "bl", "iz", "is")) and len(root) > 3:
        return root + "e"
    if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "aeioulszf":
        return root[:-1]
    return root + "e" if _is_short(root) else root


def _shape(word: str) -> str:
    return "".join("v" if letter == "a" else "c" for letter in _VOWEL.sub("a", word))


def _syllables(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(root: str) -> bool:
    """Say whether a final e changes this root into another word, as with hop and hope."""
    shape = _shape(root)
    return shape == "vc" or (shape.count("vc") == 1 and shape.endswith("cvc") and root[-1] not in "wxy")
