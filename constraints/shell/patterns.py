"""Match the calls of a command line against a pattern such as `["git", "push", ["--force", "-f"]]`."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from t2a.constraints.language.folding import word_set
from t2a.constraints.shell.calls import ShellCall, TooComplex, calls, program_name

Pattern = Sequence[str | Sequence[str]]
"""The program, its subcommands in order, and options in any position. A list gives alternatives."""
_Arguments = tuple[set[str], list[tuple[str, bool]]]
"""A call's options in every spelling, and its operands with whether each may be passed over."""

# Options whose value must pass for neither an option nor a subcommand, by the command that they follow.
_TAKE_A_VALUE = {
    "git": word_set("-C -c --git-dir --work-tree --namespace --config-env"),
    "git commit": word_set("-m -F -C -c -t --message --file --author --date --trailer"),
    "git push": word_set("-o --push-option"),
    "git clean": word_set("-e --exclude"),
    "git log": word_set("-S -G --grep"),
    **dict.fromkeys(("git tag", "git merge", "git stash", "git notes"), word_set("-m -F --message")),
    **dict.fromkeys(("gh pr", "gh issue"), word_set("-b -t --body --title")),
}
_ATTACHED_VALUE = {"git commit": "uS"}
_NEVER_A_VALUE = word_set("run exec help")
_BUNDLES_NOTHING = word_set("find go java terraform tofu gcc clang ffmpeg openssl xcodebuild")
_TAKES_TARGETS = word_set("make gradle gradlew mvn mvnw rake")


class CommandLine:
    """One line or script, read once for all the patterns that are held against it."""

    def __init__(self, text: str, patterns: Iterable[Pattern], *, windows: bool = False) -> None:
        self._text = text
        programs = {program_name(name) for pattern in patterns for name in _choices(pattern[0])}
        try:
            self._calls = calls(text, programs, windows=windows, exact=True) if programs else []
            self._is_too_complex = False
        except TooComplex:
            self._calls, self._is_too_complex = [], True

    def runs(self, pattern: Pattern, unless_after: Pattern | None = None) -> bool:
        """Tell whether the line may run a command, other than where a second one must have succeeded first.

        A line that is too long or too deeply nested to be read runs whatever it has all the words of.
        """
        if self._is_too_complex:
            return all(not self._words.isdisjoint(_choices(part)) for part in pattern)
        places = self._places(pattern)
        guards = self._telling(unless_after) if unless_after and places else []
        return any(not any(self._guards(guard, place) for guard in guards) for place in places)

    def proves(self, pattern: Pattern) -> bool:
        """Tell whether the line can succeed only if a command does."""
        return any(not self._calls[place].is_masked for place in self._telling(pattern))

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"[^\s;&|()`'\"/=]+", self._text))

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[int, _Arguments]]]:
        places: dict[str, list[tuple[int, _Arguments]]] = {}
        for place, call in enumerate(self._calls):
            for name in _names(call):
                places.setdefault(name, []).append((place, _arguments(call)))
        return places

    def _places(self, pattern: Pattern) -> list[int]:
        names = (name.rpartition("/")[2].lower() for name in _choices(pattern[0]))
        named = (found for name in names for found in self._by_name.get(name, ()))
        parts = [_choices(part) for part in pattern[1:]]
        return [place for place, arguments in named if _has_arguments(arguments, parts)]

    def _telling(self, pattern: Pattern) -> list[int]:
        """Find the calls of a command that surely run, and whose exit status no pipe hides."""
        piped = {id(earlier) for call in self._calls for earlier in call.upstream}
        if re.search(r"\bset -\w*o pipefail\b", self._text):
            piped.clear()
        found = ((place, self._calls[place]) for place in self._places(pattern))
        return [place for place, call in found if id(call) not in piped and call.command.joiner != "||"]

    def _guards(self, first: int, second: int) -> bool:
        """Tell whether the second call runs only if the first has succeeded."""
        guard = self._calls[first]
        later = (call.command for call in self._calls[first : second + 1])
        is_chained = all(each is guard.command or each.joiner in ("&&", "|", "") for each in later)
        return first < second and (is_chained or not guard.is_masked)


def spelled(pattern: Pattern) -> str:
    """Write a pattern for a reader, as in `git push --force|-f`."""
    return " ".join("|".join(_choices(part)) for part in pattern)


def _choices(part: str | Sequence[str]) -> Sequence[str]:
    return [part] if isinstance(part, str) else part


def _names(call: ShellCall) -> set[str]:
    """List what a pattern may call a program: `/usr/bin/pip3` is `pip3` and `pip`."""
    written = re.sub(r"^\$\((?:which|command -v) (\S+)\)$", r"\1", call.written)
    name = re.split(r"[/\\]", written)[-1].lower().removesuffix(".exe")
    return {name, program_name(name), re.sub(r"^pip[\d.]+$", "pip", name)}


def _has_arguments(arguments: _Arguments, parts: Sequence[Sequence[str]]) -> bool:
    options, operands = arguments
    for choices in parts:
        if options and any(_has_option(options, choice) for choice in choices):
            continue
        for place, (word, may_be_skipped) in enumerate(operands):
            if word in choices:
                operands = operands[place + 1 :]
                break
            if not may_be_skipped:
                return False
        else:
            return False
    return True


def _has_option(options: set[str], wanted: str) -> bool:
    """Find an option. One such as `-rf` is also there if each of its letters is."""
    is_bundle = bool(re.fullmatch(r"-[A-Za-z]{2,3}", wanted))
    return wanted in options or (is_bundle and all(f"-{letter}" in options for letter in wanted[1:]))


def _arguments(call: ShellCall) -> _Arguments:
    options: set[str] = set()
    operands: list[tuple[str, bool]] = []
    scope, pending, open_option = call.program, list(reversed(call.args)), ""
    while pending:
        word = pending.pop()
        if word == "--":
            operands += ((rest, False) for rest in reversed(pending) if not rest.startswith("-"))
            return {*options, word}, operands
        if word.startswith("-") and word != "-":
            given, takes_next = _options_in(word, scope, call.program not in _BUNDLES_NOTHING)
            options.update(given)
            if takes_next and pending:
                options.add(f"{given[-1]}={pending.pop()}")
            # Git's own options are all known. Any other may take the next word.
            open_option = "" if takes_next or "=" in word or scope == "git" else given[-1]
            continue
        if open_option:
            options.add(f"{open_option}={word}")
        may_be_value = bool(open_option) and word not in _NEVER_A_VALUE
        operands.append((word, may_be_value or word.startswith("+") or call.program in _TAKES_TARGETS))
        if scope == call.program and not may_be_value:
            scope = f"{scope} {word}"
        open_option = ""
    return options, operands


def _options_in(word: str, scope: str, bundles: bool) -> tuple[list[str], bool]:
    """List the options that one word gives, and tell whether the next word is known to be a value."""
    name, with_value = word.partition("=")[0], _TAKE_A_VALUE.get(scope, ())
    given = [word, name]
    letters = re.match(r"-([A-Za-z0-9]*)", word) if bundles else None
    for place, letter in enumerate(letters[1] if letters else "", 2):
        given.append(f"-{letter}")
        if given[-1] in with_value:
            return given, place == len(word)
        if name != word or letter in _ATTACHED_VALUE.get(scope, ""):
            break
    return given, word in with_value
