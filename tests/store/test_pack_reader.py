import random
from contextlib import closing

import pytest

from support.repository import git
from t2a.store.objects import Objects, object_id


@pytest.mark.parametrize("offset_deltas", ["true", "false"])
def test_every_object_reads_as_stock_git_packed_it(memory, home, offset_deltas):
    dice = random.Random(1)
    for number in range(30):
        memory.add(f"Fact {number}: " + " ".join(str(dice.random()) for _ in range(dice.choice([1, 150]))))
    git(home, "-c", f"repack.useDeltaBaseOffset={offset_deltas}", "repack", "-adfq")
    listing = git(home, "cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(deltabase)").split()
    assert any(set(base) != {"0"} for base in listing[1::2])
    with closing(Objects(home / "ledger.git")) as objects:
        for sha in map(bytes.fromhex, listing[::2]):
            assert object_id(*objects.read_typed(sha)) == sha
