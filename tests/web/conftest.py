import pytest

from support.dashboard import serving


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "project/src/invoice.py").write_text("def total(yen):\n    return round(yen, 2)\n")
    return tmp_path / "project"


@pytest.fixture
def site(workflow, project):
    with serving(workflow, project) as client:
        yield client
