"""Apply proposals' hunks to files, and write the diff for `git apply`. Pure: the caller reads the files."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import diff_bytes
from difflib import unified_diff as line_diff
from typing import NamedTuple

from t2a.capsule.protocol.decoding import exact_encoding
from t2a.constraints.files.facts import kind_of, sha256_of
from t2a.constraints.files.scopes import relative_path
from t2a.constraints.model.records import CREATE, DELETE, PatchHunk
from t2a.store.format.event import Json


class PatchError(ValueError):
    """A hunk does not fit the file as given."""


class UpstreamEdit(NamedTuple):
    """What one upstream task does to one file. A hash is None for an absent file, and empty if unknown."""

    task_id: str
    hunks: list[PatchHunk]
    before: str | None
    after: str | None


def unified_diff(
    hunks: Sequence[PatchHunk], originals: Mapping[str, bytes | None], *, subfolder: str = ""
) -> bytes:
    """Make the diff, as bytes since it may hold CRs. `originals` maps each path to its bytes, or None.

    `subfolder` leads from the top of the Git checkout to the workspace, and ends in a slash.
    """
    diffs = [
        b"".join(_file_diff(path, originals[path], after, subfolder))
        for path, after in patched_files(hunks, originals).items()
    ]
    # Git would take the names that follow a bare heading for a part of it.
    return b"".join(sorted(diffs, key=lambda diff: b"\n@@ " not in diff))


def patched_files(hunks: Sequence[PatchHunk], files: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    """Apply hunks to files, and return those that they name. None stands for an absent file."""
    by_path: dict[str, list[PatchHunk]] = {}
    for hunk in hunks:
        path = relative_path(hunk.path)
        if path is None or path not in files:
            raise PatchError(f"{hunk.path!r} is not a file of the workspace, so it cannot be patched.")
        by_path.setdefault(path, []).append(hunk)
    return {path: patched(files[path], own) for path, own in by_path.items()}


def patched(original: bytes | None, hunks: Sequence[PatchHunk]) -> bytes | None:
    """Apply one file's hunks as the gate counts them: in order, and with LF and CRLF alike."""
    content = original
    try:
        for hunk in hunks:
            kind = kind_of(hunk, exists=content is not None)
            if content is None and kind == CREATE:
                content = hunk.new_text.encode()
            elif content is None or kind == CREATE:
                raise PatchError(f"{hunk.path} has changed since the patch was planned. Ask for a new plan.")
            elif kind == DELETE:
                content = None
            else:
                encoding = exact_encoding(content)
                # Either way, every byte that no hunk touches comes back.
                codec = encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"
                content = _replace(content.decode(*codec), hunk).encode(*codec)
    except UnicodeError:
        raise PatchError(f"{hunks[0].path} or its patch is not valid text. Ask for a new plan.") from None
    return content


def edits_by_path(earlier_results: Sequence[Json]) -> dict[str, list[UpstreamEdit]]:
    """List what a graph node's upstream tasks do to each file, in order."""
    edits: dict[str, list[UpstreamEdit]] = {}
    for result in earlier_results:
        hunks = list(map(PatchHunk.model_validate, result["patch_hunks"]))
        for path, hashes in result.get("sha256", {}).items():
            own = [hunk for hunk in hunks if relative_path(hunk.path) == path]
            edits.setdefault(path, []).append(UpstreamEdit(result["task_id"], own, **hashes))
    return edits


def after_edits(content: bytes | None, edits: Sequence[UpstreamEdit]) -> bytes | None:
    """Apply those of the edits that the file does not have yet. Raises PatchError if two of them clash."""
    digest, pending = sha256_of(content), []
    is_untouched = digest == edits[0].before
    for edit in reversed(edits):  # Follow the hashes back over those that were applied.
        if edit.after == digest and not is_untouched:
            digest = edit.before
        else:
            pending.append(edit)
    for edit in reversed(pending):
        if not is_untouched and sha256_of(content) != edit.before and _looks_applied(content, edit):
            continue
        try:
            content = patched(content, edit.hunks)
        except PatchError:
            # Otherwise someone has worked on the file since, and their version stands.
            if digest == edits[0].before and not _looks_applied(content, edit):
                raise PatchError(
                    f"The patch of {edit.task_id} clashes with another upstream patch in "
                    f"{edit.hunks[0].path}. Make one of those nodes depend on the other."
                ) from None
    return content


def _looks_applied(content: bytes | None, edit: UpstreamEdit) -> bool:
    if content is None:
        return edit.after is None
    text = content.decode(errors="replace").replace("\r\n", "\n")
    pairs = ([part.replace("\r\n", "\n") for part in (hunk.old_text, hunk.new_text)] for hunk in edit.hunks)
    return edit.after is not None and all(
        new in text and (old in new or old not in text) for old, new in pairs
    )


def _replace(text: str, hunk: PatchHunk) -> str:
    old, new = (part.replace("\r\n", "\n").split("\n") for part in (hunk.old_text, hunk.new_text))
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, old)))
    match = pattern.search(text)
    if not hunk.old_text or not match or pattern.search(text, match.start() + 1):
        raise PatchError(f"The old text of a hunk is not in {hunk.path} exactly once. Ask for a new plan.")
    # New lines end as the line that they replace does, or else as the one before it.
    line_end = max(text.find("\n", match.start()), text.rfind("\n", 0, match.start()))
    newline = "\r\n" if line_end > 0 and text[line_end - 1] == "\r" else "\n"
    return text[: match.start()] + newline.join(new) + text[match.end() :]


def _file_diff(path: str, before: bytes | None, after: bytes | None, subfolder: str) -> Iterator[bytes]:
    if before == after:
        return
    # Git reads the paths under a `diff --git` line from the top of the checkout, and others from where it
    # runs. Only that line can stand for an empty file.
    if not subfolder or not (before or after):
        yield b"diff --git %s %s\n" % (_quoted(f"a/{subfolder}{path}"), _quoted(f"b/{subfolder}{path}"))
        if before is None or after is None:
            yield b"%s file mode 100644\n" % (b"new" if before is None else b"deleted")
    old_name, new_name = (
        b"/dev/null" if content is None else _quoted(f"{side}/{path}") + b"\t" * (" " in path)
        for side, content in (("a", before), ("b", after))
    )
    # Git ends lines at LF alone, where splitlines would also end them at CR.
    old_lines, new_lines = io.BytesIO(before or b"").readlines(), io.BytesIO(after or b"").readlines()
    for line in diff_bytes(line_diff, old_lines, new_lines, old_name, new_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    """Quote a file's name only where Git requires it, so that letters of any script stay readable."""
    raw = name.encode("utf-8", "surrogateescape")
    return b'"%s"' % raw.replace(b'"', b'\\"') if b'"' in raw else raw
