"""`t2a-memory doctor`. Each check is reported by its name. It returns what it found, or raises the remedy."""

import os
import re
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path

from t2a.agents.rules.reading import OFTEN, require_fetched, standings
from t2a.capsule.workflow.recheck import audit
from t2a.capsule.workflow.workflow import Workflow, resolve_actor
from t2a.cli.memory.status import pins_warning
from t2a.cli.options import Call, command
from t2a.cli.output import finish, plural, say, say_styled, styled
from t2a.hosts.install.catalog import hosts_in, project_root
from t2a.hosts.install.steps import installed, steps_left
from t2a.hosts.known.dialect import RULES
from t2a.hosts.known.host import Todo
from t2a.memory.api import Memory
from t2a.memory.reading.homes import Homes
from t2a.memory.reading.unread_rules import rules_notice
from t2a.store import clock, errors
from t2a.store.errors import T2AError, shell_words
from t2a.store.git import shield
from t2a.store.home import Home, checkout_root, is_shield
from t2a.store.remote import last_sync
from t2a.store.remote.sharing import sharing_notice

DISTRIBUTION = "t2a-ledger"
_RUNTIME_EXTRAS = ("mcp", "web")
_MODEL_SDKS = re.compile(
    r"openai.*|anthropic.*|claude-.*sdk|cohere|mistralai|groq|together|replicate|ollama|litellm|llm|dashscope"
    r"|zhipuai|xai-sdk|google-gen(erative)?ai|google-cloud-aiplatform|langchain.*|llama-index.*|transformers"
)
_FULL_AUDIT_BELOW = 5000


@command("t2a-memory doctor")
def doctor(call: Call) -> None:
    """Check the installation and the store. Exits 1 if a check fails, and records no event."""
    home, results = call.home(), []
    for check in _CHECKS:
        try:
            results.append({"check": check.__name__, "ok": True, "message": check(home)})
        except (T2AError, OSError, sqlite3.Error) as error:
            results.append({"check": check.__name__, "ok": False, "message": str(error)})
    is_ok = all(result["ok"] for result in results)
    for result in results:
        mark = styled("ok  ", fg="green") if result["ok"] else styled("FAIL", fg="red")
        say_styled(mark, styled(f"{result['check']}: {result['message']}"))
    say(f"Result: {'OK' if is_ok else 'FAILED'}")
    finish({"ok": is_ok, "checks": results}, 0 if is_ok else 1)


def dependencies(home: Home) -> str:
    found = _installed_requirements()
    if sdks := sorted(filter(_MODEL_SDKS.fullmatch, found)):
        raise T2AError(
            f"{DISTRIBUTION} depends on a model SDK here ({', '.join(sdks)}), which no release does. "
            "Install it again from a clean clone."
        )
    return f"no model SDK among the {plural(len(found), 'package')} that t2a uses"


def configuration(home: Home) -> str:
    actor, now = resolve_actor(None), clock.now()
    for folder in (home.git_dir, home.tasks, home.cache) if sys.platform != "win32" else ():
        if folder.is_dir() and home.path.stat().st_mode & 0o011 and folder.stat().st_mode & 0o077:
            raise T2AError(f"Other users can read {folder}. Run `chmod 700 {home.path}`.")
    overridden = f"; T2A_NOW sets the clock to {clock.stamp(now)}" if clock.is_overridden() else ""
    return f"home {home.path}, actor {actor}, no model key needed{overridden}"


def search(home: Home) -> str:
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(words)")
            db.execute("SELECT * FROM json_each('[1]')")
        except sqlite3.Error as error:
            raise T2AError(
                f"SQLite {sqlite3.sqlite_version} lacks FTS5 or JSON ({error}). Use a Python whose "
                "SQLite has them, as the builds from python.org and most distributions do."
            ) from None
    return f"SQLite {sqlite3.sqlite_version} has FTS5"


def write(home: Home) -> str:
    """Commit to a scratch ledger on the home's own disk, so that the real one gains no event."""
    nearest = next(folder for folder in (home.path, *home.path.parents) if os.path.lexists(folder))
    as_effective_user = os.access in os.supports_effective_ids
    try:
        for folder in (home.git_dir / "objects/pack", home.git_dir / "refs/heads", home.tasks, home.cache):
            if folder.is_dir() and not os.access(folder, os.W_OK, effective_ids=as_effective_user):
                raise errors.read_only(home.path)
        with (
            tempfile.TemporaryDirectory(prefix=".t2a-doctor-", dir=nearest) as scratch,
            Memory.open(Path(scratch), actor="doctor") as memory,
        ):
            # A home with a foreign file gets no line in the checkout's info/exclude, which would outlive it.
            Path(scratch, "trial").touch()
            memory.add("The doctor wrote this.")
            is_found = bool(memory.search("doctor"))
    except OSError as error:
        raise errors.explain(error, home.path) from error
    if not is_found:
        raise T2AError(f"A memory written under {nearest} was not read back. Install {DISTRIBUTION} again.")
    return "a memory was committed to a scratch ledger, and read back"


