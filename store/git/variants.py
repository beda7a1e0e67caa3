"""Tell what kind of Git repository a folder holds, and how to convert one that cannot serve as a ledger."""

import os
import re
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from t2a.store import disk
from t2a.store.errors import StoreError


class Variant(NamedTuple):
    name: str
    """Completes a sentence about the repository."""
    remedy: str
    is_only_incomplete: bool = False
    """t2a can read what it holds, so another copy can supply the rest."""


def refuse_variant(git_dir: Path) -> None:
    """Raise for such a repository. Call it only after a read fails: a partial clone may lack nothing."""
    if variant := variant_of(git_dir):
        cause = f"{git_dir} {variant.name}, which t2a cannot use."
        raise StoreError(f"{cause} Nothing is lost. {variant.remedy}") from None


def variant_of(git_dir: Path) -> Variant | None:
    git, config = f"git --git-dir {quote(str(git_dir))}", os.fsdecode(disk.read_or_empty(git_dir / "config"))
    if re.search(r"(?im)^\s*objectformat\s*=\s*sha256", config):
        return Variant("is a SHA-256 repository", f"To convert it to SHA-1, run `{_to_sha1(git_dir, git)}`.")
    if re.search(r"(?im)^\s*refstorage\s*=\s*reftable", config):
        return Variant(
            "keeps its branches in a reftable",
            f"With Git 2.48 or later, run `{git} refs migrate --ref-format=files`.",
        )
    if os.path.exists(git_dir / "shallow"):
        return Variant("is a shallow clone", f"Run `{git} fetch --unshallow`.", True)
    if promisor := re.search(r'(?im)^\[remote "(.+)"\][^[]*^\s*promisor\s*=\s*true', config):
        section = quote(f"remote.{promisor[1]}")
        return Variant(
            "is a partial clone",
            f"Run `{git} fetch --refetch --no-filter -- {quote(promisor[1])} main && "
            f"{git} config {section}.promisor false`.",
            True,
        )
    alternates = git_dir / "objects" / "info" / "alternates"
    lenders = os.fsdecode(disk.read_or_empty(alternates)).splitlines()
    # Where the lender is gone, so are the objects, and that is damage.
    if any(lender and os.path.isdir(git_dir / "objects" / lender) for lender in lenders):
        remedy = f"To copy them in, run `{git} repack -a -d -k && rm {quote(str(alternates))}`."
        return Variant("borrows objects through alternates", remedy, True)
    if any(map(_is_version_1, git_dir.glob("objects/pack/*.idx"))):
        remedy = f"Run `{git} config pack.indexVersion 2 && {git} repack -a -d -k`."
        return Variant("has a pack index of version 1 (index v1)", remedy, True)
    return None


def _to_sha1(git_dir: Path, git: str) -> str:
    ledger = git_dir.parent if git_dir.name == ".git" else git_dir
    old, new, aside = (quote(str(p)) for p in (ledger, f"{ledger}.sha1", ledger.with_name("set-aside")))
    return (
        f"git init -q --bare -b main --object-format=sha1 {new} && {git} fast-export --all | "
        f"git --git-dir {new} fast-import --quiet && mkdir -p {aside} && mv {old} {aside} && mv {new} {old}"
    )


def _is_version_1(index: Path) -> bool:
    """Recognise an index of version 1 by its exact size, since it has no magic number."""
    with suppress(OSError), index.open("rb") as file:
        fan_out = file.read(1024)
        return os.fstat(file.fileno()).st_size == 1024 + 24 * int.from_bytes(fan_out[1020:]) + 40
    return False


def has_sound_skeleton(git_dir: Path) -> bool:
    """Tell whether stock Git would open it. t2a itself reads neither HEAD nor the configuration."""
    try:
        is_set(git_dir, "core", "bare")
        return (git_dir / "refs").is_dir() and bool(
            re.match(rb"ref: refs/|[0-9a-f]{40}", (git_dir / "HEAD").read_bytes())
        )
    except (OSError, ValueError):
        return False


def is_set(git_dir: Path, section: str, name: str) -> bool:
    """A boolean of a repository's own configuration."""
    from dulwich.config import ConfigFile

    return bool(
        ConfigFile.from_path(str(git_dir / "config")).get_boolean(section.encode(), name.encode(), False)
    )
