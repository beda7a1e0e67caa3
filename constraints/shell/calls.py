"""List every program that a command line would start, looking through wrappers and nested scripts."""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from t2a.constraints.language.folding import plain, word_set
from t2a.constraints.shell.lexer import Command, Pipeline, expand_escapes, parse

MAX_COMMAND_LENGTH = 8192
MAX_EXACT_LENGTH = 65_536
_MAX_DEPTH = 12
# Characters that may be read for each one of the command, which keeps the time linear.
_WORK_PER_CHARACTER = 64

SHELLS = word_set("sh bash zsh dash ksh ash fish csh tcsh su runuser")
WINDOWS_SHELLS = word_set("cmd powershell pwsh")
EVALUATORS = word_set("eval iex invoke-expression source .")
INTERPRETERS = word_set("python pypy py node deno bun ruby perl php lua rscript")

# Programs that run the rest of their line, with the number of operands that come before it.
_WRAPPERS = {
    **dict.fromkeys(
        word_set("""sudo doas pkexec gsudo env nohup time nice ionice stdbuf setsid exec command builtin
        busybox xargs parallel watch strace ltrace valgrind xvfb-run unbuffer caffeinate winpty wsl npx
        pnpx bunx uvx shx cross-env dotenv concurrently hyperfine call start if then else elif do while
        until ! coproc"""),
        0,
    ),
    **dict.fromkeys(word_set("timeout chroot flock ssh taskset chrt gosu"), 1),
}
# The usual wrappers, each with its short options that take a value. Their long ones share one set.
_LETTERS_WITH_VALUE = dict(
    entry.split(":")
    for entry in word_set("""sudo:CDghpRrTtUu doas:Cu env:CPu time:fo nice:n ionice:cn stdbuf:eio exec:a
    xargs:adEIJLnPRSs watch:n timeout:ks flock:Ew nohup: setsid: command: builtin: taskset: chrt:""")
)
_NAMES_WITH_VALUE = word_set("""--user --group --host --prompt --chdir --unset --format --input --output
    --error --adjustment --class --classdata --arg-file --delimiter --max-args --max-procs --max-chars
    --interval --kill-after --signal --timeout --wait""")
_LAUNCHERS = {
    **dict.fromkeys(word_set("uv poetry pipenv pdm hatch pipx conda micromamba pixi rye"), ("run", 0)),
    **dict.fromkeys(word_set("npm pnpm yarn bundle composer mise"), ("exec|dlx", 0)),
    **dict.fromkeys(word_set("docker podman nerdctl docker-compose kubectl oc"), ("run|exec", 1)),
    "adb": ("shell", 0),
}
_JOINS_ITS_WORDS = word_set("ssh watch parallel concurrently hyperfine npx npm env flock start-process adb")
_LOOPS = word_set("xargs parallel find fd % foreach foreach-object forfiles")
_READERS = word_set("grep egrep rg ag echo printf cat ls pytest make go cargo test man which tox jest mvn")
_OWN_PROGRAMS = SHELLS | WINDOWS_SHELLS | INTERPRETERS | _READERS | {*_WRAPPERS, *_LAUNCHERS}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[\w+\])?\+?=(.*)", re.DOTALL)
_STARTS_A_PROCESS = re.compile(
    r"\b(?:system|popen|subprocess|child_process|exec(?:File)?Sync|spawn(?:Sync)?|shell_exec|exec|execute)\b"
)
_PROCESS_ARGUMENTS = re.compile(r"(?i)\b(?:system|popen|run|call|check_\w+|\w*exec\w*|spawn\w*)[ (]([^)]*)")
_STOPS_AT_ERRORS = re.compile(r"\b(?:set|(?:ba|z|da)?sh) -[a-df-z]*e|\berrexit\b|ErrorActionPreference")
_CMD_CONDITION = r"(?i)(not )?(exist|defined|errorlevel) "
_STRING = re.compile(r"'([^']*)'|\"([^\"]*)\"")


class TooComplex(Exception):
    """The command is too long or too deeply nested to be judged."""


