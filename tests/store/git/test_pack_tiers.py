import random
from contextlib import closing

import pytest

from support.ledgers import packs_of
from support.repository import git
from t2a.store.git import pack_tiers, refs
from t2a.store.git.objects import BLOB, Objects
from t2a.store.git.pack_writer import PackWriter


@pytest.fixture
def objects(home):
    refs.create_repository(home / "ledger.git")
    with closing(Objects(home / "ledger.git")) as opened:
        yield opened


def write_pack(objects, bodies):
    with closing(PackWriter(objects)) as writer:
        ids = [writer.add(BLOB, body) for body in bodies]
        with writer.installed():
            return dict(zip(ids, bodies, strict=True))


@pytest.mark.parametrize("shared", [[], [b"In every pack."]], ids=["apart", "overlapping"])
def test_merged_packs_hold_each_object_once_as_stock_git_reads_them(objects, home, shared):
    dice, stored = random.Random(1), {}
    for sizes in ([40], [300, 5000, 1 << 21], [1025] * 50):
        stored |= write_pack(objects, [*shared, *map(dice.randbytes, sizes)])
    pack_tiers.merge_all_packs(objects)
    [pack] = packs_of(home)
    listed = git(home, "verify-pack", "-v", pack).splitlines()
    assert sorted(line[:40] for line in listed if " blob " in line) == sorted(sha.hex() for sha in stored)
    assert {sha: objects.read(sha) for sha in stored} == stored


def test_a_corrupt_pack_is_left_as_it_is(objects, home):
    write_pack(objects, [b"Soon to be harmed."])
    [harmed] = packs_of(home)
    harmed.write_bytes(content := harmed.read_bytes().replace(b"harmed", b"HARMED"))
    sound = write_pack(objects, [b"One."]) | write_pack(objects, [b"Two."])
    pack_tiers.merge_all_packs(objects)
    assert (len(packs_of(home)), harmed.read_bytes()) == (2, content)
    assert {sha: objects.read(sha) for sha in sound} == sound
