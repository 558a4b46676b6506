"""How each family of next-edit models is prompted, and what its reply means."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from lsp_ai.base.model_io import ChatPrompt, Message, Part, Prompt, RawPrompt, Snippet
from lsp_ai.postprocess import unwrapping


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
        return f"@@ -{self.line + 1},{len(old)} +{self.line + 1},{len(new)} @@\n" + "".join(f"{row}\n" for row in rows)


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

    def with_cursor(self, tag: str) -> str:
        return self.region[: self.cursor] + tag + self.region[self.cursor :]


class Format(ABC):
    lines_above = 0
    lines_below = 0  # of the cursor, in the region
    context_lines = 15  # on each side of the region
    tags: tuple[str, ...] = ()  # in the user's own text, these would be taken for ours
    stops: tuple[str, ...] = ()

    @abstractmethod
    def prompt(self, prompt_input: PromptInput) -> Prompt: ...

    def draft(self, prompt_input: PromptInput) -> str:
        return prompt_input.region

    def region(self, reply: str, prompt_input: PromptInput, is_whole: bool) -> str | None:
        """The new region, or as much of its start as has come. None means no edit."""
        return reply

    def _raw(self, *pieces: str | Part) -> RawPrompt:
        """A last marker keeps the prompt's end from being healed."""
        return RawPrompt(tuple(each if isinstance(each, Part) else Part(each) for each in pieces if each), self.stops)


def _tag(text: str) -> Part:
    return Part(text, marker=True)


class Sweep(Format):
    """As its model card has it."""

    lines_above = 10
    lines_below = 10
    tags = ("<|file_sep|>", "<|cursor|>")
    stops = ("<|file_sep|>", "<|endoftext|>", "</s>")

    def prompt(self, prompt_input: PromptInput) -> Prompt:
        blocks = [f"{each.path}\n{each.text}" for each in prompt_input.snippets]
        blocks += [
            f"{self._header(each)}\noriginal:\n{each.before}\nupdated:\n{each.after}\n" for each in prompt_input.diffs
        ]
        name, current = self._window(prompt_input)
        blocks += [f"original/{name}\n{prompt_input.original}", f"current/{name}\n"]
        pieces = (piece for block in blocks for piece in (_tag("<|file_sep|>"), block))
        return self._raw(*pieces, *current, _tag("<|file_sep|>"), f"updated/{name}", _tag("\n"))

    def _header(self, diff: Diff) -> str:
        return f"{diff.path}.diff"

    def _window(self, prompt_input: PromptInput) -> tuple[str, list[str | Part]]:
        return prompt_input.path, [prompt_input.region]

    def region(self, reply: str, prompt_input: PromptInput, is_whole: bool) -> str | None:
        return reply.replace("<|cursor|>", "")


class SweepServer(Sweep):
    """As Sweep's own local server prompts it."""

    lines_above = 2
    lines_below = 5

    def _header(self, diff: Diff) -> str:
        last = diff.line + 1 + diff.after.count("\n")
        return f"{diff.path}:{diff.line + 1}:{last}"

    def _window(self, prompt_input: PromptInput) -> tuple[str, list[str | Part]]:
        first = prompt_input.region.count("\n", 0, prompt_input.cursor) + 1
        last = first + prompt_input.region.count("\n")
        return f"{prompt_input.path}:{first}:{last}", [
            prompt_input.region[: prompt_input.cursor],
            _tag("<|cursor|>"),
            prompt_input.region[prompt_input.cursor :],
        ]


class Zeta2(Format):
    lines_above = 8
    lines_below = 12
    tags: tuple[str, ...] = (
        "<[fim-",
        "<filename>",
        "<|user_cursor|>",
        "<<<<<<< CURRENT",
        ">>>>>>> UPDATED",
        "<|marker_",
    )
    stops: tuple[str, ...] = (">>>>>>> UPDATED", "<[end▁of▁sentence]>")

    def prompt(self, prompt_input: PromptInput) -> Prompt:
        files = [f"{each.path}\n{each.text}\n" for each in prompt_input.snippets]
        if prompt_input.diffs:
            diffs = (f"--- a/{each.path}\n+++ b/{each.path}\n{each.unified}" for each in prompt_input.diffs)
            files.append(f"edit_history\n{''.join(diffs)}\n")
        named = (
            piece
            for text in (*files, f"{prompt_input.path}\n{prompt_input.above}")
            for piece in (_tag("<filename>"), text)
        )
        head = _tag("<[fim-suffix]>"), prompt_input.below or "\n", _tag("<[fim-prefix]>")
        return self._raw(*head, *named, *self._editable(prompt_input), _tag("<[fim-middle]>"))

    def _editable(self, prompt_input: PromptInput) -> list[str | Part]:
        head = prompt_input.region[: prompt_input.cursor]
        tail = prompt_input.region[prompt_input.cursor :]
        return [f"<<<<<<< CURRENT\n{head}", _tag("<|user_cursor|>"), f"{tail}=======\n"]

    def region(self, reply: str, prompt_input: PromptInput, is_whole: bool) -> str | None:
        return None if reply.strip() == "NO_EDITS" else reply.replace("<|user_cursor|>", "")


