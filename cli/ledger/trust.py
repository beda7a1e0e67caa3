"""`t2a trust`: the roster, and this device's key."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from t2a.capsule.tools.credit import named
from t2a.cli import output
from t2a.cli.options import TEXT, Call, command, command_group, read_bytes
from t2a.cli.output import finish, plural, say, warn
from t2a.store.cache.view import View
from t2a.store.errors import InputError, T2AError, shell_words
from t2a.store.format.event import Json
from t2a.store.format.roster import ADMIN, APPROVER, ROLES, WRITER, Key

if TYPE_CHECKING:
    from t2a.capsule.workflow.workflow import Workflow
    from t2a.store.keys.person import Person

_LISTED = 50
_NOT_PUSHED = "Not yet known: what the key signed and has not pushed. That is void too."
_NOT_FETCHED = (
    "Not yet known: what the key signed that has not reached this home, even if it was pushed. All of that "
    "is void too, and `t2a sync` lists it."
)

trust = command_group(
    "trust", "Sign history, and manage the roster: the keys that may write and approve.", "t2a trust list"
)
key_option = click.option(
    "--key",
    metavar="FILE",
    type=click.Path(),
    help="Your SSH key, or its .pub file if ssh-agent holds it. Default: Git's SSH signing key.",
)


@command("t2a trust init ada --key ~/.ssh/id_ed25519", writes=True, group=trust)
@click.argument("name", type=TEXT)
@key_option
def init(call: Call, name: str, key: str | None) -> None:
    """Start a roster of trusted keys. Your SSH key becomes admin and approver, and this device a writer.

    It asks at a terminal, signs for all history so far, and cannot be undone. Sync first, if the ledger
    is shared.
    """
    from t2a.store.remote.sharing import FILE, project_sharing
    from t2a.trust import changes

    workflow, admin = call.workflow(), signing_person(key)
    project = project_sharing(workflow.home)
    share = project.share() if project else None
    if share and share.roster and not workflow.read(lambda view: view.roster):
        raise InputError(f"{FILE} pins a roster, {share.roster[:12]}, already. `t2a sync` fetches it.")
    verdict = changes.start(workflow, name, admin, lambda: _confirm_start(workflow, name, admin))
    root = str(verdict.details["event_id"])
    notes = [f"The roster's root is {root}.", f"{name} is its admin and approver: {admin.public.fingerprint}"]
    notes.append("This device now signs every write. Others run `t2a trust key`, and send you its output.")
    if project and share:
        project.pin(root)
        notes.append(f"Pinned it in {FILE}. Run `t2a sync`, and check that file in.")
    output.finish_with(verdict, roster=root, notes=notes)


def _confirm_start(workflow: Workflow, name: str, admin: Person) -> None:
    """Ask a person, since the first admin's key can approve anything, and any program can make a key."""
    output.require_terminal(
        "Starting a roster", shell_words("t2a", "trust", "init", name, "--key", admin.name)
    )
    warn(
        f"In {workflow.home.path}, {name}'s key {admin.public.fingerprint} will approve changes and "
        "enrol other keys. This cannot be undone."
    )
    output.confirm("Start the roster?", "No roster was started.")


@command("t2a trust key > laptop.pub", group=trust)
@click.option("--new", is_flag=True, help="Replace it. Each ledger that it writes to must enrol the new one.")
def key_(call: Call, new: bool) -> None:
    """Print this device's public key, for an admin to enrol. It is made on first use."""
    from t2a.store.keys import device

    if new and (kept := device.renew()):
        warn(f"The old key is now {kept}.")
    public = device.own().public
    say(public.line)
    finish({"key": public.line, "fingerprint": public.fingerprint, "file": str(device.key_file())})


@command(
    "t2a trust add bo laptop.pub --role writer",
    "t2a trust add bo id_ed25519.pub --role approver --key ~/.ssh/id_ed25519",
    writes=True,
    group=trust,
)
@click.argument("name", type=TEXT)
@click.argument("pubkey_file", type=click.Path())
@click.option("--role", type=click.Choice(ROLES), multiple=True, required=True, help="May be repeated.")
@key_option
def add(call: Call, name: str, pubkey_file: str, role: tuple[str, ...], key: str | None) -> None:
    """Enrol a device's key as a writer, or a person's as an approver or admin. `-` reads stdin.

    Give all of one person's keys the same NAME.
    """
    from t2a.store.keys.person import Person, public_key_in
    from t2a.trust import changes

    workflow = call.workflow()
    workflow.read(changes.roster_of)
    public = public_key_in(pubkey_file, read_bytes(pubkey_file, 1 << 16))
    verdict = changes.enrol(workflow, name, public, role, signing_person(key))
    if set(role) != {WRITER}:
        _warn_if_unguarded(Person(pubkey_file, public))
    notes = [f"{name} is enrolled as {', '.join(role)}: {public.fingerprint}", "`t2a sync` passes it on."]
    output.finish_with(verdict, fingerprint=public.fingerprint, notes=notes)


