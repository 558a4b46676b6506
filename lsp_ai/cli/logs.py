"""Logging, to stderr or a file, with keys masked."""

import contextlib
import logging
import os

from lsp_ai.base import limits
from lsp_ai.base.files import user_folder
from lsp_ai.base.masking import mask

_LEVELS = {"trace": logging.DEBUG, "debug": logging.DEBUG, "info": logging.INFO, "error": logging.ERROR, "off": 100}


class _Masking(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


def configure_logging(to_file: bool) -> None:
    handler: logging.Handler = logging.StreamHandler()
    if to_file:
        from logging.handlers import RotatingFileHandler

        with contextlib.suppress(OSError):  # a read-only home is no reason not to start
            user_folder("cache").mkdir(parents=True, exist_ok=True)
            handler = RotatingFileHandler(
                user_folder("cache") / "lsp-ai.log", "a", 8 * limits.MIB, 1, "utf-8", errors="replace"
            )
    handler.setFormatter(_Masking("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # a full disk
    # Libraries log whole messages and URLs at lower levels. micro shows stderr in its info bar, so it stays quiet.
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    name = os.environ.get("LSP_AI_LOG", "").rpartition("=")[2].lower()
    logging.getLogger("lsp_ai").setLevel(_LEVELS.get(name, logging.INFO if to_file and not name else logging.WARNING))
