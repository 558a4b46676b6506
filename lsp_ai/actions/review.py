"""A rewrite under review: its rounds of instructions, and the user's verdict on each hunk. Editors only draw it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lsp_ai.actions.assistant import Assistant, Round, Selection
from lsp_ai.text import diffs

Verdict = Literal["accepted", "rejected"]


class Change(NamedTuple):
    """New lines for some of the old."""

    start: int
    removed: int
    lines: list[str]


class _Step(NamedTuple):
    """The state before one of the user's decisions."""

    verdicts: dict[int, Verdict]
    current: int


@dataclass
class Review:
    rounds: list[Round] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # of the diff
    hunks: list[range] = field(default_factory=list)  # of those lines
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # by hunk
    current: int = 0  # the hunk to decide next
    _steps: list[_Step] = field(default_factory=list)
    _head: str = ""  # what the diff has before the selection
    _tail: str = ""  # and after it

    async def ask(
        self,
        assistant: Assistant,
        selection: Selection,
        instruction: str,
        *,
        whole_lines: bool,
        code: str | None = None,
    ) -> bool:
        """Refines the result as the user has left it. Returns whether the reply differs from the selection.

        `code` is a reply that is at hand already.
        """
        document, start, end = selection
        head = document.line(start.line)[: start.column] if whole_lines else ""
        tail = document.line(end.line)[end.column :] if whole_lines else ""
        old = head + selection.text + tail
        earlier = self._rounds_so_far() if self.old_text == old else []
        text = await (assistant.fitted(selection, code) if code else assistant.rewrite(selection, instruction, earlier))
        if text == selection.text:
            return False
        self.rounds = [*earlier, Round(instruction, text)]
        self._head = head
        self._tail = tail
        self.show(diffs.compared(old, head + text + tail))
        return True

    def _rounds_so_far(self) -> list[Round]:
        text = self.text
        head = self._head
        tail = self._tail
        has_margins = len(text) >= len(head + tail) and text.startswith(head) and text.endswith(tail)
        if not (self.rounds and has_margins):
            return self.rounds
        *older, last = self.rounds
        return [*older, Round(last.instruction, text[len(head) : len(text) - len(tail)])]

    def show(self, lines: list[str]) -> None:
        """A diff with nothing decided."""
        self.lines = lines
        self.hunks = diffs.hunks(lines)
        self.verdicts = {}
        self.current = 0
        self._steps = []

    @property
    def is_decided(self) -> bool:
        return len(self.verdicts) == len(self.hunks)

    def decide(self, verdict: Verdict, hunk: int) -> None:
        """The next undecided hunk becomes the current one."""
        self._steps.append(_Step(self.verdicts, hunk))
        self.verdicts = self.verdicts | {hunk: verdict}
        following = [*range(hunk, len(self.hunks)), *range(hunk)]
        self.current = next((each for each in following if each not in self.verdicts), hunk)

    def decide_the_rest(self, verdict: Verdict) -> None:
        self._steps.append(_Step(self.verdicts, self.current))
        self.verdicts = dict.fromkeys(range(len(self.hunks)), verdict) | self.verdicts

    def undo(self) -> None:
        if self._steps:
            self.verdicts, self.current = self._steps.pop()

    @property
    def old_text(self) -> str:
        return "\n".join(line[1:] for line in self.lines if not line.startswith("+"))

    @property
    def changes(self) -> list[Change]:
        """Those that have not been rejected, in order."""
        changes = []
        added = 0
        for number, hunk in enumerate(self.hunks):
            new = [self.lines[row][1:] for row in hunk if self.lines[row].startswith("+")]
            if self.verdicts.get(number) != "rejected":
                changes.append(Change(hunk.start - added, len(hunk) - len(new), new))
            added += len(new)
        return changes

    @property
    def text(self) -> str:
        """With those changes."""
        lines = self.old_text.split("\n")
        for change in reversed(self.changes):
            lines[change.start : change.start + change.removed] = change.lines
        return "\n".join(lines)
