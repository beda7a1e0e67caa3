"""Policy in the ledger: it changes through the workflow, like any other state."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter, SyncWatch
from t2a.capsule.tools.task import OUTPUT_TEXT, require_text
from t2a.capsule.tools.tool import RecordType
from t2a.constraints.model.policy import KEYS, Policy, check_setting, stricter, weakening
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.format.roots import JOINED, is_join

if TYPE_CHECKING:
    from t2a.capsule.tools.comparison import Comparison, DiffStep, Section

_NAME = "t2a-policy"
_FORMAT_1_KEYS = ("disabled_checks", "decay_rate", "prune_threshold")


class _PolicyPresenter(Presenter):
    def describe(self, view: View, commit: Event) -> str:
        effect = commit.data["effect"]
        return f"set {effect['key']} to {format_setting(effect['value'])}"

    def details(self, view: View, commit: Event) -> Json:
        return {"setting": commit.data["effect"]}

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        """List each commit, not the net change, so that a check switched off and on again shows."""
        from t2a.capsule.tools.comparison import Section

        changes = []
        for view in (comparison.first, comparison.second):
            settings = Policy().to_json()
            for commit, key, value in _settings_in(view):
                old, new = format_setting(settings.get(key, ())), format_setting(value)
                settings[key] = value
                if step := comparison.steps.get(commit.id):
                    undo = f"t2a policy set {key} {old}" if step.applies else None
                    values = (old, new) if step.applies else (new, old)
                    changes.append(PolicyChange(key, *values, [step._replace(undo=undo)]))
        return [Section("policy", "Policy", changes)]

    def watch_sync(self, view: View) -> SyncWatch:
        return _NewSettings(view)


class PolicyTool(RecordType):
    name = _NAME
    task_prefix = "policy"
    ruleset = "1"
    presenter = _PolicyPresenter()

    def review(self, case: Case) -> Review:
        key, value = case.output["key"], case.output["value"]
        if violations := check_setting(key, value):
            return Review(violations)
        now = format_setting(case.policy.to_json()[key])
        if (expected := case.output.get("expect", now)) != now:  # What t2a 0.1 proposed expects nothing.
            message = f"{key} has since changed from {expected!s:.200} to {now}. Set it again if you mean to."
            return Review([Violation("stale", "stale", "/expect", message)])
        after = case.policy.with_setting(key, value)
        reason = weakening(case.policy, after)
        holds = [Violation("policy", "weakens_policy", "/value", f"{reason}.")] if reason else []
        return Review(holds=holds, effect={"key": key, "value": after.to_json()[key]})

    def is_recheckable(self, view: View, validation: Event) -> bool:
        """Return False for a key that a newer t2a added, since only that t2a can judge it."""
        proposal = view.event(validation.data["proposal"])
        key = proposal and json.loads(require_text(view, proposal, OUTPUT_TEXT))["key"]
        return not _is_newer_key(key, validation)

    def refusal(self, view: View, commit: Event) -> str | None:
        effect = commit.data["effect"]
        key = effect.get("key")
        if "value" not in effect or (check_setting(key, effect["value"]) and not _is_newer_key(key, commit)):
            return "it gives a policy key an invalid value"
        if commit.format == 1 and key not in _FORMAT_1_KEYS:
            return "it sets a policy key that its format does not have"
        return None

    def needs_approval(self, view: View, commit: Event) -> bool:
        before, effect = policy_at(view.governing(commit)), commit.data["effect"]
        return weakening(before, before.with_setting(effect["key"], effect["value"])) is not None

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return f"set {effect['key']}"


class PolicyChange(NamedTuple):
    name: str
    old: str
    new: str
    steps: list[DiffStep]
    label: str = "setting"

    @property
    def lines(self) -> list[tuple[str, str]]:
        return [("-", self.old), ("+", self.new)]

    @property
    def undo(self) -> list[str]:
        return [step.undo for step in self.steps if step.undo]

    def to_json(self) -> Json:
        return {"key": self.name, "old": self.old, "new": self.new, **self.steps[0]._asdict()}


class _NewSettings(SyncWatch):
    def __init__(self, view: View) -> None:
        self._before = policy_at(view).to_json()
        self._ours: dict[str, Event] = {}
        self._theirs: dict[str, Event] = {}

    def moved(self, view: View, event_ids: Collection[str], *, is_sent: bool) -> None:
        side = self._ours if is_sent else self._theirs
        for commit in view.commits(_NAME):
            if commit.id in event_ids:
                side[commit.data["effect"]["key"]] = commit

    def report(self, view: View) -> Json:
        clashes, now = [], policy_at(view).to_json()
        for key in sorted(self._ours.keys() & self._theirs.keys()):
            ours, theirs = self._ours[key], self._theirs[key]
            here, there = ours.data["effect"]["value"], theirs.data["effect"]["value"]
            if here != there:
                is_merged = view.event(theirs.id) is not None  # Not so in a dry run.
                sides = [_Setting(ours, key, here), _Setting(theirs, key, there)]
                foreseen = _stricter_where_concurrent(view, sorted(sides, key=lambda side: side.event.order))
                holds = now[key] if is_merged else foreseen[-1].value
                clashes.append({"key": key, "ours": here, "theirs": there, "in_force": holds})
        changed = {key: value for key, value in now.items() if value != self._before.get(key)}
        return {"policy_changes": changed, "concurrent_policy": clashes}

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        for key, value in report["policy_changes"].items():
            yield f"Policy changed: {key} is now {format_setting(value)}."
        for clash in report["concurrent_policy"]:
            ours, theirs, holds = (format_setting(clash[side]) for side in ("ours", "theirs", "in_force"))
            yield (
                f"Both sides set {clash['key']}: {ours} here, {theirs} there. {holds} holds; "
                "`t2a policy set` changes it."
            )


class _Setting(NamedTuple):
    event: Event
    key: str
    value: Any

    @property
    def is_approved(self) -> bool:
        return self.event.type == "commit" and "approval" in self.event.data


def policy_at(view: View) -> Policy:
    """Return the policy in force. Of concurrent values, the stricter holds."""
    return _policy_of(_settings_in(view))


def _policy_of(settings: Iterable[_Setting]) -> Policy:
    policy = Policy()
    for _, key, value in settings:
        policy = policy.with_setting(key, value)
    return policy


def _settings_in(view: View) -> list[_Setting]:
    """List the settings in order. A join's are worked out, never recorded, so that none can loosen policy."""
    settings = [_Setting(c, c.data["effect"]["key"], c.data["effect"]["value"]) for c in view.commits(_NAME)]
    joins = view.events(outcome=JOINED, oldest_first=True) if settings else ()
    for join in (merge for merge in joins if is_join(merge) and merge.id not in view.withdrawn):
        parents = sorted(join.parents, key=lambda parent: parent == join.data.get("remote"))
        pasts = [view.governing_ids(ids) for ids in (parents, *([parent] for parent in parents))]
        by_order, *sides = (
            _policy_of(_stricter_where_concurrent(view, [s for s in settings if s.event.id in past]))
            for past in pasts
        )
        settled = reduce(stricter, sides).to_json().items()
        settings += (_Setting(join, k, value) for k, value in settled if value != by_order.to_json().get(k))
        settings.sort(key=lambda setting: setting.event.order)
    settings = _stricter_where_concurrent(view, settings)
    if settings and view.roster:
        settings = _never_loosened_unasked(settings, view.governing_ids([view.roster.root]))
    return settings


