"""Say which wording of a memory holds at the tip of each branch, without checking one out."""

import os
from collections.abc import Sequence
from functools import cache

from t2a.memory.evidence.files import Files
from t2a.memory.evidence.history import GitHistory
from t2a.memory.evidence.text.citing import cited_lines
from t2a.memory.evidence.text.source import source_of
from t2a.memory.model.citation import Citation
from t2a.memory.model.wordings import UNPROVEN, Wording

LOCAL_BRANCHES = ("refs/heads",)
EVERY_TIP = ("refs/heads", "refs/remotes", "refs/tags")
_MOST_TIPS = 300


def holding_by_tip(
    files: Files, wordings: Sequence[Wording], kinds: Sequence[str] = LOCAL_BRANCHES
) -> dict[str, Wording | None]:
    """Give each branch, the latest first, the newest wording that holds in its last commit, or None.

    This reads only the cited paths, and so follows no rename. Raises GitFailed.
    """
    options = ("--sort=-creatordate", f"--count={_MOST_TIPS}", "--format=%(objectname) %(refname:short)")
    tips = [line.split() for line in os.fsdecode(files.git("for-each-ref", *options, *kinds)).splitlines()]
    proven = [each for each in reversed(wordings) if each.text.is_watched and UNPROVEN not in each.marks]
    paths = {citation.path for each in proven for citation in (*each.text.citations, *each.text.watched)}
    history, names = GitHistory(files), list({f"{commit}:./{path}" for commit, _ in tips for path in paths})
    texts = dict(zip(names, history.texts(names), strict=True))

    @cache
    def has_quote(citation: Citation, text: str | None) -> bool:
        return text is not None and cited_lines(citation, source_of(citation.path, text)) is not None

    def holds(commit: str, wording: Wording) -> bool:
        return all(
            has_quote(each, texts[f"{commit}:./{each.path}"])
            if each.quote
            else history.blob_at(commit, each.path)
            for each in (*wording.text.citations, *wording.text.watched)
        )

    return {name: next((each for each in proven if holds(commit, each)), None) for commit, name in tips}
