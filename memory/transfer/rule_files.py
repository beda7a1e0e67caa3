"""Find the files in which a project keeps its rules."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from t2a.memory.evidence.files import PRIVATE
from t2a.memory.evidence.project import Project
from t2a.memory.evidence.stated import IN_ANY_FOLDER

_AT_THE_TOP = (".claude/CLAUDE.md", ".cursorrules", ".github/copilot-instructions.md", ".windsurfrules")
_RULE_FOLDERS = (".claude/rules", ".github/instructions", ".windsurf/rules", ".clinerules", ".kiro/steering")
_SUFFIXES = (".md", ".mdc", ".markdown")
_INDEX = re.compile(r"(?i)readme|index|.*template")


class Found(NamedTuple):
    files: list[Path]
    left_out: list[Path]
    """Links out of the project, lists of decision records, and rule files that Git ignores."""


def rule_files(project: Project) -> Found:
    """Find a project's rule files, the outermost first."""
    top = project.top
    found = [top / name for name in (*_AT_THE_TOP, *_RULE_FOLDERS)]
    nested: list[Path] = []
    for folder, children, names in os.walk(top):
        here = Path(folder)
        own = [here / name for name in IN_ANY_FOLDER if name in names]
        own += [here / ".cursor/rules"] if ".cursor" in children else []
        (found if here == top else nested).extend(own)
        # Outside a project there is no telling whose the folders below are.
        children[:] = sorted(name for name in children if project.is_project and _is_own(here / name))
    # What Git ignores at the top is the user's own. Further down, it is a build's or a dependency's.
    found += _without_ignored(Found(nested, []), project).files
    found.sort(key=lambda path: (path.is_symlink(), len(path.parts)))
    return _without_ignored(_files_in(found, top), project)


def rule_paths(project: Project) -> list[str]:
    return [path.relative_to(project.top).as_posix() for path in rule_files(project).files]


def files_under(folder: Path, project: Project) -> Found:
    """List a named folder's files. What Git ignores is left out, unless that is the folder itself."""
    if not folder.resolve().is_relative_to(project.top):
        return _files_in([folder], folder.resolve())
    found = _files_in([folder], project.top)
    is_ignored = _without_ignored(Found([folder], []), project).left_out
    return found if is_ignored else _without_ignored(found, project)


def _files_in(paths: Iterable[Path], top: Path) -> Found:
    """List files, and the Markdown files under folders, each once. Links are followed within `top`."""
    found, seen = Found([], []), set()
    pending = list(paths)[::-1]
    while pending:
        path = pending.pop()
        if not path.exists() or (real := path.resolve()) in seen:
            continue
        seen.add(real)
        is_index = _INDEX.fullmatch(path.stem) and any(path.parent.glob("*[0-9][0-9][0-9][-_]*.md"))
        if is_index or not real.is_relative_to(top):
            found.left_out.append(path)
        elif path.is_dir():
            inside = (each for each in path.iterdir() if each.suffix in _SUFFIXES or each.is_dir())
            pending += sorted((each for each in inside if _is_own(each)), reverse=True)
        elif path.is_file():
            found.files.append(path)
    return found


def _without_ignored(found: Found, project: Project) -> Found:
    named = {Path(os.path.relpath(path, project.top)).as_posix(): path for path in found.files}
    project.files.admit(named)
    ignored = [path for name, path in named.items() if project.files.absence(name) == PRIVATE]
    return Found([path for path in found.files if path not in ignored], found.left_out + ignored)


def _is_own(folder: Path) -> bool:
    """Say whether a folder is neither a tool's, a dependency nor another repository."""
    is_foreign = folder.name.startswith(".") or folder.name in ("node_modules", "vendor", "site-packages")
    return not is_foreign and not any(os.path.lexists(folder / sign) for sign in (".git", "pyvenv.cfg"))
