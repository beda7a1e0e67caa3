"""Durable writes and the writer lock: the store's only calls that differ between operating systems."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from t2a.store.errors import InUse, Locked

T = TypeVar("T")
AnyPath = str | Path
LOCK_TIMEOUT = 60.0
IN_USE_PATIENCE = 5.0
"""How long Windows waits for another program, such as a reader or a virus scanner, to close a file."""
_BINARY: int = getattr(os, "O_BINARY", 0)
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)


def write_file(path: AnyPath, chunks: Iterable[bytes], *, durable: bool = True, mode: int = 0o666) -> None:
    """Create a file that must not exist yet. A failed write removes it again."""
    write_files({os.fspath(path): chunks}, durable=durable, mode=mode)


def write_files(files: Mapping[str, Iterable[bytes]], *, durable: bool = True, mode: int = 0o666) -> None:
    """Create several files as `write_file` does. They go to the disk side by side, which halves the wait."""
    made: dict[str, int] = {}
    try:
        try:
            for path, chunks in files.items():
                made[path] = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
                for chunk in chunks:
                    rest = memoryview(chunk)
                    while rest:
                        rest = rest[os.write(made[path], rest) :]
                if durable and len(files) > 1:
                    _start_writing(made[path])
            if durable:
                sync(*made.values())
        finally:
            for descriptor in made.values():
                os.close(descriptor)
    except BaseException:
        for path in made:
            remove(path)
        raise


def _start_writing(descriptor: int) -> None:
    """Hint that a file should go to the disk, without waiting for it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def sync(*descriptors: int) -> None:
    """Return when these files of one disk would outlast a power cut."""
    for descriptor in descriptors:
        os.fsync(descriptor)
    if sys.platform == "darwin":  # There `fsync` stops at the drive's own cache. This empties all of that.
        import fcntl

        try:
            fcntl.fcntl(descriptors[-1], fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise


def read_file(path: AnyPath) -> bytes:
    """Read a file that another process may be replacing just now."""

    def read() -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()

    try:
        return _patiently(read, path)
    except FileNotFoundError:
        # Windows does not tell a missing folder from a file that stands in its place.
        if sys.platform == "win32" and (file := next(filter(os.path.isfile, Path(path).parents), None)):
            raise NotADirectoryError(errno.ENOTDIR, "Not a directory", str(file)) from None
        raise


def read_or_empty(path: Path) -> bytes:
    """Read a file whose absence is no fault. One that cannot be read counts as empty."""
    with suppress(OSError):
        return path.read_bytes()
    return b""


def replace(source: AnyPath, target: AnyPath) -> None:
    """Rename over whatever is there."""
    _patiently(lambda: os.replace(source, target), target, changes=True)


def replace_file(
    path: Path, data: bytes | Iterable[bytes], *, durable: bool = False, mode: int = 0o666
) -> None:
    """Put a whole file in place at once. A symlink there is replaced, never written through."""
    temporary = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.tmp")
    write_file(temporary, [data] if isinstance(data, bytes) else data, durable=durable, mode=mode)
    try:
        replace(temporary, path)
    except OSError:
        remove(temporary)
        raise
    if durable:
        sync_folder(path.parent)


def publish_new(draft: AnyPath, path: AnyPath) -> None:
    """Give a durable file a name that must not exist yet, so that nobody sees it half written."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # Some file systems have no hard links.
        write_file(path, [read_file(draft)])


def remove(path: AnyPath, *, wait: bool = True) -> None:
    with suppress(FileNotFoundError):
        _patiently(lambda: os.unlink(path), path, changes=True, wait=wait)


def _patiently(act: Callable[[], T], path: AnyPath, *, changes: bool = False, wait: bool = True) -> T:
    """Retry a file operation on Windows, which neither replaces nor deletes an open or read-only file."""
    if sys.platform == "win32":
        deadline = time.monotonic() + IN_USE_PATIENCE * wait
        while True:
            try:
                return act()
            except PermissionError as error:
                if os.path.isdir(path):
                    raise IsADirectoryError(errno.EISDIR, "Is a directory", os.fspath(path)) from error
                with suppress(OSError):
                    if changes and not os.lstat(path).st_mode & stat.S_IWRITE:
                        os.chmod(path, stat.S_IWRITE)
                        return act()
                if time.monotonic() >= deadline:
                    raise InUse(errno.EACCES, "Another program has it open", os.fspath(path)) from error
            time.sleep(0.005)
    return act()


def remove_tree(path: Path) -> None:
    """Remove a file or a folder, if it is there, even where it was made read-only. Links are not followed."""
    if path.is_dir() and not path.is_symlink():
        if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(path, 0o700)
        for name in () if _is_junction(path) else os.listdir(path):
            remove_tree(path / name)
        os.rmdir(path)
        return
    remove(path)


def _is_junction(folder: Path) -> bool:
    """Windows' other kind of link, which Python takes for a plain folder."""
    return getattr(folder.lstat(), "st_reparse_tag", 0) == 0xA0000003


def make_private(folder: Path) -> None:
    """Make a folder that only its owner can enter. On Windows, Python does so from 3.11.10 and 3.12.4."""
    os.makedirs(folder, 0o700, exist_ok=True)


def sync_folder(folder: AnyPath) -> None:
    """Make renames into a folder durable."""
    if sys.platform == "win32":
        _flush_windows_folder(folder)
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:  # Some network file systems lack it.
            raise
    finally:
        os.close(descriptor)


if sys.platform == "win32":

    def _flush_windows_folder(folder: AnyPath) -> None:
        """Have NTFS write out its journal for a folder, which `os.open` cannot open."""
        import ctypes

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateFileW.restype = ctypes.c_ssize_t
        write, share_all, existing, folders_too = 0x40000000, 7, 3, 0x02000000
        handle = kernel.CreateFileW(os.fspath(folder), write, share_all, None, existing, folders_too, None)
        is_done = handle != -1 and kernel.FlushFileBuffers(ctypes.c_void_p(handle))
        code = ctypes.get_last_error()
        if handle != -1:
            kernel.CloseHandle(ctypes.c_void_p(handle))
        # Invalid function, access denied, sharing violation, not supported and invalid parameter.
        if not is_done and code not in (1, 5, 32, 50, 87):
            raise ctypes.WinError(code)


@contextmanager
def exclusive_lock(path: Path, timeout: float | None = None) -> Iterator[None]:
    """Hold a lock that the operating system releases however the process ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        timeout = LOCK_TIMEOUT if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise Locked(path.parent, timeout)
            time.sleep(0.003)
        yield
    finally:
        if sys.platform == "win32":  # Closing alone frees it only after a while.
            import msvcrt

            with suppress(OSError):
                msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        import msvcrt

        with suppress(OSError):  # Which error stands for "held" depends on the C runtime.
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
    else:
        import fcntl

        with suppress(BlockingIOError, PermissionError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
