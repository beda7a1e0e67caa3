"""Show definitions and records in the log, diffs, approvals and sync's report."""

import json
from collections.abc import Collection, Iterator, Sequence
from difflib import unified_diff

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.comparison import Comparison, DiffEntry, Foreseen, Section
from t2a.capsule.tools.presenter import Presenter, SyncWatch
from t2a.capsule.tools.task import Task, answer_behind
from t2a.records import queries, unreviewed
from t2a.records.diff import RecordChange, compare
from t2a.records.model import DEFINITION_TEXT, RECORDS_TOOL, Record
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

_LISTED = 20


class CollectionPresenter(Presenter):
    def explain_hold(self, view: View, validation: Event) -> list[str]:
        """Show how a held definition differs from the one that it was to replace."""
        before = view.event(validation.data.get("read", {}).get("definition", ""))
        old, new = before and view.text(before, DEFINITION_TEXT), answer_behind(view, validation)
        if not (old and new):
            return []
        rules = [json.loads(old), {field: rule for field, rule in json.loads(new).items() if field != "name"}]
        lines = [json.dumps(each, indent=1, sort_keys=True, ensure_ascii=False).split("\n") for each in rules]
        return list(unified_diff(lines[0], lines[1], "before", "after", lineterm=""))

    def describe(self, view: View, commit: Event) -> str:
        return "define {collection}, version {version}".format_map(commit.data["effect"])

    def details(self, view: View, commit: Event) -> Json:
        effect = commit.data["effect"]
        notes = [f"{effect['collection']} is at version {effect['version']}"]
        return {"collection": effect["collection"], "version": effect["version"], "notes": notes}


class RecordsPresenter(Presenter):
    foresees = True
    tool, section = RECORDS_TOOL, ("collections", "Records")
    """Whose changes `t2a diff` lists, and under which JSON key and heading."""

    def describe(self, view: View, commit: Event) -> str:
        changes = commit.data["effect"]["changes"]
        if not changes:
            return "skip: no record was proposed"
        first, text = changes[0], view.text(commit, f"{changes[0]['record']}.json")
        name = f"{first['collection']}/{parse_json(text)['key'] if text else '(purged)'}"
        line = f"{'delete' if first.get('delete') else 'put'} {name}, version {first['version']}"
        return line + (f", and {len(changes) - 1:,} more" if changes[1:] else "")

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        return None if task.handoff else (self.describe(view, commit), commit.outcome)

    def details(self, view: View, commit: Event) -> Json:
        written = queries.written_by(view, commit)
        records = [{"collection": v.collection, "key": v.key, "version": v.number} for v in written]
        notes = ["{collection}/{key} is at version {version}".format_map(each) for each in records[:_LISTED]]
        more = [f"and {len(records) - _LISTED:,} more"] if records[_LISTED:] else []
        return {**(records[0] if len(records) == 1 else {}), "records": records, "notes": notes + more}

    def touched(self, commit: Event) -> Sequence[str]:
        return [change["record"] for change in commit.data["effect"]["changes"]]

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[DiffEntry]:
        changes = []
        for version in queries.written_by(view, commit)[:limit]:
            if version.text:
                old, new = queries.record_of(queries.bases_of(view, version)), queries.record_of([version])
                changes.append(RecordChange(version.collection, version.key, old, new, []))
        return changes

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        changes = compare(comparison, self.tool)
        return [Section(*self.section, changes)] if changes else ()

    def foresee(self, view: View, review: Review, limit: int) -> Sequence[Foreseen]:
        changes = []
        for listed, (_, proposed) in zip(review.effect["changes"][:limit], review.proposed, strict=False):
            name, key = proposed.collection, proposed.key
            new = None if proposed.new is None else Record(key, proposed.new, listed["version"])
            changes.append(RecordChange(name, key, queries.get(view, name, key), new, []))
        return changes

    def excerpt(self, case: Case, flagged: Sequence[int], size: int) -> tuple[Case, int]:
        changes = case.output.get("changes", ())
        if len(changes) <= size:
            return case, 0
        kept = list(dict.fromkeys([*flagged, *range(size)]))[:size]
        return case._replace(output={"changes": [changes[place] for place in kept]}), len(changes) - size

    def undo_command(self, commit: Event) -> str | None:
        return f"t2a revert {commit.task_id}" if commit.data["effect"]["changes"] else None

    def watch_sync(self, view: View) -> SyncWatch | None:
        return _RecordNews(view)


class _RecordNews(SyncWatch):
    """Reports the conflicts and the changed definitions that a sync brought, if there are any."""

    def __init__(self, view: View) -> None:
        self._conflicts = queries.conflicted(view)
        self._rules = _definition_texts(view)
        self._escaped = unreviewed.not_kept(view)
        self._misfits: set[tuple[str, str]] = set()

    def moved(self, view: View, event_ids: Collection[str], *, is_sent: bool) -> None:
        self._misfits.update(unreviewed.misfits(view, event_ids))

    def report(self, view: View) -> Json:
        fresh = sorted(queries.conflicted(view) - self._conflicts)
        conflicts = [{"collection": c, "key": k} for c, k in fresh if queries.definition(view, c)]
        rules = _definition_texts(view)
        redefined = sorted(name for name, _ in self._rules.items() - rules.items())
        escaped = [commit.task_id for commit in unreviewed.undecided(view) if commit.id not in self._escaped]
        news = {
            "record_conflicts": conflicts,
            "redefined_collections": redefined,
            "misfit_records": [{"collection": c, "key": k} for c, k in sorted(self._misfits)],
            "unreviewed_records": escaped,
        }
        return {name: listed for name, listed in news.items() if listed}

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        conflicts = report.get("record_conflicts", [])
        for each in conflicts[:_LISTED]:
            name = f"{each['collection']}/{each['key']}"
            yield f"Conflict: both sides changed {name}. `t2a get` shows both, and `t2a put` settles it."
        if conflicts[_LISTED:]:
            yield f"{len(conflicts) - _LISTED:,} more records are in conflict; --json lists them."
        for name in report.get("redefined_collections", ()):
            yield f"The definition of {name} changed. `t2a collection show {name}{home_flag}` prints it."
        if misfits := report.get("misfit_records"):
            names = ", ".join(f"{each['collection']}/{each['key']}" for each in misfits[:_LISTED])
            yield (
                f"Written under another definition, and breaking the schema that holds ({len(misfits):,}; "
                f"--json lists all): {names}. `t2a put` corrects one, and `t2a delete` removes it."
            )
        if tasks := report.get("unreviewed_records"):
            yield (
                f"Not reviewed: changes to collections ({len(tasks):,}) were made before `review all` "
                f"reached their writers. They apply; `t2a approvals{home_flag}` shows them."
            )


def _definition_texts(view: View) -> dict[str, bytes | None]:
    commits = view.admitted(each.event_id for each in queries.definitions(view))
    return {commit.data["effect"]["collection"]: view.text(commit, DEFINITION_TEXT) for commit in commits}
