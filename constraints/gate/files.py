"""Checks on the files that a proposal cites or would change."""

import re
from collections.abc import Iterator
from itertools import chain

from t2a.constraints.files.citations import (
    cited_paths,
    is_empty_label,
    is_hearsay,
    last_cited_line,
    names_a_file,
    top_level_mentions,
)
from t2a.constraints.files.facts import kind_of
from t2a.constraints.files.scopes import in_scope, relative_path
from t2a.constraints.gate.registry import Finding, Submission, gate_check, invariant
from t2a.constraints.language.folding import is_placeholder, quote
from t2a.constraints.model.records import CREATE, DELETE, PATCH_KINDS, REPLACE, PatchHunk, TaskSpec
from t2a.constraints.model.violation import pointer

_MOST_KIB = {"old_text": 8, "new_text": 16}


@gate_check("evidence", version="2")
def evidence(submission: Submission) -> Iterator[Finding]:
    task, proposal, _ = submission
    items = [item for item in proposal.evidence if not is_placeholder(item) and not is_empty_label(item)]
    if not items:
        yield Finding("none", "/evidence", "Cite a file that you read, or add a `note:` on what you saw.")
    elif all(map(is_hearsay, items)):
        yield Finding("hearsay", "/evidence", "The user's word is not evidence. Add what you checked.")
    if task.requires_evidence_provenance and not proposal.evidence_provenance:
        message = "This task requires the path and SHA-256 of each file that you cite."
        yield Finding("missing_provenance", "/evidence_provenance", message)
    yield from _cited_files(submission)
    yield from _provenance(submission)


def _cited_files(submission: Submission) -> Iterator[Finding]:
    task, proposal, workspace = submission
    hashed = {relative_path(source.path) for source in proposal.evidence_provenance}
    for index, item in enumerate(proposal.evidence):
        for path in filter(names_a_file, cited_paths(item)):
            length = workspace.get("lines", {}).get(relative_path(path))
            if length is not None and (line := last_cited_line(item, path)) > length:
                message = f"{quote(path)} ends at line {length}, so it has no line {line}. Read it again."
                yield Finding("line_absent", pointer("evidence", index), message)
            elif _is_absent(submission, path):
                if length is None:  # Or else the patch creates it.
                    yield _absent(submission, pointer("evidence", index), path)
            elif task.requires_evidence_provenance and hashed and relative_path(path) not in hashed:
                message = f"Add {quote(path)} and its SHA-256 to evidence_provenance."
                yield Finding("missing_provenance", pointer("evidence", index), message)


def _provenance(submission: Submission) -> Iterator[Finding]:
    for index, source in enumerate(submission.proposal.evidence_provenance):
        at = pointer("evidence_provenance", index)
        if _is_absent(submission, source.path):
            yield _absent(submission, f"{at}/path", source.path)
        else:
            yield from _hash_faults(submission, source.path, source.sha256, f"{at}/sha256")


@gate_check("evidence_scope", version="2")
def evidence_scope(submission: Submission) -> Iterator[Finding]:
    task, proposal, _ = submission
    cited = [cited_paths(item) for item in proposal.evidence]
    placed = {
        re.split(r"[/\\]", path)[-1] for path in chain(*cited, proposal.proposed_scopes, task.allowed_scopes)
    }
    for index, item in enumerate(proposal.evidence):
        for path in cited[index] + [name for name in top_level_mentions(item) if name not in placed]:
            yield from _outside(task, path, pointer("evidence", index))
    for index, source in enumerate(proposal.evidence_provenance):
        yield from _outside(task, source.path, pointer("evidence_provenance", index, "path"))


@invariant("scope")
def scope(submission: Submission) -> Iterator[Finding]:
    for index, path in enumerate(submission.proposal.proposed_scopes):
        yield from _outside(submission.task, path, pointer("proposed_scopes", index))


def _patch_hunk_1(submission: Submission) -> Iterator[Finding]:
    """Judge hunks as version 1 did. It knew one kind of hunk, and not what exists after each."""
    task, proposal, workspace = submission
    hunks = [
        hunk if hunk.patch_kind == REPLACE else hunk.model_copy(update={"patch_kind": "unknown"})
        for hunk in proposal.patch_hunks
    ]
    proposal = proposal.model_copy(update={"patch_hunks": hunks})
    yield from patch_hunk(Submission(task, proposal, {**workspace, "exists": ()}))


