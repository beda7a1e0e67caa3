"""Which files a memory's `about` covers in this project, and whether all of its files have gone."""

import re
from collections.abc import Sequence

from t2a.memory.evidence.files import Files
from t2a.memory.evidence.git import GitFailed, fields_of
from t2a.memory.evidence.project import Project
from t2a.memory.model.citation import DOUBTED, CitationFinding
from t2a.memory.model.fields import Text
from t2a.memory.model.globs import matches

_TYPE_OF_FILE = r"(?:\*\*/)?\*[^/]*"


def is_about(project: Project, text: Text, paths: Sequence[str]) -> bool:
    """Say whether a text names one of some paths, or has it in its `about`."""
    is_named = any(w.path in paths and project.covers(w.project) for w in text.watched if not w.quote)
    return is_named or any(matches(glob, path) for glob in _globs_of(project, text) for path in paths)


def have_gone(project: Project, text: Text, findings: Sequence[CitationFinding]) -> bool:
    """Say whether every file that a text is about was deleted. One renamed, or yet to come, was not."""
    files, paths, globs = project.files, [finding.path for finding in findings], _globs_of(project, text)
    if any(each.evidence not in DOUBTED for each in findings) or any(map(files.exists, (*paths, *globs))):
        return False
    try:
        if any(matches(glob, path) and files.exists(path) for glob in globs for path in files.listed):
            return False
        paths += (path for glob in globs for path in _once_covered(files, glob))
        last_names = [names[-1] for names in project.history.renamed(paths).values()]
        # In a shallow clone, a file that was renamed or is on another branch looks deleted.
        return bool(paths) and all(project.history.is_whole(p) and not files.exists(p) for p in last_names)
    except GitFailed:
        return False


def _globs_of(project: Project, text: Text) -> Sequence[str]:
    """List the `about` that applies here. From another project, only a type of file does, as `*.py`."""
    if not text.project or project.covers(text.project):
        return text.about
    return [glob for glob in text.about if re.fullmatch(_TYPE_OF_FILE, glob)]


def _once_covered(files: Files, glob: str) -> list[str]:
    """Ask Git for the files ever added that hold the glob's longest plain part, and match those."""
    plain = max(re.split(r"\{.*\}|\[.*\]|[*?]", glob.removeprefix("./")), key=len).strip("/")
    options = ("--format=", "--name-only", "-z", "--relative", "--no-renames", "--no-show-signature")
    added = files.git("log", *options, "--diff-filter=A", "--", f"*{plain}*")
    return [path for path in fields_of(added) if matches(glob, path)]
