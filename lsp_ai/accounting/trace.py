"""The trace file: one JSON object a line for each model request and reply, with keys masked."""

import json
import os
import time
from typing import Any

from lsp_ai.base import limits
from lsp_ai.base.masking import mask
from lsp_ai.base.reporter import Reporter

FORMAT_VERSION = 1


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    return [_masked(item) for item in value] if isinstance(value, list | tuple) else value


class Trace:
    def __init__(self, reporter: Reporter) -> None:
        self.path: str | None = None
        self._reporter = reporter

    def write(self, event: str, **fields: Any) -> None:
        if not self.path:
            return
        path = os.path.expanduser(self.path)
        record = {"version": FORMAT_VERSION, "time": round(time.time(), 3), "event": event, **_masked(fields)}
        try:
            if os.path.isfile(path) and os.path.getsize(path) > limits.TRACE_BYTES:
                os.replace(path, path + ".1")
            with open(path, "a", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(json.dumps(record) + "\n")
        except (OSError, ValueError) as error:
            self.path = None
            self._reporter.say(f"tracing is off: cannot write {path}: {getattr(error, 'strerror', error)}", error=True)
