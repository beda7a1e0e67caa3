"""Put whole packs end to end, holding no more than their indexes in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from heapq import merge
from struct import iter_unpack

from t2a.store import disk
from t2a.store.git.objects import Objects
from t2a.store.git.pack_reader import INDEX_V2, NAMES_START
from t2a.store.git.pack_writer import HEADER_SIZE, PackWriter


class JoinedPacks(PackWriter):
    def __init__(self, objects: Objects, stems: Sequence[str], ids: bytes, crcs_and_offsets: bytes) -> None:
        super().__init__(objects)
        self._stems, self._ids, self._crcs_and_offsets = stems, ids, crcs_and_offsets

    @classmethod
    def of(cls, objects: Objects, stems: Sequence[str]) -> JoinedPacks | None:
        """None if an index is of another kind, if they come to 2 GB, or if two hold the same object.

        A pack may not hold an object twice, and leaving one out would shift the bases of deltas.
        """
        listings, shift = [], 0
        for stem in stems:
            index = disk.read_file(f"{stem}.idx")
            count = int.from_bytes(index[NAMES_START - 4 : NAMES_START])
            if not index.startswith(INDEX_V2) or len(index) != NAMES_START + 28 * count + 40:
                return None
            listings.append(_listing(memoryview(index)[NAMES_START:-40], count, shift))
            shift += os.path.getsize(f"{stem}.pack") - HEADER_SIZE - 20
        if shift + HEADER_SIZE >= 1 << 31:
            return None
        ids, crcs, offsets = bytearray(), bytearray(), bytearray()
        for sha, crc, offset in merge(*listings):
            if ids.endswith(sha):
                return None
            ids += sha
            crcs += crc
            offsets += offset.to_bytes(4)
        return cls(objects, stems, bytes(ids), bytes(crcs + offsets))

    def chunks(self) -> Iterator[bytes]:
        return self._sealed(len(self._ids) // 20, self._blocks())

    def _blocks(self) -> Iterator[bytes]:
        for stem in self._stems:
            with open(f"{stem}.pack", "rb") as file:
                end = file.seek(-20, os.SEEK_END)
                for start in range(file.seek(HEADER_SIZE), end, 1 << 20):
                    yield file.read(min(1 << 20, end - start))

    def _index(self) -> Iterator[bytes]:
        yield self._index_of(self._ids, self._crcs_and_offsets)


def _listing(tables: memoryview, count: int, shift: int) -> Iterator[tuple[bytes, bytes, int]]:
    """Each object's id, CRC and new offset, in order."""
    ids, crcs, offsets = tables[: 20 * count], tables[20 * count : 24 * count], tables[24 * count :]
    rows = zip(iter_unpack("20s", ids), iter_unpack("4s", crcs), iter_unpack(">I", offsets), strict=True)
    return ((sha, crc, offset + shift) for (sha,), (crc,), (offset,) in rows)
