import os
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, settings

from t2a.cli.tools import open_workflow
from t2a.memory import Memory

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """Give every test its own user, so that none can reach a real home or an agent's settings."""
    folder = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith(("T2A_", "GIT_", "XDG_", "CLAUDE", "CODEX", "CURSOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch, user_home):
    """A home that does not exist yet, and that commands use without --home."""
    monkeypatch.setenv("T2A_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def workflow(home):
    with open_workflow(home, "tester") as opened:
        yield opened


@pytest.fixture
def memory(workflow):
    return Memory(workflow)


@pytest.fixture
def set_day(monkeypatch, user_home):
    """Sets the clock to a number of days after 2026-01-01, and returns that time."""

    def set_clock(day):
        moment = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)).isoformat()
        monkeypatch.setenv("T2A_NOW", moment)
        return moment

    return set_clock
