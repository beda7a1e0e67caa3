"""Look at the files that a proposal cites or names. The validation records what was seen."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2a.capsule.protocol.screening import secret_in
from t2a.memory.evidence.files import MISSING, OUTSIDE, Unread
from t2a.memory.evidence.git import GitFailed
from t2a.memory.evidence.project import Project
from t2a.memory.model.citation import Citation, citation_from
from t2a.memory.model.fields import FIELDS, renamed
from t2a.store.format.event import Json

_MOST_WATCHED = 32
_MOST_NAMES = 100
"""So many code names of one proposal are looked for, since each slows the search of the project."""
_CODE_NAME = r"(?<![\w/.$-])(?:\w+\.)*([A-Za-z_]\w{3,80})(\(\))?(?![\w/-]|\.\w)"
_NAMED = r"`([^`\n]{1,300})`|([\w.@+/\\-]{2,300})"


def may_concern_files(fields: Any) -> bool:
    """Say whether an operation may cite or name a file. Most do not, and need not find their project."""
    statement = fields.get("statement") if isinstance(fields, dict) else None
    return isinstance(statement, str) and bool(
        fields.get("citations") or _about(fields) or any(_paths_in(statement)) or names_in(statement)
    )


def observe(project: Project, operations: list[Any], *, is_import: bool = False) -> Json | None:
    """By operation: `citations`, each stored or a `fault`; `watched` paths; other `real` ones; `project`."""
    stating = {str(at): fields for at, fields in enumerate(operations) if may_concern_files(fields)}
    given = {at: each for at, f in stating.items() if isinstance(each := f.get("citations"), list) and each}
    # In the order of their paths, so that each file is read and lexed once.
    every = sorted((each for cited in given.values() for each in cited), key=_path_in)
    project.files.admit(_from_top(project, each) for each in every if _path_in(each) and "rule" not in each)
    looked = {id(each): _recorded(project, each, is_import) for each in every}
    seen: dict[str, Json] = defaultdict(dict)
    for at, fields in stating.items():
        if at in given:
            seen[at]["citations"] = [looked[id(each)] for each in given[at]]
        if _about(fields) and project.is_project and project.marks:
            seen[at]["project"] = list(project.marks)
    statements = {at: fields["statement"] for at, fields in stating.items()}
    uncited = {at: statements[at] for at in stating if at not in given or "rule" in seen[at]["citations"][0]}
    with suppress(GitFailed):  # A statement that cites nothing is stored without Git too.
        for at, key, found in _named_paths(project, statements):
            seen[at].setdefault(key, []).append(found)
        for at, name in _code_names(project, uncited):
            seen[at].setdefault("watched", []).append(name.stored())
    return dict(seen) or None


def quoted(project: Project, given: Any) -> Any:
    """Fill in the text of cited lines, so that a person approves that text and no later one."""
    found = _look(project, given) if _path_in(given) and "quote" not in given else None
    if isinstance(found, Citation):
        return {"path": found.path, "quote": found.quote, "line": given["line"]}
    return given


def names_in(statement: str) -> list[str]:
    """List the names that a statement writes in code style: `reap_idle()`, MAX_WAIT or `retryLater`."""
    if not re.search(r"_|\(\)|`", statement):
        return []
    spans = " ".join(re.findall(r"`([^`\n]+)`", statement))
    names = [
        name
        for name, call in re.findall(_CODE_NAME, statement, re.ASCII)
        if call or "_" in name.strip("_") or (name in spans and re.search(r"[a-z][A-Z]", name))
    ]
    return list(dict.fromkeys(names))


def _about(fields: Json) -> Any:
    return renamed(fields).get("about")


def _path_in(given: Any) -> str:
    """Give the path of a citation as it was proposed, or "" if it is malformed."""
    return path if isinstance(given, dict) and isinstance(path := given.get("path"), str) else ""


def _from_top(project: Project, given: Json) -> str:
    path = _path_in(given).replace("\\", "/")
    if not os.path.isabs(path) or "\0" in path:
        return posixpath.normpath(path)
    real = Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return real.relative_to(project.top).as_posix() if real.is_relative_to(project.top) else ".."


def _recorded(project: Project, given: Any, is_import: bool) -> Json:
    # The lines of an imported rule prove nothing, and are looked for whenever the rule is read.
    if is_import and _path_in(given) and "rule" in given:
        return citation_from({**given, "project": project.marks}).stored()
    found = _look(project, given) if _path_in(given) else MISSING
    return found.stored() if isinstance(found, Citation) else {"fault": found.code, "reason": found.reason}


def _look(project: Project, given: Json) -> Citation | Unread:
    path, quote, line = _from_top(project, given), given.get("quote"), given.get("line")
    if not project.is_project and "/." in f"/{path}":
        return OUTSIDE
    text = project.files.text(path)
    if isinstance(text, Unread):
        return text
    line = line if isinstance(line, int) else None
    if quote is None and line is not None:
        lines, last = text.removesuffix("\n").split("\n"), given.get("last_line", line)
        if not (isinstance(last, int) and 1 <= line <= last <= len(lines)):
            return Unread("no_such_line", f"has only lines 1 to {len(lines):,}")
        quote = "\n".join(lines[line - 1 : last])
    if not isinstance(quote, str) or not any(map(str.isalnum, quote)):
        return Unread("empty_quote", "is cited with a quote that has no words")
    if len(quote) > (longest := FIELDS["citations"].longest):
        return Unread("quote_too_long", f"is cited with over {longest:,} characters")
    if secret_in(quote):
        return Unread("secret_found", "holds a secret in those lines")
    from t2a.memory.evidence.text.citing import located
    from t2a.memory.evidence.text.source import source_of

    found = located(_citation(project, path, quote.replace("\r\n", "\n")), source_of(path, text), line)
    return found or Unread("quote_not_found", "does not hold this quote")


def _citation(project: Project, path: str, quote: str = "") -> Citation:
    return Citation(path, quote, project=project.marks, branch=project.branch)


def _code_names(project: Project, statements: dict[str, str]) -> Iterator[tuple[str, Citation]]:
    """Watch each name that the project's code has now, starting from one file that has it."""
    named = [(at, name) for at, text in statements.items() for name in names_in(text)[:_MOST_WATCHED]]
    if not named or not project.is_project:
        return
    from t2a.memory.evidence.moves import file_with_name

    holders = project.files.holding(list(dict.fromkeys(name for _, name in named))[:_MOST_NAMES])
    paths = {name: file_with_name(project.files, name, found) for name, found in holders.items()}
    for at, name in named:
        if path := paths.get(name):
            yield at, _citation(project, path, name)._replace(is_part=True, is_name=True)


