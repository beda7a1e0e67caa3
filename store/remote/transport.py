"""Transfer with a remote: through stock Git where it is installed, else directly with a local folder."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import closing, suppress
from pathlib import Path

from t2a.store import disk
from t2a.store.errors import Damage, HeadMoved
from t2a.store.git import history, refs
from t2a.store.git.objects import Objects
from t2a.store.git.publish import publish
from t2a.store.git.quarantine import SMALL_MAPS, FetchedObjects, borrow_objects
from t2a.store.git.refs import BRANCH
from t2a.store.git.stock_git import Ran, configuration_of, has_git, run_git
from t2a.store.git.variants import is_set
from t2a.store.remote import causes
from t2a.store.remote.address import Address, Named, RemoteError

_FETCHED = "refs/incoming"
_ALIAS = "t2a-shared"
_OF_TRANSPORT = (
    "http.",
    "credential.",
    "ssh.",
    "protocol.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
)
_OF_A_REMOTE = ("proxy", "proxyauthmethod", "uploadpack", "receivepack")
_WITHOUT_NEW_DELTAS = f"--upload-pack=git -c pack.window=0 -c {' -c '.join(SMALL_MAPS)} upload-pack"
"""Searching for deltas is half the work of a fetch, and pays only over a network."""
_SETTINGS = (
    "protocol.ext.allow=never",
    *SMALL_MAPS,
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",
    "fetch.writeCommitGraph=false",
    "fetch.recurseSubmodules=false",
    "push.recurseSubmodules=no",
    "push.followTags=false",
    # The user's hooks, push certificates and push options are meant for code. The remote's hooks still run.
    f"core.hooksPath={os.devnull}",
    "push.gpgSign=false",
    "push.pushOption=",
)


class PushRefused(Exception):
    """With the remote's own words."""


def open_remote(address: Address, ledger_dir: Path, quarantine_dir: Path) -> GitRemote | FolderRemote:
    if has_git():
        return GitRemote(address, ledger_dir, quarantine_dir)
    if address.path:
        return FolderRemote(address, address.path, ledger_dir)
    raise RemoteError(
        f"Syncing with {address} needs the `git` program, which is not on PATH. Install Git, or sync with "
        "a repository in a local or mounted folder."
    )


def adopt_default_branch(git_dir: Path) -> None:
    """Point a new bare repository's HEAD at our branch, which `git clone` would otherwise not check out."""
    with suppress(OSError, Damage):
        named = (git_dir / "HEAD").read_bytes().decode(errors="replace").strip().removeprefix("ref: ")
        if git_dir.name != ".git" and named.startswith("refs/") and not refs.read_head(git_dir, named):
            disk.replace_file(git_dir / "HEAD", f"ref: {BRANCH}\n".encode())


def _taking_as_whole(commit: str) -> str:
    """A setting that adds a commit to the branches of every repository that lends Git objects."""
    listing = """git --git-dir "$1" for-each-ref '--format=%(objectname)'"""
    return f"core.alternateRefsCommand=echo {commit}; {listing}; :"


