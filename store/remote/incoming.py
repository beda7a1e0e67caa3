"""Compare a remote's history with ours, and verify what is new in it, without touching the home."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from t2a.store.audit.auditors import Checker
from t2a.store.audit.checkpoint import Checkpoint
from t2a.store.audit.known import Known, beyond, commits_of, known_in
from t2a.store.audit.report import AuditReport, Problem
from t2a.store.audit.verify import Audit
from t2a.store.cache.file import connect, scratch
from t2a.store.cache.tables import Cache, empty_cache
from t2a.store.cache.view import View
from t2a.store.errors import Damage, Locked, MissingObject, NewerFormat, StoreError, T2AError
from t2a.store.format.event import Event
from t2a.store.git import history
from t2a.store.git.history import Link
from t2a.store.git.objects import Objects
from t2a.store.git.quarantine import FetchedObjects
from t2a.store.ledger.ledger import READER_PATIENCE, Ledger
from t2a.store.remote import causes
from t2a.store.remote.address import Address

_PROBLEMS_SHOWN = 5
_UNDER_LOCK = 2000
"""So many events are audited in a second or two, for which other writers can wait."""
_REPAIR = "To set that aside and put sound history back, sync again with --repair."


class BadRemote(T2AError):
    """What a remote holds failed verification."""


class Repairable(BadRemote):
    """It is our ledger, and `sync --repair` can put its sound history back."""


class OtherLedger(BadRemote):
    """It has no event in common with ours."""

    def __init__(self, message: str, root: str) -> None:
        super().__init__(message)
        self.root = root


def require_identity(address: Address, holds: Callable[[str], bool]) -> None:
    """Refuse a project's remote that lacks the ledger's root. `holds` tells whether it has an event."""
    if address.named and (root := address.named.ledger) and not holds(root):
        raise BadRemote(
            f"{address} holds another ledger than the project's, which begins with {root[:12]}. Nothing was "
            f"changed. Find out who replaced {address.ref} there, or where `{address.named.name}` points."
        )


class Incoming(NamedTuple):
    """A remote's verified history."""

    objects: Objects
    head: Link
    links: dict[str, Link]
    """By commit: at least the new ones and their parents."""
    new: dict[str, Link]
    """The commit of each event that we lack."""
    shared: set[str]
    """Events that both sides have. The others that both have are their ancestors."""
    ahead: set[str]
    """The events that the remote lacks."""
    cache: Cache
    """Of the remote's events, and perhaps of ours as well, in an open transaction."""
    on_top_of: Known | None
    """The home, if `cache` holds all its events too, and so can become its cache."""
    report: AuditReport
    on_trust: set[str]
    """The new events whose decisions a checkpoint answers for."""

    @property
    def view(self) -> View:
        return View(self.cache.db, 0)

    @property
    def purges(self) -> list[Event]:
        """List the remote's purges that are new to us."""
        return [p for p in self.view.events(types=["purge"], oldest_first=True) if p.id in self.new]

    @property
    def roster(self) -> str | None:
        """Return the root of the remote's roster."""
        return next(iter(self.view.roots_before([self.head.event_id])), None)


