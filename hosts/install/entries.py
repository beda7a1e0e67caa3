"""Find, add and remove t2a's entries in a host's settings: its server, its hooks and its allow rules."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from t2a.hosts.install.commands import Commands, is_our_server, parts_of, runs_brief
from t2a.hosts.install.document import Settings
from t2a.hosts.known.dialect import BRIEF
from t2a.hosts.known.host import SERVER, Host
from t2a.hosts.settings import toml_edit

_HEADING = "# Written by `t2a install --allow`, and removed by `t2a install --uninstall`."


class UserOwned(Exception):
    """The user has something of their own in the place, and it stays."""


def our_server(host: Host, file: Settings) -> dict[str, Any]:
    return server if is_our_server(server := file.get(*host.server_keys, SERVER)) else {}


def add_server(host: Host, commands: Commands, file: Settings) -> None:
    file.require(host.server_keys)
    if SERVER in (file.get(*host.server_keys) or ()) and not our_server(host, file):
        raise UserOwned(f"it has a server named {SERVER} that t2a did not write. Remove that to get ours.")
    for key, value in host.mcp_file_settings.items():
        if key not in file.values:
            file.made.add(key)
            file.set_text(toml_edit.put_first(file.text, key, value))
    _put_in_server(host, file, commands.server(host) | fields_for(host, our_server(host, file)))


def approve_tools(host: Host, file: Settings) -> None:
    if server := our_server(host, file):
        _put_in_server(host, file, {**host.server_approval, **server})


def fields_for(host: Host, server: Mapping[str, Any]) -> dict[str, Any]:
    """Complete a server's entry with what its host needs. The user's own values stay."""
    fields = {}
    for key, needed in host.server_fields.items():
        fields[key] = present = server.get(key, needed)
        if isinstance(present, list):
            fields[key] = present + [each for each in needed if each not in present]
        elif isinstance(present, dict):
            fields[key] = present | {name: value for name, value in needed.items() if name not in present}
    return fields


def _put_in_server(host: Host, file: Settings, fields: Mapping[str, Any]) -> None:
    changed = {key: value for key, value in fields.items() if our_server(host, file).get(key) != value}
    if not file.is_toml:
        for key, value in changed.items():
            file.put((*host.server_keys, SERVER, key), value)
    elif changed:
        file.set_text(toml_edit.put(file.text, host.server_keys[0], SERVER, changed))


def remove_server(host: Host, file: Settings) -> None:
    if our_server(host, file) and file.is_toml:
        file.set_text(toml_edit.remove(file.text, host.server_keys[0], SERVER))
        for key in file.made & host.mcp_file_settings.keys():
            file.set_text(toml_edit.remove_first(file.text, key, host.mcp_file_settings[key]))
    elif our_server(host, file):
        file.remove((*host.server_keys, SERVER))


def our_hooks(host: Host, file: Settings) -> dict[tuple[str | int, ...], Any]:
    """Find t2a's hooks, by their keys in the settings."""
    found = (item for each in host.hooks for item in _hooks_at(host, file, each.event).items())
    return {keys: hook for keys, hook in found if parts_of(hook)}


def _hooks_at(host: Host, file: Settings, event: str) -> dict[tuple[str | int, ...], Any]:
    places: list[tuple[str | int, ...]] = [("hooks", event)]
    if host.groups_hooks:
        places = [("hooks", event, group, "hooks") for group in range(len(file.listed("hooks", event)))]
    return {(*keys, index): hook for keys in places for index, hook in enumerate(file.listed(*keys))}


def add_hooks(host: Host, commands: Commands, parts: Collection[str], file: Settings) -> None:
    """Add the hooks for these parts, or point those that are there at this installation."""
    at_start = _hooks_at(host, file, host.hooks[0].event).values()
    if any(runs_brief(hook) and not parts_of(hook) for hook in at_start):
        parts = {*parts} - {BRIEF}
        if not parts:
            raise UserOwned("a hook of yours already runs `brief`.")
    if host.hook_file_version and "version" not in file.values:
        file.put(["version"], host.hook_file_version)
        file.made.add("version")
    for ours in (hook for hook in host.hooks if {*parts} & {*hook.parts}):
        wanted = commands.hook(host, ours, parts)
        present = [item for item in _hooks_at(host, file, ours.event).items() if parts_of(item[1])]
        for other in (hook for hook in host.hooks if hook.event == ours.event and hook != ours):
            present = [item for item in present if f" {host.name} {other.moment} " not in item[1]["command"]]
        if not present:
            matcher = {"matcher": ours.matcher} if ours.matcher else {}
            file.append(
                ("hooks", ours.event), {**matcher, "hooks": [wanted]} if host.groups_hooks else wanted
            )
        elif present[0][1]["command"] != wanted["command"]:
            file.put((*present[0][0], "command"), wanted["command"])


def remove_hooks(host: Host, file: Settings) -> None:
    for keys in reversed(our_hooks(host, file)):
        has_company = host.groups_hooks and file.listed(*keys[:-1])[1:]
        file.remove(keys if has_company else keys[:3])
    if "version" in file.made & file.values.keys() and not file.get("hooks"):
        file.remove(["version"])


def rules_in(host: Host, file: Settings) -> list[str]:
    """List the allow rules, ours and the user's. A whole file counts as one."""
    return list(map(str, file.listed(*host.allow_keys))) if host.allow_keys else [file.text]


def is_harmful(host: Host, rule: str) -> bool:
    return bool(host.harmful_rule and re.search(host.harmful_rule, rule))


def add_rules(host: Host, commands: Commands, file: Settings) -> None:
    """Add each rule and count it as made, so that one which the user already had is never removed."""
    rules = host.allow_rules(commands.memory)
    if host.allow_keys:
        for rule in (rule for rule in rules if rule not in rules_in(host, file)):
            file.append(host.allow_keys, rule)
            file.made.add(rule)
    elif file.text and not file.text.startswith(_HEADING):
        raise UserOwned("t2a did not write it. Delete it, and run this again, to get ours.")
    else:
        file.set_text("".join(f"{line}\n" for line in (_HEADING, *rules)))


def remove_rules(host: Host, file: Settings) -> None:
    """Remove our allow rules. An approval of the tools goes with the server."""
    if host.allow_keys:
        for index, rule in reversed(list(enumerate(rules_in(host, file)))):
            if rule in file.made or is_harmful(host, rule):
                file.remove((*host.allow_keys, index))
    elif file.text.startswith(_HEADING):
        file.set_text("")
