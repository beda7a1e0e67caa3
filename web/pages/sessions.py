"""What agents' sessions were told and stopped by: the rules, usage, and a look-up by commit or file."""

from contextlib import closing
from datetime import date
from pathlib import Path

from starlette.responses import Response

from t2a.agents.rules.reading import OFTEN, standings
from t2a.memory.reading.evidence import about_file
from t2a.memory.reading.homes import Homes
from t2a.memory.sessions import usage as counting
from t2a.memory.sessions.known import known_at
from t2a.store.errors import InputError
from t2a.web.visit import Values, Visit

_PERIODS = ("7d", "30d", "365d")


def rules(visit: Visit) -> Response:
    found = [standing.to_json() for standing in visit.workflow.read(standings)]
    return visit.page("rules.html", rules=found, often=OFTEN)


def usage(visit: Visit) -> Response:
    since = visit.query("since") or _PERIODS[1]

    def read() -> Values:
        with _own_home(visit) as homes:
            found = counting.usage(homes, since)
        first, last = (date.fromisoformat(found[end][:10]) for end in ("since", "until"))
        by_day = found["sessions_by_day"].items()
        bars = [((date.fromisoformat(day) - first).days, day, count) for day, count in by_day]
        days = max([(last - first).days, *(bar[0] for bar in bars)]) + 1
        return {"usage": found, "bars": bars, "days": days}

    return visit.filtered("usage.html", read, since=since, periods=_PERIODS)


def lookup(visit: Visit) -> Response:
    commit, file, start = visit.query("commit"), visit.query("file"), visit.site.pipeline.workspace

    def read() -> Values:
        if "\0" in commit + file:
            raise InputError(visit.t("error.form"))
        with _own_home(visit) as homes:
            return {
                "known": known_at(homes, commit, visit.query("branch") or None, start) if commit else None,
                "records": about_file(homes, Path(file), start) if file else None,
            }

    return visit.filtered("lookup.html", read)


def _own_home(visit: Visit) -> closing[Homes]:
    """Open the dashboard's home by its path, so that the user's own is not read with it."""
    return closing(Homes(visit.workflow.for_home(visit.workflow.home.path)))
