"""Write a transaction's objects as one durable pack, and clear up after a writer that died."""

import filecmp
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha1
from pathlib import Path
from tempfile import SpooledTemporaryFile

from dulwich.object_format import SHA1
from dulwich.pack import pack_header_chunks, pack_object_header, write_pack_index

from t2a.store import disk
from t2a.store.errors import InUse
from t2a.store.git import refs
from t2a.store.git.objects import Objects, object_id
from t2a.store.git.refs import KEEP_MARK, make_folder, scratch_folder

_HEADER_SIZE = 12
_IN_MEMORY = 8 << 20
_BLOCK = 1 << 20
_HUGE = 1 << 20
"""Such an object is an import's, and is deflated lightly, since other writers wait meanwhile."""


class PackWriter:
    """Collects objects, which can be read back at once, and installs them as one pack."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._scratch = scratch_folder(objects.git_dir)
        self._body = SpooledTemporaryFile(_IN_MEMORY, dir=self._scratch)  # noqa: SIM115
        self._checksum = b""
        self._entries: dict[bytes, tuple[int, int]] = {}
        """The offset in the pack and the CRC of each object."""
        make_folder(self._scratch)

    def add(self, kind: int, body: bytes) -> bytes:
        sha = object_id(kind, body)
        if sha not in self._entries:
            self.add_packed(sha, bytes(pack_object_header(kind, None, len(body), SHA1)) + _deflated(body))
        return sha

    def add_packed(self, sha: bytes, entry: bytes) -> None:
        """Add an object as a pack holds it: its header and its deflated content."""
        if sha not in self._entries:
            self._entries[sha] = (_HEADER_SIZE + self._body.seek(0, os.SEEK_END), zlib.crc32(entry))
            self._body.write(entry)

    def read(self, sha: bytes) -> bytes:
        """An object given to `add`, or one that the repository already has."""
        if sha not in self._entries:
            return self._objects.read(sha)
        self._body.seek(self._entries[sha][0] - _HEADER_SIZE)
        while self._body.read(1)[0] & 0x80:
            pass
        inflater, parts = zlib.decompressobj(), []
        while not inflater.eof:
            parts.append(inflater.decompress(self._body.read(4096)))
        return b"".join(parts)

    def chunks(self) -> Iterator[bytes]:
        """Return the pack's bytes."""
        self._body.seek(0)
        checksum = sha1(usedforsecurity=False)
        pending = b"".join(pack_header_chunks(len(self._entries))) + self._body.read(_BLOCK)
        for block in iter(partial(self._body.read, _BLOCK), b""):
            checksum.update(pending)
            yield pending
            pending = block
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
            disk.write_file(f"{draft}.keep", [KEEP_MARK], durable=False)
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
        """Yield the pack's index. It holds the pack's checksum, so `chunks` must have been read."""
        file = io.BytesIO()
        entries = [(sha, offset, crc) for sha, (offset, crc) in sorted(self._entries.items())]
        write_pack_index(file, entries, self._checksum, version=2)
        yield file.getvalue()

    def close(self) -> None:
        self._body.close()


class CopiedPack(PackWriter):
    """Installs a pack that stock Git has indexed, as it is."""

    def __init__(self, objects: Objects, pack: Path) -> None:
        super().__init__(objects)
        self._pack, self._checksum = pack, bytes.fromhex(pack.stem.removeprefix("pack-"))

    def chunks(self) -> Iterator[bytes]:
        return blocks_of(self._pack)

    def _index(self) -> Iterator[bytes]:
        return blocks_of(self._pack.with_suffix(".idx"))


def blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK), b"")


def _put(draft: str, path: str) -> None:
    """Rename a draft into place. A pack is named for its content, so an open one may be this very one."""
    try:
        os.replace(draft, path)
    except PermissionError:
        if os.path.isfile(path) and filecmp.cmp(draft, path, shallow=False):
            disk.remove(draft)
        else:
            disk.replace(draft, path)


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
    refs.clear_abandoned_lock(git_dir, commit)
    # A complete pack stays even if no ref reached it: while it was kept, `git gc` may have dropped
    # other copies of the objects in it.
    if not keep.with_suffix(".idx").exists():
        disk.remove(keep.with_suffix(".pack"))
    elif not refs.has_branch(git_dir):
        return  # Until there is a branch, this file is what tells a failed first write from a lost history.
    disk.remove(keep)