class ShellCall(NamedTuple):
    program: str
    """Lower case, with no folder, `.exe` or interpreter version; empty if there are only redirections."""
    args: tuple[str, ...]
    written: str
    """The program as the command spells it."""
    command: Command
    upstream: tuple[ShellCall, ...]
    """The calls whose output is piped into this one."""
    repeated: bool
    """Whether it runs on each result of a search, as under `xargs`."""
    delegates: bool = False
    """Whether its work is that of other calls, which are listed too."""
    is_masked: bool = False
    """Whether, once it has failed, another command's exit status takes the place of its own."""

    @property
    def operands(self) -> list[str]:
        return [arg for arg in self.args if not arg.startswith("-")]

    def has(self, *options: str) -> bool:
        """Whether any option is given, alone, with `=value`, or among bundled letters as in `-xfd`."""
        letters = {option[1] for option in options if len(option) == 2}
        for arg in self.args:
            if arg.partition("=")[0] in options:
                return True
            if arg == "--":
                break
            if re.fullmatch(r"-[A-Za-z]{2,5}", arg) and letters.intersection(arg):
                return True
        return False

    def joined_args(self) -> str:
        """Join the arguments that follow its own options, as `echo` and `eval` do."""
        return " ".join(dropwhile(lambda arg: arg.startswith("-"), self.args))

    def input_text(self) -> str:
        """What is visibly written to its standard input."""
        texts = [self.command.stdin]
        for call in self.upstream:
            texts.append(call.command.stdin)
            if call.program in ("echo", "printf", "write-output"):
                texts.append(expand_escapes(call.joined_args()))
            elif " " in call.written:  # PowerShell pipes a bare string.
                texts.append(call.written)
        return "\n".join(texts).strip()

    def inline_code(self) -> str:
        """The program text given to an interpreter."""
        for option, code in pairwise(self.args):
            if re.fullmatch(r"-[A-Za-z]{0,3}[ceE]|-[pr]|--eval|--print|eval", option):
                return code
        return self.input_text() if self.reads_script_from_stdin() else ""

    def reads_script_from_stdin(self) -> bool:
        if self.program in SHELLS and self.has("-s", "-n"):
            return "-n" not in self.args  # It only checks the syntax.
        if "-" in self.args:
            return all(arg.startswith("-") for arg in self.args[: self.args.index("-")])
        return self.operands in ([], ["/dev/stdin"]) and not self.has("--version")


def program_name(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].lower().lstrip("@")
    name = re.sub(r"\.(?:exe|com|cmd|bat)$|@[\w.]*$", "", name)
    return re.sub(r"^(python|pypy|ruby|perl|php|node)(?:[\d.]+|js)$", r"\1", name)


def calls(
    command_line: str, notable: Container[str] = (), *, windows: bool = False, exact: bool = False
) -> list[ShellCall]:
    """List every call in the line. A word in `notable` is taken for a program rather than an option's value.

    Unless `exact`, that includes what the line only defines, and what it spells with look-alike characters.
    """
    if len(command_line) > (MAX_EXACT_LENGTH if exact else MAX_COMMAND_LENGTH):
        raise TooComplex
    budget = _WORK_PER_CHARACTER * (len(command_line) + 16)
    walk = _Walk(notable, budget, exact, stops_at_errors=bool(_STOPS_AT_ERRORS.search(command_line)))
    # PowerShell takes a dash of any length before a parameter.
    script = command_line if exact else re.sub("[–—]", "-", plain(command_line))
    try:
        return list(walk.script(script, windows, depth=0, repeated=False))
    except RecursionError:
        raise TooComplex from None


