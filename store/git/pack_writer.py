"""Write a transaction's objects as one durable pack, and clear up after a writer that died."""

from __future__ import annotations

import filecmp
import io
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from hashlib import sha1
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from dulwich.object_format import SHA1
from dulwich.pack import pack_header_chunks, pack_object_header, write_pack_index

from t2a.store import disk
from t2a.store.errors import InUse
from t2a.store.git import refs
from t2a.store.git.objects import BLOB, COMMIT, TREE, Objects, object_id
from t2a.store.git.refs import KEEP_MARK, make_folder, scratch_folder

HEADER_SIZE = 12
_IN_MEMORY = 8 << 20
_HUGE = 1 << 20
"""Such an object is an import's, and is deflated lightly, since other writers wait meanwhile."""
_STORED = {TREE: 4096, COMMIT: 512, BLOB: 1024}
"""Up to these sizes an object is largely ids, and takes longer to deflate than to write. `gc` deflates it."""


class PackWriter:
    """Collects objects, which can be read back at once, and installs them as one pack."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._scratch = scratch_folder(objects.git_dir)
        self._body: BinaryIO = io.BytesIO()
        self._size = 0
        self._checksum = b""
        self._entries: dict[bytes, tuple[int, int]] = {}
        """The offset in the pack and the CRC of each object."""
        make_folder(self._scratch)

    def add(self, kind: int, body: bytes) -> bytes:
        sha = object_id(kind, body)
        if sha not in self._entries:
            if len(body) <= _STORED.get(kind, 0):
                entry = _stored_header(kind, len(body)) + body + zlib.adler32(body).to_bytes(4)
            else:
                entry = _header(kind, len(body)) + _deflated(body)
            self._entries[sha] = (HEADER_SIZE + self._size, zlib.crc32(entry))
            self._append(entry)
        return sha

    def _append(self, entries: bytes) -> None:
        if self._size > _IN_MEMORY and isinstance(self._body, io.BytesIO):
            held = self._body.getvalue()
            self._body = open(f"{self._scratch}/body-{os.urandom(8).hex()}", "w+b")  # noqa: SIM115
            self._body.write(held)
        self._size += self._body.write(entries)

    def read(self, sha: bytes) -> bytes:
        """An object given to `add`, or one that the repository already has."""
        if sha not in self._entries:
            return self._objects.read(sha)
        self._body.seek(self._entries[sha][0] - HEADER_SIZE)
        while self._body.read(1)[0] & 0x80:
            pass
        inflater, parts = zlib.decompressobj(), []
        while not inflater.eof:
            parts.append(inflater.decompress(self._body.read(4096)))
        self._body.seek(0, os.SEEK_END)
        return b"".join(parts)

    def chunks(self) -> Iterator[bytes]:
        """The pack's bytes."""
        self._body.seek(0)
        return self._sealed(len(self._entries), iter(partial(self._body.read, 1 << 20), b""))

    def _sealed(self, count: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
        checksum = sha1(usedforsecurity=False)
        pending = b"".join(pack_header_chunks(count))
        for block in blocks:
            pending += block
            if len(pending) > 1 << 20:
                checksum.update(pending)
                yield pending
                pending = b""
        checksum.update(pending)
        self._checksum = checksum.digest()
        yield pending + self._checksum

    @contextmanager
    def installed(self, commit: str = "", ref_draft: str | None = None) -> Iterator[str]:
        """Make the pack durable, and yield its name while a `.keep` file shields it from `git gc`.

        Until a ref names `commit`, Git takes the pack for garbage. Move the ref inside this block.
        `ref_draft` is a file to write `commit` to, which then shares the pack's wait for the disk, and
        serves as the `.keep` too.
        """
        draft, folder = f"{self._scratch}/pack-{os.urandom(8).hex()}", self._objects.pack_folder
        files: dict[str, Iterable[bytes]] = {f"{draft}.pack": self.chunks(), f"{draft}.idx": self._index()}
        if not ref_draft:
            disk.write_file(f"{draft}.keep", [KEEP_MARK + commit.encode()], durable=False)
        disk.write_files(files | ({ref_draft: [f"{commit}\n".encode()]} if ref_draft else {}))

        name = f"pack-{self._checksum.hex()}"
        make_folder(str(folder))
        if ref_draft:
            with suppress(FileExistsError):
                disk.publish_new(ref_draft, f"{folder}/{name}.keep")
        # The index goes last: Git sees a pack through it, and deletes one that has no pack.
        for extension in (".pack", ".idx") if ref_draft else (".keep", ".pack", ".idx"):
            _put(draft + extension, f"{folder}/{name}{extension}")
        disk.sync_folder(folder)
        yield name
        with suppress(OSError):  # The work is done; `recover` removes what stays.
            os.unlink(f"{folder}/{name}.keep")

    def _index(self) -> Iterator[bytes]:
        """Git's version 2. dulwich writes it a number at a time, which took a tenth of a transaction."""
        ids = sorted(self._entries)
        offsets, crcs = zip(*map(self._entries.__getitem__, ids), strict=True) if ids else ((), ())
        if self._size + HEADER_SIZE >= 1 << 31:  # Such offsets need a further table.
            file = io.BytesIO()
            write_pack_index(file, list(zip(ids, offsets, crcs, strict=True)), self._checksum, version=2)
            yield file.getvalue()
            return
        yield self._index_of(b"".join(ids), struct.pack(f">{2 * len(ids)}I", *crcs, *offsets))

    def _index_of(self, ids: bytes, crcs_and_offsets: bytes) -> bytes:
        counts = [0] * 256
        for first in ids[::20]:
            counts[first] += 1
        head = struct.pack(">4sI256I", b"\xfftOc", 2, *accumulate(counts))
        body = b"".join([head, ids, crcs_and_offsets, self._checksum])
        return body + sha1(body, usedforsecurity=False).digest()

    def close(self) -> None:
        self._body.close()
        if name := getattr(self._body, "name", None):
            disk.remove(name)


def _put(draft: str, path: str) -> None:
    """A pack is named for its content, so one that someone has open may be this very one."""
    try:
        os.replace(draft, path)
    except PermissionError:
        if os.path.isfile(path) and filecmp.cmp(draft, path, shallow=False):
            disk.remove(draft)
        else:
            disk.replace(draft, path)


@lru_cache(maxsize=4096)
def _header(kind: int, size: int) -> bytes:
    return bytes(pack_object_header(kind, None, size, SHA1))


@lru_cache(maxsize=4096)
def _stored_header(kind: int, size: int) -> bytes:
    """With that of one stored block, which spares setting zlib up."""
    return _header(kind, size) + struct.pack("<3sHH", b"\x78\x01\x01", size, size ^ 0xFFFF)


def _deflated(body: bytes) -> bytes:
    # A window no larger than the object saves most of zlib's set-up time.
    window = min(15, max(9, len(body).bit_length()))
    level = 6 if len(body) < _HUGE else 1
    compressor = zlib.compressobj(level, zlib.DEFLATED, window, window - 7)
    return compressor.compress(body) + compressor.flush()


def recover(git_dir: Path) -> None:
    """Remove what a failed write left behind. Needs the writer lock."""
    scratch, folder = scratch_folder(git_dir), f"{git_dir}/objects/pack"
    with suppress(FileNotFoundError):
        for name in os.listdir(scratch):
            with suppress(IsADirectoryError, PermissionError):
                disk.remove(f"{scratch}/{name}", wait=False)
    with suppress(FileNotFoundError):
        files = set(os.listdir(folder))
        for name in files:
            if name.endswith(".keep"):
                _release(git_dir, Path(folder, name))
            elif name.endswith(".idx") and name[:-4] + ".pack" not in files:
                _remove_if_orphaned(Path(folder, name))


def _remove_if_orphaned(index: Path) -> None:
    if index.name.startswith("pack-") and not index.with_suffix(".pack").exists():
        with suppress(InUse):  # It must not hold up a write; the next one tries again.
            disk.remove(index, wait=False)


def _release(git_dir: Path, keep: Path) -> None:
    commit = refs.commit_kept_for(keep.read_bytes())
    if commit is None:
        return
    refs.clear_abandoned_lock(git_dir, [commit] if commit else [])
    # A complete pack stays even if no ref reached it: while it was kept, `git gc` may have dropped
    # other copies of the objects in it.
    if not keep.with_suffix(".idx").exists():
        disk.remove(keep.with_suffix(".pack"))
    elif not refs.has_branch(git_dir):
        return  # Until there is a branch, this file is what tells a failed first write from a lost history.
    disk.remove(keep)
