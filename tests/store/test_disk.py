"""What differs between systems. macOS's call is played by a stand-in, so that this runs on any POSIX one."""

import errno
import os
import stat

import pytest

from support.ledgers import open_ledger, tasks_in_git, write_task
from t2a.store import StoreError, disk

F_FULLFSYNC = 51


@pytest.fixture
def as_macos(home, monkeypatch):
    """Gives a function that writes a task, with `flush` in the place of F_FULLFSYNC."""
    fcntl = pytest.importorskip("fcntl", reason="needs POSIX's fcntl")

    def write(flush):
        with monkeypatch.context() as patch:
            patch.setattr("sys.platform", "darwin")
            patch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
            patch.setattr(fcntl, "fcntl", flush)
            write_task(ledger, "second")

    with open_ledger(home) as ledger:
        write_task(ledger, "first")
        yield write


def test_macos_empties_the_drives_cache_before_each_rename_and_the_acknowledgement(as_macos, monkeypatch):
    steps = []
    for name in ("fsync", "replace"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, name=name, real=real: steps.append(name) or real(*a))
    as_macos(lambda _, command: steps.append({F_FULLFSYNC: "FULL"}[command]))
    assert " ".join(steps) == "fsync fsync fsync FULL replace replace fsync FULL replace fsync FULL"


def failing(number):
    def flush(*_):
        raise OSError(number, os.strerror(number))

    return flush


def test_a_macos_volume_without_a_full_flush_will_do_but_a_failed_flush_will_not(as_macos, home):
    with pytest.raises(StoreError, match="check the disk"):
        as_macos(failing(errno.EIO))
    assert tasks_in_git(home) == {"first"}
    as_macos(failing(errno.ENOTSUP))
    assert tasks_in_git(home) == {"first", "second"}


def test_a_read_only_file_such_as_gits_packs_can_be_replaced_and_removed(tmp_path):
    for name in ("replaced", "removed"):
        disk.write_file(tmp_path / name, [b"old"], mode=stat.S_IREAD)
    disk.replace_file(tmp_path / "replaced", b"new")
    disk.remove(tmp_path / "removed")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_files_written_together_all_go_if_one_fails_but_not_the_one_in_the_way(tmp_path):
    (tmp_path / "taken").write_bytes(b"mine")
    with pytest.raises(FileExistsError):
        disk.write_files({str(tmp_path / name): [b"new"] for name in ("free", "taken")})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
