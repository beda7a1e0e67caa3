"""A project's sharing: what its `.t2a.toml` asks for, and what this clone has agreed to.

Anyone who can land a commit writes that file, so it names a Git remote and never an address. The agreement
lies in the project's `.git`, where no commit reaches. Every brief imports this module, so it stays light.
"""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from t2a.store import clock, disk
from t2a.store.errors import InputError
from t2a.store.home import FOLDER, SHARE_FILE, Home, checkout_root, is_checkout, is_personal, shared_git_dir

FILE = SHARE_FILE
DEFAULT_REF = "refs/t2a/ledger"
_LARGEST_FILE = 64 * 1024
_STALE_DAYS = 7
_NO_PROMPTS = {
    "GIT_ASKPASS": "",  # Being set, it overrides core.askPass. Being empty, it runs nothing.
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_OPENS_DIALOGS = ("SSH_ASKPASS", "DISPLAY", "WAYLAND_DISPLAY")
"""OpenSSH before 8.4 ignores SSH_ASKPASS_REQUIRE, and asks wherever it has a display."""
_NAME = r"\w[\w-]*(?:\.[\w-]+)*(?<!\.lock)"
_FORMS = {
    "remote": (rf"{_NAME}(?:/{_NAME})*", 'the name of a Git remote, such as "origin", and never an address'),
    "ref": (
        rf"refs/(?!tags/|remotes/|replace/){_NAME}(?:/{_NAME})+",
        f'a ref that is no tag, such as "{DEFAULT_REF}" or "refs/heads/t2a-ledger"',
    ),
    "ledger": ("[0-9a-f]{64}", "the id of the ledger's genesis event"),
    "roster": ("(?:[0-9a-f]{64})?", "the root that `t2a trust list` prints"),
}


class Share(NamedTuple):
    remote: str
    ref: str
    ledger: str
    """One of its roots."""
    roster: str = ""
    """The root of its roster, if that is pinned."""


class Agreement(NamedTuple):
    share: Share
    """As the file had it."""
    remote: str
    """The one to use. A fork's clone may know it by another name than the file does."""
    home: str | None = None
    """None for the project's own."""
    auto_sync: bool = False
    address: str = ""
    """The one place that may be given the ledger although it lacks it."""


class SharedProject(NamedTuple):
    top: Path
    """Of a main checkout or a linked worktree."""

    @property
    def file(self) -> Path:
        return self.top / FILE

    @property
    def _agreement_file(self) -> Path:
        return shared_git_dir(self.top) / "t2a-share.json"

    def is_own(self, home: Home) -> bool:
        return home.is_at((checkout_root(self.top) or self.top) / FOLDER)

    def share(self) -> Share | None:
        """Keys that it does not know are ignored."""
        import tomllib

        if not os.path.lexists(self.file):
            return None
        try:
            if self.file.is_symlink() or not self.file.is_file() or self.file.stat().st_size > _LARGEST_FILE:
                raise ValueError("it is not a small, regular file")
            fields = tomllib.loads(self.file.read_bytes().decode("utf-8-sig"))
            return _checked(Share(*({"ref": DEFAULT_REF, **fields}.get(key, "") for key in Share._fields)))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(
                f"{self.file} cannot be used: {error}. Put it back with Git, or delete it and run "
                "`t2a init --share REMOTE`."
            ) from None

    def write(self, share: Share) -> None:
        """Other lines of an existing file stay."""
        text = "# This project shares its agents' memory. Run `t2a init` to get it.\n"
        if self.share():
            text = re.sub(r"(?m)^(remote|ref|ledger|roster) *=.*\n?", "", self.file.read_text("utf-8-sig"))
        settings = "".join(f'{key} = "{value}"\n' for key, value in share._asdict().items() if value)
        disk.replace_file(self.file, re.sub(r"\A(?:#.*\n)*", lambda top: top[0] + settings, text).encode())

    def pin(self, roster: str) -> None:
        if share := self.share():
            self.write(share._replace(roster=roster))
        if agreed := self.agreement():
            self.agree(agreed._replace(share=agreed.share._replace(roster=roster)))

    def agreement(self) -> Agreement | None:
        with suppress(OSError, ValueError, TypeError, KeyError):
            fields = json.loads(self._agreement_file.read_bytes())
            return Agreement(**{**fields, "share": _checked(Share(*fields["share"]))})
        return None

    def agree(self, agreement: Agreement) -> None:
        if agreement != self.agreement():
            disk.replace_file(self._agreement_file, json.dumps(agreement._asdict()).encode() + b"\n")

    def shares(self, home: Home) -> bool:
        """Tell whether this is the home that the project shares, or asks to. The user's own never is."""
        agreement = self.agreement()
        if not (agreement or os.path.lexists(self.file)) or is_personal(home):
            return False
        return home.is_at(agreement.home) if agreement and agreement.home else self.is_own(home)


def fault_in(key: str, value: Any) -> str | None:
    pattern, meaning = _FORMS[key]
    is_sound = isinstance(value, str) and len(value) <= 200 and re.fullmatch(pattern, value, re.ASCII)
    return None if is_sound else f"`{key}` must be {meaning}"


def project_around(start: Path | None = None) -> SharedProject | None:
    with suppress(FileNotFoundError):  # The shell stands in a folder that was removed.
        start = start or Path.cwd()
        return next(map(SharedProject, filter(is_checkout, (start, *start.parents))), None)
    return None


def project_sharing(home: Home) -> SharedProject | None:
    projects = dict.fromkeys([project_around(), project_around(home.path.parent)])
    return next((project for project in projects if project and project.shares(home)), None)


def sharing_notice(home: Home) -> str | None:
    """What to tell someone who reads this home and may be missing the team's memory. It quotes no file."""
    run_init = f"This project has team memory ({FILE}) that is missing here. Run `t2a init` to fetch it."
    project = project_sharing(home)
    if project is None:
        return None
    if not (project.agreement() and home.has_ledger):
        return run_init
    from t2a.store.remote import last_sync

    last = last_sync.read(home)
    if last.stopped or last.unread:
        news = f"A background sync has news: {', '.join(last.unread)}. Run `t2a sync` to read it."
        return f"{last.stopped} {news if last.unread else ''}".strip()
    if (synced := last.shared_at) is None:
        return "This home has not synced with the team's memory yet. Run `t2a sync`."
    days = int((clock.now().timestamp() - synced) // 86_400)
    return f"Team memory was last synced {days} days ago. Run `t2a sync`." if days >= _STALE_DAYS else None


def sync_in_background(home: Home) -> None:
    """Start a sync if this clone opted in, and return at once. `sharing_notice` tells what came of it."""
    project = project_sharing(home)
    if not (project and (agreement := project.agreement()) and agreement.auto_sync):
        return
    import subprocess

    # Without -P, Python would import from the checkout.
    program = [sys.executable, "-P", "-c", "from t2a.cli.main import t2a; t2a()"]
    env = {name: value for name, value in os.environ.items() if name not in _OPENS_DIALOGS}
    with suppress(OSError):
        child = subprocess.Popen(
            [*program, "sync", "--background", "--home", str(home.path)],
            cwd=project.top,
            env=env | _NO_PROMPTS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        child.returncode = 0  # It is meant to outlive us, which Python would warn of.


def _checked(share: Share) -> Share:
    for key, value in share._asdict().items():
        if fault := fault_in(key, value):
            raise ValueError(fault)
    return share
