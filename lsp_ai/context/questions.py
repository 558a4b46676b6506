"""The code that a chat's question is about: the files that it names, and the definitions and uses of its names."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from lsp_ai.base.model_io import Snippet
from lsp_ai.context.retrieval import Search

_WORD = re.compile(r"`?([^\W\d]\w{2,})(\(|`)?")
_FILE = re.compile(r"(?<![\w/])(@?)([\w./\\-]*\w\.[A-Za-z]\w{0,9})\b")
_LOOKS_LIKE_CODE = re.compile(r"\w_\w|[a-z][A-Z]")
_MOST_NAMES = 5
_MOST_USES = 12  # of each name
_MOST_FILES = 30  # that are searched for one
_PIECE_LINES = 20
_MOST_PIECES = 40  # of a named file


def named_files(question: str) -> dict[str, bool]:
    """Each with whether it was marked with `@`. Any other may be no file at all, as in `os.path`."""
    return {name.replace("\\", "/").removeprefix("./"): bool(mark) for mark, name in _FILE.findall(question)}


def snippets(search: Search, question: str, files: list[str]) -> list[Snippet]:
    """Best first. `files` are the keys of the named ones. Those take turns with each name."""
    streams = [_whole(search, key) for key in files]
    streams += [_about(search, name) for name in islice(_names(search, question), _MOST_NAMES)]
    turns = zip_longest(*(filter(None, stream) for stream in streams))
    return [snippet for turn in turns for snippet in turn if snippet]


def _names(search: Search, question: str) -> Iterator[str]:
    marks = dict(_WORD.findall(_FILE.sub(_unless_marked, question)))
    for name, mark in marks.items():
        if mark or _LOOKS_LIKE_CODE.search(name) or search.store.lexical.definitions(name, 1):
            yield name


def _unless_marked(file: re.Match[str]) -> str:
    return "" if file[1] else file[0]


def _whole(search: Search, key: str) -> Iterator[Snippet | None]:
    for top in range(0, len(search.lines_of(key)), _PIECE_LINES)[:_MOST_PIECES]:
        yield from search.quote_whole(key, range(top, top + _PIECE_LINES))


def _about(search: Search, name: str) -> Iterator[Snippet | None]:
    """Its definitions, and then its uses, a file at a time in turn."""
    lexical = search.store.lexical
    for key, row in lexical.definitions(name, 2):
        yield from search.quote_whole(key, range(row, row + _PIECE_LINES // 2))
    word = re.compile(rf"\b{re.escape(name)}\b")
    keys = sorted(lexical.files_with([name], _MOST_FILES), key=lambda key: Path(key).parts)
    uses = [[(key, row) for row, line in enumerate(search.lines_of(key)) if word.search(line)] for key in keys]
    in_turn = (each for turn in zip_longest(*map(reversed, uses)) for each in turn if each)  # imports last
    for key, row in islice(in_turn, _MOST_USES):
        yield search.quote(key, range(row - 2, row + 2)) or search.quote(key, range(row, row + 1))
