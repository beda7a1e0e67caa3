"""Look at the real workspace once, and reduce it to facts that the ledger keeps for `verify`."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from t2a.agents.ask.records import committed_proposal, question_of
from t2a.agents.files.patches import PatchError, patched_files, unified_diff
from t2a.agents.files.scoped import PathRefused, ScopedWorkspace
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.tools.case import Case
from t2a.capsule.tools.task import OBSERVED_TEXT
from t2a.constraints.files.facts import sha256_of, workspace_facts, workspace_paths
from t2a.constraints.files.scopes import relative_path
from t2a.constraints.model.parsing import read_proposal
from t2a.constraints.model.records import AgentProposal, PatchHunk
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

MAX_CITED_BYTES = 64 << 20
MAX_RECORDED_PATCH_BYTES = 4 << 20


def observe(case: Case) -> Json | None:
    if case.task.handoff is None:
        return None
    question = question_of(case.view, case.task)
    files, unreadable = read_files(question, case.output)
    observed: Json = {"files": facts_of(case.output, files, unreadable)}
    if unreadable:
        observed["unreadable"] = unreadable
    with suppress(PatchError):
        # By these hashes, a later node of a graph tells whether the patch was applied.
        if after := patched_files(_hunks_of(case.output), files):
            observed["sha256_after"] = {path: sha256_of(content) for path, content in after.items()}
    patch = patch_of(question, case.output, files)
    text = patch.decode(errors="surrogateescape")
    # A diff quotes the lines around a change, and one of those may hold a secret.
    if 0 < len(patch) <= MAX_RECORDED_PATCH_BYTES and not (secret_in(patch) or secret_in(dump_json(text))):
        observed["patch"] = text
    return observed


def earlier_result(view: View, task_id: str) -> Json | None:
    """Describe a checked record for later nodes of its graph, with the hashes of the files it changes."""
    commit = view.commit_of(task_id)
    if commit is None or (fields := committed_proposal(view, commit)) is None:
        return None
    proposal, validation = AgentProposal.model_validate(fields), view.event(commit.data["validation"])
    observed = json.loads((validation and view.text(validation, OBSERVED_TEXT)) or b"{}")
    before, after = observed.get("files", {}).get("sha256", {}), observed.get("sha256_after", {})
    paths = filter(None, (relative_path(hunk.path) for hunk in proposal.patch_hunks))
    hashes = {path: {"before": before.get(path, ""), "after": after.get(path, "")} for path in paths}
    result = proposal.model_dump(include={"task_id", "proposal_kind", "claim", "patch_hunks"})
    return result | ({"sha256": hashes} if hashes else {})


def facts_of(output: object, files: Mapping[str, bytes | None], unreadable: Mapping[str, str]) -> Json:
    return {**workspace_facts(output, files), **({"unreadable": sorted(unreadable)} if unreadable else {})}


def read_files(question: Json, output: object) -> tuple[dict[str, bytes | None], dict[str, str]]:
    """Read the cited and patched files. Return their bytes (None if not read), and why any was refused."""
    paths = workspace_paths(question["task"], output)
    root = Path(question["workspace"])
    if not paths:
        return {}, {}
    if not os.path.isdir(root):
        raise InputError(
            f"The task's workspace, {root}, is not a folder on this machine, so its files cannot be "
            "checked. Put it back, or ask again from where the files are now."
        )
    upstream = question.get("earlier_results", ())
    workspace = ScopedWorkspace(root, question["task"]["allowed_scopes"], MAX_CITED_BYTES, upstream)
    proposal = read_proposal(output)[0]
    changed = {relative_path(hunk.path) for hunk in _hunks_of(output)}
    hashed = {relative_path(source.path) for source in (proposal.evidence_provenance if proposal else ())}
    files: dict[str, bytes | None] = {}
    unreadable = {}
    for path in paths:
        if path not in changed and path not in hashed and os.path.isdir(root / path):
            continue  # Evidence may name a folder, such as `conf.d`.
        try:
            files[path] = workspace.read(path)
            if path in changed and (real := Path(os.path.realpath(root / path))) != workspace.root / path:
                target = real.relative_to(workspace.root).as_posix()
                raise PathRefused(f"{path} leads through a symlink, which Git will not patch. Name {target}.")
        except PathRefused as refusal:
            files[path] = None
            unreadable[path] = str(refusal)
    return files, unreadable


def patch_of(question: Json, output: object, files: Mapping[str, bytes | None]) -> bytes:
    """Make the diff to apply in the workspace. It is empty if the hunks do not fit."""
    root = Path(question["workspace"])
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), root)
    subfolder = "".join(f"{part}/" for part in root.relative_to(top).parts)
    try:
        return unified_diff(_hunks_of(output), files, subfolder=subfolder)
    except PatchError:
        return b""


def _hunks_of(output: object) -> tuple[PatchHunk, ...]:
    proposal = read_proposal(output)[0]
    return proposal.patch_hunks if proposal else ()