class Zeta21(Zeta2):
    stops = ("<[end▁of▁sentence]>",)
    _MARKER = re.compile(r"<\|marker_(\d{1,3})\|>")
    _FEWEST_BLOCK_LINES = 6
    _MOST_BLOCK_LINES = 16

    def _boundaries(self, prompt_input: PromptInput) -> list[int]:
        """The offset of each marker. A block starts after a blank line if it can."""
        offsets = [0]
        lines = prompt_input.region.split("\n")[:-1]
        offset = 0
        count = 0
        for row, line in enumerate(lines):
            follows_a_blank = count >= self._FEWEST_BLOCK_LINES and line.strip() and not lines[row - 1].strip()
            if follows_a_blank or count >= self._MOST_BLOCK_LINES:
                offsets = [*offsets, offset]
                count = 0
            offset = offset + len(line) + 1
            count = count + 1
        return [*offsets, len(prompt_input.region)]

    def _editable(self, prompt_input: PromptInput) -> list[str | Part]:
        tags = [(offset, f"<|marker_{number}|>") for number, offset in enumerate(self._boundaries(prompt_input), 1)]
        pieces = list[str | Part]()
        done = 0
        for offset, tag in sorted([*tags, (prompt_input.cursor, "<|user_cursor|>")]):
            pieces = [*pieces, prompt_input.region[done:offset], _tag(tag)]
            done = offset
        return [*pieces, "\n"]

    def draft(self, prompt_input: PromptInput) -> str:
        return f"<|marker_1|>{prompt_input.region}"

    def region(self, reply: str, prompt_input: PromptInput, is_whole: bool) -> str | None:
        markers = list(self._MARKER.finditer(reply))
        offsets = dict(enumerate(self._boundaries(prompt_input), 1))
        numbers = [int(marker[1]) for marker in markers]
        if not numbers or not offsets.keys() >= set(numbers) or (is_whole and numbers[0] >= numbers[-1]):
            return None
        body = self._MARKER.sub("", reply[markers[0].end() : markers[-1].start() if is_whole else None])
        tail = prompt_input.region[offsets[numbers[-1]] :] if is_whole else ""
        return prompt_input.region[: offsets[numbers[0]]] + body.replace("<|user_cursor|>", "") + tail


class _Chat(Format):
    def region(self, reply: str, prompt_input: PromptInput, is_whole: bool) -> str | None:
        code = unwrapping.fenced_code(reply, prompt_input.language, prompt_input.region, amid_talk=False)
        text = reply
        if code is not None:
            text = f"{code}\n" if is_whole else code
        for tag in self.tags:
            text = re.sub(rf"^{re.escape(tag)}\n" if "cursor" not in tag else re.escape(tag), "", text, flags=re.M)
        return None if text.strip() == "None" else text


class Instinct(_Chat):
    lines_above = 1
    lines_below = 5
    context_lines = 22
    tags = (
        "<|editable_region_start|>",
        "<|editable_region_end|>",
        "<|user_cursor_is_here|>",
        "<|context_file|>",
        "<|snippet|>",
    )
    _SYSTEM = (
        "You are Instinct, which predicts a programmer's next edit. You get context, their recent edits, and an "
        "excerpt with an editable region and a cursor. Reply with that region as it will be after their next edit, "
        "and nothing else. Go on with what they were doing, and never undo it."
    )

    def prompt(self, prompt_input: PromptInput) -> Prompt:
        start, end, cursor, file, snippet = self.tags
        context = "\n".join(f"{file}: {each.path}\n{snippet}\n{each.text}" for each in prompt_input.snippets)
        edits = (
            f'User edited file "{each.path}"\n\n```diff\n{each.unified}```' for each in reversed(prompt_input.diffs)
        )
        excerpt = f"{prompt_input.above}{start}\n{prompt_input.with_cursor(cursor)}{end}\n{prompt_input.below}"
        sections = [
            "Rewrite the editable region of the excerpt.",
            f"### Context:\n{context}",
            "### User Edits:\n\n" + "\n\n".join(edits),
            f"### User Excerpt:\n{prompt_input.path}\n\n{excerpt}```\n### Response:",
        ]
        return ChatPrompt((Message("system", self._SYSTEM), Message("user", "\n\n".join(sections))), self.tags)


class Mercury(_Chat):
    lines_above = 5
    lines_below = 10
    context_lines = 60
    _NAMES = (
        "recently_viewed_code_snippets",
        "recently_viewed_code_snippet",
        "current_file_content",
        "code_to_edit",
        "edit_diff_history",
    )
    tags = ("<|cursor|>", *(f"<|{slash}{name}|>" for name in _NAMES for slash in ("", "/")))

    def prompt(self, prompt_input: PromptInput) -> Prompt:
        def section(name: str, text: str) -> str:
            return f"<|{name}|>\n{text}<|/{name}|>\n"

        viewed, snippet, current, editable, history = self._NAMES
        snippets = (
            section(snippet, f"code_snippet_file_path: {each.path}\n{each.text}") for each in prompt_input.snippets
        )
        file = prompt_input.above + section(editable, prompt_input.with_cursor("<|cursor|>")) + prompt_input.below
        sections = [
            section(viewed, "".join(snippets)),
            section(current, f"current_file_path: {prompt_input.path}\n{file}"),
            section(
                history, "".join(f"--- {each.path}\n+++ {each.path}\n{each.unified}" for each in prompt_input.diffs)
            ),
        ]
        return ChatPrompt((Message("user", "\n".join(sections)),), self.tags)


FORMATS: dict[str, Format] = {
    "sweep": Sweep(),
    "sweep_server": SweepServer(),
    "zeta2": Zeta2(),
    "zeta2.1": Zeta21(),
    "instinct": Instinct(),
    "mercury": Mercury(),
}
