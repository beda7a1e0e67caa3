"""Find the specifics in a statement that its sources do not hold: the usual sign of an invented detail."""

import re
from collections.abc import Iterable, Iterator, Sequence

from t2a.constraints.language.folding import caseless
from t2a.constraints.language.invisible import revealed
from t2a.memory.search.terms import FUNCTION_MARK, terms
from t2a.store.format.event import Json

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:19|20|21)\d\d"
# An agent rightly turns "next Friday" into a date.
_DATE = re.compile(
    rf"""(?<![\d.])(?:
        {_YEAR}[-/.](?:0?[1-9]|1[0-2])[-/.][0-3]?\d
            (?:[t\ ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)?
      | {_YEAR}[-/](?:0[1-9]|1[0-2]|q[1-4]|w\d\d) | [0-3]?\d[-/.][0-3]?\d[-/.]{_YEAR}
      | \b{_MONTH},?\ (?:[0-3]?\d(?:st|nd|rd|th)?,?\ |of\ )?{_YEAR}
      | \b(?:in|since|until|till|by|before|after|during|year|early|late|mid|q[1-4]|h[12]|fy
            |spring|summer|autumn|fall|winter|(?:end|start|as|half|quarter)\ of)[\ -]{_YEAR}
      | {_YEAR}(?=\ ?[年년])
    )(?!\d|\.\d)""",
    re.VERBOSE | re.ASCII,
)
_URL = re.compile(r"(?<![a-z0-9+.-])(?:[a-z][a-z0-9+.-]{1,20}://|www\.)[!#-&(-;=?-_a-~]+")
_CLOSING_TAG = re.compile(r"</[a-z][\w-]*>")
_PATH_LIKE = re.compile(r"(?:\b[a-z]:)?[\w.~@$%+*/-]+", re.ASCII)
_ROOTED = re.compile(r"(?:[a-z]:|~|\.{1,2})?/[\w.]")
_USUAL_FOLDERS = ("src", "lib", "bin", "docs", "tests", "app", "apps", "pkg", "cmd", "packages", "scripts")
_FILE_NAME = re.compile(
    r"[\w-]\.(?:py|ts|tsx|jsx|go|rs|rb|java|kt|cpp|php|sh|sql|md|txt|csv|json|ya?ml|toml|ini|cfg|conf|env|lock"
    r"|xml|html|css|log|pem)$"
)
_NUMBER = re.compile(r"\d{1,3}(?:[,_]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*")
_SHORT_VERSION = re.compile(r"(?<![a-z0-9])v(\d{1,2})(?![\d.]\d|\d)")


class Sources:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = _fold(revealed("\n".join(texts)))
        self._numbers = {_bare(number) for number in _NUMBER.findall(self._text)}
        # "3.11" is in "3.11.7", and "8080" is in "80,8080".
        self._numbers |= {
            n.rsplit(".", cut)[0] for n in self._numbers for cut in range(1, min(4, n.count(".") + 1))
        }
        self._numbers |= set(re.findall(r"(?<![\d.])\d+", self._text))
        self._numbers |= {f"{n}000" for n in re.findall(r"(?<![\d.])(\d+) ?[k千](?![a-z])", self._text)}
        self._numbers |= {f"{n}0000" for n in re.findall(r"(?<![\d.])(\d+) ?万", self._text)}

    def ungrounded(self, statement: str) -> Iterator[tuple[str, str]]:
        """Yield the kind and the spelling of each URL, path, version or long number that no source has."""
        rest = _fold(statement)
        for url in _URL.findall(rest):
            url = url.rstrip(".,;:!?)]}/")
            if not self._holds(url.split("://")[-1], ends_path=True):
                yield "URL", url
        rest = _CLOSING_TAG.sub(" ", _DATE.sub(" ", _URL.sub(" ", rest)))
        for token in _PATH_LIKE.findall(rest):
            if _is_path(path := token.rstrip(".")):
                rest = rest.replace(token, " ", 1)
                if not self._holds(path.removeprefix("./").rstrip("/")):
                    yield "path", path
        for number in _NUMBER.findall(rest):
            if _bare(number) not in self._numbers and ("." in number or len(_bare(number)) >= 3):
                yield "version" if "." in number else "number", number
        for number in _SHORT_VERSION.findall(rest):
            if number not in self._numbers:
                yield "version", f"v{number}"

    def numbers_of(self, statement: str) -> set[str]:
        """Give the statement's numbers, of any length, that a source has."""
        return {number for number in _NUMBER.findall(_fold(statement)) if _bare(number) in self._numbers}

    def _holds(self, part: str, *, ends_path: bool = False) -> bool:
        after = r"(?![a-z0-9_-]|\.[a-z0-9])" if ends_path or "." in part else r"(?![a-z0-9_-])"
        before = "" if part.startswith("/") else r"(?<![a-z0-9_-])"
        return re.search(f"{before}{re.escape(part)}{after}", self._text) is not None


def _fold(text: str) -> str:
    return caseless(text).replace("\\", "/")


def _bare(number: str) -> str:
    return number.replace(",", "").replace("_", "")


def _is_path(token: str) -> bool:
    """Tell a path from prose that has a slash, such as and/or, CI/CD, 24/7 or km/h."""
    if _FILE_NAME.search(token):
        return True
    if "/" not in token or not token.strip("/"):
        return False
    has_extension = re.search(r"/[\w-]*\.[a-z]\w{0,7}$", token) and not re.search(
        r"\.js/|/(?:node|next|nuxt|vue|react)\.js$", token
    )
    is_in_usual_folder = token.split("/")[0] in _USUAL_FOLDERS or token.startswith(".")
    return bool(_ROOTED.match(token) or has_extension or is_in_usual_folder or token.endswith("/"))


def faults_in_proof(
    statement: str, quoted: str | None, seen: Json, replaced: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield a code and a message for each way in which a captured statement goes beyond its proof.

    `seen` is what the project showed of its citations and paths. It may keep details of those it `replaced`.
    """
    cited = seen.get("citations", [])
    if any("fault" in each for each in cited):
        return  # The citation check says why.
    proofs = [*filter(None, [quoted]), *(f"{each['path']}\n{each['quote']}" for each in cited)]
    paths = [*(each["path"] for each in seen.get("watched", ())), *seen.get("real", ())]
    if not proofs:
        yield "no_proof", "it has no proof. Quote the user, name a command that you ran, or cite a file."
    elif not _is_about(" ".join(proofs), statement):
        message = "its proof is about something else. Use the proof's own terms, quote more, or leave it out."
        yield "unrelated_proof", message
    else:
        sources = Sources([*proofs, *replaced, *paths])
        for kind, spelling in dict.fromkeys(sources.ungrounded(revealed(statement))):
            message = (
                f"the {kind} {spelling[:200]} is not in its proof. Quote or cite it too, or leave it out."
            )
            yield f"unproven_{kind.lower()}", message


def _is_about(proof: str, statement: str) -> bool:
    """Say whether a proof shares a word with its statement. Else "yes, go ahead" would prove anything."""
    ours, theirs = (
        {term[:5] for term in terms(text) if term[0] != FUNCTION_MARK} for text in (statement, proof)
    )
    return not ours.isdisjoint(theirs)
