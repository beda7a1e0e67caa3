"""Say what the agent behind a commit of the project had been shown, and what has become of that."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from t2a.memory.evidence.git import GitFailed, run_git
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.project import Project
from t2a.memory.model.citation import DOUBTED, evidence_of
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions import commits
from t2a.memory.sessions.commits import Patch, SessionCommit
from t2a.memory.sessions.exposure import Showing, fate_of, showing_in, versions_by_prefix
from t2a.memory.sessions.lookup import Receipts, rule_of
from t2a.memory.tables import queries
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json


def known_at(homes: Homes, revision: str, branch: str | None = None, start: Path | None = None) -> Json:
    """Look up a commit of the project around `start`. Its `match` is None if no receipt tells who made it."""
    top = str(Project(homes.own.home, start).top)
    patch = _patch(top, revision)
    labels = [f"authored {patch.authored}"]
    match: str | None = "same"
    if not (made := [each for each in _recorded(homes, labels) if each.id == patch.id]):
        labels += (f"changed {file}" for file in commits.files_of(patch.lines))
        match, made = commits.origins(top, patch, _recorded(homes, labels), branch)
    # Of several commits of one session, the last knew the most.
    last = {each.session: each for each in sorted(made, key=lambda each: (each.at, each.step))}
    readings = homes.read(lambda view: _known(view, last, start))
    sessions = {each["session"]: each for reading in readings for each in reading.result["sessions"]}
    subjects = commits.subjects_of(top, made)
    return {
        "commit": patch.id,
        "subject": patch.subject,
        "match": match,
        "sessions": [
            {**each, "commits": [commit.to_json(subjects) for commit in made if commit.session == key]}
            for key, each in sessions.items()
        ],
        **{
            name: [{**each, "home": reading.home} for reading in readings for each in reading.result[name]]
            for name in ("memories", "rules")
        },
    }


def _patch(top: str, revision: str) -> Patch:
    try:
        found = run_git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except (GitFailed, ValueError) as error:
        raise InputError(f"Git cannot look up {revision!r:.80}. {error}") from None
    for patch in commits.patches(top, found.decode().split()):
        return patch
    raise InputError(f"{top} has no commit {revision!r:.80}. Give one that `git log` shows, or fetch it.")


def _recorded(homes: Homes, labels: Sequence[str]) -> list[SessionCommit]:
    """List the commits of the sessions that have any of these labels, oldest first."""

    def read(view: View) -> list[SessionCommit]:
        receipts = Receipts(view)
        found = sorted(receipts.of(receipts.sessions(*labels)), key=lambda receipt: receipt.at)
        return [commit for receipt in found for commit in receipt.commits]

    recorded = dict.fromkeys(commit for reading in homes.read(read) for commit in reading.result)
    return sorted(recorded, key=lambda commit: commit.authored)


def _known(view: View, last: Mapping[str, SessionCommit], start: Path | None) -> Json:
    """Gather what one home had shown to each session by the time of its commit in `last`."""
    receipts = Receipts(view)
    sessions: dict[str, Json] = {}
    showings: dict[tuple[str, str], Showing] = {}
    for receipt in receipts.of(last):
        person = receipt.event and view.person_of(receipt.event)
        signer = receipt.event and view.signer_of(receipt.event)
        who = {"actor": receipt.actor, "signer": signer, "person": person, "is_open": not receipt.event}
        sessions.setdefault(receipt.session, {"session": receipt.session, **who})
        for row in filter(last[receipt.session].follows, receipt.shown):
            if showing := showing_in(view, receipt, row, versions_by_prefix(view, row["memory"])):
                showings.setdefault((showing.memory_id, showing.commit_id), showing)
    fired = [each for each in receipts.firings(last) if last[each.session].follows(each._asdict())]
    return {
        "sessions": list(sessions.values()),
        "memories": _with_fates(view, list(showings.values()), start),
        "rules": [{**firing._asdict(), **rule_of(view, firing)} for firing in fired],
    }


def _with_fates(view: View, showings: Sequence[Showing], start: Path | None) -> list[Json]:
    """Put first those that were corrected, or that this checkout contradicts."""
    states = [state for each in showings if (state := queries.state_of(view, each.memory_id))]
    doubted = {state.id for state in Here(start).told(view, states) if evidence_of(state.findings) in DOUBTED}
    rows = [{**each._asdict(), **fate_of(view, each.memory_id, each.text_commit_id)} for each in showings]
    rows = [{**row, "fate": row["fate"] or "doubted"} if row["memory_id"] in doubted else row for row in rows]
    return sorted(rows, key=lambda row: not row["fate"])