class GitRemote:
    """Git only ever runs in the quarantine, so it can neither write to the ledger nor store the URL there."""

    def __init__(self, address: Address, ledger_dir: Path, quarantine_dir: Path) -> None:
        self._address = address
        self._ledger_dir = ledger_dir
        self._git_dir = quarantine_dir
        self._target = _ALIAS if address.named else address.url
        self._borrowed = self._settings_of(address.named) if address.named else []
        self._heads: dict[str, str] = {}

    def _settings_of(self, named: Named) -> list[tuple[str, str]]:
        """How the project reaches its remote. Its refspecs stay behind, so that no other ref moves."""
        applying = configuration_of(self._git_dir)
        settings = [(f"remote.{_ALIAS}.url", self._address.url), (f"remote.{_ALIAS}.pushurl", named.push_url)]
        for key, value in configuration_of(named.checkout / ".git"):
            section, _, name = key.rpartition(".")
            if section == f"remote.{named.name}" and name in _OF_A_REMOTE:
                settings.append((f"remote.{_ALIAS}.{name}", value))
            elif (key, value) in applying:
                applying.remove((key, value))
            elif key.startswith(_OF_TRANSPORT):
                settings.append((key, value))
        return settings

    def branches(self) -> dict[str, str]:
        """List the commit of each branch, by its full name; of a project's remote, only the ledger's ref."""
        if self._address.named:
            listing = self._reach("ls-remote", "--", self._target, self._address.ref).out
        else:
            listing = self._reach("ls-remote", "--heads", "--", self._target).out
        heads = {ref: commit for commit, _, ref in (line.partition("\t") for line in listing.splitlines())}
        if any(len(commit) == 64 for commit in heads.values()):
            raise causes.other_hash(self._address)
        self._heads = heads
        return heads

    def fetch(self) -> tuple[str | None, Objects]:
        """Fetch the head, which may have moved since `branches`, and the objects behind it."""
        options = ["--quiet", "--no-tags", *([_WITHOUT_NEW_DELTAS] if self._address.path else [])]
        refspec = f"+{self._address.ref}:{_FETCHED}"
        ran = self._reach(
            "fetch", *options, "--", self._target, refspec, settings=self._without_second_look()
        )
        head = refs.read_head(self._git_dir, _FETCHED)
        if head is None:
            raise RemoteError(
                f"{self._address} did not send a whole history; nothing was changed. If it is a shallow "
                f"clone, run `git fetch --unshallow` there. Git said:\n{self._said(ran)}"
            )
        return head, FetchedObjects(self._git_dir, self._ledger_dir, head)

    def _without_second_look(self) -> tuple[str, ...]:
        """Skip Git's check of a fetch, which reads a tree of every event. The audit reads all that is new."""
        advertised = self._heads.get(self._address.ref, "")
        with closing(Objects(self._ledger_dir)) as ours:  # Git would not fetch one that lies here in part.
            if not re.fullmatch("[0-9a-f]{40}", advertised) or ours.peek(bytes.fromhex(advertised)):
                return ()
        if not (self._git_dir / "objects" / "info" / "alternates").exists():  # Git asks only a lender.
            refs.create_repository(self._git_dir / "empty.git")
            borrow_objects(self._git_dir, self._git_dir / "empty.git")
        return (_taking_as_whole(advertised),)

    def push(self, old: str | None, new: str, *, rewrites: bool) -> None:
        """Move the branch to a commit of the ledger if it is still at `old`. Raises PushRefused."""
        borrow_objects(self._git_dir, self._ledger_dir)  # This very sync may have made the ledger.
        lease = f"--force-with-lease={self._address.ref}:{old or ''}"
        refspec = f"{new}:{self._address.ref}"
        ran = self._git("push", "--quiet", lease, *self._receiver_of(new), "--", self._target, refspec)
        if not ran.ok:
            raise PushRefused(self._said(ran))

    def _receiver_of(self, commit: str) -> list[str]:
        """A folder is spared that check too: the same Git packs audited events for it. Its hooks still run.

        One that borrows objects would announce the commit as its own, and so be sent nothing.
        """
        path, named = self._address.path, self._address.named
        if not path or os.path.lexists(path / "objects" / "info" / "alternates"):
            return []
        if named and (
            named.push_url != self._address.url or f"remote.{_ALIAS}.receivepack" in dict(self._borrowed)
        ):
            return []
        return [f"--receive-pack=git -c {shlex.quote(_taking_as_whole(commit))} receive-pack"]

    def _reach(self, *arguments: str, settings: tuple[str, ...] = ()) -> Ran:
        ran = self._git(*arguments, settings=settings)
        if not ran.ok:
            raise causes.unreadable(self._address, self._said(ran))
        return ran

    def _git(self, *arguments: str, settings: tuple[str, ...] = ()) -> Ran:
        cwd = self._address.named.checkout if self._address.named else None
        return run_git(
            self._git_dir, *arguments, settings=_SETTINGS + settings, private=self._borrowed, cwd=cwd
        )

    def _said(self, ran: Ran) -> str:
        lines = self._address.without_credentials(ran.err).splitlines()
        return "\n".join([f"  {line.strip()}" for line in lines if line.strip()][:12])


class FolderRemote:
    """A repository in a local folder, with the methods of GitRemote, for a machine without Git."""

    def __init__(self, address: Address, git_dir: Path, ledger_dir: Path) -> None:
        self._address = address
        self._git_dir = git_dir
        self._ledger_dir = ledger_dir

    def branches(self) -> dict[str, str]:
        if unusable := causes.unusable_kind(self._address):
            raise unusable
        names = [ref for ref in refs.ref_names(self._git_dir) if ref.startswith("refs/heads/")]
        try:
            return {ref: head for ref in names if (head := refs.read_head(self._git_dir, ref))}
        except Damage as damage:
            raise causes.damaged(self._address, f"  {damage.cause}") from None

    def fetch(self) -> tuple[str | None, Objects]:
        return refs.read_head(self._git_dir), Objects(self._git_dir)

    def push(self, old: str | None, new: str, *, rewrites: bool) -> None:
        self._keep_its_rules(rewrites)
        try:
            with closing(Objects(self._ledger_dir)) as ours, closing(Objects(self._git_dir)) as theirs:
                held = history.walk(theirs, old)[0] if old else {}
                # A repair may only take the branch back, to a commit that is there already.
                there = held.keys() - {new}
                links, joints = history.walk(ours, new, lambda link: link.commit in there)
                parents = {link.event_id: link.tip for link in joints.values()}
                publish(theirs, history.records_of(ours, links[new].tree, links.values()), parents, old)
        except Damage as damage:
            raise causes.damaged(self._address, f"  {damage.cause}") from None
        except (HeadMoved, OSError) as error:
            raise PushRefused(f"  {str(error) or 'its branch moved'}") from None

    def _keep_its_rules(self, rewrites: bool) -> None:
        if not is_set(self._git_dir, "core", "bare"):
            raise PushRefused("  it is not a bare repository")
        if any((self._git_dir / "hooks" / hook).exists() for hook in ("pre-receive", "update")):
            raise PushRefused("  it has hooks that check each push, and running them needs the `git` program")
        if rewrites and is_set(self._git_dir, "receive", "denyNonFastForwards"):
            raise PushRefused("  receive.denyNonFastForwards is set")
