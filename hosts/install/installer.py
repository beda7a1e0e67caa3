"""Bring one host's files to the wanted state. Each file succeeds or is left alone by itself."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from t2a.hosts.install import checkout, entries
from t2a.hosts.install.commands import Commands
from t2a.hosts.install.document import Settings
from t2a.hosts.install.entries import UserOwned
from t2a.hosts.install.manifest import ITSELF, WAS_EMPTY, Manifest, digest_of
from t2a.hosts.install.steps import has_harmful_rules, installed, with_former
from t2a.hosts.known.dialect import PARTS
from t2a.hosts.known.host import ALLOWED, MCP, SERVER, Host
from t2a.hosts.settings import json_edit
from t2a.hosts.settings.files import BadFile, TextFile, read_file
from t2a.store.git.shield import exclude_file

SKILLS = ("t2a", "t2a-memory")
KIT = ("t2a-tool-author",)
_TEMPLATES = Path(__file__).parent.with_name("skills")

Action = Literal["created", "updated", "unchanged", "removed", "kept", "failed"]
SettingsEdit = Callable[[Settings], None]


class FileChange(NamedTuple):
    host: str
    kind: str
    path: Path
    action: Action
    reason: str = ""


class Installer:
    """Installs for the `named` hosts among `readers`, which are all the hosts that read one skills folder.

    Some hosts share a folder, and people link one host's to another's.
    """

    def __init__(
        self, readers: Sequence[Host], named: Collection[str], commands: Commands, dry_run: bool
    ) -> None:
        self._readers, self._commands, self._dry_run = readers, commands, dry_run
        self._hosts = [host for host in readers if host.name in named]
        self._first = self._hosts[0]
        self._skills = next((h.skills for h in readers if os.path.lexists(h.skills)), readers[0].skills)
        self._manifest = Manifest(self._skills)
        if self._manifest.digests and not self._manifest.hosts:
            self._manifest.hosts = {readers[0].name}
        self._changes: list[FileChange] = []
        self._tracked: set[Path] = set()
        self._planned: dict[Path, TextFile] = {}
        """What a dry run would have written, for its next edit of the same file."""

    def install(self, skills: Sequence[str], wanted: Collection[str]) -> list[FileChange]:
        """Write these skills, and those of `PARTS`, `MCP` and `ALLOWED` that are wanted."""
        self._tracked = checkout.tracked_in(self._first.project)
        self._manifest.hosts.update(host.name for host in self._hosts)
        for path, text in self._skill_files(skills):
            self._attempt(self._first, "skill", path, partial(self._put_skill, text))
        for host in self._hosts:
            self._install_settings(host, {*wanted, ALLOWED} if has_harmful_rules(host) else {*wanted})
        if self._manifest.digests or any(change.action in ("created", "updated") for change in self._changes):
            self._attempt(self._first, "receipt", self._manifest.path, self._put_manifest)
        if project := self._first.project:
            ours = [each.path for each in self._changes if each.action in ("created", "updated", "unchanged")]
            self._edit_exclusions(project, partial(checkout.hide, project, ours))
        return self._changes

    def _install_settings(self, host: Host, wanted: set[str]) -> None:
        commands, parts = self._commands, {*wanted, *installed(host)} & {*PARTS}

        def add(kind: str, path: Path, edit: SettingsEdit) -> None:
            self._attempt(host, kind, path, partial(self._add_entry, host, edit))

        if MCP in wanted:
            add(MCP, host.mcp_file, partial(entries.add_server, host, commands))
        if wanted & parts:
            add("hook", host.hook_file, partial(entries.add_hooks, host, commands, parts))
        if ALLOWED in wanted and host.allow_file:
            add("allow rule", host.allow_file, partial(entries.add_rules, host, commands))
        if ALLOWED in wanted and host.server_approval:
            add("allow rule", host.mcp_file, partial(entries.approve_tools, host))
        # An entry leaves the file of an earlier release only once its new file has it.
        placed = {c.kind: c.path for c in self._changes if c.host == host.title and not c.reason}
        for kind, path, edit in _removals(former) if (former := host.former()) else ():
            if placed.get(kind, path) != path:
                self._attempt(host, kind, path, partial(self._remove_entry, edit))

    def uninstall(self, skills: Sequence[str], settings: bool) -> list[FileChange]:
        leaving = {host.name for host in self._hosts}
        staying = [host.title for host in self._readers if host.name in self._manifest.hosts - leaving]
        if skills != KIT:
            self._manifest.hosts -= leaving
        for path, text in self._skill_files(skills):
            if not staying:
                self._attempt(self._first, "skill", path, partial(self._remove_skill, text))
            elif path.exists():
                self._attempt(self._first, "skill", path, partial(self._leave_skill, text, staying))
        for host in self._hosts if settings else ():
            edits = [removal for each in with_former(host) for removal in _removals(each)]
            for kind, path, edit in edits:
                self._attempt(host, kind, path, partial(self._remove_entry, edit))
            failed = {change.path for change in self._changes if change.action == "failed"}
            for path in {path for _, path, _ in edits} - failed:
                self._manifest.made_in(path).clear()
        self._remove_empty_folders()
        self._attempt(self._first, "receipt", self._manifest.path, self._settle_manifest)
        self._remove_empty_folders()  # Those that held only the manifest.
        if project := self._first.project:
            self._edit_exclusions(project, partial(checkout.reveal, project))
        return self._changes

    def _edit_exclusions(self, project: Path, edit: Callable[[str], str]) -> None:
        def step(file: TextFile) -> Action | None:
            text = edit(file.text or "")
            return None if text == (file.text or "") else self._write(file, text)

        if checkout.is_checkout(project):
            self._attempt(self._first, "Git ignore", exclude_file(project), step)

    def _skill_files(self, skills: Sequence[str]) -> Iterator[tuple[Path, str]]:
        actor = next((host for host in self._readers if host.name in self._manifest.hosts), self._first)
        for skill in skills:
            for template in sorted(filter(Path.is_file, (_TEMPLATES / skill).rglob("*"))):
                text = self._commands.fill(template.read_text(encoding="utf-8"), actor)
                yield self._skills / template.relative_to(_TEMPLATES), text

    def _attempt(self, host: Host, kind: str, path: Path, step: Callable[[TextFile], Action | None]) -> None:
        action: Action | None
        reason = ""
        try:
            action = step(self._planned.get(path) or read_file(path))
        except UserOwned as reason_to_keep:
            action, reason = "kept", str(reason_to_keep)
        except BadFile as fault:
            action, reason = "failed", str(fault)
        except OSError as error:
            action, reason = "failed", f"{error.strerror}. Check its permissions and the free space."
        if action:
            self._changes.append(FileChange(host.title, kind, path, action, reason))

    def _put_skill(self, text: str, file: TextFile) -> Action:
        name, found = self._manifest.name_of(file.path), None if file.text is None else digest_of(file.text)
        written, wanted = self._manifest.digests.get(name), digest_of(text)
        if found not in (None, written, wanted):
            raise UserOwned(f"{_whose(written)}. Delete it, and run this again, to get the current one.")
        action = "unchanged" if found == wanted else self._write_personal(file, text)
        self._manifest.digests[name] = wanted
        return action

    def _leave_skill(self, text: str, staying: Sequence[str], file: TextFile) -> Action:
        self._put_skill(text, file)  # It may have to name another host as the actor now.
        raise UserOwned(f"the same folder serves {' and '.join(staying)}.")

    def _remove_skill(self, text: str, file: TextFile) -> Action | None:
        written = self._manifest.digests.pop(self._manifest.name_of(file.path), None)
        if file.text is not None and digest_of(file.text) not in (written, digest_of(text)):
            raise UserOwned(f"{_whose(written)}. Delete it yourself if you do not want it.")
        return self._delete(file)

    def _add_entry(self, host: Host, edit: SettingsEdit, file: TextFile) -> Action | None:
        if file.path.suffix == ".json" and not host.accepts_comments:
            json_edit.refuse_comments(file.text or "")
        document = Settings(file.path, file.text or "", set())
        if document.is_empty:
            document.made.add(ITSELF if file.text is None else WAS_EMPTY + file.text)
        edit(document)
        if not document.text and file.text is None:
            return None
        action = self._write_personal(file, document.text, new_mode=0o600)
        self._manifest.made_in(file.path).update(document.made)
        return action

    def _remove_entry(self, edit: SettingsEdit, file: TextFile) -> Action | None:
        if file.text is None or SERVER not in file.text:
            return None
        document = Settings(file.path, file.text, self._manifest.made_in(file.path))
        edit(document)
        if document.text == file.text:
            return None
        if document.is_empty and ITSELF in document.made and not file.path.is_symlink():
            self._delete(file)
        else:
            earlier = [part.removeprefix(WAS_EMPTY) for part in document.made if part.startswith(WAS_EMPTY)]
            self._write(file, earlier[0] if earlier and document.is_empty else document.text)
        return "removed"

    def _put_manifest(self, file: TextFile) -> Action:
        return self._write_personal(file, self._manifest.to_text())

    def _settle_manifest(self, file: TextFile) -> Action | None:
        if file.text is None:
            return None
        is_needed = self._manifest.digests or any(change.action == "failed" for change in self._changes)
        return self._put_manifest(file) if is_needed else self._delete(file)

    def _write_personal(self, file: TextFile, text: str, new_mode: int = 0o666) -> Action:
        """Write a text that names this machine's paths."""
        if text != file.text and Path(os.path.realpath(file.path)) in self._tracked:
            raise UserOwned("Git tracks it, and this machine's paths serve no teammate. Leave out --project.")
        return self._write(file, text, new_mode)

    def _write(self, file: TextFile, text: str, new_mode: int = 0o666) -> Action:
        if text == file.text:
            return "unchanged"
        file.require_writable()
        for folder in file.path.parents:
            if not os.path.lexists(folder):
                self._manifest.made_in(folder).add(ITSELF)
        if self._dry_run:
            self._planned[file.path] = file._replace(text=text)
        else:
            file.replace(text, new_mode)
        return "created" if file.text is None else "updated"

    def _delete(self, file: TextFile) -> Action | None:
        if file.text is None:
            return None
        if not self._dry_run:
            file.path.unlink()
        return "removed"

    def _remove_empty_folders(self) -> None:
        folders = {folder for change in self._changes for folder in change.path.parents}
        for folder in sorted(folders, reverse=True):
            if ITSELF in self._manifest.made_in(folder) and not self._dry_run:
                with suppress(OSError):
                    folder.rmdir()
                    self._manifest.made_in(folder).clear()


def _removals(host: Host) -> Iterator[tuple[str, Path, SettingsEdit]]:
    if host.allow_file:
        yield "allow rule", host.allow_file, partial(entries.remove_rules, host)
    yield MCP, host.mcp_file, partial(entries.remove_server, host)
    yield "hook", host.hook_file, partial(entries.remove_hooks, host)


def _whose(written: str | None) -> str:
    return "it was edited" if written else "t2a did not write it"