def ledger(home: Home) -> str:
    _refuse_lost(home)
    if not home.has_ledger:
        return "none yet; the first write creates it"
    with Workflow(home) as workflow:
        events, refused = workflow.read(lambda view: (view.count(), view.refused()))
        is_small = events < _FULL_AUDIT_BELOW
        problems = len(audit(workflow).problems if is_small else refused)
    if home.purge_marker.exists():
        raise T2AError("A purge is unfinished. Run `t2a verify`, which finishes it or says what stops it.")
    if problems:
        raise T2AError(
            f"It has {plural(problems, 'problem')}, which `t2a verify` lists. {errors.REPAIR_REMEDY}"
        )
    if checkout := shield.exposed_to(home):
        raise T2AError(
            f"`git clean -xfd` in {checkout} would delete it. Run this again with write access to "
            f"{home.path}, which protects it."
        )
    state = "verified" if is_small else "readable; `t2a verify` audits them all"
    return f"{plural(events, 'event')}, {state}"


def _refuse_lost(home: Home) -> None:
    """Fail for a home that is gone, which would otherwise pass for one that is not made yet."""
    way_back = "Bring it back with `t2a repair REMOTE --home {0}` or `t2a restore FILE --home {0}`"
    if not home.has_ledger and ((home.cache / "state.sqlite").exists() or is_shield(home.path / ".git")):
        raise T2AError(
            f"The ledger of {home.path} is gone. {way_back.format(shell_words(home.path))}; without a remote "
            "or a backup, `t2a repair` alone saves what the cache holds."
        )
    here = Path(os.path.realpath(home.path))
    if checkout := checkout_root(here):
        for once in shield.homes_once_in(checkout):
            if not once.has_ledger and once.path == here:
                raise T2AError(
                    f"This project had a home at {once.path}, which is gone. "
                    f"{way_back.format(shell_words(once.path))}, or begin anew with `t2a init`. If you "
                    f"removed it on purpose, delete its line in {shield.exclude_file(checkout)}."
                )


def sharing(home: Home) -> str:
    notice = sharing_notice(home)
    if notice is None:
        return "no sync is due"
    error, warnings = last_sync.messages(home)
    if last_sync.read(home).stopped:
        raise T2AError(" ".join([error or notice, *warnings]))
    return " ".join([notice, *warnings])


def device(home: Home) -> str:
    roster = None
    with suppress(T2AError), Workflow(home) as workflow:  # The ledger's check says why it cannot be read.
        roster = workflow.read(lambda view: view.roster)
    if not roster:
        return "no roster, so nothing is signed"
    from t2a.store.keys.device import existing

    key = (own := existing()) and own.public.fingerprint
    if key in roster.revoked:
        raise T2AError("Its key was revoked. To write, send an admin the output of `t2a trust key --new`.")
    if key and roster.allows(key, "writer"):
        return "enrolled, and signs every write"
    return "not enrolled; to share its writes, send an admin the output of `t2a trust key`"


def pins(home: Home) -> str:
    with suppress(T2AError), Memory.open(home) as memory:  # The ledger's check says why it cannot be read.
        omitted = memory.brief().omitted_pins
        return pins_warning(omitted) if omitted else "all fit in the brief"
    return "not counted"


def rules(home: Home) -> str:
    try:
        require_fetched(home)
        with closing(Homes(Workflow(home))) as homes:
            found = [each for reading in homes.read(standings) for each in reading.result]
    except (T2AError, OSError, sqlite3.Error) as error:
        raise T2AError(f"The hook cannot read the rules, and lets tool calls through. {error}") from None
    if not found:
        return "none"
    notes = [f"{len(found):,} in force."]
    if not any(RULES in installed(host) for top in (None, project_root()) for host in hosts_in(top).values()):
        notes.append("No host stops a call until you run `t2a-memory install --rules`.")
    if rules_notice(home):
        notes.append("The hook could not read them at the last tool call, and let it through.")
    if often := [each.rule.name for each in found if each.fires_often]:
        notes.append(f"Fired {OFTEN} times or more this week, and may be too wide: {', '.join(often)}.")
    return " ".join(notes)


def hosts(home: Home) -> str:
    """What `install` set up, for the user and in this project, and the steps that it left to the user."""
    found, steps = list[str](), list[Todo]()
    for project in dict.fromkeys([None, None if project_root() == Path.home() else project_root()]):
        for host in hosts_in(project).values():
            if parts := installed(host):
                found.append(f"{host.title} ({', '.join(parts)})")
                steps += steps_left(host, home.path)
    advice = "".join(f" {text}" for text in dict.fromkeys(step.text for step in steps))
    if any(step.is_needed for step in steps):
        raise T2AError(advice.strip())
    if not found:
        return "no hook or server; `t2a-memory install --help` lists them"
    return f"{'; '.join(found)}.{advice}"


_CHECKS = (dependencies, configuration, search, write, sharing, ledger, device, pins, rules, hosts)


def _installed_requirements() -> set[str]:
    """Return what t2a needs, directly or not. An SDK that the user installed beside it is not t2a's."""
    found: set[str] = set()
    pending = [(DISTRIBUTION, True)]
    while pending:
        name, is_required = pending.pop()
        if name in found:
            continue
        try:
            requirements = metadata.requires(name) or []
        except metadata.PackageNotFoundError:
            if is_required:
                raise T2AError(
                    f"The package {name} is not installed. Run `pip install .` in a clone."
                ) from None
            continue
        found.add(name)
        for requirement in requirements:
            extra = re.search(r"""extra\s*==\s*['"]([^'"]+)""", requirement)
            if not extra or (name == DISTRIBUTION and extra[1] in _RUNTIME_EXTRAS):
                needed = re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
                pending.append((needed, is_required and ";" not in requirement))
    return found - {DISTRIBUTION}
