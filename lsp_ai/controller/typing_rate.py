"""When the user's next key is due, judged by their own recent pauses."""

import statistics
from collections import deque

from lsp_ai.text.edits import Replacement
from lsp_ai.text.strings import PAIRS

_AT_ONCE_S = 0.03
_GAPS = 15
_LONGEST_GAP_S = {"key": 0.5, "text": 2.0, "line": 2.0}  # by the edit before it; a longer one is a break


def _kind(text: str) -> str:
    """People go on sooner after a key than after accepting or pasting text, or starting a line."""
    if "\n" in text or (len(text) > 1 and text.isspace()):
        return "line"
    return "text" if len(text) > 1 and text not in PAIRS else "key"


class TypingRate:
    def __init__(self) -> None:
        self._gaps = {kind: deque[float](maxlen=_GAPS) for kind in _LONGEST_GAP_S}
        self._kind = "key"
        self._edited_at = float("-inf")

    def edited(self, edit: Replacement, now: float) -> None:
        gap = now - self._edited_at
        if _AT_ONCE_S < gap < _LONGEST_GAP_S[self._kind]:
            self._gaps[self._kind].append(gap)
        self._kind = _kind(edit.inserted)
        self._edited_at = now

    def next_key_in_s(self, now: float) -> float | None:
        """None unless the editor asks right after an edit, of a kind that has been seen before."""
        gaps = self._gaps[self._kind]
        return statistics.median(gaps) if gaps and now - self._edited_at < _AT_ONCE_S else None
