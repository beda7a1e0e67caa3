"""Helpers that tests of several folders share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def shared_case(name):
    """The path of a public test file kept outside the project; skips the test where it is absent."""
    path = ROOT.parent / "shared" / "cases" / name
    if not path.exists():
        pytest.skip(f"../shared/cases/{name} is not beside this checkout", allow_module_level=True)
    return path
