"""What is installed in a host, and the steps that only the user can take. `install` and `doctor` say both."""

import os
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from t2a.hosts.install.catalog import project_root
from t2a.hosts.install.commands import parts_of
from t2a.hosts.install.document import look_at
from t2a.hosts.install.entries import fields_for, is_harmful, our_hooks, our_server, rules_in
from t2a.hosts.known.dialect import CAPTURE, PARTS
from t2a.hosts.known.host import ALLOWED, MCP, SERVER, Host, Setup, Todo


def installed(host: Host) -> list[str]:
    """List what a host has, be it in today's files or in those of an earlier release."""
    found: set[str] = set()
    for each in with_former(host):
        found.update(*map(parts_of, our_hooks(each, look_at(each.hook_file)).values()))
        if our_server(each, look_at(each.mcp_file)):
            found.add(MCP)
        if any(SERVER in rule for rule in _rules(each)):
            found.add(ALLOWED)
    return [part for part in (*PARTS, MCP, ALLOWED) if part in found]


def has_harmful_rules(host: Host) -> bool:
    return any(is_harmful(each, rule) for each in with_former(host) for rule in _rules(each))


def with_former(host: Host) -> list[Host]:
    return [host, *filter(None, [host.former()])]


def steps_left(host: Host, home: Path, planned: Collection[str] = ()) -> Iterator[Todo]:
    """Yield what the user must still do. `planned` is what a dry run would have added."""
    parts, hooks = {*installed(host), *planned}, our_hooks(host, look_at(host.hook_file))
    if not planned:
        yield from _faults(host)
    yield from host.steps(Setup(home, project_root(), parts, hooks, lambda path: look_at(path).values))
    is_allowed = host.allow_file and ALLOWED in {*parts, *installed(type(host)())}
    if parts & {CAPTURE, MCP} and not is_allowed:
        yield Todo(f"{host.title} {host.approval_advice}", False)


def _faults(host: Host) -> Iterator[Todo]:
    """Yield what is wrong with the entries that t2a wrote."""
    install = f"t2a-memory install --agent {host.name}" + (" --project" if host.project else "")
    for each in with_former(host):
        server, hooks = our_server(each, look_at(each.mcp_file)), our_hooks(each, look_at(each.hook_file))
        programs = [shlex.split(hook["command"])[0] for hook in hooks.values()]
        for program in dict.fromkeys([*programs, *filter(None, [server.get("command")])]):
            if not os.path.exists(program):
                yield Todo(
                    f"{host.title} is set to run {program}, which is gone. "
                    "Run `t2a-memory install` again, with the same options."
                )
        if hooks and each.hook_file != host.hook_file:
            yield Todo(f"{each.hook_file} is your team's. `{install} --hook` moves t2a's hooks out.", False)
        if server and each.mcp_file != host.mcp_file:
            yield Todo(f"{each.mcp_file} is your team's. `{install} --mcp` moves t2a's server out.", False)
    if has_harmful_rules(host):
        yield Todo(f"t2a's allow rules for {host.title} {host.harm}. Run `{install}`, which mends them.")
    server = our_server(host, look_at(host.mcp_file))
    if server and os.environ.get("T2A_DEVICE_KEY") and server != server | fields_for(host, server):
        yield Todo(f"{host.title} does not pass T2A_DEVICE_KEY on to t2a's server. Run `{install} --mcp`.")


def _rules(host: Host) -> list[str]:
    return rules_in(host, look_at(host.allow_file)) if host.allow_file else []
