"""Count what receipts say of memory and rules. Counts cannot show that either made an agent's work better."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median_low

from t2a.memory.evidence.here import Here
from t2a.memory.model.bookkeeping import is_bookkeeping
from t2a.memory.model.record import screened
from t2a.memory.model.state import ALIVE
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions.exposure import fate_of, versions_by_prefix
from t2a.memory.sessions.lookup import Receipts, rule_of
from t2a.memory.tables import queries
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.format.event import Json

_LISTS = ("recalled", "never_shown", "corrected", "rules")


def usage(homes: Homes, since: str | None = None) -> Json:
    """Report on the sessions since a time or an age, or on all. Each list has the highest count first."""
    start = clock.stamp(clock.require_time(since, day_starts=True)) if since else ""
    readings = homes.read(lambda view: _of_home(view, start))
    days = {key: day for reading in readings for key, day in reading.result["days"].items()}
    sent: Counter[str] = Counter()
    for reading in readings:
        sent |= reading.result["sent"]  # Each home's receipt has all that the session was sent.
    lists = {
        name: [{**row, "home": reading.home} for reading in readings for row in reading.result[name]]
        for name in _LISTS
    }
    sizes = list(sent.values()) or [0]
    return {
        "since": start or None,
        "until": clock.stamp(readings[0].time),
        "sessions": len(days),
        "sessions_by_day": dict(sorted(Counter(days.values()).items())),
        "bytes_sent": {"median": median_low(sizes), "most": max(sizes), "total": sum(sizes)},
        **{name: sorted(rows, key=lambda row: -row["sessions"]) for name, rows in lists.items()},
    }


def _of_home(view: View, since: str) -> Json:
    receipts = Receipts(view, since)
    days: dict[str, str] = {}
    sent: Counter[str] = Counter()
    for session, at, size in receipts.sizes():
        days[session] = at[:10]
        sent[session] += size
    here, recalled, never_shown = Here(), [], []
    corrected: list[Json] = []
    for state in (s for s in queries.states(view, by_id=True) if here.shows(s) and not is_bookkeeping(s)):
        row = {"memory_id": state.id, "statement": screened(state.text).statement or None, "sessions": 0}
        if any(receipts.sessions(f"shown {state.id}")):
            corrected += _corrected(receipts, state.id)
            if count := len(set(receipts.sessions(f"recalled {state.id}"))):
                recalled.append({**row, "sessions": count})
        elif state.life == ALIVE:
            never_shown.append(row)
    lists = recalled, never_shown, corrected, list(_rules(receipts))
    return {"days": days, "sent": sent, **dict(zip(_LISTS, lists, strict=True))}


def _corrected(receipts: Receipts, memory_id: str) -> Iterator[Json]:
    """Give a row to each statement that was shown and no longer stands, whichever versions carried it."""
    by_text = defaultdict(list)
    for prefix, showing in versions_by_prefix(receipts.view, memory_id).items():
        by_text[showing.text_commit_id].append(f"shown {memory_id} {prefix}")
    for commit_id, labels in by_text.items():
        fate = fate_of(receipts.view, memory_id, commit_id)
        if fate["fate"] and (count := len(set(receipts.sessions(*labels)))):
            yield {"memory_id": memory_id, **fate, "sessions": count}


def _rules(receipts: Receipts) -> Iterator[Json]:
    by_rule = defaultdict(list)
    for firing in receipts.firings():
        by_rule[firing.rule].append(firing)
    for rule, fired in by_rule.items():
        sessions = {firing.session for firing in fired}
        counts = {
            "stopped": sum(firing.stopped for firing in fired),
            "sessions": len(sessions),
            "changed_course": len(sessions - {firing.session for firing in fired if firing.retried}),
        }
        yield {"rule": rule, "name": rule_of(receipts.view, fired[-1])["name"], **counts}