@command(
    "t2a trust revoke bo",
    "t2a trust revoke SHA256:4x1Tq0bV --since 9d4c1b2e --dry-run",
    writes=True,
    group=trust,
)
@click.argument("who", metavar="NAME_OR_FINGERPRINT", type=TEXT)
@click.option(
    "--since", metavar="POINT", help="The last good event, checkpoint file or time. Default: the head."
)
@click.option("--dry-run", is_flag=True, help="List what would be withdrawn; change nothing.")
@key_option
def revoke(call: Call, who: str, since: str | None, dry_run: bool, key: str | None) -> None:
    """Revoke a key, or all keys of a name, for good. What it signed after --since loses its effect.

    In a shared project it fetches first, so that what the key has pushed is known. A dry run does not.
    """
    from t2a.cli.ledger.verify import point_named
    from t2a.trust import changes

    workflow = call.workflow()
    point = since and point_named(call, since)
    unknown = _NOT_PUSHED if not dry_run and _fetch(call) else _NOT_FETCHED
    proposal = workflow.read(lambda view: changes.revocation(view, who, point))
    admin = signing_person(key)
    withdrawn = workflow.read(
        lambda view: changes.preview_revocation(view, proposal, admin.public.fingerprint)
    )
    outcome: Json = {"status": "dry_run"}
    if not dry_run:
        before = workflow.read(lambda view: view.withdrawn)
        outcome = changes.revoke(workflow, proposal, admin).to_json()
        withdrawn = workflow.read(lambda view: view.withdrawn) - before
    report = {**outcome, "keys": proposal["keys"], "since": proposal["since"], "not_yet_known": unknown}
    report |= workflow.read(lambda view: _consequences(workflow, view, withdrawn))
    verb = "Would revoke" if dry_run else "Revoked"
    say(f"{verb} {', '.join(report['keys'])}. The last good point is {report['since'][:12]}.")
    _say_consequences(report)
    say(report["not_yet_known"])
    say("This was a dry run: nothing was changed." if dry_run else "`t2a sync` passes it on.")
    finish(report)


def _fetch(call: Call) -> bool:
    """Take in what the project's remote holds, and tell whether that worked. A failure only warns."""
    from t2a.cli.ledger.sync import run_sync
    from t2a.store.remote.project_remote import shared_address
    from t2a.sync.run import SyncOptions

    try:
        is_shared = bool(shared_address(call.home()))
        return is_shared and run_sync(call, None, SyncOptions(sends=False))[2].is_whole
    except T2AError as error:
        warn(f"Could not fetch first. {error}")
        return False


def _consequences(workflow: Workflow, view: View, withdrawn: frozenset[str]) -> Json:
    from t2a.memory.sessions.exposure import exposure_to
    from t2a.records.exposure import capsules_showing
    from t2a.trust.tool import changes_among

    commits = view.admitted(withdrawn)
    shown = [*(each._asdict() for each in exposure_to(view, commits)), *capsules_showing(view, commits)]
    listed = changes_among(view, withdrawn)
    for change, commit in zip(listed, commits, strict=True):
        change["summary"] = workflow.tools.named(commit.data["tool"]).presenter.describe(view, commit)
    for each in shown:
        each["signer"] = (event := view.event(each["event_id"] or "")) and view.signer_of(event)
    return {"withdrawn": listed, "shown": shown}


def _who(entry: Json) -> str:
    return named(entry["actor"], entry["signer"])


