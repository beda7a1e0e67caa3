import os

import pytest
from hypothesis import HealthCheck, settings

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