class Inspector(NamedTuple):
    ledger: Ledger
    address: Address
    checker: Checker
    joins: bool = False
    checkpoint: Checkpoint | None = None
    """A point that the team has checked. The decisions up to it are not made again."""

    @contextmanager
    def verified(self, objects: Objects, head: str) -> Iterator[Incoming]:
        """Raises BadRemote. The cost is that of the new events, unless one side has a purge to pass on.

        It may hold the writer lock, and then the home must be left to `unite`.
        """
        with ExitStack() as stack:
            try:
                incoming = self._inspect(stack, objects, head)
            except NewerFormat:
                raise StoreError(
                    f"{self.address} holds events of a newer format than this t2a reads; nothing was "
                    "changed. Upgrade t2a-ledger, and sync again."
                ) from None
            except Damage as damage:
                if isinstance(damage, MissingObject):
                    raise causes.damaged(self.address, f"  {damage.cause}") from None
                raise self._tampered([Problem(damage.event, damage.cause)]) from None
            yield incoming

    def _inspect(self, stack: ExitStack, objects: Objects, head: str) -> Incoming:
        def compare(view: View) -> tuple[Known, dict[str, Link], dict[str, Link], set[str], set[str]]:
            known = known_in(view)
            links, ours = history.walk(objects, head, lambda k: view.git_commit(k.event_id) == k.commit)
            reach = links | ours
            shared = set(commits_of(view, [link.event_id for link in reach.values()] if known.head else []))
            self._refuse_strangers(reach, is_apart=bool(known.head and not shared))
            ahead = beyond(view, shared)
            walked = {link.event_id for link in links.values()}
            require_identity(self.address, lambda id_: id_ not in ahead if view.event(id_) else id_ in walked)
            return known, links, reach, shared, ahead

        known, links, reach, shared, ahead = self.ledger.read(compare)
        new = {link.event_id: link for link in links.values() if link.event_id not in shared}
        # A purge gives the same events other commits.
        is_routine = bool(shared) and len(new) == len(links) and ahead.isdisjoint(p.id for p in known.purges)
        db = None
        if is_routine and not self._has_purge(objects, new.values()):
            db = (len(new) <= _UNDER_LOCK and self._own_cache(stack, known)) or self._copy(stack, known)
        holds_ours, held = bool(db) or not known.head, set[str]()
        if db is None:
            links = reach = history.walk(objects, head)[0] if shared else links
            held = {link.event_id for link in links.values()} - new.keys()
            db = stack.enter_context(empty_cache(self.ledger.projections)).db
        cache = Cache(db, self.ledger.projections)
        checked, has_same_commits = _covered_by(self.checkpoint, links)
        on_trust = checked - shared
        settled = on_trust | held
        well_built = on_trust if has_same_commits else ()
        audit = Audit(objects, self.ledger.projections, self.checker, settled=settled, well_built=well_built)
        audit.extend(cache, list(links.values()), reach, reach[head].tree)
        if (lost := audit.report.lost_object()) and isinstance(objects, FetchedObjects):
            raise causes.damaged(self.address, f"  {lost}")
        if audit.report.problems:
            raise self._tampered(audit.report.problems)
        base = known if holds_ours else None
        return Incoming(objects, reach[head], reach, new, shared, ahead, cache, base, audit.report, on_trust)

    def _has_purge(self, objects: Objects, new: Iterable[Link]) -> bool:
        """Look for a purge by the commits' subjects, which the audit then holds against their events."""
        return any(b"\n\npurge " in objects.read(bytes.fromhex(link.commit)) for link in new)

    def _own_cache(self, stack: ExitStack, known: Known) -> sqlite3.Connection | None:
        """A transaction on the home's cache that stays in memory. None for a read-only or busy home."""
        with suppress(OSError, sqlite3.Error, Locked), ExitStack() as held:
            held.enter_context(self.ledger.locked(READER_PATIENCE))
            with self.ledger.follower() as follower:
                db = held.enter_context(closing(connect(follower.file.path)))
            db.execute("PRAGMA cache_spill = OFF")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("BEGIN IMMEDIATE")
            cache = Cache(db, self.ledger.projections)
            if self.ledger.git_head() == known.commit and cache.is_current(known.commit):
                stack.enter_context(held.pop_all())
                return db
        return None

    def _copy(self, stack: ExitStack, known: Known) -> sqlite3.Connection | None:
        """Copy the home's cache. Returns None if another writer has moved on since `known` was read."""
        db = stack.enter_context(closing(scratch()))

        def copy(view: View) -> bool:
            if is_unchanged := view.head_id() == known.head:
                view.db.backup(db)
            return is_unchanged

        if not self.ledger.read(copy):
            return None
        db.execute("BEGIN")
        return db

    def _refuse_strangers(self, links: dict[str, Link], *, is_apart: bool) -> None:
        ours = [link for link in links.values() if link.event_id]
        if not ours:
            raise BadRemote(
                f"{self.address} is not a t2a ledger: other tools made all its commits. Nothing was changed. "
                "Give the ledger a repository of its own, or a ref of its own with `t2a init --share REMOTE`."
            )
        if is_apart and not self.joins:
            require_identity(self.address, {link.event_id for link in ours}.__contains__)
            raise OtherLedger(
                f"{self.address} holds another ledger, with no event in common with {self.ledger.home.path}. "
                "Nothing was changed. `t2a sync --join` unites the two for good, and sends all that this "
                "home holds; add --dry-run to see what that is. To keep them apart, use an empty remote.",
                min(ours).event_id,
            )
        if foreign := [link for link in links.values() if not link.event_id]:
            raise Repairable(
                f"{self.address} holds commit {foreign[-1].commit[:12]}, which another tool made; nothing "
                f"was changed. Only `t2a sync` may write there. {_REPAIR}"
            )

    def _tampered(self, problems: list[Problem]) -> BadRemote:
        return Repairable(
            f"{self.address} fails verification, so nothing was changed:\n{listed(problems)}\n"
            f"Find out who can write there. {_REPAIR}"
        )


def _covered_by(checkpoint: Checkpoint | None, links: dict[str, Link]) -> tuple[set[str], bool]:
    """Find a checkpoint's head and its ancestors, and tell whether they still have the commits that it saw.

    They have other commits after a purge, or if the remote tampered with one.
    """
    heads = [link.commit for link in links.values() if checkpoint and link.event_id == checkpoint.head]
    if not (checkpoint and heads):
        return set(), False
    commits = set(heads)
    for link in sorted(links.values(), reverse=True):
        if link.commit in commits:
            commits.update(link.parents)
    return {links[commit].event_id for commit in commits & links.keys()}, heads == [checkpoint.commit]


def listed(problems: list[Problem]) -> str:
    lines = [f"  event {p.event[:12]}: {p.message}" if p.event else f"  {p.message}" for p in problems]
    if len(lines) > _PROBLEMS_SHOWN:
        lines[_PROBLEMS_SHOWN:] = [f"  and {len(lines) - _PROBLEMS_SHOWN:,} more"]
    return "\n".join(lines)
