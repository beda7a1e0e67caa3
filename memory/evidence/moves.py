"""Find the other file that a quote or a name has moved to, where Git sees no rename."""

import posixpath
from collections.abc import Iterable, Iterator

from t2a.memory.evidence.files import Files, is_prose
from t2a.memory.evidence.text.quotes import places, telling_words
from t2a.memory.evidence.text.source import Source, source_of
from t2a.memory.model.citation import Citation

_MOST_OPENED = 25
_NOT_CODE = (".json", ".jsonl", ".lock", ".log", ".csv", ".orig", ".bak", ".patch", ".diff")
_ONE_LANGUAGE = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"}, {".c", ".h", ".cc", ".cpp"}, {".yml", ".yaml"}


def anchor_of(citation: Citation) -> str:
    """Choose the word by which to search the project for a quote."""
    return next(iter(telling_words(citation.quote)), citation.path)


def other_holders(
    files: Files, citation: Citation, paths: Iterable[str]
) -> Iterator[tuple[Source, list[range]]]:
    """Give those of `paths` that hold a quote, the likeliest first.

    Only files of the same language count: code that a changelog or an export quotes has not moved there.
    """
    folder, name = posixpath.split(citation.path)
    suffix = posixpath.splitext(name)[1]
    suffixes = next((each for each in _ONE_LANGUAGE if suffix in each), {suffix})

    def closeness(path: str) -> tuple[bool, int]:
        return posixpath.basename(path) == name, len(set(path.split("/")) & set(folder.split("/")))

    alike = (path for path in paths if path != citation.path and posixpath.splitext(path)[1] in suffixes)
    return _holders(files, citation, sorted(alike, key=closeness, reverse=True))


def file_with_name(files: Files, name: str, paths: Iterable[str]) -> str | None:
    """Choose one of `paths` whose code has a name. A mention in a comment or a document does not count."""
    code = sorted(filter(is_code, paths), key=lambda path: "test" in path)
    return next((source.path for source, _ in _holders(files, Citation("", name, is_part=True), code)), None)


def is_code(path: str) -> bool:
    return not is_prose(path) and not path.endswith(_NOT_CODE)


def _holders(files: Files, citation: Citation, paths: list[str]) -> Iterator[tuple[Source, list[range]]]:
    files.admit(paths[:_MOST_OPENED])
    for path in paths[:_MOST_OPENED]:
        if isinstance(text := files.text(path), str) and (spots := places(citation, source_of(path, text))):
            yield source_of(path, text), spots
