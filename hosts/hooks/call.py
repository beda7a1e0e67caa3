"""One run of a hook: what the host reported, the homes and journal that it concerns, and its answer."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from t2a.hosts.hooks.report import Report, say
from t2a.hosts.known import DIALECTS
from t2a.hosts.known.dialect import CAPTURE, Hook
from t2a.hosts.known.host import Host
from t2a.memory.sessions.journal import LOCK_PATIENCE, Journal, key_of
from t2a.memory.sessions.transcript import Transcript
from t2a.store.errors import T2AError
from t2a.store.home import Home, checkouts_around, find_home

if TYPE_CHECKING:
    from t2a.memory.reading.homes import Homes


class HookCall:
    def __init__(
        self, owner: str, hook: Hook, options: Collection[str], home: str | None, report: Report
    ) -> None:
        self.hook, self.report, self.dialect = hook, report, report.dialect
        self._owner = owner
        self.parts = {*options} & {*hook.parts}
        self.installation = key_of(" ".join([owner, *sorted(options)]))
        """Differs between a user's hooks and a project's, which a host may both run."""
        self.named_home = find_home(home) if home else None
        self.reminder = ""
        """Lines about capture or unread rules, until they are said. A hook answers only once."""
        with suppress(OSError, ValueError):
            os.chdir(report.folder)

    @cached_property
    def home(self) -> Home:
        return find_home(self.named_home)

    @cached_property
    def homes(self) -> Homes:
        from t2a.capsule.workflow.workflow import Workflow
        from t2a.hosts.hooks.loaded import Loaded
        from t2a.memory.reading.homes import Homes
        from t2a.store.ledger import ledger

        ledger.READER_PATIENCE = LOCK_PATIENCE  # The host waits for this process.
        return Homes(Workflow(self.home, self.dialect.actor), Loaded(self.dialect, self.home).has)

    @contextmanager
    def journal(self) -> Iterator[Journal | None]:
        """Locked. None if there can be none, which must not cost the agent its memory."""
        with ExitStack() as stack:
            journal = None
            with suppress(OSError, T2AError):
                if self.report.session:
                    opened = Journal.of(f"{self.dialect.actor} {self.report.session}")
                    stack.enter_context(opened.locked())
                    journal = opened
            yield journal

    def note(self, **fields: object) -> None:
        with self.journal() as journal, suppress(OSError):
            if journal and self.is_first(journal, "note"):
                journal.note(**fields)

    def is_first(self, journal: Journal | None, job: str) -> bool:
        """Claim a job at this event, unless the hook of another installation has."""
        event = job, self.hook.moment, self.report.text("source"), self.report.reader, self.named_home
        with suppress(OSError):
            return not journal or journal.claim(key_of(repr(event)), self.installation, self._copies)
        return True

    @cached_property
    def _copies(self) -> int:
        """Count the files with a start hook that lacks --project, which t2a 0.2 left out in a project too."""
        host = next(each for each in DIALECTS if each.name == self._owner)
        if self.hook.moment not in ("start", "subagent") or not issubclass(host, Host):
            return 1
        project = host(next(checkouts_around(Path.cwd()), Path.cwd()))
        files = {host().hook_file, (project.former() or project).hook_file}
        texts = [path.read_bytes() for path in files if path.is_file()]
        return sum(b" -m t2a.hosts.hooks " in text and b" --project" not in text for text in texts)

    def add_context(self, text: str) -> None:
        say(self.dialect.context(self.hook, "\n".join(filter(None, [text, self.reminder]))))
        self.reminder = ""

    @contextmanager
    def transcript(self) -> Iterator[Transcript | None]:
        """Open the session's transcript, if this hook is the one to keep it."""
        with self.journal() as journal, suppress(OSError):
            is_ours = journal and CAPTURE in self.parts and self.is_first(journal, CAPTURE)
            yield Transcript(journal) if journal and is_ours else None
