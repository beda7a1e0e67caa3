"""Weigh memories against the checkout that a command stands in. Nothing here is ever stored in the ledger."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from t2a.memory.evidence.git import GitFailed
from t2a.memory.evidence.project import Project
from t2a.memory.evidence.standing import Standing, StandingCache, unchanged
from t2a.memory.evidence.stated import Stated
from t2a.memory.model.citation import CHANGED, DOUBTED, HOLDS, UNCHECKED, Citation, CitationFinding
from t2a.memory.model.fields import Text
from t2a.store.home import Home

_MOST_CHARACTERS = 8000
_REFUSED = "Git cannot read this checkout"
_SECRET = "now holds what may be a secret, which is not shown"
_BANNED = (
    r"(?i)\b(?:never|do not|don['’]t|must not|avoid|stop) (?:call|use|using|import|run)\w* (?:the |old )*"
    r"((?:\S+, )*\S+ n?or \S+|\S+)"
)
"""Captures what is not to be used, as in "never call a(), b() or c()". Deleting that breaks nothing."""


class Checkout:
    """Remembers what it has read, so make one for each reading. `start` is the working folder."""

    def __init__(self, home: Home, start: Path | None = None, *, is_fresh: bool = False) -> None:
        """With `is_fresh`, lines that were not found before are searched for again."""
        self.project = Project(home, start)
        self.failure: GitFailed | None = None
        """Why some findings are unchecked, if Git failed."""
        self._files, self._is_fresh = self.project.files, is_fresh
        self._cache = StandingCache(home, self._files)
        self.stated = Stated(home, self.project.top)
        self._standings: dict[Citation, Standing] = {}

    def weigh(self, texts: Sequence[Text], *, lines: bool = True) -> list[tuple[CitationFinding, ...]]:
        """Give each text a finding for each of its citations that is about this project.

        Without `lines`, findings hold no new text.
        """
        cited = [self._citations_of(text) for text in texts]
        self._decide({citation for citations in cited for citation in citations})
        return [tuple(self._finding(citation, lines) for citation in citations) for citations in cited]

    def explained(self, text: Text) -> tuple[CitationFinding, ...]:
        """Weigh one text, and add to each doubt the commit that caused it."""
        from t2a.memory.evidence.explaining import with_cause

        pairs = zip(self._citations_of(text), *self.weigh([text]), strict=True)
        history = self.project.history
        return tuple(with_cause(history, each, self._standings[each], found) for each, found in pairs)

    def new_contexts(self, text: Text) -> list[str]:
        """For each finding of a weighed text, digest the code around it if that has changed. Else ""."""
        return [self._standings[each].new_context for each in self._citations_of(text)]

    def not_holding(self, text: Text) -> list[Citation]:
        """List the citations of a weighed text that do not hold here."""
        return [each for each in self._citations_of(text) if self._standings[each].evidence != HOLDS]

    def is_broken_since(self, base: str, text: Text) -> bool:
        """Say whether this branch broke one of a weighed text's citations after it left `base`."""
        from t2a.memory.evidence.explaining import is_broken_since

        doubted = (each for each in self._citations_of(text) if self._standings[each].evidence in DOUBTED)
        return any(
            is_broken_since(self.project.history, base, each, self._standings[each]) for each in doubted
        )

    def missing(self, paths: Iterable[str]) -> list[str]:
        """List those of some cited paths that do not exist here, and whose facts may have moved."""
        return [path for path in paths if not self._files.exists(path)]

    def earlier_names(self, path: str, among: Iterable[str]) -> list[str]:
        """List what a file was called before it, or a folder above it, was renamed from one of some paths."""
        missing = [Citation(each) for each in self.missing(among)]
        self._decide(missing)
        moves = ((each.path, self._standings[each].renamed_to) for each in missing)
        return [old + path[len(new) :] for old, new in moves if new and f"{path}/".startswith(f"{new}/")]

    def _citations_of(self, text: Text) -> list[Citation]:
        cited = [each for each in (*text.citations, *_needed_by(text)) if self.project.covers(each.project)]
        if not (rules := [each for each in cited if each.rule]):
            return cited
        # Of the files that state an imported rule, one is enough.
        self._standings |= {each: self.stated.standing(each) for each in rules if each not in self._standings}
        holding = next((each for each in rules if self._standings[each].evidence == HOLDS), None)
        return [holding, *(each for each in cited if not each.rule)] if holding else rules[:1]

    def _decide(self, citations: Collection[Citation]) -> None:
        # In the order of their paths, so that each file is read and lexed once.
        open_ones = sorted(each for each in citations if each not in self._standings)
        try:
            self._files.admit(each.path for each in open_ones)
            if lost := [each for each in open_ones if not self._is_decided_by_its_file(each)]:
                from t2a.memory.evidence.tracing import Tracer

                for citation, standing in Tracer(self.project).trace(lost):
                    self._keep(citation, standing)
        except GitFailed as error:
            self.failure = error
            for each in open_ones:
                self._standings.setdefault(each, Standing(UNCHECKED, each.path, note=_REFUSED))
        self._cache.save()

    def _is_decided_by_its_file(self, citation: Citation) -> bool:
        files, path = self._files, citation.path
        if not citation.quote and not files.absence(path):
            self._standings[citation] = Standing(HOLDS, path)
        elif standing := unchanged(citation, path, files.digest_of(path)) or self._cached(citation):
            self._standings[citation] = standing
        elif citation.quote and isinstance(text := files.text(path), str):
            from t2a.memory.evidence.tracing import in_place

            if standing := in_place(citation, path, text):
                self._keep(citation, standing)
        return citation in self._standings

    def _cached(self, citation: Citation) -> Standing | None:
        standing = self._cache.get(citation)
        return None if self._is_fresh and standing and standing.evidence not in (HOLDS, CHANGED) else standing

    def _keep(self, citation: Citation, standing: Standing) -> None:
        if standing.evidence == CHANGED:
            from t2a.capsule.protocol.screening import secret_in

            if secret_in(self._new_lines(standing)):
                standing = standing._replace(has_secret=True, note=_SECRET)
        self._standings[citation] = standing
        self._cache.put(citation, standing)

    def _finding(self, citation: Citation, with_lines: bool) -> CitationFinding:
        standing = self._standings[citation]
        is_moved = standing.path != citation.path and not citation.is_name
        finding = CitationFinding(
            standing.path,
            standing.evidence,
            citation.quote,
            line=standing.start + 1 if standing.stop else None,
            note=standing.note or (f"moved from {citation.path}" if is_moved else None),
            moved_from=citation.path if is_moved else None,
            context_changed=bool(standing.new_context),
            commit=standing.commit,
        )
        if with_lines and standing.evidence == CHANGED and not standing.has_secret:
            return finding._replace(new=self._new_lines(standing) or None)
        return finding

    def _new_lines(self, standing: Standing) -> str:
        lines = str(self._files.text(standing.path)).split("\n")[standing.start : standing.stop]
        return "\n".join(lines)[:_MOST_CHARACTERS].rstrip()


def _needed_by(text: Text) -> list[Citation]:
    """List the paths and code names that a text names, except those that it says not to use."""
    banned = " ".join(re.findall(_BANNED, text.statement)) if text.watched else ""
    words = {*re.findall(r"\w+", banned), *re.findall(r"[\w./-]*\w", banned)}
    return [each for each in text.watched if (each.quote or each.path) not in words]
