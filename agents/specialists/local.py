"""The `local` specialist: where in the scoped files a task should start, found with no model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from t2a.agents.files.file_tools import ToolContext
from t2a.agents.specialists.base import BaseSpecialist, SpecialistProfile
from t2a.constraints.language.folding import words
from t2a.constraints.model.records import AgentProposal, TaskSpec
from t2a.memory.search.terms import FUNCTION_MARK, terms

MAX_FILES_CITED = 5
MAX_TERMS = 24
MAX_CHARACTERS_READ = 8_000_000

_COMMON_WORDS = """fix add make use update change remove refactor improve review check find explain module
    code file bug issue please 修复 添加 增加 新增 修改 重构 优化 检查 问题 一下 模块 代码"""
_TEST_COMMANDS = {
    "python -m pytest": ".py .pyi",
    "npm test": ".js .jsx .mjs .cjs .ts .tsx .vue .svelte",
    "cargo test": ".rs",
    "go test ./...": ".go",
    "bundle exec rake test": ".rb",
    "mvn test": ".java",
    "gradle test": ".kt .kts .groovy",
    "dotnet test": ".cs .fs",
    "mix test": ".ex .exs",
    "vendor/bin/phpunit": ".php",
    "swift test": ".swift",
    "ctest": ".c .cc .cpp .h .hpp",
}
_DEFINES = r"\b(?:def|defp|class|fn|func|function|struct|interface|enum|trait|type|module|const|let|var)\s+"
_OPEN_NOTE = re.compile(r"\b(?:TODO|FIXME|XXX|HACK)\b")


class _File(NamedTuple):
    path: str
    lines: list[str]
    terms: Counter[str]
    """The objective's terms in the text and the path."""


class LocalSpecialist(BaseSpecialist):
    """Ranks files by the objective's rarer terms and locates the anchors. It diagnoses nothing."""

    profile = SpecialistProfile("local", "code_analyst", tools=("read_file", "glob"))

    def run(self, task: TaskSpec) -> list[AgentProposal]:
        wanted = _terms(task.objective)
        listing = self.tools.glob()
        files = _read(self.tools, (path for path in listing.data if not self.cancel.is_set()), wanted)
        if self.cancel.is_set():
            return []
        findings = [
            f"Read {_count(len(files), 'text file')}, {_count(sum(len(f.lines) for f in files), 'line')}."
        ]
        if listing.truncated or len(files) < len(listing.data):
            findings.append("Some scoped files were binary, too large or past the limit, and were not read.")
        evidence = []
        for anchor in task.required_anchors:
            finding, places = _locate(anchor, files)
            findings.append(finding)
            evidence += places
        ranked = _rank(files, wanted)[:MAX_FILES_CITED]
        if ranked:
            places = [f"{file.path}:{_best_line(file, wanted)}" for file in ranked]
            reasons = (", ".join(wanted[term] for term in sorted(file.terms)) for file in ranked)
            findings.append(f"Start at {'; '.join(map('{} ({})'.format, places, reasons))}.")
            evidence += places
        elif files:
            ranked = sorted(files, key=lambda file: -len(file.lines))[:MAX_FILES_CITED]
            findings.append(f"None uses the objective's terms; the largest is {ranked[0].path}.")
            evidence += [file.path for file in ranked]
        notes = [
            f"{f.path}:{n}" for f in ranked for n, line in enumerate(f.lines, 1) if _OPEN_NOTE.search(line)
        ]
        if notes:
            findings.append(f"{_count(len(notes), 'open TODO or FIXME note')} there, first at {notes[0]}.")
        matched = {term for file in files for term in file.terms}
        proposal = self.propose(
            task,
            " ".join([f"Text search, not a diagnosis, for: {task.objective[:300]}.", *findings]),
            evidence=list(dict.fromkeys(evidence)) or ["note: the scopes hold no readable text file"],
            test_commands=[_guess_test_command(listing.data)],
            confidence=round(0.1 + 0.4 * len(matched) / max(1, len(wanted)), 2),
            metadata={"files_read": len(files), "test_command_source": "guessed from file names; not run"},
        )
        return [proposal]


def most_relevant_first(tools: ToolContext, paths: Sequence[str], objective: str) -> list[str]:
    wanted = _terms(objective)
    ranked = _rank(_read(tools, paths, wanted), wanted)
    return list(dict.fromkeys([*(file.path for file in ranked), *paths]))


def _read(tools: ToolContext, paths: Iterable[str], wanted: dict[str, str]) -> list[_File]:
    files = []
    budget = MAX_CHARACTERS_READ
    for path in paths:
        if budget < 0:
            break
        if (result := tools.read_file(path)).ok:
            budget -= len(result.data)
            lines = result.data.removesuffix("\n").split("\n")
            # A term in the path says more about a file than one more mention inside it.
            files.append(_File(path, lines, _mentions(result.data + f" {path}" * 5, wanted)))
    return files


def _terms(objective: str) -> dict[str, str]:
    """Map each telling search term of the objective to the word to show for it."""
    found = {term: word if word.isascii() else term for word in words(objective) for term in terms(word)}
    common = set(terms(_COMMON_WORDS))
    telling = [term for term in found if len(term) > 1 and term[0] != FUNCTION_MARK and term not in common]
    return {term: found[term] for term in telling[:MAX_TERMS]}


def _mentions(text: str, wanted: dict[str, str]) -> Counter[str]:
    return Counter(term for term in terms(text) if term in wanted)


def _rank(files: list[_File], wanted: dict[str, str]) -> list[_File]:
    rarity = {term: math.log(1 + len(files) / (1 + sum(term in f.terms for f in files))) for term in wanted}

    def score(file: _File) -> float:
        return sum(rarity[term] * count / (count + 2) for term, count in file.terms.items())

    return sorted((file for file in files if file.terms), key=score, reverse=True)


def _best_line(file: _File, wanted: dict[str, str]) -> int:
    counts = [len(_mentions(line, wanted)) for line in file.lines]
    return counts.index(max(counts)) + 1


def _locate(anchor: str, files: list[_File]) -> tuple[str, list[str]]:
    term = rf"{re.escape(anchor)}(?!\w)"
    use, definition = re.compile(rf"(?<!\w){term}", re.ASCII), re.compile(_DEFINES + term, re.ASCII)
    hits = [(f"{f.path}:{n}", line) for f in files for n, line in enumerate(f.lines, 1) if use.search(line)]
    if not hits:
        return f"{anchor} is in none of them.", []
    defined = next((place for place, line in hits if definition.search(line)), None)
    where = f"defined at {defined}" if defined else f"first at {hits[0][0]}"
    places = [defined or hits[0][0], *(place for place, _ in hits[:MAX_FILES_CITED])]
    return f"{anchor} is on {_count(len(hits), 'line')}, {where}.", places


def _guess_test_command(paths: Sequence[str]) -> str:
    """Name the usual test runner of the commonest language, or else a check that any repository has."""
    by_suffix = {suffix: name for name, suffixes in _TEST_COMMANDS.items() for suffix in suffixes.split()}
    votes = Counter(filter(None, (by_suffix.get(PurePosixPath(path).suffix.lower()) for path in paths)))
    return votes.most_common(1)[0][0] if votes else "git diff --check"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
