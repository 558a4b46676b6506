"""Typing made from a git history: each change of a commit is typed, with typos and second thoughts."""

import random
import re
import string
import tarfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path

from benchmarks.edits import changes, commits, git
from benchmarks.recordings import Key, Patch, Typing, in_bursts
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.tokens import by_words

_MOST_KEYS = 400  # of one commit
_LONGEST_CHANGE_CHARS = 300  # a longer one is pasted
_TYPO_CHANCE = 0.02  # for a letter
_SECOND_THOUGHT_CHANCE = 0.05  # for a word
_MOST_KEYS_UNNOTICED = 3
_NEAR_CHARS = 2000
_STROKE = re.compile(r"\n[ \t]*|.")  # the editor indents a new line


def _slips(strokes: list[str], number: int, near_words: list[str], rng: random.Random) -> str:
    """What is typed by mistake before this stroke, and then deleted."""
    if not strokes[number].isalpha():
        return ""
    starts_word = not (number and strokes[number - 1].isalnum())
    if starts_word and near_words and rng.random() < _SECOND_THOUGHT_CHANCE:
        other = rng.choice(near_words)
        return other[: rng.randint(1, len(other))]
    if rng.random() < _TYPO_CHANCE:
        unnoticed = "".join(strokes[number + 1 :][: rng.randint(0, _MOST_KEYS_UNNOTICED)]).partition("\n")[0]
        return rng.choice(string.ascii_lowercase) + unnoticed
    return ""


def _keys(old: str, new: str, rng: random.Random) -> Iterator[Key]:
    shift = 0
    for change in changes(old, new):
        at = change.offset + shift
        shift += len(change.new) - len(change.old)
        removed, text = change.old, change.new
        if removed.count("\n") == text.count("\n") == 1:  # only the words that differ
            words = by_words(Replacement(Point(0, 0), removed, text))
            at += words.start.column
            removed, text = words.removed, words.inserted
        if len(text) > _LONGEST_CHANGE_CHARS or not text:
            yield [Patch(at, len(removed), text)]
            continue
        if removed:
            yield [Patch(at, len(removed), "")]
        if text.endswith("\n"):  # whole lines: the first key opens one
            indent = text[: len(text) - len(text.lstrip(" \t"))]
            yield [Patch(at, 0, "\n")]
            if indent:
                yield [Patch(at, 0, indent)]
            at += len(indent)
            text = text[len(indent) : -1]
        near_words = re.findall(r"[A-Za-z]\w+", old[max(0, change.offset - _NEAR_CHARS) : change.offset])
        strokes = _STROKE.findall(text)
        for number, stroke in enumerate(strokes):
            slips = _slips(strokes, number, near_words, rng)
            yield from ([Patch(at + count, 0, char)] for count, char in enumerate(slips))
            yield from ([Patch(at + count, 1, "")] for count in reversed(range(len(slips))))
            yield [Patch(at, 0, stroke)]
            at += len(stroke)


def _files_before(repository: Path, commit: str, ending: str) -> dict[str, str]:
    with tarfile.open(fileobj=BytesIO(git(repository, "archive", f"{commit}^", f"*{ending}"))) as archive:
        files = ((each.name, archive.extractfile(each)) for each in archive if each.isfile())
        return {name: file.read().decode(errors="replace") for name, file in files if file}


def typings(repository: Path, count: int, seed: int) -> Iterator[Typing]:
    """One file of each of some commits."""
    rng = random.Random(seed)
    for commit, files in islice(commits(repository, seed), count):
        name = rng.choice(sorted(files))
        old, new = files[name]
        keys = list(islice(_keys(old, new, rng), _MOST_KEYS))
        if old and keys:
            yield Typing(name, "", in_bursts(old, keys), _files_before(repository, commit, Path(name).suffix))
