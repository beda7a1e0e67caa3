"""Decide how citations stand once their files have changed: from each file, and else from Git's history."""

from collections.abc import Collection, Iterator

from t2a.memory.evidence import moves
from t2a.memory.evidence.files import MISSING, Unread, digest
from t2a.memory.evidence.history import GitHistory
from t2a.memory.evidence.past import Past, past_of
from t2a.memory.evidence.project import Project
from t2a.memory.evidence.standing import Standing, unchanged
from t2a.memory.evidence.text.citing import cited_lines, likeliest, located, new_context
from t2a.memory.evidence.text.following import follow, guess, hunks_between
from t2a.memory.evidence.text.quotes import places, whole_statement
from t2a.memory.evidence.text.sections import section_at, shared_neighbours
from t2a.memory.evidence.text.source import Source, source_of
from t2a.memory.model.citation import CHANGED, ELSEWHERE, GONE, HOLDS, UNCHECKED, Citation

_TELLING = 24
"""In characters. A shorter quote that turns up in another place may be there by chance."""


def in_place(citation: Citation, path: str, text: str) -> Standing | None:
    """Say that a citation holds in a file, if that can be told without history."""
    source = source_of(path, text)
    lines = cited_lines(citation, source)
    return _holding(citation, source, lines)._replace(used_history=False) if lines else None


