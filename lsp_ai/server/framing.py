"""Cut the editor's bytes into messages, and find the next one after any damage."""

import json
import re
from dataclasses import dataclass
from typing import Any

from lsp_ai.base import limits

_LENGTH = re.compile(rb"content-length[ \t]*:", re.IGNORECASE)
_HEADER_END = re.compile(rb"\r?\n\r?\n")
# Raw line breaks cannot stand in JSON text, so this inside a body means that the body's length was overstated.
_NEXT_HEADER = re.compile(rb"Content-Length: \d{1,20}\r\n")
_LONGEST_SIGN = 40
_ID = re.compile(rb'"id"\s*:\s*(\d{1,15}|"[\w-]{1,64}")\s*[,}]')


@dataclass(frozen=True)
class Garbled:
    reason: str
    id: int | str | None = None
    is_too_long: bool = False


def _parse(body: bytes | bytearray) -> Any:
    try:
        # Not strict, because micro's plugin leaves a form feed unescaped.
        return json.loads(body.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError) as error:
        found = _ID.search(body, 0, 64)
        number = json.loads(found[1].lstrip(b"0") or b"0") if found else None
        return Garbled(f"the message is not JSON: {str(error)[:100]}", number)


class Framer:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None  # of the body that the buffer starts with
        self._scanned = 0

    def feed(self, data: bytes) -> list[Any]:
        """JSON values, and a `Garbled` for each message that could not be read."""
        buffer = self._buffer
        found = list[Any]()
        buffer += data
        while self._length is not None or self._read_header(found):
            assert self._length is not None
            size = self._length
            if early := _NEXT_HEADER.search(buffer, self._scanned, size + _LONGEST_SIGN):
                size = min(size, early.start())
            if len(buffer) < size:
                self._scanned = max(0, len(buffer) - _LONGEST_SIGN)
                break
            found.append(_parse(buffer[:size]))
            del buffer[:size]
            self._length = None
            self._scanned = 0
        return found

    def _read_header(self, found: list[Any]) -> bool:
        buffer = self._buffer
        while start := _LENGTH.search(buffer):
            del buffer[: start.start()]
            end = _HEADER_END.search(buffer, 0, limits.HEADER_BYTES)
            if not end and len(buffer) < limits.HEADER_BYTES:
                return False
            value = bytes(buffer[: limits.HEADER_BYTES]).partition(b":")[2].partition(b"\n")[0].strip()
            if end and value.isdigit() and len(value) < 20 and int(value) <= limits.MESSAGE_BYTES:
                del buffer[: end.end()]
                self._length = int(value)
                return True
            too_long = f"the message is over the limit of {limits.MESSAGE_BYTES // limits.MIB} MiB"
            if end and value.isdigit():
                found.append(Garbled(too_long, is_too_long=True))
            else:
                found.append(Garbled("the Content-Length header is not valid"))
            del buffer[:1]
        del buffer[:-_LONGEST_SIGN]
        return False