class _Walk:
    def __init__(self, notable: Container[str], budget: int, exact: bool, stops_at_errors: bool) -> None:
        self.exact = exact
        self.stops_at_errors = stops_at_errors
        self.notable = notable
        self.budget = budget
        self.variables: dict[str, str] = {}
        self.functions: dict[str, str] = {}

    def _spend(self, work: int, depth: int) -> None:
        self.budget -= work + 1
        if self.budget < 0 or depth > _MAX_DEPTH:
            raise TooComplex

    def script(
        self, text: str, windows: bool, depth: int, repeated: bool, is_masked: bool = False
    ) -> Iterator[ShellCall]:
        self._spend(len(text), depth)
        pipelines = parse(text, windows=windows, exact=self.exact)
        overruled = _overruled(pipelines, self.stops_at_errors)
        for pipeline, is_overruled in zip(pipelines, overruled, strict=True):
            upstream: list[ShellCall] = []
            masked = is_masked or is_overruled
            for command in pipeline:
                if self.exact and command.defines and command.nested:
                    self.functions[command.defines] = command.nested[0]
                    continue
                piped_in = sum(len(call.command.stdin) + sum(map(len, call.args)) + 1 for call in upstream)
                self._spend(piped_in, 0)
                blank = ShellCall("", (), "", command, tuple(upstream), repeated, is_masked=masked)
                found = list(self._call(self._substitute(command.words, depth), blank, windows, depth))
                looping = repeated or any(call.program in _LOOPS for call in found)
                for nested in command.nested:
                    found += self.script(nested, windows, depth + 1, looping, masked)
                yield from found
                upstream += found

    def _substitute(self, words: list[str], depth: int) -> list[str]:
        """Follow `X=rm; $X -rf .` and aliases."""
        result: list[str] = []
        for word in words:
            if assignment := _ASSIGNMENT.fullmatch(word):
                self.variables[assignment[1]] = re.sub(r"(?s)^\((.*)\)$", r"\1", assignment[2])
            reference = re.fullmatch(r"\$\{?(\w+)(?:\[[@*]\]|:-(.*?))?\}?", word)
            if reference and (value := self.variables.get(reference[1], reference[2])):
                self._spend(len(value), depth)
                result += [value] if words[0] in SHELLS else value.split()
            else:
                result.append(word)
        return result

    def _call(self, words: Sequence[str], outer: ShellCall, windows: bool, depth: int) -> Iterator[ShellCall]:
        self._spend(sum(map(len, words)) + len(words), depth)
        start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.fullmatch(word)), len(words))
        if start == len(words):
            yield outer
            return
        written, *args = words[start:]
        if glued := re.fullmatch(r"(?i)(rd|rmdir|del|erase|cmd)((?:/[a-z])+)", written):
            written, args = glued[1], [glued[2], *args]
        call = outer._replace(program=program_name(written), args=tuple(args), written=written)
        inner = call._replace(repeated=call.repeated or call.program in _LOOPS)
        tails = list(self._wrapped(call))
        scripts = [script for script in _scripts(call, self.exact) if script]
        if body := self.functions.get(written):
            scripts = [_with_arguments(body, args)]
        yield call._replace(delegates=bool(tails or scripts))
        for tail in tails:
            if call.program in _JOINS_ITS_WORDS and " " in tail[0] and not _ASSIGNMENT.match(tail[0]):
                scripts += [word for word in tail if " " in word] + [" ".join(tail)] * (len(tail) > 1)
            else:
                yield from self._call(tail, inner, windows, depth + 1)
        in_windows = windows or call.program in WINDOWS_SHELLS
        for script in scripts:
            yield from self.script(script, in_windows, depth + 1, inner.repeated, call.is_masked)

    def _wrapped(self, call: ShellCall) -> Iterator[Sequence[str]]:
        """The words of each command that this one may be running."""
        program, args = call.program, call.args
        if program in ("find", "fd"):
            starts = ("-exec", "-execdir", "-ok", "-x", "-X", "--exec", "--exec-batch")
            tails = (args[at + 1 :] for at, arg in enumerate(args) if arg in starts)
            yield from filter(None, (list(takewhile(lambda arg: arg != ";", tail)) for tail in tails))
        elif program == "if" and (condition := re.match(_CMD_CONDITION, " ".join(args))):
            yield from filter(None, [args[3 if condition[1] else 2 :]])
        elif program == "for" and "do" in args[:-1]:
            yield args[args.index("do") + 1 :]
        elif program in ("python", "py") and "-m" in args[:3] and args[-1] != "-m":
            yield args[args.index("-m") + 1 :]
        elif program in ("yarn", "pnpm") and args and args[0] in ("rimraf", "shx", "rm", "prisma"):
            yield args
        elif program in _WRAPPERS and not (program == "command" and args[:1] in (("-v",), ("-V",))):
            if program in _LETTERS_WITH_VALUE:
                yield from filter(None, [_after_known_options(program, args)])
            else:
                yield from self._after_options(args, _WRAPPERS[program])
        elif program in _LAUNCHERS:
            verb, operands = _LAUNCHERS[program]
            if places := [at for at, arg in enumerate(args[:6]) if re.fullmatch(verb, arg)]:
                yield from self._after_options(args[places[0] + 1 :], operands)

    def _after_options(self, args: Sequence[str], operands: int) -> Iterator[Sequence[str]]:
        """Guess where a command starts: a word after an option is its value, unless it names a program."""
        may_be_value = False
        for at, arg in enumerate(args):
            name = program_name(arg.partition(" ")[0])
            if arg == "--":
                operands, may_be_value = 0, False
            elif not arg or arg.startswith("-") or re.fullmatch(r"/[A-Za-z]{1,4}", arg):
                may_be_value = "=" not in arg
            elif _ASSIGNMENT.match(arg):
                may_be_value = False
            elif name in _OWN_PROGRAMS or name in self.notable or not (may_be_value or operands):
                yield args[at:]
                if not operands or name not in INTERPRETERS | SHELLS:  # `node` may be an image's name.
                    return
                operands, may_be_value = 0, False
            elif may_be_value:
                may_be_value = False
                if at == len(args) - 1:
                    yield args[at:]
            else:
                operands -= 1


