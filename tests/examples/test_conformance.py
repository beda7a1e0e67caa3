import json
import shutil

import pytest

from support import ROOT
from support.commands import t2a

FIXTURES = ROOT / "examples" / "conformance"
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())


def test_every_fixture_has_an_expected_result():
    assert {folder.relative_to(FIXTURES).as_posix() for folder in FIXTURES.glob("*/*")} == EXPECTED.keys()


@pytest.mark.parametrize("options", [(), ("--no-record",)], ids=["recorded", "plain"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_capsule_gets_its_expected_verdict(home, name, options):
    result = t2a("validate", shutil.copytree(FIXTURES / name, "capsule"), "--json", *options)
    violations = [
        {key: found[key] for key in ("check", "code", "path")} for found in result.json["violations"]
    ]
    assert {"status": result.json["status"], "exit": result.code, "violations": violations} == EXPECTED[name]
