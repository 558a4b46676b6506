"""The file in which a rewrite is asked for and reviewed, for an editor that has no prompt and no diff view."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_ai.actions.review import Review
from lsp_ai.text import diffs
from lsp_ai.text.strings import one_line

PROMPT = "<|user|>"
HOW_TO_SEND = "Write at the end, and save to send."
_HOW_TO_DECIDE = "The code actions here accept the result."


def instruction_in(text: str) -> str:
    _, found, rest = f"\n{text}\n".rpartition(f"\n{PROMPT}\n")
    return rest.strip() if found else ""


class ShownDiff(NamedTuple):
    lines: list[str]
    top: int  # its first row on the page


@dataclass
class ReviewPage:
    heading: str
    review: Review = field(default_factory=Review)
    shown: list[list[str]] = field(default_factory=list)  # every diff so far, since an undo brings one back

    def text(self, unsent: str) -> str:
        parts = [self.heading, f"{HOW_TO_SEND}\n{_HOW_TO_DECIDE}" if self.shown else HOW_TO_SEND]
        if self.shown:
            diff = "\n".join(self.shown[-1])
            parts += ["\n".join(f"> {one_line(each.instruction)}" for each in self.review.rounds)]
            parts += [f"{diffs.fence_for(diff)}diff\n{diff}\n{diffs.fence_for(diff)}"]
        return "\n\n".join([*parts, f"{PROMPT}\n{unsent}\n"])

    def diff_in(self, text: str) -> ShownDiff | None:
        """Saving may have trimmed the ends of its lines."""
        rows = [line.rstrip() for line in text.split("\n")]
        top = next((row + 1 for row, line in enumerate(rows) if line.startswith("```") and line.endswith("diff")), 0)
        for lines in reversed(self.shown) if top else ():
            closing_fence = rows[top - 1].removesuffix("diff")
            expected = [*map(str.rstrip, lines), closing_fence]
            if rows[top : top + len(expected)] == expected:
                return ShownDiff(lines, top)
        return None
