"""The words of the dashboard, from one catalogue a language in locales/."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}


class Words:
    def __init__(self, language: str) -> None:
        self.language = language
        self._catalogue = catalogue(language)

    def __call__(self, key: str, **values: object) -> str:
        """Given `count=1`, it prefers the entry `<key>_one`."""
        singular = self._catalogue.get(f"{key}_one") if values.get("count") == 1 else None
        shown = {name: f"{value:,}" if type(value) is int else value for name, value in values.items()}
        return (singular or self._catalogue[key]).format_map(shown)

    def term(self, family: str, name: str) -> str:
        """A word from the ledger, such as a status. One that another tool coined is shown as it is."""
        return self._catalogue.get(f"{family}.{name.replace(' ', '_')}", name)


@cache
def catalogue(language: str) -> dict[str, str]:
    tables = tomllib.loads((Path(__file__).with_name("locales") / f"{language}.toml").read_text("utf-8"))
    return {f"{table}.{key}": text for table, entries in tables.items() for key, text in entries.items()}


def choose_language(chosen: str | None, accept_language: str) -> str:
    """Return the person's choice, else the first that their browser lists and we have."""
    accepted = (tag.strip().lower().split(";")[0].split("-")[0] for tag in accept_language.split(","))
    return next((language for language in (chosen or "", *accepted) if language in LANGUAGES), "en")