def _named_paths(project: Project, statements: dict[str, str]) -> Iterator[tuple[str, str, Any]]:
    """Give each existing path that a statement names, as `watched` or, if it may not be, as `real`."""
    files = project.files
    named = {at: dict.fromkeys(filter(files.exists, _paths_in(text))) for at, text in statements.items()}
    files.admit(path for paths in named.values() for path in paths)
    for at, paths in named.items():
        watched = [path for path in paths if project.is_project and not files.absence(path)][:_MOST_WATCHED]
        yield from ((at, "watched", _citation(project, path).stored()) for path in watched)
        yield from ((at, "real", p) for p in paths if p not in watched and files.absence(p) != OUTSIDE)


def _paths_in(statement: str) -> Iterator[str]:
    """Yield what may be a path. A bare word such as "tests" is prose, even where a folder has that name."""
    if not any(mark in statement.rstrip(".") for mark in (".", "/", "\\", "file")):
        return
    if not statement.isascii():  # Chinese and Japanese put no space around a path.
        statement += "\n" + re.sub(r"[^\x00-\u0dff]+", " ", statement)
    for code, word in re.findall(_NAMED, statement):
        if code:
            yield from _paths_in(code)
        name = (code or word).replace("\\", "/").rstrip(".")
        if ("/" in name or "." in name or re.fullmatch(r"[A-Z][a-z]+file", name)) and name[0] != "/":
            path = posixpath.normpath(name)
            if path != "." and ".." not in path.split("/"):
                yield path
