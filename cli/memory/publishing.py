"""Put untrusted text into a pull request's comment, or into GitHub's annotations."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate

import click

from t2a.cli.options import Decorator
from t2a.cli.output import say

FORMS = "markdown is its comment, github annotates its lines."
_UNFOLDED = 5
_LONGEST_ENTRY = 1500
_LONGEST_LIST = 5000
"""In characters. All the lists of one comment then stay within what GitHub takes."""
_ANNOTATIONS = 10
"""GitHub shows no more for one step."""


def format_option(purpose: str, *forms: str) -> Decorator:
    choices = click.Choice(["text", "markdown", *forms])
    return click.option("--format", "form", type=choices, default="text", help=purpose)


def publish(form: str, sections: Mapping[str, list[str]], annotations: list[str], summary: str) -> None:
    """Print a check's findings as GitHub's annotations, or as a comment that lists them under headings."""
    if form == "github":
        say(*_at_most_ten(annotations), summary)
    else:
        parts = [part for title, entries in sections.items() for part in (f"## {title}", *listing(entries))]
        say("\n\n".join([*parts, summary]))


def listing(entries: Sequence[str], folded_as: str | None = None) -> list[str]:
    """Make the paragraphs of a list: a few entries, and the rest folded. `folded_as` folds them all."""
    cut = [entry if len(entry) <= _LONGEST_ENTRY else f"{entry[:_LONGEST_ENTRY]}..." for entry in entries]
    kept = [entry for entry, end in zip(cut, accumulate(map(len, cut)), strict=True) if end <= _LONGEST_LIST]
    shown = [] if folded_as else kept[:_UNFOLDED]
    paragraphs = [_fenced_diff("\n\n".join(shown) + "\n")] if shown else []
    if count := len(entries) - len(shown):
        paragraphs.append(f"<details><summary>{folded_as or 'More'} ({count:,})</summary>")
        paragraphs += [_fenced_diff("\n\n".join(kept[len(shown) :]) + "\n")] if kept[len(shown) :] else []
        paragraphs += [_left_out(len(entries) - len(kept))] if entries[len(kept) :] else []
        paragraphs.append("</details>")
    return paragraphs


def _at_most_ten(annotations: Sequence[str]) -> list[str]:
    """Sum up in a tenth annotation those that GitHub would hide."""
    if len(annotations) <= _ANNOTATIONS:
        return list(annotations)
    *kept, last = annotations[:_ANNOTATIONS]
    level = last.partition(" ")[0]
    return [*kept, f"{level} title=And more::{_left_out(len(annotations) - len(kept))}"]


def _left_out(count: int) -> str:
    return f"{count:,} more are not shown. The same command with `--json` lists them all."


def _fenced_diff(body: str) -> str:
    """Stored text goes only into fenced code, where no host makes a link, an image or a mention of it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}diff\n{body}{fence}"


def annotation(path: str, line: int | None, title: str, message: str, level: str = "error") -> str:
    place = f"file={_escaped(path, ':,')}" + (f",line={line}" if line else "")
    return f"::{level} {place},title={title}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    # A runner also takes "##[" anywhere in a line for a command.
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text).replace("##[", "## [")
