"""Cut a reply's bytes into JSON values, whether it is SSE, NDJSON or one plain body.

The content type is not consulted: servers and proxies get it wrong.
"""

import json
import re
from typing import Any

from lsp_ai.base import limits
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

DONE = object()

_LINE_END = re.compile(rb"\r\n|\r|\n")  # not str.splitlines, which also breaks at U+2028 inside a JSON string
_FIELD = re.compile(rb"(data|error|event|id|retry|):[ ]?(.*)", re.DOTALL)
_INCOMPLETE = object()


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return _INCOMPLETE


class Frames:
    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._value: list[bytes] = []  # the lines of a value that is not whole yet
        self._size = 0
        self._started = self._after_cr = self._done = False

    def feed(self, data: bytes) -> list[Any]:
        self._size += len(data)
        if self._size > limits.REPLY_BYTES:
            raise BackendError(f"the reply is over the limit of {limits.REPLY_BYTES // limits.MIB} MiB")
        if not data:
            return []
        *ends, rest = _LINE_END.split(data.removeprefix(b"\n") if self._after_cr else data)
        self._after_cr = data.endswith(b"\r")
        values = []
        for end in ends:
            values += self._take(b"".join((*self._line, end)))
            self._line = []
        self._line.append(rest)
        return values

    def close(self) -> list[Any]:
        """A stream that stops inside a frame just ends; the missing finish reason will tell."""
        values = self._take(b"".join(self._line))
        if self._value:
            body = b"\n".join(self._value)
            value = _parse(body)
            if value is not _INCOMPLETE:
                values.append(value)
            elif not self._started:
                raise BackendError(f"the reply is not JSON: {one_line(body[:400].decode(errors='replace'), 80)}")
        return values

    def _take(self, line: bytes) -> list[Any]:
        line = line.removeprefix(b"\xef\xbb\xbf").strip()
        if self._done:  # whatever follows is not part of the reply
            return []
        if not line:
            return self._end_event() if self._started else []
        if field := _FIELD.fullmatch(line):
            self._started = True
            if field[1] not in (b"data", b"error") or not field[2]:
                return []
            line = field[2] if field[1] == b"data" else b'{"error":%s}' % field[2]
            if line == b"[DONE]":
                self._done = True
                return [*self._end_event(), DONE]
        if not self._value and (value := _parse(line)) is not _INCOMPLETE:
            self._started = True
            return [value]
        self._value.append(line)
        return []

    def _end_event(self) -> list[Any]:
        if not self._value:
            return []
        body = b"\n".join(self._value)
        self._value = []
        value = _parse(body)
        if value is _INCOMPLETE:
            raise BackendError(f"a frame of the reply is not JSON: {one_line(body[:400].decode(errors='replace'), 80)}")
        return [value]
