import pytest

from support.asking import TOTALS
from support.dashboard import serving
from t2a.web import jobs


@pytest.fixture
def patient(monkeypatch):
    """A request waits for its job, however busy the machine is."""
    monkeypatch.setattr(jobs, "_PATIENCE", 60)


@pytest.fixture
def project(tmp_path):
    source = tmp_path / "project" / TOTALS
    source.parent.mkdir(parents=True)
    source.write_text("# <b id=stored>\ndef round_total(n):\n    return round(n, 2)\n")
    return tmp_path / "project"


@pytest.fixture
def site(workflow, project):
    with serving(workflow, project) as client:
        yield client
