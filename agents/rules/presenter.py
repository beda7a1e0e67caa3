"""Show rules in the log, diffs, approvals and sync's report."""

import json
from collections.abc import Iterator

from t2a.agents.rules.checkout import recent_edits
from t2a.agents.rules.language import ToolRule
from t2a.capsule.tools.task import answer_behind
from t2a.memory.evidence.git import GitFailed
from t2a.memory.evidence.project import Project
from t2a.records.model import RULE_TOOL
from t2a.records.presenters import RecordsPresenter
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.home import user_home

_SHOWN = 5
_LINE_CHARACTERS = 120


class RulePresenter(RecordsPresenter):
    tool, section = RULE_TOOL, ("rules", "Rules")

    def describe(self, view: View, commit: Event) -> str:
        count = commit.data["effect"].get("suggested")
        return super().describe(view, commit) if count is None else f"suggested rules: {count}"

    def details(self, view: View, commit: Event) -> Json:
        count = commit.data["effect"].get("suggested")
        if not count:
            return super().details(view, commit)
        note = "No rule has changed yet. A person runs `t2a approve`, and decides on each suggestion."
        return {"waiting": count, "notes": [note]}

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        text = answer_behind(view, validation)
        values = (change.get("value") for change in json.loads(text or "{}").get("changes", ()))
        return [line for value in values if value for line in _hindsight(view, ToolRule(**value))]

    def watch_sync(self, view: View) -> None:
        """Add nothing to what the presenter of records reports."""


def _hindsight(view: View, rule: ToolRule) -> Iterator[str]:
    """Say what a rule would have stopped in the project's last commits."""
    if rule.command:
        yield "Which commands it would have stopped is unknown, since Git keeps none."
    if not (rule.paths or rule.added):
        return
    try:
        commits = recent_edits(str(Project(view.home or user_home()).top))
    except GitFailed as error:
        yield f"What it would have stopped is unknown. {error}"
        return
    firsts = {
        title: next((b for e in edits for b in rule.breaches(e)), None) for title, edits in commits.items()
    }
    stopped = [(title, breach) for title, breach in firsts.items() if breach]
    yield f"It would have stopped {len(stopped)} of the last {len(commits)} commits{':' if stopped else '.'}"
    for title, breach in stopped[:_SHOWN]:
        yield f"  {title[:_LINE_CHARACTERS]}"
        line = f":{breach.line}: {breach.text.strip()[:_LINE_CHARACTERS]}" if breach.line else ""
        yield f"    {breach.path}{line}"
    if stopped[_SHOWN:]:
        yield f"  and {len(stopped) - _SHOWN} more"
