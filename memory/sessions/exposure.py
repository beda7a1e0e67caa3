"""Who was shown which version of a memory, and when: from receipts, from capsules, and from open sessions."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple

from t2a.memory.evidence.project import Project
from t2a.memory.model.record import screened
from t2a.memory.model.state import FORGOTTEN, PURGED, RENEW
from t2a.memory.model.versions import memories_in, read_text
from t2a.memory.sessions.commits import subjects_of
from t2a.memory.sessions.contents import COMMIT_DIGITS, Receipt
from t2a.memory.sessions.lookup import Receipts
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


class Showing(NamedTuple):
    memory_id: str
    version: int
    """As `history` numbers it."""
    commit_id: str
    """The commit that made this version."""
    text_commit_id: str
    """The commit that wrote the words shown: an earlier one, if this version only pinned them, say."""
    actor: str = ""
    at: str = ""
    via: str = "capsule"
    """Or the `via` of a `Sighting`."""
    session: str | None = None
    task_id: str | None = None
    """Of a capsule."""
    event_id: str | None = None
    """The receipt or the handoff. None while the session is open on this machine."""
    person: str | None = None
    branch: str | None = None
    commits: Sequence[Json] = ()
    """The project's commits that the session made afterwards: the `id`, `subject` and `branch` of each.

    The subject is empty if this clone lacks the commit.
    """


def exposure(
    view: View, memory_ids: Collection[str], most: int | None = None, depth: int = 0
) -> list[Showing]:
    """List the showings of these memories, oldest first.

    `most` reads only so many of the latest receipts, and `depth` only the capsules from there on.
    """
    receipts, versions = Receipts(view), {name: versions_by_prefix(view, name) for name in memory_ids}
    sessions = receipts.sessions(*(f"shown {name}" for name in versions), by_clock=True)
    found, later = [], []
    for session in dict.fromkeys(islice(sessions, most)):
        own = list(receipts.of([session]))
        for receipt in own:
            for row in (row for row in receipt.shown if row["memory"] in versions):
                if showing := showing_in(view, receipt, row, versions[row["memory"]]):
                    found.append(showing)
                    later.append([commit for each in own for commit in each.commits if commit.follows(row)])
    subjects = subjects_of(str(Project(view.home).top), chain(*later)) if view.home else {}
    found = [
        showing._replace(commits=[commit.to_json(subjects) for commit in commits])
        for showing, commits in zip(found, later, strict=True)
    ]
    handoffs = view.events(types=["handoff"], naming=next(iter(versions)) if len(versions) == 1 else None)
    for handoff in takewhile(lambda each: each.depth >= depth, handoffs) if versions else ():
        found += _offered(view, handoff, versions)
    return sorted(found, key=lambda each: (each.at, each.actor, each.version, each.memory_id))


def exposure_to(view: View, commits: Collection[Event]) -> list[Showing]:
    """List the showings of the versions that these commits made, and of any that kept their words."""
    ids, oldest = {commit.id for commit in commits}, min((commit.depth for commit in commits), default=0)
    showings = exposure(view, {name for commit in commits for name in memories_in(commit)}, depth=oldest)
    return [showing for showing in showings if ids & {showing.commit_id, showing.text_commit_id}]


def fate_of(view: View, memory_id: str, text_commit_id: str) -> Json:
    """Give the `statement` that a commit wrote, and its `fate`, which is None while it stands on any branch.

    If it was corrected, `now` is what took its place.
    """
    state, text = queries.state_of(view, memory_id), read_text(view, text_commit_id, memory_id)
    fate, statement = None, screened(text).statement
    if not statement:
        fate = PURGED
    elif state is None or state.life in (FORGOTTEN, PURGED):
        fate = FORGOTTEN
    elif text.statement not in (wording.text.statement for wording in state.wordings):
        return {"statement": statement, "fate": "corrected", "now": screened(state.text).statement}
    return {"statement": statement or None, "fate": fate, "now": None}


def versions_by_prefix(view: View, memory_id: str) -> dict[str, Showing]:
    """Begin a showing for each version of a memory, under the prefix of its commit that a receipt gives."""
    versions = stored.versions_of(view, memory_id)
    found: dict[str, Showing] = {}
    authors: dict[str, int] = {}
    for place, version in enumerate(versions):
        inherited = max((authors.get(base, 0) for base in version.bases), default=0)
        authors[version.event_id] = author = inherited if version.text is None else place
        if version.op != RENEW:
            showing = Showing(memory_id, place + 1, version.event_id, versions[author].event_id)
            found[version.event_id[:COMMIT_DIGITS]] = showing
            found.setdefault("", showing)
    return found


def showing_in(view: View, receipt: Receipt, row: Json, versions: dict[str, Showing]) -> Showing | None:
    """Describe a row of a receipt, given the versions of its memory."""
    if not (showing := versions.get(row["commit"][:COMMIT_DIGITS])):
        return None
    if note := receipt.event:
        showing = showing._replace(event_id=note.id, person=view.person_of(note))
    session, branch = receipt.session, receipt.branch or None
    return showing._replace(actor=receipt.actor, at=row["at"], via=row["via"], session=session, branch=branch)


def _offered(view: View, handoff: Event, versions: dict[str, dict[str, Showing]]) -> Iterator[Showing]:
    shown = handoff.data.get("shown")
    for name, count in shown.items() if isinstance(shown, dict) else ():
        known = stored.versions_of(view, name) if name in versions else []
        if any(later.bases != [earlier.event_id] for earlier, later in pairwise(known)):
            from t2a.store.cache.points import after_event

            # Versions that were made elsewhere meanwhile have changed the numbering.
            known = stored.versions_of(after_event(view, handoff), name)
        counted = [version.event_id[:COMMIT_DIGITS] for version in known if version.op != RENEW]
        if isinstance(count, int) and 0 < count <= len(counted):
            showing = versions[name][counted[count - 1]]._replace(actor=handoff.actor, at=handoff.at)
            person = view.person_of(handoff)
            yield showing._replace(task_id=handoff.task_id, event_id=handoff.id, person=person)
