"""The same change on a parallel line, with that line's own names in it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from lsp_ai.next_edit.rules import likeness
from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.spellings import parts_of, substituted
from lsp_ai.text.strings import indent_of
from lsp_ai.text.tokens import TOKEN, is_word

LEAST_LIKENESS = 0.45
_SIGN = re.compile(r"[^\w\s]")
_FEWEST_TOKENS = 4


@lru_cache(1024)
def aligned(old: tuple[str, ...], line: str) -> tuple[dict[int, int], dict[str, str], float]:
    """Each token's place in the location, the counterparts of the words that differ, and the share that has a place."""
    location = TOKEN.findall(line)
    places = {-1: -1, len(old): len(location)}
    names = dict[str, str]()
    for block in Levenshtein.opcodes(old, location):
        if block.tag == "equal":
            places.update(
                zip(range(block.src_start, block.src_end), range(block.dest_start, block.dest_end), strict=True)
            )
            continue
        for one, other in zip(
            range(block.src_start, block.src_end), range(block.dest_start, block.dest_end), strict=False
        ):
            a = old[one]
            b = location[other]
            if a.isspace() and b.isspace():
                places[one] = other
            elif is_word(a) and is_word(b):
                places[one] = other
                names[a] = b
    return places, names, (len(places) - 2) / max(len(old), len(location), 1)


def _carried_over(rewrite: Rewrite, location: list[str], places: dict[int, int], names: dict[str, str]) -> str | None:
    """None if a part of the change has no place there."""
    result = location.copy()
    for hunk in reversed(rewrite.hunks):
        old, new = rewrite.texts(hunk)
        left = places.get(hunk.start - 1)
        right = places.get(hunk.end)
        if old:
            start = places.get(hunk.start)
            last = places.get(hunk.end - 1)
            end = None if last is None else last + 1
        elif right is not None and (left is None or "".join(rewrite.old[hunk.end : hunk.end + 1]) in ")]}:;,"):
            start = end = right
        else:
            start = end = None if left is None else left + 1
        if start is None or end is None:
            return None
        found = "".join(location[start:end])
        text = substituted(new, names)
        loses_a_word = any(
            word in names and substituted(new, {word: names[word]}) == new for word in TOKEN.findall(old)
        )
        is_there = (
            bool(text.strip())
            and not old
            and "".join(location).count(text.strip(" ,")) > rewrite.before.count(new.strip(" ,"))
        )
        if found != substituted(old, names) or loses_a_word or is_there:
            return None
        result[start:end] = [text]
    return "".join(result)


def _is_in_a_run(example: Example, row: int) -> bool:
    """Whether the row is next to the example, and a third line of their pattern stands beside the two."""
    step = row - example.row
    rewrite = example.rewrite
    thirds = (rewrite.old, row + step), (rewrite.old, example.row - step), (rewrite.new, example.row - step)
    return abs(step) == 1 and any(aligned(own, example.window.line(at))[2] == 1 for own, at in thirds)


@lru_cache(128)
def _needed(rewrite: Rewrite) -> set[str]:
    """A line without these parts of words has no place for the change."""
    removed = [parts_of(token) for old, _ in rewrite.pairs for token in TOKEN.findall(old) if is_word(token)]
    return {part for parts in removed for part in parts}.difference(parts_of(rewrite.after))


@lru_cache(1024)
def _parallel(rewrite: Rewrite, text: str) -> tuple[str, dict[str, float], bool] | None:
    """The text with the change in it, the evidence, and whether it is code that lines up token by token."""
    alike = likeness.of_lines(rewrite.before, text)
    if not all(map(text.lower().__contains__, _needed(rewrite))):
        return None
    if alike < LEAST_LIKENESS and _SIGN.findall(text) != _SIGN.findall(rewrite.before):
        return None
    (places, names, share) = aligned(rewrite.old, text)
    location = TOKEN.findall(text)
    is_parallel = min(alike, share) >= LEAST_LIKENESS or (share == 1 and len(location) > _FEWEST_TOKENS)
    result = _carried_over(rewrite, location, places, names) if is_parallel else None
    if result is None or result == text:
        return None
    written = "".join(rewrite.texts(hunk)[1] for hunk in rewrite.changes)
    evidence = {
        "likeness": alike,
        "same line": alike == 1,
        "same skeleton": share == 1,
        "share aligned": share,
        "names differ": min(len(names), 4) / 4,
        "carries names": substituted(written, names) != written,
        "length of line": min(len(rewrite.before.strip()), 40) / 40,
        "length inserted": min(len(written), 40) / 40,
        "only inserts": all(hunk.start == hunk.end for hunk in rewrite.changes),
        "same depth": indent_of(text) == indent_of(rewrite.before),
        "from prose": likeness.is_prose("", rewrite.before),
    }
    is_code = len(rewrite.old) > _FEWEST_TOKENS and not (written.isdigit() or evidence["from prose"])
    return result, evidence, share == 1 and is_code


def rewritten(example: Example, window: SearchWindow) -> Iterator[EditLocation]:
    rewrite = example.rewrite
    count = len(example.rewrite.old_lines)
    beside = [
        row
        for row in (example.row - count, example.rows.stop)
        if window.is_of(example.window) and 0 <= row < len(window.lines)
    ]
    rule = rewrite.pairs[0] if len(rewrite.pairs) == 1 else rewrite.pairs
    for row in {*window.alike(rewrite.old_lines[0]), *beside}:
        text = "\n".join(window.lines[row : row + count])
        if found := _parallel(rewrite, text):
            (result, evidence, lines_up) = found
            start = window.start(row)
            is_plain = lines_up and window.is_of(example.window) and _is_in_a_run(example, row)
            yield EditLocation("parallel", rule, start, start + len(text), result, evidence | {"plain": is_plain})
