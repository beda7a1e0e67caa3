"""Turn a proposal's hunks into a diff for `git apply`. Pure: the caller reads the files."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from difflib import diff_bytes
from difflib import unified_diff as line_diff

from t2a.constraints.records import PatchHunk
from t2a.constraints.scopes import relative_path


class PatchError(ValueError):
    """A hunk does not fit the file as given."""


def unified_diff(hunks: Sequence[PatchHunk], originals: Mapping[str, bytes]) -> bytes:
    """`originals` maps each hunk's path to the file's bytes. Print the result as bytes, CRs and all."""
    files = {relative_path(path): data for path, data in originals.items()}
    by_path: dict[str, list[PatchHunk]] = {}
    for hunk in hunks:
        path = relative_path(hunk.path)
        if path is None or path not in files:
            raise PatchError(f"{hunk.path!r} is not a file of the workspace, so it cannot be patched.")
        by_path.setdefault(path, []).append(hunk)
    return b"".join(
        line
        for path, own in by_path.items()
        for line in _file_diff(path, files[path], _patched(files[path], own))
    )


def _patched(original: bytes, hunks: Sequence[PatchHunk]) -> bytes:
    digest = hashlib.sha256(original).hexdigest()
    data = original
    for hunk in hunks:
        if hunk.expected_sha256 and hunk.expected_sha256.lower() != digest:
            raise PatchError(f"{hunk.path} has changed since the patch was planned. Ask for a new plan.")
        old, new = (text.encode("utf-8", "replace") for text in (hunk.old_text, hunk.new_text))
        # Agents write LF whatever the file has.
        if b"\r" not in old and b"\r\n" in data and (old not in data or b"\n" not in old):
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        at = data.find(old)
        if at < 0 or not old or data.find(old, at + 1) >= 0:
            raise PatchError(
                f"The old text of a hunk is not in {hunk.path} exactly once. Ask for a new plan."
            )
        data = data[:at] + new + data[at + len(old) :]
    return data


def _file_diff(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    if before == after:
        return
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s\n" % (old_name, new_name)
    # Git ends lines at LF alone, where splitlines would also end them at CR.
    old_lines, new_lines = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    end_of_name = b"\t" * (" " in path)
    for line in diff_bytes(line_diff, old_lines, new_lines, old_name + end_of_name, new_name + end_of_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    """Git needs quotes for few characters; letters of any script stay readable."""
    raw = name.encode("utf-8", "surrogateescape")
    return b'"%s"' % raw.replace(b'"', b'\\"') if b'"' in raw else raw
