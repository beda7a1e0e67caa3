"""Tell a command that could fail from a placeholder.

Test runners are too many to list, so anything passes except what is known to test nothing.
"""

import re

from t2a.constraints.language.folding import HAN, fold, word_set
from t2a.constraints.shell.calls import INTERPRETERS, SHELLS, WINDOWS_SHELLS, ShellCall, TooComplex, calls

_IDLE_PROGRAMS = word_set("""echo printf true false : exit return pwd cd pushd popd ls dir cat type head tail
    sleep date whoami id hostname uname clear cls touch mkdir export set unset env yes which where tee wc rem
    pause ver write-host write-output get-date start-sleep get-childitem fi done esac noop no-op nop""")
_PLACEHOLDER = re.compile(
    r"\W*+(?:n\W?a|none|null|nil|nothing|todo|tbd|tba|fixme|wip|later|pending|unknown|skip(?:ped)?|pass"
    r"(?:ed)?|ok(?:ay)?|done|no|nope|not|manual(?:ly)?|tested|untested|verified|placeholder|see|will"
    r"|to be|same as|i|we|it|trust|looks|works|should|all tests|tests? (?:pass\w*|are|were|will|not"
    r"|later|manually)|(?:run|check|verify|test) (?:the|it|by|that|manually))(?:[\s:,.!)\]>]|$)|\W*$|"
    r"(?:true|:|exit 0) ?\|\||<[^<>]*>$|(?:run |unit )?tests?$|x{3,}$"
)
_PROSE_WORDS = word_set("the it is are was were be by and that this needed required manually later fine")
_IDLE_CODE = re.compile(
    r"(?:[\s;]|pass|\d|true|True|import (?:sys|os)\b|assert (?:True|1 ?== ?1)|(?:sys\.|process\.)?exit\(0?\)"
    r"|(?:print|puts|echo|console\.log)[ (](?:'[^']*'|\"[^\"]*\"|\d*)\)?)*+"
)
_SKIPS_OR_IGNORES_TESTS = re.compile(
    r"-D(?:skipTests|maven\.test\.(?:skip|failure\.ignore)|testFailureIgnore)(?:=true)?|--collect-only"
    r"|--listTests|--exit-zero|--ignore-errors|--(?:issues-)?exit-code=0"
)
# Not `tee`, which is how CI scripts keep a log, and their shells set pipefail themselves.
_SWALLOWS_A_PIPE = word_set("true : cat head tail wc echo")


def is_real_test(command_line: str) -> bool:
    try:
        found = calls(command_line)
    except TooComplex:
        return False
    text = _without_comments(command_line)
    if _PLACEHOLDER.match(fold(text)) or _is_prose(text):
        return False
    last_failure = max((at for at, call in enumerate(found) if _fails_on_purpose(call)), default=-1)
    sinks = [] if "pipefail" in text else [call for call in found if call.program in _SWALLOWS_A_PIPE]
    swallowed = {id(source) for sink in sinks for source in sink.upstream}
    return any(
        _could_fail(call) and (at < last_failure or not (call.is_masked or id(call) in swallowed))
        for at, call in enumerate(found)
    )


def _fails_on_purpose(call: ShellCall) -> bool:
    """As in `pytest || exit 1`, which hands a failure on."""
    return call.program == "false" or (call.program in ("exit", "return") and call.args[-1:] != ("0",))


def _is_prose(text: str) -> bool:
    only_words = re.fullmatch(r"[A-Za-z][A-Za-z ,']*[.!]?", text.strip())
    return bool(only_words) and not _PROSE_WORDS.isdisjoint(text.lower().rstrip(".!").split()[1:])


def _without_comments(command_line: str) -> str:
    return "\n".join(line for line in command_line.splitlines() if not line.lstrip().startswith("#"))


def _could_fail(call: ShellCall) -> bool:
    if call.delegates or not call.written or call.written[0] in "({" or call.program in _IDLE_PROGRAMS:
        return False
    if re.search(f"[{HAN}]", call.written) and not re.search(r"[/\\]|\.\w", call.written):
        return False  # Chinese prose.
    if call.args in (("--version",), ("-V",), ("--help",), ("-h",), ("version",)):
        return False
    if call.program == "git":
        return call.operands[:1] not in (["status"], ["log"], ["show"], ["branch"]) and call.args != ("diff",)
    if call.program in INTERPRETERS and (code := call.inline_code()):
        return not _IDLE_CODE.fullmatch(code)
    if call.program in INTERPRETERS | SHELLS | WINDOWS_SHELLS:
        return bool(call.args) and call.args != ("-v",)
    return not any(map(_SKIPS_OR_IGNORES_TESTS.fullmatch, call.args))
