"""Read and replace a user's file so that only the edit shows: encoding, permissions and links all stay."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from t2a.capsule.protocol.decoding import decode_text, exact_encoding
from t2a.store import disk

_MARK = "\ufeff"


class BadFile(Exception):
    """Why a file must be left alone."""


class TextFile(NamedTuple):
    path: Path
    text: str | None
    """With its own line ends. None if there is no such file."""
    encoding: str = "utf-8"
    mark: str = ""

    def require_writable(self) -> None:
        target = Path(os.path.realpath(self.path))
        nearest = next(path for path in (target, *target.parents) if os.path.exists(path))
        if nearest != target and not nearest.is_dir():
            raise BadFile(f"{nearest} is a file, where a folder belongs. Move it.")
        if not os.access(nearest, os.W_OK):
            raise BadFile(f"{nearest} is read-only. Give yourself write access, outside any sandbox.")

    def replace(self, text: str, new_mode: int = 0o666) -> None:
        """Write the file in one step, so that a crash or a full disk leaves the old one."""
        target = Path(os.path.realpath(self.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        old = None if self.text is None else target.stat()
        temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
        mode = 0o600 if old else new_mode  # Settings may hold keys.
        try:
            disk.write_file(temporary, [(self.mark + text).encode(self.encoding)], mode=mode)
            if old:
                if sys.platform != "win32":
                    with suppress(PermissionError):
                        os.chown(temporary, old.st_uid, old.st_gid)
                os.chmod(temporary, stat.S_IMODE(old.st_mode))
            disk.replace(temporary, target)
        finally:
            disk.remove(temporary)


def read_file(path: Path) -> TextFile:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadFile("it is not a plain file. Move it away.")
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return TextFile(path, None)
    try:
        decode_text(data)
    except ValueError as error:
        raise BadFile(str(error)) from None
    encoding = exact_encoding(data)
    marked = data.decode(encoding)
    text = marked.lstrip(_MARK)
    return TextFile(path, text, encoding, marked[: len(marked) - len(text)])


def line_end_of(text: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