class Tracer:
    """Follows the citations that their own files no longer bear out. Raises GitFailed."""

    def __init__(self, project: Project) -> None:
        self._project, self._files, self._history = project, project.files, project.history
        self._other_branches = GitHistory(project.files, ("--branches", "--remotes", "--tags"))

    def trace(self, citations: Collection[Citation]) -> Iterator[tuple[Citation, Standing]]:
        paths = {each.path for each in citations if not self._files.unfetched(each.path)}
        self._history.load(paths)
        names = self._history.renamed({path for path in paths if self._files.absence(path) == MISSING})
        lost = []
        for citation in citations:
            standing, past = self._in_its_file(citation, names.get(citation.path, [citation.path]))
            if standing.evidence in (GONE, ELSEWHERE) and citation.quote and self._may_have_moved(citation):
                lost.append((citation, standing, past))
            else:
                yield citation, standing
        holders = self._files.holding({moves.anchor_of(citation) for citation, _, _ in lost})
        for citation, standing, past in lost:
            moved = self._in_another_file(citation, past, holders[moves.anchor_of(citation)])
            yield citation, moved or standing

    def _in_its_file(self, citation: Citation, names: list[str]) -> tuple[Standing, Past | None]:
        path = names[-1] if citation.quote else citation.path
        if reason := self._files.unfetched(path):
            return Standing(UNCHECKED, path, note=reason.reason), None
        if not citation.quote:
            return self._missing_path(citation, names), None
        text = self._files.text(path)
        if isinstance(text, str) and path != citation.path:
            standing = unchanged(citation, path, digest(text)) or in_place(citation, path, text)
            if standing:
                return standing._replace(used_history=True), None
        past = past_of(citation, names, self._history)
        if isinstance(text, Unread):
            standing = Standing(CHANGED if text.is_there else GONE, path, note=text.reason)
        else:
            standing = self._in_edited_file(citation, source_of(path, text), past)
        if standing.evidence != HOLDS and not past and self._was_never_here(citation):
            return Standing(ELSEWHERE, citation.path, note="has not had these lines on this branch"), None
        if standing.evidence != HOLDS and past and (edit := past.breaking):
            standing = standing._replace(commit=edit.commit, before=edit.before, after=edit.after)
        return standing, past

    def _in_edited_file(self, citation: Citation, source: Source, past: Past | None) -> Standing:
        if citation.is_name:
            return Standing(GONE, source.path, note="no longer has this name")
        if not past and (lines := _as_released(citation, source)):
            return _holding(citation, source, lines)
        spots = places(citation, source)
        lines = self._followed(citation, source, past, spots if len(spots) < citation.times else [])
        same = [spot for spot in spots if lines and spot.start < lines.stop and lines.start < spot.stop]
        if lines and not same:
            lines = whole_statement(citation, source, lines)
            return Standing(CHANGED, source.path, lines.start, lines.stop)
        # The diff follows one twin, so it cannot speak for a quote that was cited wherever it stood.
        if past and same and (citation.section or len(spots) >= citation.times):
            return _holding(citation, source, same[0])
        if len(spots) >= citation.times and self._has_moved_within(citation, source, spots):
            return _holding(citation, source, likeliest(citation, source, spots))
        return Standing(GONE, source.path, note="no longer has these lines")

    def _followed(
        self, citation: Citation, source: Source, past: Past | None, twins: list[range]
    ) -> range | None:
        """Find what the cited lines became."""
        if not past:
            return guess(citation, source, twins)
        old = source_of(source.path, past.text)
        lines = follow(past.lines, old.lines, source.lines, hunks_between(old, source))
        if not (lines and citation.section) or section_at(source, lines.start).name == citation.section:
            return lines
        # When two sections trade values, the shortest diff moves their headings instead.
        guessed = guess(citation, source, twins)
        return guessed if guessed and section_at(source, guessed.start).name == citation.section else lines

    def _has_moved_within(self, citation: Citation, source: Source, spots: list[range]) -> bool:
        """Say whether a quote that now stands under another heading was moved there."""
        if _is_telling(citation):
            return True
        shared = shared_neighbours(citation.neighbours, source, likeliest(citation, source, spots))
        is_unique = citation.times == len(spots) == 1
        return is_unique and (shared >= 0.5 or not (citation.neighbours or citation.section_digest))

    def _missing_path(self, citation: Citation, names: list[str]) -> Standing:
        reason = self._files.absence(citation.path) or MISSING
        if not self._history.edits(citation.path) and self._was_never_here(citation):
            return Standing(ELSEWHERE, citation.path, note="has not been on this branch")
        commit = self._history.removal_of(citation.path)
        new = names[-1] if names[1:] and not self._files.absence(names[-1]) else None
        note = f"was renamed to {new}" if new else reason.reason
        return Standing(GONE, citation.path, note=note, commit=commit, renamed_to=new)

    def _was_never_here(self, citation: Citation) -> bool:
        """Decide for a citation that this branch's history lacks. If in doubt, it was here."""
        if citation.branch == self._project.branch or not self._history.is_whole(citation.path):
            return False
        if citation.branch:
            return True
        # 0.2 did not record where a citation was written, so only another branch that has it can tell.
        if not citation.quote:
            return bool(self._other_branches.edits(citation.path))
        return past_of(citation, [citation.path], self._other_branches) is not None

    def _may_have_moved(self, citation: Citation) -> bool:
        absence = self._files.absence(citation.path)
        return absence == MISSING or (absence is None and (citation.is_name or _is_telling(citation)))

    def _in_another_file(self, citation: Citation, past: Past | None, paths: list[str]) -> Standing | None:
        if citation.is_name:
            path = moves.file_with_name(self._files, citation.quote, paths)
            return Standing(HOLDS, path) if path else None
        holders = list(moves.other_holders(self._files, citation, paths))
        for source, spots in holders:
            lines = likeliest(citation, source, spots)
            if self._is_new_home(citation, source, lines, past, len(holders)):
                return _holding(citation, source, lines)
        return None

    def _is_new_home(
        self, citation: Citation, source: Source, lines: range, past: Past | None, holders: int
    ) -> bool:
        """Tell a move from a copy that the other file already had."""
        if past:
            then = self._history.text(f"{past.commit}:./{source.path}")
            return then is None or not places(citation, source_of(source.path, then))
        if not citation.branch:  # 0.2 counted the copies.
            return holders > citation.copies
        is_same_file = digest(source.text) == citation.file_digest
        has_same_setting = shared_neighbours(citation.neighbours, source, lines) >= 0.5 or (
            citation.section_digest and section_at(source, lines.start).name == citation.section
        )
        if citation.branch == self._project.branch:
            is_committed = self._history.head and self._history.blob_at("HEAD", source.path)
            return is_same_file or (bool(has_same_setting) and not is_committed)
        return _is_telling(citation) and (is_same_file or bool(has_same_setting))


def _as_released(citation: Citation, source: Source) -> range | None:
    """Find whole lines that 0.2 cited. It did not record when they lay in a docstring or a statement."""
    found = None if citation.file_digest else located(citation, source, citation.line)
    if not found or found.times < citation.times:
        return None
    lines = range(found.line - 1, found.line + citation.quote.strip().count("\n"))
    is_whole = " ".join(source.lines[lines.start : lines.stop]).split() == citation.quote.split()
    return lines if citation.is_part or is_whole else None


def _holding(citation: Citation, source: Source, lines: range) -> Standing:
    context = new_context(citation, source, lines)
    return Standing(HOLDS, source.path, lines.start, lines.stop, new_context=context)


def _is_telling(citation: Citation) -> bool:
    return len("".join(citation.quote.split())) >= _TELLING
