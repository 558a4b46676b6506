"""Fill in a next-edit format, and read the new region from the model's reply."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from lsp_ai.base.model_io import ChatPrompt, Message, Part, Prompt, RawPrompt, Snippet
from lsp_ai.next_edit.formats import Format
from lsp_ai.postprocess import unwrapping

_PIECE = re.compile(r"«(?P<token>[^»]+)»|\{(?P<name>\w+)\}|(?P<text>[^«{]+)")
_MARKER = re.compile(r"<\|marker_(\d{1,3})\|>")
_FEWEST_BLOCK_LINES = 6
_MOST_BLOCK_LINES = 16


@dataclass(frozen=True)
class Diff:
    path: str
    line: int
    before: str
    after: str

    @property
    def unified(self) -> str:
        """Its hunk, without the names of the files."""
        old = self.before.split("\n")
        new = self.after.split("\n")
        rows = list(difflib.unified_diff(old, new, n=len(old + new), lineterm=""))[3:]
        first = self.line + 1
        header = f"@@ -{first},{len(old)} +{first},{len(new)} @@"
        return "".join(f"{row}\n" for row in (header, *rows))


@dataclass(frozen=True)
class PromptInput:
    """Texts are whole lines, each with its end."""

    path: str
    language: str
    line: int  # of the region
    above: str
    region: str
    below: str
    cursor: int  # in the region
    original: str  # the region before the latest edit
    diffs: Sequence[Diff]  # oldest first
    snippets: Sequence[Snippet]


def _filled(template: str, **values: str | int | list[Part]) -> list[Part]:
    """Only the template can give a token, so the user's text stays text."""
    parts = []
    for piece in _PIECE.finditer(template):
        if piece["token"]:
            parts.append(Part(piece["token"], marker=True))
            continue
        value = values[piece["name"]] if piece["name"] else piece["text"]
        parts += value if isinstance(value, list) else [Part(str(value))]
    return parts


def _joined(blocks: Iterable[list[Part]], gap: str) -> list[Part]:
    parts = [part for block in blocks for part in (Part(gap), *block)]
    return parts[1:]


def _merged(parts: list[Part]) -> Iterator[Part]:
    """Each part is tokenized alone, so text must not be cut where the template was."""
    for is_token, run in groupby(parts, lambda part: part.marker):
        if is_token:
            yield from run
        elif text := "".join(part.text for part in run):
            yield Part(text)


def _block_offsets(region: str) -> list[int]:
    """Of each marker. A block starts after a blank line if it can."""
    offsets = [0]
    offset = 0
    block_lines = 0
    above = ""
    for line in region.split("\n")[:-1]:
        follows_a_blank = block_lines >= _FEWEST_BLOCK_LINES and line.strip() and not above.strip()
        if follows_a_blank or block_lines >= _MOST_BLOCK_LINES:
            offsets.append(offset)
            block_lines = 0
        offset += len(line) + 1
        block_lines += 1
        above = line
    return [*offsets, len(region)]


def _region_with_cursor(layout: Format, shown: PromptInput) -> list[Part]:
    tags = [(shown.cursor, layout.cursor)]
    if layout.has_markers:
        tags += [(offset, f"<|marker_{number}|>") for number, offset in enumerate(_block_offsets(shown.region), 1)]
    parts = []
    done = 0
    for offset, tag in sorted(tags):
        parts += [Part(shown.region[done:offset]), Part(tag, marker=True)]
        done = offset
    return [*parts, Part(shown.region[done:])]


def _diff(layout: Format, diff: Diff) -> list[Part]:
    first = diff.line + 1
    last = first + diff.after.count("\n")
    texts = {"path": diff.path, "before": diff.before, "after": diff.after, "unified": diff.unified}
    return _filled(layout.diff, first=first, last=last, **texts)


def prompt(layout: Format, shown: PromptInput) -> Prompt:
    snippets = (_filled(layout.snippet, path=each.path, text=each.text) for each in shown.snippets)
    diffs = shown.diffs[::-1] if layout.is_newest_diff_first else shown.diffs
    first = shown.region.count("\n", 0, shown.cursor) + 1
    parts = _filled(
        layout.prompt,
        snippets=_joined(snippets, layout.snippet_gap),
        diffs=_joined((_diff(layout, each) for each in diffs), layout.diff_gap),
        path=shown.path,
        first=first,
        last=first + shown.region.count("\n"),
        above=shown.above,
        original=shown.original,
        region=shown.region,
        region_with_cursor=_region_with_cursor(layout, shown),
        below=shown.below,
        below_or_newline=shown.below or "\n",
    )
    if not layout.is_chat:
        return RawPrompt(tuple(_merged(parts)), layout.stops)
    question = Message("user", "".join(part.text for part in parts))
    return ChatPrompt((Message("system", layout.system), question) if layout.system else (question,), layout.tags)


def draft(layout: Format, shown: PromptInput) -> str:
    return f"<|marker_1|>{shown.region}" if layout.has_markers else shown.region


def region(layout: Format, reply: str, shown: PromptInput, *, is_whole: bool) -> str | None:
    """The new region, or as much of its start as has come. None means no edit."""
    reply = reply.replace(layout.cursor, "")
    if layout.has_markers:
        return _between_markers(reply, shown.region, is_whole)
    if layout.is_chat:
        code = unwrapping.fenced_code(reply, shown.language, shown.region, amid_talk=False)
        if code is not None:
            reply = f"{code}\n" if is_whole else code
        for tag in layout.tags:
            reply = re.sub(rf"^{re.escape(tag)}\n", "", reply, flags=re.MULTILINE)
    return None if reply.strip() == layout.no_edit else reply


def _between_markers(reply: str, old: str, is_whole: bool) -> str | None:
    markers = list(_MARKER.finditer(reply))
    offsets = dict(enumerate(_block_offsets(old), 1))
    numbers = [int(marker[1]) for marker in markers]
    if not numbers or not offsets.keys() >= set(numbers):
        return None
    head = old[: offsets[numbers[0]]]
    if not is_whole:
        return head + _MARKER.sub("", reply[markers[0].end() :])
    if numbers[0] >= numbers[-1]:
        return None
    body = _MARKER.sub("", reply[markers[0].end() : markers[-1].start()])
    tail = old[offsets[numbers[-1]] :]
    return head + body + tail
