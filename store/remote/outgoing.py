"""Verify a home before it sends anything, at a cost that follows what is new in it."""

import json
import shlex
from collections.abc import Collection
from contextlib import closing, suppress

from t2a.store import disk
from t2a.store.audit.auditors import Checker
from t2a.store.audit.known import Known, beyond, commits_of, event_of
from t2a.store.audit.report import Problem
from t2a.store.audit.resume import audit_in_place
from t2a.store.audit.verify import Audit
from t2a.store.cache.view import View
from t2a.store.errors import Damage, HeadMoved, StoreError, T2AError
from t2a.store.git import history
from t2a.store.git.objects import Objects, first_id, is_sealed, pack_names
from t2a.store.git.variants import refuse_variant
from t2a.store.ledger.ledger import Ledger
from t2a.store.remote.address import Address
from t2a.store.remote.incoming import listed


class OwnAudit:
    """One sync's audit of its own home. `cache/verified` remembers what earlier syncs found sound."""

    def __init__(self, ledger: Ledger, address: Address, checker: Checker) -> None:
        self._ledger, self._address, self._checker = ledger, address, checker
        self._file = ledger.home.cache / "verified"
        self._commit, self._packs = "", dict[str, str]()
        """Each pack's size and time, and last the id of one object in it."""
        with suppress(OSError, ValueError, TypeError):
            commit, packs = json.loads(self._file.read_bytes())
            self._commit, self._packs = bytes.fromhex(commit).hex(), dict(packs)
        self.passed: set[str] = set()
        """The events that this sync has verified, on their way in or out."""

    def check_packs(self, known: Known) -> None:
        """Check the packs that are new or changed. If one has gone without being merged, walk the history."""
        with closing(Objects(self._ledger.home.git_dir)) as objects:
            packs = {}
            for name in pack_names(objects.pack_folder):
                pack = objects.pack_folder / f"{name}.pack"
                with suppress(FileNotFoundError):  # Merged or repacked meanwhile.
                    files = pack.stat(), pack.with_suffix(".idx").stat()
                    state = " ".join(f"{file.st_size} {file.st_ctime_ns}" for file in files)
                    state += f" {first_id(pack).hex()}"
                    if state != self._packs.get(name) and not is_sealed(pack):
                        raise self._damaged(f"{pack.name} or its index does not match its checksum")
                    packs[name] = state
            gone = (state[-40:] for name, state in self._packs.items() if name not in packs)
            if known.commit and not (self._packs and all(_is_there(objects, sha) for sha in gone)):
                try:
                    history.walk(objects, known.commit)
                except Damage as damage:
                    self._raise_if_purged(known)
                    raise self._damaged(damage.cause) from None
            self._packs = packs

    def check_events(self, known: Known, outgoing: Collection[str] = ()) -> None:
        """Audit the events that no sync has, and `outgoing` ones even if an earlier sync did."""
        with closing(Objects(self._ledger.home.git_dir)) as objects:

            def look(view: View) -> tuple[dict[str, str], bool]:
                unsound = beyond(view, [event_of(view, objects, self._commit) or ""]).union(outgoing)
                due = commits_of(view, unsound - self.passed - beyond(view, [known.head or ""]))
                # The quick audit leans on the cache, so only the whole one may accuse the ledger.
                if due and len(due) >= view.count():
                    return due, False
                found = audit_in_place(view, objects, self._ledger.projections, self._checker, due.values())
                return due, found is not None

            audit = Audit(objects, self._ledger.projections, self._checker, is_own=True)
            try:
                due, has_passed = self._ledger.read(look)
                if not has_passed:
                    audit.run(known.commit)
            except Damage as damage:
                audit.report.note(damage)
        if problems := audit.report.problems:
            self._raise_if_purged(known)
            raise self._damaged(lost) if (lost := audit.report.lost_object()) else self._refusal(problems)
        self.passed.update(due)

    def remember(self, commit: str) -> None:
        with suppress(OSError):  # It only saves time.
            disk.replace_file(self._file, json.dumps([commit, self._packs]).encode())

    def _raise_if_purged(self, known: Known) -> None:
        """Raise HeadMoved if a purge beside this sync took the old objects away, which is no damage."""
        if known.head and self._ledger.read(lambda view: view.git_commit(known.head)) != known.commit:
            raise HeadMoved

    def _refusal(self, problems: list[Problem]) -> T2AError:
        return T2AError(
            f"This home, {self._ledger.home.path}, fails verification, so nothing was sent:\n"
            f"{listed(problems)}\nThe fault is here, not at the remote. To set those events aside and go "
            f"on, run `t2a sync {self._where()} --repair`."
        )

    def _damaged(self, cause: str) -> StoreError:
        refuse_variant(self._ledger.home.git_dir)
        return StoreError(
            f"This home, {self._ledger.home.path}, is damaged, so nothing was sent: {cause}. The fault is "
            f"here, not at the remote. Run `t2a repair {self._where()}`, and sync again."
        )

    def _where(self) -> str:
        named = self._address.named
        return shlex.join(
            [named.name if named else str(self._address), "--home", str(self._ledger.home.path)]
        )


def _is_there(objects: Objects, git_id: str) -> bool:
    with suppress(ValueError):
        return objects.peek(bytes.fromhex(git_id)) is not None
    return False
