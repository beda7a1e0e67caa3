"""What a project had at one commit, or has in its working tree."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from t2a.memory.documents.mentions import NAME, PATH, SCRIPT, TARGET, Mention
from t2a.memory.evidence.files import folders_of
from t2a.memory.evidence.git import fields_of
from t2a.memory.evidence.history import GitHistory
from t2a.memory.evidence.moves import is_code

_MAKEFILE = re.compile(r"(?:GNU)?[Mm]akefile.*|\.?[Jj]ustfile|.*\.(?:mk|just)")
_TARGETS = re.compile(r"^@?([\w./ -]+)(?:[^:=#\n]*|(?: \S+=\S+)+):(?!=)", re.MULTILINE)

_COMMENT = re.compile(r"(?:^|\s)(?:# |//|/\*).*|^\s*\* .*")
_DEFINITION = (
    r"\b(?:def|class|func(?: \(.*?\))?|function\*?|fn|fun|const|let|va[rl]|type|interface|struct|enum|trait"
    r"|module|record|object|define) +(?:self\.)?NAME\b"
    r"""|["']NAME["']|^\s*(?:[\w<>\[\],*&?]+ +)*(?:self\.|this\.|\*|\w+::)?NAME(?:\??\s*[:=]|\(.*[{(]$)"""
)
"""A name after a keyword, as a string, or at the start of an assignment or a method."""
_BORROWED = re.compile(r"(?:^|/)(?:examples?|samples?|vendor|third_party|\.[^/]+)/")
_LONGEST_LINE = 1000


class ProjectTree:
    def __init__(self, history: GitHistory, commit: str | None, names: Collection[str]) -> None:
        """Without a `commit`, it is the working tree. `names` are the code names to be asked for."""
        self._files, self._history, self._commit, self._names = history.files, history, commit, names

    def holders(self, mention: Mention) -> list[str]:
        """List the paths that end as a mention does, or the files that have its name or script."""
        if mention.kind == PATH:
            ending = re.sub(r"^(?:\.{0,2}/)+", "", mention.text).rstrip("/")
            alike = self._by_last_name.get(posixpath.basename(ending), ())
            return [path for path in alike if f"/{path}".endswith(f"/{ending}")]
        if mention.kind == NAME:
            return list(filter(is_code, self._words[mention.text]))
        return self._scripts[mention.kind, mention.text]

    def has(self, mention: Mention) -> bool:
        """Say whether the project has what is named. A name that only comments recall is not there."""
        paths = self.holders(mention)
        return any(self._uses(mention.text, paths) if mention.kind == NAME else paths)

    def defines(self, mention: Mention) -> bool:
        """Tell the project's own code name from a library's, which outlives the project's last use of it."""
        pattern = _DEFINITION.replace("NAME", mention.text)
        own = (path for path in self.holders(mention) if not _BORROWED.search(path))
        lines = (line[:_LONGEST_LINE] for line in self._uses(mention.text, own))
        return any(mention.text.isupper() or re.search(pattern, line) for line in lines)

    def _uses(self, name: str, paths: Iterable[str]) -> Iterator[str]:
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.ASCII)
        for path in paths:
            lines = (line for line in self._text(path).split("\n") if name in line)
            yield from (line for line in lines if word.search(_COMMENT.sub("", line)))

    @cached_property
    def _paths(self) -> set[str]:
        if self._commit:
            return set(fields_of(self._files.git("ls-tree", "-rz", "--name-only", self._commit)))
        return set(self._files.listed) - set(fields_of(self._files.git("ls-files", "-z", "--deleted")))

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths.union(*map(folders_of, self._paths)):
            found[posixpath.basename(path)].append(path)
        return found

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        return self._files.holding(self._names, self._commit)

    @cached_property
    def _scripts(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            if (name := posixpath.basename(path)) == "package.json":
                for script in _scripts_in(self._text(path)):
                    found[SCRIPT, script].append(path)
            elif _MAKEFILE.fullmatch(name):
                for target in " ".join(_TARGETS.findall(self._text(path))).split():
                    found[TARGET, target].append(path)
        return found

    def _text(self, path: str) -> str:
        """Read a file. One that a sparse checkout leaves out is as the head has it."""
        if not self._commit and isinstance(text := self._files.text(path), str):
            return text
        return self._history.text(f"{self._commit or 'HEAD'}:./{path}") or ""


def _scripts_in(manifest: str) -> list[str]:
    try:
        return list(json.loads(manifest)["scripts"])
    except (ValueError, KeyError, TypeError):
        return []
