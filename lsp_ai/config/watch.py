"""Notice that a settings file has changed.

It looks when it is asked to, so an idle server does nothing, and links, renames and network folders need no care.
"""

from pathlib import Path

from lsp_ai.base.clock import now_s
from lsp_ai.base.files import Stamp, stamp
from lsp_ai.config import sources

SETTLE_S = 0.5


class Watch:
    def __init__(self, config: Path | None) -> None:
        self._paths = [str(path) for path in (*sources.user_files(), config) if path]
        self._stamps = self._look()
        self._emptied_at_s: float | None = None

    def _look(self) -> list[Stamp]:
        self.looked_at_s = now_s()
        return [stamp(path) for path in self._paths]

    @property
    def is_unsure(self) -> bool:
        """A file is gone or empty, as in the middle of a save. That counts once it has lasted for `SETTLE_S`."""
        return self._emptied_at_s is not None

    def has_changed(self) -> bool:
        """True once for each change."""
        stamps = self._look()
        if any(old and old[0] and not (new and new[0]) for old, new in zip(self._stamps, stamps, strict=True)):
            self._emptied_at_s = self._emptied_at_s or now_s()
            if now_s() - self._emptied_at_s < SETTLE_S:
                return False
        before = self._stamps
        self._stamps = stamps
        self._emptied_at_s = None
        return stamps != before