@invariant("patch_hunk", _patch_hunk_1)
def patch_hunk(submission: Submission) -> Iterator[Finding]:
    task, proposal, workspace = submission
    if proposal.patch_hunks and proposal.proposal_kind != "patch_plan":
        message = "Only a patch_plan may have hunks. Change the kind or drop them."
        yield Finding("wrong_kind", "/patch_hunks", message)
    exists, occurrences = (dict(enumerate(workspace.get(fact, ()))) for fact in ("exists", "occurrences"))
    paths = [relative_path(hunk.path) or "" for hunk in proposal.patch_hunks]
    folders = {path[: slash.start()] for path in set(paths) for slash in re.finditer("/", path)}
    for index, hunk in enumerate(proposal.patch_hunks):
        at, kind = pointer("patch_hunks", index), kind_of(hunk, exists=exists.get(index))
        yield from _outside(task, hunk.path, f"{at}/path")
        if kind not in PATCH_KINDS:
            yield Finding("unknown_patch_kind", f"{at}/patch_kind", f"Use one of: {', '.join(PATCH_KINDS)}.")
        yield from _size_and_name_faults(hunk, at)
        if kind == CREATE:
            is_taken = exists.get(index) or paths[index] in workspace.get("unreadable", ())
            is_folder = paths[index] in folders
            yield from _creation_faults(submission, hunk, at, is_taken=is_taken, is_folder=is_folder)
            continue
        if kind == DELETE and hunk.new_text:
            yield Finding("needless_text", f"{at}/new_text", "Leave new_text empty to delete a file.")
        if kind != DELETE or hunk.old_text:
            yield from _old_text_faults(hunk, at, occurrences.get(index))
        # Facts from an earlier release do not say what exists after each hunk.
        if exists.get(index, not _is_absent(submission, hunk.path)) is False:
            yield _absent(submission, f"{at}/path", hunk.path)
        elif hunk.expected_sha256:
            yield from _hash_faults(submission, hunk.path, hunk.expected_sha256, f"{at}/expected_sha256")
    yield from _syntax_errors(submission, {path: index for index, path in enumerate(paths)})


def _syntax_errors(submission: Submission, last_hunks: dict[str, int]) -> Iterator[Finding]:
    for path, line in sorted(submission.workspace.get("syntax_errors", {}).items()):
        message = f"After the hunks, {quote(path)} has a syntax error at line {line}. Correct new_text."
        at = pointer("patch_hunks", last_hunks[path], "new_text") if path in last_hunks else "/patch_hunks"
        yield Finding("syntax_error", at, message)


def _creation_faults(
    submission: Submission, hunk: PatchHunk, at: str, *, is_taken: bool, is_folder: bool
) -> Iterator[Finding]:
    if hunk.old_text:
        yield Finding("needless_text", f"{at}/old_text", "Leave old_text empty to create a file.")
    if is_folder or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", hunk.path):
        message = "Give a name that has no control characters, and that no other hunk uses as a folder."
        yield Finding("not_a_file", f"{at}/path", message)
    elif is_taken:
        message = f"{quote(hunk.path)} exists already. Change it with text_replace, or choose another name."
        yield Finding("file_exists", f"{at}/path", _why_unreadable(submission, hunk.path) or message)


def _size_and_name_faults(hunk: PatchHunk, at: str) -> Iterator[Finding]:
    if re.search(r"[*?]|[/\\]$", hunk.path):
        yield Finding("not_a_file", f"{at}/path", "Name one file, not a folder or a glob.")
    for name, limit in _MOST_KIB.items():
        if len(getattr(hunk, name).encode("utf-8", "replace")) > limit * 1024:
            yield Finding("too_large", f"{at}/{name}", f"Keep {name} within {limit} KiB: split the hunk.")


def _old_text_faults(hunk: PatchHunk, at: str, occurrences: int | None) -> Iterator[Finding]:
    if not hunk.old_text:
        message = "Quote the text to replace, or a line to insert beside. For a new file, use create_file."
        yield Finding("empty_old_text", f"{at}/old_text", message)
    elif occurrences == 0:
        message = "The file does not have this text. Read the file again, and copy the text exactly."
        yield Finding("old_text_absent", f"{at}/old_text", message)
    elif occurrences and occurrences > 1:
        message = f"This text occurs {occurrences} times. Add the lines around it until it is unique."
        yield Finding("old_text_ambiguous", f"{at}/old_text", message)


def _outside(task: TaskSpec, path: str, at: str) -> Iterator[Finding]:
    if relative_path(path) is None:
        yield Finding("unsafe_path", at, f"{quote(path)} must be relative to the workspace, with no `..`.")
    elif not in_scope(path, task.allowed_scopes):
        allowed = quote(", ".join(task.allowed_scopes), 200)
        message = f"{quote(path)} is outside this task's scopes. Stay within {allowed}."
        yield Finding("outside_scope", at, message)


def _is_absent(submission: Submission, path: str) -> bool:
    return submission.workspace.get("sha256", {}).get(relative_path(path), "") is None


def _absent(submission: Submission, at: str, path: str) -> Finding:
    message = f"{quote(path)} is not in the workspace. Name a file that exists."
    return Finding("file_absent", at, _why_unreadable(submission, path) or message)


def _why_unreadable(submission: Submission, path: str) -> str:
    """Say why a file was not read although it is there, if the caller has told."""
    return str(submission.workspace.get("unreadable_because", {}).get(relative_path(path), ""))


def _hash_faults(submission: Submission, path: str, stated: str, at: str) -> Iterator[Finding]:
    stated = stated.lower().removeprefix("sha256:")
    actual = submission.workspace.get("sha256", {}).get(relative_path(path))
    if not re.fullmatch(r"[0-9a-f]{64}", stated):
        yield Finding("bad_hash", at, "Give the file's SHA-256 as 64 hexadecimal digits.")
    elif actual and actual != stated:
        yield Finding("stale_hash", at, f"{quote(path)} has a different hash. Read it again, and revise.")
