import pytest

FILES = {
    "src/billing/totals.py": "def round_total(n):\n    # TODO: yen has no cents\n    return round(n, 2)\n",
    "src/billing/invoice.py": "from .totals import round_total\n\n# 日元发票\nclass Invoice: ...\n",
    "src/billing/tax/rates.py": "VAT = 0.2\n",
    "src/billing_old/totals.py": "OUTSIDE = 'yen'\n",
    "docs/guide.md": "# Guide\n",
    ".git/config": "OUTSIDE\n",
    "node_modules/left/index.js": "pad\n",
}


@pytest.fixture
def project(tmp_path):
    """A small workspace, with one file beside it."""
    (tmp_path / "beside.txt").write_text("OUTSIDE\n")
    for name, text in FILES.items():
        path = tmp_path / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return tmp_path / "project"


@pytest.fixture
def in_project(project, home, monkeypatch):
    """The workspace as the current folder, with a home."""
    monkeypatch.chdir(project)
    return project
