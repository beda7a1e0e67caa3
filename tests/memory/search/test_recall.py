import json
import runpy

import pytest

from support import ROOT, shared_case


@pytest.mark.parametrize(("keywords", "floor"), [(False, 0.68), (True, 0.72)])
def test_recall_on_locomo_stays_above_its_floor(keywords, floor):
    conversations = json.loads(shared_case("locomo.json").read_bytes())
    hit_rate = runpy.run_path(str(ROOT / "benchmarks" / "recall.py"))["hit_rate"]
    assert hit_rate(conversations, keywords=keywords) >= floor