def _say_consequences(report: Json) -> None:
    withdrawn, shown = report["withdrawn"], report["shown"]
    say(f"Withdrawn, of what this home holds: {plural(len(withdrawn), 'change')}.")
    for change in withdrawn[:_LISTED]:
        say(f"  {change['task_id']}  {_who(change)}  {output.indented(change['summary'], '    ')}")
    if withdrawn[_LISTED:]:
        say(f"  Only the first {_LISTED} are listed. `t2a verify --json` lists every void change.")
    if shown or withdrawn:
        say("Shown to:" if shown else "No hook, MCP server or capsule is known to have shown them.")
    lines = []
    for each in shown:
        where = f"task {each['task_id']}" if each["task_id"] else f"session {each['session']}"
        what = each.get("memory_id") or each["record_id"]
        lines.append(f"{_who(each)}  {each['at'][:10]}  {what}  by {each['via']}, {where}")
    output.say_first(lines)


@command("t2a trust list", "t2a trust list --allowed-signers > allowed_signers", group=trust)
@click.option("--allowed-signers", is_flag=True, help="Print the keys for `ssh-keygen -Y verify -f`.")
def list_(call: Call, allowed_signers: bool) -> None:
    """Print the roster: names, roles, fingerprints, and what each key has signed."""
    roster = call.workflow().read(_listing)
    keys = roster["keys"]
    if allowed_signers:
        say(*(f'{k["fingerprint"]} namespaces="t2a" {k["key"]}' for k in keys if k["status"] != "void"))
        finish(roster)
    if not roster["roster"]:
        say("This ledger has no roster, so nothing is signed. `t2a trust init NAME` starts one.")
        finish(roster)
    say(f"Roster {roster['roster']}")
    rows = [(key["name"] or "(no name)", ",".join(key["roles"]), key) for key in keys]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    for name, roles, key in rows:
        counts = (("events", "event"), ("approvals", "approval"))
        facts = [plural(key[field], noun) for field, noun in counts if key[field]] or ["nothing yet"]
        facts += [key["status"]] * (key["status"] != "active") + ["this device"] * key["is_this_device"]
        say(f"{name:{widths[0]}}  {roles:{widths[1]}}  {key['fingerprint']}  {', '.join(facts)}")
    if not any(key["is_this_device"] and key["status"] == "active" for key in keys):
        say("This device is not enrolled. To write, send an admin the output of `t2a trust key`.")
    finish(roster)


def _listing(view: View) -> Json:
    if not (roster := view.roster):
        return {"roster": None, "keys": []}
    from t2a.store.audit.signatures import approved_by, signed_by
    from t2a.store.keys import device

    events, approvals, own = signed_by(view), approved_by(view), device.existing()

    def status(key: Key) -> str:
        if key.fingerprint in roster.revoked:
            return "revoked"
        return "active" if key.roles else "void"

    keys = [
        {
            "name": view.key_names.get(fingerprint),
            "roles": [role for role in (ADMIN, APPROVER, WRITER) if role in (key.roles or key.granted)],
            "fingerprint": fingerprint,
            "key": key.public,
            "status": status(key),
            "events": events[fingerprint],
            "approvals": approvals[fingerprint],
            "is_this_device": bool(own and own.public.fingerprint == fingerprint),
        }
        for fingerprint, key in roster.keys.items()
    ]
    return {"roster": roster.root, "keys": keys}


def signing_person(given: str | None) -> Person:
    """Return the key given as --key, or else Git's, with the program through which Git signs."""
    from t2a.store.keys.person import person_with

    settings = _gits_settings()
    person = person_with(given or _signing_key_in(settings))
    # A password manager's program knows only its own keys, and not a private file that is named here.
    if not (given and person.is_private_file):
        person = person._replace(program=os.path.expanduser(settings.get("gpg.ssh.program", person.program)))
    _warn_if_unguarded(person)
    return person


def _warn_if_unguarded(person: Person) -> None:
    if file := person.unguarded_file():
        warn(
            f"Warning: {file} has no passphrase, so any agent under this login could approve with it. "
            f"`{shell_words('ssh-keygen', '-p', '-f', file)}` adds one."
        )


def _gits_settings() -> dict[str, str]:
    from t2a.store.git.stock_git import configuration_of, has_git
    from t2a.store.remote.sharing import project_around

    project = project_around()
    top = project.top if project else Path()
    return dict(configuration_of(top / ".git")) if has_git() else {}


def _signing_key_in(settings: dict[str, str]) -> str:
    if settings.get("gpg.format") != "ssh" or not (key := settings.get("user.signingkey")):
        raise InputError(
            "This takes your SSH key. Give it as `--key FILE`, or set Git's `gpg.format` to ssh and "
            "`user.signingkey` to that file."
        )
    return f"key::{key}" if key.startswith("ssh-") else key
