"""Which of a search's matches a prompt surely calls for. A wrong fact costs more than a missing one."""

import math
import re
from functools import cache
from itertools import pairwise

from t2a.memory.evidence.here import Here
from t2a.memory.model.state import State
from t2a.memory.search.english import FUNCTION_WORDS
from t2a.memory.search.inflections import ONLY_ENGLISH
from t2a.memory.search.query import telling_terms
from t2a.memory.search.terms import FUNCTION_MARK, folded, terms
from t2a.memory.search.terms import words as spelled_words
from t2a.memory.tables import stored
from t2a.store.cache.view import View

_READ_CHARACTERS = 2000
"""Of each end of a long prompt. What is pasted usually lies between."""
_CANDIDATES = 20
# Fitted with `benchmarks/hooks.py`, which also reports on prompts that took no part in that.
_SURE = 0.48
_NEAR_BEST = 0.5
_UNLABELLED = 0.6
_RELATED_FORM = 0.7
_LONE_WORD = 0.7
_PHRASE = 0.5
_EVERYDAY_WEIGHT = 0.25
_USUAL_TERMS = 8
_SMALL_STORE = 50
# Fitted with `benchmarks/decisions.py`.
_LONG_PROMPT, _MOST_DILUTION = 14, 1.7
_ENGLISH_SHARE = 0.1
_FEWEST_HITS = 2
# Japanese writes its particles and endings in hiragana. A lone katakana is only a syllable.
_KANA = r"[\u3040-\u309f]|^[\u30a0-\u30ff]$"
# Rare among memories, yet said in any request for work, so that a match on one means little.
_EVERYDAY = """
add again already always another anything back bad better big bit break bug call case change check clean
code come create current default delete different doesn drop else end error even every everything example
exist explain fail file find fine first fix folder function get give go good great happen help idea include
inside instead issue keep know last let like line list little long look lot make many maybe mean more most
move much name need never new next nothing now off ok okay old one only open out own part people please
problem project put quick read really remove return right run same say see seem set show small someone
something start still stop sure take tell thank thing think three time today try turn two up update use user
value want way well whole without work write wrong yes
"""
# The lists of stop words lack many words of asking, needing and doing.
_MORE_GRAMMAR = """
bitte danke brauche brauchen brauchst braucht eigentlich einfach nochmal unbedingt vielleicht könntest möchte
sollte sollten solltest müsste müssten geht gibt mach machen tun weiter benutzen benutzt verwenden verwendet
merci plaît svp faut faudra faudrait fallait vaut mieux besoin dois doit doivent devons devez devrait peux
pouvez pourrais pourrait veux voudrais faire utiliser utilisez voir ensuite jamais toujours maintenant
gracias porfa favor debe debes debo deben debemos debería deberías deberíamos necesita necesitan necesito
necesitamos puedes podrías podría quiero queremos tenemos hacer haz usar usamos utilizar nunca siempre
"""
_JAPANESE_GRAMMAR = "場合|必要|出来|使用|利用|可能|下さ|願い|致し|頂[きくけい]|宜し|大丈夫"


def surely_relevant(view: View, prompt: str) -> list[tuple[float, State]]:
    """Scores and memories, pruned ones too, best first. A rare word in a topic or keyword is worth 1."""
    if len(prompt) > 2 * _READ_CHARACTERS:
        prompt = f"{prompt[:_READ_CHARACTERS]} {prompt[-_READ_CHARACTERS:]}"
    prompt = prompt.encode(errors="replace").decode()
    found = _matching(view, prompt, _content(prompt))
    if not found:
        return []
    # Only now, since loading the lists of stop words would slow a hook that has nothing to say.
    words = _telling_words(prompt)
    return found if words == _content(prompt) else _matching(view, prompt, words)


