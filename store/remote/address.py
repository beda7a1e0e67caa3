"""The address of a remote as the user typed it, and as it may be shown."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from t2a.store.errors import InputError, StoreError
from t2a.store.git.refs import BRANCH
from t2a.store.home import Home

_USER_INFO = re.compile(r"(?<=://)(?:[^/]*:(?!\d+/).*|[^/]*)@")
_LOGIN = re.compile(r"[^\s/:@'\"]+:[^\s/@]+@")
"""In a mistyped URL, or in one that the user's `insteadOf` setting made."""
_QUERY = re.compile(r"\?[^\s'\"]*")


class RemoteError(StoreError):
    """A remote cannot be reached, or will not take a push."""


class Named(NamedTuple):
    """One of a project's own Git remotes."""

    checkout: Path
    name: str
    push_url: str
    ledger: str | None
    """A root that the ledger there must have."""


class Address(NamedTuple):
    url: str
    """For Git alone: it may hold credentials."""
    path: Path | None
    """The repository, if it is on this machine."""
    ref: str = BRANCH
    named: Named | None = None

    @property
    def ref_name(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    @property
    def key(self) -> str:
        """Name the repository and its ref in a form that suits a file's name."""
        place = str(self) if self.ref == BRANCH else f"{self} {self.ref}"
        return sha256(place.encode(errors="replace")).hexdigest()[:16]

    @property
    def destination(self) -> str:
        """Where a push goes, without credentials. A project's `pushurl` can make that another place."""
        if self.named and self.named.push_url != self.url:
            return str(Address(self.named.push_url, None))
        return str(self)

    def __str__(self) -> str:
        return str(self.path) if self.path else self.without_credentials(self.url)

    def __repr__(self) -> str:
        return str(self)

    @property
    def home(self) -> Home | None:
        """Return the home whose ledger it is, if t2a works there."""
        if self.path is None:
            return None
        homes = (Home(folder) for folder in self.path.parents[:2])
        return next((h for h in homes if h.git_dir == self.path and (h.path / "writer.lock").exists()), None)

    def without_credentials(self, text: str) -> str:
        if self.named and self.named.push_url != self.url:
            text = Address(self.named.push_url, None).without_credentials(text)
        if self.path:
            return text
        # An SSH login name is no secret, and the address is of little use without it.
        found = _USER_INFO.search(self.url)
        if found and not re.fullmatch(r"ssh://[^:]*@", self.url[: found.end()]):
            text = text.replace(f"://{found[0]}", "://")
            user, _, password = found[0][:-1].partition(":")
            for secret in (password or user, unquote(password or user)):
                text = text.replace(secret, "***") if len(secret) >= 6 else text
        text = _LOGIN.sub("", text)
        return _QUERY.sub("", text) if "?" in self.url else text


def parse_address(text: str, base: Path | None = None) -> Address:
    """Parse a Git URL, or the path of a repository or of another home. A path starts at `base`."""
    if not text.strip() or not text.isprintable() or text.startswith("-"):
        raise InputError(
            "A remote is a Git URL or a path, such as git@example.com:team/memory.git. "
            "Write a path that begins with a dash as ./-name."
        )
    if text.lower().startswith(("ext::", "fd::")):
        raise InputError(
            "The ext:: and fd:: transports run a command, so t2a refuses them. Give a URL or a path."
        )
    if text.startswith("file://"):
        text = url2pathname(urlsplit(text).path)
    elif re.match(r"[^/\\]{2,}:", text) and not os.path.exists(text):
        return Address(text, None)
    path = Path(os.path.abspath(os.path.join(base or "", os.path.expanduser(text))))
    for candidate in (Home(path).git_dir, path / ".git", path, Path(f"{path}.git")):
        if os.path.isfile(candidate / "HEAD") and os.path.isdir(candidate / "objects"):
            return Address(str(candidate), candidate)
    shown = _LOGIN.sub("", str(path))
    raise RemoteError(
        f"There is no Git repository that can be read at {shown}; nothing was changed. Check the path, or "
        f"make an empty remote with `git init --bare {shown}`."
    )
