"""A host's settings file while it is read or edited."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from t2a.hosts.known.host import at
from t2a.hosts.settings import json_edit, toml_edit
from t2a.hosts.settings.files import BadFile, read_file
from t2a.hosts.settings.json_edit import Keys


class Settings:
    def __init__(self, path: Path, text: str, made: set[str]) -> None:
        """`made` names the sections that t2a made, and is kept up to date."""
        self.path, self.made, self.is_toml = path, made, path.suffix == ".toml"
        self.set_text(text)

    def set_text(self, text: str) -> None:
        parse = {".json": json_edit.parse, ".toml": toml_edit.parse}.get(self.path.suffix)
        self.text, self.values = text, parse(text) if parse else {}

    @property
    def is_empty(self) -> bool:
        return "".join(self.text.split()) in ("", "{}")

    def get(self, *keys: str | int) -> Any:
        return at(self.values, *keys)

    def listed(self, *keys: str | int) -> list[Any]:
        return found if isinstance(found := self.get(*keys), list) else []

    def require(self, keys: Keys, shape: type = dict) -> None:
        """Check that a section, and each on the way to it, has its shape. Count a missing one as made."""
        if keys[1:]:
            self.require(keys[:-1])
        if keys[-1] not in (self.get(*keys[:-1]) or ()):
            self.made.add(str(keys[-1]))
        elif not isinstance(self.get(*keys), shape):
            name = "a list" if shape is list else "a set of named entries"
            raise BadFile(f"its {keys[-1]} is not {name}. Repair it, and run this again.")

    def put(self, keys: Keys, value: Any) -> None:
        self.set_text(json_edit.put(self.text, keys, value))

    def append(self, keys: Keys, value: Any) -> None:
        self.require(keys, list)
        self.put((*keys, len(self.listed(*keys))), value)

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the sections around it that t2a made and that are now empty."""
        self.set_text(json_edit.remove(self.text, keys))
        if keys[1:] and keys[-2] in self.made and not self.get(*keys[:-1]):
            self.remove(keys[:-1])


def look_at(path: Path) -> Settings:
    """Read a file that is not to be edited. One that is missing or broken is empty."""
    with suppress(BadFile, OSError):
        return Settings(path, read_file(path).text or "", set())
    return Settings(path, "", set())
