"""Find the memories whose words name a file, or a function, class or constant that it defines.

This reads the statement itself, so it needs nothing that was observed when the memory was written.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from t2a.memory.evidence.files import decoded, is_prose
from t2a.memory.evidence.git import GitFailed
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.project import Project
from t2a.memory.model.fields import FACT
from t2a.memory.model.state import State
from t2a.memory.search.english import FUNCTION_WORDS
from t2a.memory.tables import shortlist
from t2a.store.cache.view import View

# Loading a lexer would double the time of a hook that has nothing to say.
_DEFINITION = r"""(?mx) ^(?=.{1,300}$) (?:
    [ \t]* (?:[a-z()]+\ ){0,4} (?:defp?|class|function\*?|func|fun|fn|sub|struct|enum|trait|interface|type
        |module|\#define) \ + (?:\(.*?\)\ |self\.)? (\w++) (?!\ (?!struct|interface|extends|impl)[a-z])
  | (?:(?:export|pub|const|static|let|var|val|readonly)\ )* (\w+) (?::[^=\n]+)? \ *=(?!=)
  | [ \t]+ (?:[\w<>]+\ ){0,5} ([A-Z][A-Z0-9_]+) (?::[^=\n]+)? \ *=(?!=)
  | [ \t]* (?!(?:if|else|for|while|switch|match|return)\b) (?:[\w<>\[\],*&]++\ ){0,6} \** (?:\w+::)? (\w+)
        \([^;()\n]*\) [^;(){\n]* \s? [ \t]* \{ )"""
_READ_BYTES = 1 << 19
_SHORTEST_NAME, _SHORTEST_WORD = 4, 7
_MOST_NAMING, _MOST_USING = 100, 12
"""A name in more memories than the first is not distinctive, nor is a plain word in more than the second."""
_MOST_DEFINERS = 2
_MOST_OPENED = 25
_BEFORE_A_NOUN_OR_VERB = FUNCTION_WORDS - {"and", "because", "for", "from", "in", "of", "when"} | {"never"}


class NamedFile:
    def __init__(self, project: Project, path: str) -> None:
        self._project, self._path, self._here = project, path, Here(project.top)
        folder, self._name = posixpath.split(path)
        self._stem = self._name.partition(".")[0]
        self._places = {self._stem.lower(), posixpath.basename(folder).lower()} - {""}

    def memories_in(self, view: View) -> list[State]:
        """List the active and pruned memories that name this file."""
        holders = self._spelling(view, self._name, _MOST_NAMING)
        found = [state for state in holders if self._gives_path(state)]
        for name in sorted({self._stem, *self._defined_in(self._path)}):
            if len(name) >= _SHORTEST_NAME and not name.startswith("__"):
                found += self._naming(view, name)
        # A decision or a lesson with no other subject is about the module or package that is its topic.
        for place in sorted(self._places):
            filed = shortlist.lasting_under(view, place, _MOST_USING)
            found += (state for state in filed if not (state.text.is_watched or state.text.about))
        return list(filter(self._is_of_this_project, found))

    def _spelling(self, view: View, name: str, most: int, beside: str = "") -> list[State]:
        states = shortlist.spelling(view, name, most, beside)
        return self._here.told(view, states) if any(state.wordings[1:] for state in states) else states

    def _gives_path(self, state: State) -> bool:
        """Say whether a statement has this path or its end. One that is watched is some exact file's."""
        paths = re.findall(r"[\w./-]*\w\.\w+", state.text.statement.replace("\\", "/"), re.ASCII)
        unwatched = {path.removeprefix("./") for path in paths} - {each.path for each in state.text.watched}
        return any(f"/{self._path}".endswith(f"/{path}") for path in unwatched)

    def _naming(self, view: View, name: str) -> Iterator[State]:
        is_compound = bool(re.search(r"[_\d]|[a-z][A-Z]", name))
        places = self._places - {name.lower()}
        states = self._spelling(view, name, _MOST_NAMING if is_compound else _MOST_USING)
        states = [state for state in states if re.search(_whole(name), state.text.statement)]
        if not is_compound:
            states = [state for state in states if name != self._stem and _is_used_as_name(state, name)]
        if states and self._is_defined_rarely(name):
            yield from states
        # Even a common word is a name beside that of its module, as in "orderflow advance".
        for place in sorted(places):
            for state in self._spelling(view, name, _MOST_NAMING, beside=place):
                lead = "" if state.text.topic.lower() == place else rf"(?i:\b{re.escape(place)})[ .:`]+"
                if re.search(lead + _whole(name), state.text.statement):
                    yield state

    def _is_defined_rarely(self, name: str) -> bool:
        paths: list[str] = []
        with suppress(GitFailed):
            paths = self._project.files.holding([name])[name][:_MOST_OPENED]
        return sum(name in self._defined_in(path) for path in paths) <= _MOST_DEFINERS

    def _defined_in(self, path: str) -> set[str]:
        file = self._project.top / path
        with suppress(OSError, ValueError):
            if not is_prose(path) and file.is_file():
                with file.open("rb") as opened:
                    text = decoded(opened.read(_READ_BYTES))
                return set(map("".join, re.findall(_DEFINITION, text))) if isinstance(text, str) else set()
        return set()

    def _is_of_this_project(self, state: State) -> bool:
        text = state.text
        marks = [text.project, *(each.project for each in (*text.citations, *text.watched))]
        return not any(marks) or any(map(self._project.covers, filter(None, marks)))


def _whole(name: str) -> str:
    return rf"(?a:(?<![\w/-])){re.escape(name)}(?a:(?![\w/-]))"


def _is_used_as_name(state: State, word: str) -> bool:
    """Tell "`render`", "render()" and "slugify must" from "the render" and "we validate"."""
    statement, word = state.text.statement, re.escape(word)
    if re.search(
        rf"(?:`|\b[A-Z]\w+\.){word}\b|\b{word}(?:\(| (?:function|method|class|constant)\b)", statement
    ):
        return True
    if len(word) < _SHORTEST_WORD:
        return False
    before = re.findall(rf"(\w*) ?\b{word}\b", statement)
    if word[0].isupper() and any(before):  # Within a sentence, a capital marks a name.
        return True
    return state.kind != FACT and any(each.lower() not in _BEFORE_A_NOUN_OR_VERB for each in before)