def _stricter_where_concurrent(view: View, settings: list[_Setting]) -> list[_Setting]:
    """Give each setting the value that holds after it. It replaces only the settings that it saw."""
    latest: dict[str, list[_Setting]] = {}
    settled = []
    for setting in settings:
        event, key, _ = setting
        # Between two settings of format 1 or 2 the later holds, since old decisions rest on that.
        rivals = [other for other in latest.get(key, ()) if max(other.event.format, event.format) > 2]
        seen = view.governing_ids(event.parents) if rivals else ()
        latest[key] = [*(other for other in rivals if other.event.id not in seen), setting]
        if latest[key][1:]:
            # Where neither value is stricter the last one holds, so the approved ones go last.
            sides = sorted(latest[key], key=lambda side: side.is_approved)
            policy = reduce(stricter, (_policy_of([side]) for side in sides))
            setting = _Setting(event, key, policy.to_json()[key])
        settled.append(setting)
    return settled


def _never_loosened_unasked(settings: list[_Setting], before_roster: Collection[str]) -> list[_Setting]:
    """Keep a change that tightened its own past from loosening what holds once that past is void."""
    policy, kept = Policy(), []
    for setting in settings:
        event, key, value = setting
        after = policy.with_setting(key, value)
        if not setting.is_approved and event.id not in before_roster and weakening(policy, after):
            value = stricter(after, policy).to_json()[key]
        policy = policy.with_setting(key, value)
        kept.append(_Setting(event, key, value))
    return kept


def _is_newer_key(key: object, event: Event) -> bool:
    return event.format > 1 and isinstance(key, str) and key not in KEYS


def format_setting(value: object) -> str:
    return (",".join(map(str, value)) or "none") if isinstance(value, list | tuple) else str(value)