def _after_known_options(wrapper: str, args: Sequence[str]) -> Sequence[str]:
    operands, letters, is_value = _WRAPPERS[wrapper], _LETTERS_WITH_VALUE[wrapper], False
    for at, arg in enumerate(args):
        if is_value:
            is_value = False
        elif arg.startswith("--"):
            is_value = bool(letters) and arg in _NAMES_WITH_VALUE
        elif arg.startswith("-"):  # A value may also be attached, as in `-n5`.
            is_value = arg[-1] in letters and not any(letter in letters for letter in arg[:-1])
        elif operands:
            operands -= 1
        else:
            return args[at:]
    return ()


def _overruled(pipelines: list[Pipeline], stops_at_errors: bool) -> list[bool]:
    """For each pipeline, whether a later one runs after it has failed."""
    found, later_runs = [], False
    for first, *_ in reversed(pipelines):
        found.append(later_runs)
        if first.joiner in ("||", "&"):
            later_runs = True
        elif first.joiner != "&&" and first.words[:1] not in ([], ["done"], ["fi"], ["esac"]):
            later_runs = not stops_at_errors
    return found[::-1]


def _scripts(call: ShellCall, exact: bool) -> Iterator[str]:
    """The command lines that a call receives as text."""
    program, args = call.program, call.args
    if program in SHELLS:
        options = [at for at, arg in enumerate(args) if re.fullmatch(r"-[A-Za-z]*c[a-z]*|--command", arg)]
        if options and args[0] != "-n" and not args[0].endswith(".sh"):
            script, *given = list(dropwhile(lambda arg: arg.startswith("-"), args[options[0] + 1 :])) or [""]
            yield _with_arguments(script, given[1:]) if given[1:] else script
    elif program in WINDOWS_SHELLS or program == "forfiles":
        yield _windows_script(args)
    elif program in ("eval", "iex", "invoke-expression", "trap"):
        yield call.joined_args()
    elif program == "start-process":
        yield " ".join(arg.replace(",", " ") for arg in args if not re.fullmatch(r"-[A-Z][A-Za-z]{3,}", arg))
    elif program == "alias" and not exact:
        yield from (arg.partition("=")[2] for arg in args)
    elif program == "git" and "foreach" in args:
        yield " ".join(arg for arg in args[args.index("foreach") + 1 :] if arg != "--recursive")
    elif program == "git" and "rebase" in args:
        yield from _values(args, "-x|--exec=?")
    elif program == "script":
        yield from _values(args, "-[aefq]*c|--command=?")
    elif program == "env":
        yield from _values(args[:1], "-S|--split-string=")
    elif program in INTERPRETERS or program == "awk":
        code = " ".join(args) if program == "awk" else call.inline_code()
        if start := _STARTS_A_PROCESS.search(code):
            passed = _PROCESS_ARGUMENTS.findall(code)  # If one is a variable, any string may be in it.
            source = " ".join(passed) if exact and all(map(_STRING.search, passed)) else code
            strings = ["".join(found) for found in _STRING.findall(source)]
            yield from strings
            yield " ".join(string for string in strings if string != start[0])  # An argument list.
    if program in SHELLS | WINDOWS_SHELLS | EVALUATORS and call.reads_script_from_stdin():
        yield call.input_text()


def _values(args: Sequence[str], option: str) -> Iterator[str]:
    """Yield each value of the option that a regular expression spells, attached or not."""
    for arg, following in pairwise([*args, ""]):
        if found := re.match(option, arg):
            yield arg[found.end() :] or following


def _with_arguments(script: str, args: Sequence[str]) -> str:
    """Put a script's arguments in the place of its first few `"$@"` and `$1`."""

    def given(found: re.Match[str]) -> str:
        return shlex.join(args[int(found[2]) - 1 :][:1] if found[2] else args)

    return re.sub(r'("?)\$(?:[@*]|([1-9]))\1', given, script, count=8)


def _windows_script(args: Sequence[str]) -> str:
    for at, arg in enumerate(args):
        rest = args[at + 1 :]
        if re.fullmatch(r"(?i)(?:/[a-z])*//?[ck]|-c(?:om[a-z]*)?", arg):
            return " ".join(rest)
        if rest and re.fullmatch(r"(?i)-e(?:c|n[a-z]*)?", arg):
            with suppress(ValueError):
                return base64.b64decode(rest[0]).decode("utf-16-le")
        if not arg.startswith(("-", "/")) and not (at and re.match(r"(?i)-(?:e[xp]|w|f)", args[at - 1])):
            return " ".join(args[at:])
    return ""