def _matching(view: View, prompt: str, words: list[str]) -> list[tuple[float, State]]:
    db = stored.tables_in(view)
    (size,) = db.execute("SELECT memories FROM search_totals").fetchone()
    if not words or not size:
        return []
    everyday = set(terms(_EVERYDAY))
    weights = {
        term: _rarity(term.matches, size)
        * (_EVERYDAY_WEIGHT if term.text in everyday or len(term.text) == 1 else 1)
        for term in telling_terms(db, words, size)
    }
    # The longer the prompt and the larger the store, the more words some memory shares with it by chance.
    needed = _SURE * max(1, len(set(words)) / _USUAL_TERMS) ** 0.25
    needed *= math.log(max(size, _SMALL_STORE), _SMALL_STORE)
    # A prompt whose words memory mostly lacks is about something else.
    telling = set(words) - everyday
    needed /= ((1 + sum(term.text in telling for term in weights)) / (1 + len(telling))) ** 0.5
    if sum(weights.values()) * (1 + _PHRASE) < needed:
        return []
    phrases = set(pairwise(words))
    # A report's story shares a few rare words with some memory by chance. A name from the code is no chance.
    dilution = min(max(1, len(set(words)) / _LONG_PROMPT) ** 0.6, _MOST_DILUTION)
    names = {word for word in re.findall(r"\w+", prompt, re.ASCII) if re.search(r"\w_\w|[a-z][A-Z]", word)}

    def score(state: State) -> float:
        text = state.text
        parts = [_content(part) for part in (text.statement, text.topic, *text.keywords)]
        labels = {word for part in parts[1:] for word in part}
        held = labels | {*parts[0]}
        unlabelled = _UNLABELLED if text.keywords else (1 + _UNLABELLED) / 2
        in_phrase = {word for part in parts for pair in phrases & {*pairwise(part)} for word in pair}
        shares = {
            term.text: weight
            * (1 if labels & forms else unlabelled)
            * (1 if term.text in forms else _RELATED_FORM)
            * (1 + _PHRASE * (term.text in in_phrase))
            for term, weight in weights.items()
            if (forms := held & {*term.forms})
        }
        total = sum(shares.values()) * (1 if len(telling & {*shares}) > 1 else _LONE_WORD)
        return total if any(name in text.statement for name in names) else total / dilution

    scored = [(score(state), state) for state in Here().search(view, prompt, _CANDIDATES, "alive")]
    least = max([needed, *(_NEAR_BEST * value for value, _ in scored)])
    return sorted((pair for pair in scored if pair[0] >= least), key=lambda pair: -pair[0])


def _content(text: str) -> list[str]:
    return [term for term in terms(text) if term[0] != FUNCTION_MARK]


def _rarity(matches: int, size: int) -> float:
    """From 1 for a word of one memory towards 0 for a word of all, whatever the size of the store."""
    return 1 - math.log(matches) / math.log(max(size, _SMALL_STORE) + 1)


def _telling_words(text: str) -> list[str]:
    """List a text's terms in order, without the function words of the language that it is in."""
    grammar = set(terms(" ".join([_MORE_GRAMMAR, *_stop_words_in(text)])))
    text = re.sub(_JAPANESE_GRAMMAR, " ", text) if not text.isascii() and re.search(_KANA, text) else text
    found = [term for term in _content(text) if term not in grammar]
    return found if text.isascii() else [term for term in found if not re.search(_KANA, term)]


def _stop_words_in(text: str) -> set[str]:
    """Find a text's stop words, by the language whose list has most of them. Plain English loads no list."""
    spelled = list(map(folded, spelled_words(text)))
    if sum(FUNCTION_MARK + word in ONLY_ENGLISH for word in spelled) >= _ENGLISH_SHARE * len(spelled):
        return set()
    english = FUNCTION_WORDS.intersection(spelled)
    best = max((each.intersection(spelled) for each in _stop_lists()), key=len)
    return best if len(best) >= max(_FEWEST_HITS, len(english) + 1) else set()


@cache
def _stop_lists() -> list[set[str]]:
    from stopwordsiso import stopwords

    languages = ("de", "fr", "es", "it", "pt", "nl", "sv", "pl", "tr", "ru", "uk")
    return [set(map(folded, stopwords(language))) for language in languages]
