"""A suffix array over a group of files, for finding where a piece of text has been written before."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping

import numpy as np

DEPTH = 32  # suffixes are ordered by this many bytes, so no query may be longer
FILE_END = b"\n\0\n"

_IS_WORD = np.array([chr(byte).isalnum() or byte == ord("_") or byte > 127 for byte in range(256)])
_IS_SPACE = np.array([byte <= ord(" ") for byte in range(256)])


def flatten(lines: Iterable[str]) -> bytes:
    """Without indentation, so that code matches at any depth."""
    return "\n".join(map(str.strip, lines)).encode(errors="replace")


class Shard:
    """Only the starts of words and punctuation are indexed, which takes about one byte for each byte of text."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.keys = list(files)
        self.live = set(files)  # a file that has changed since is taken out of this
        self.text = FILE_END.join(files.values()) + FILE_END + bytes(DEPTH)
        self._starts = [0]
        for text in files.values():
            self._starts.append(self._starts[-1] + len(text) + len(FILE_END))
        data = np.frombuffer(self.text, np.uint8)
        word = _IS_WORD[data]
        begins = ~_IS_SPACE[data]
        begins[1:] &= ~(word[1:] & word[:-1])
        offsets = np.flatnonzero(begins).astype(np.uint32)
        windows = np.lib.stride_tricks.sliding_window_view(data, DEPTH)[offsets]
        self._order = offsets[windows.view(f"S{DEPTH}").ravel().argsort()].data
        self._line_ends = np.flatnonzero(data == ord("\n")).astype(np.uint32).data

    def find(self, query: bytes) -> memoryview:
        """The offsets at which the query starts, ordered by what follows it."""
        text = self.text
        size = len(query)
        order = self._order

        def key(offset: int) -> bytes:
            return text[offset : offset + size]

        first = bisect_left(order, query, key=key)
        if first == len(order) or key(order[first]) != query:
            return order[:0]
        return order[first : bisect_right(order, query, first, key=key)]

    def locate(self, offset: int) -> tuple[str, int]:
        """The file and line at an offset."""
        number = bisect_right(self._starts, offset) - 1
        return self.keys[number], bisect_left(self._line_ends, offset) - bisect_left(
            self._line_ends, self._starts[number]
        )

    def live_files(self) -> dict[str, bytes]:
        spans = zip(self.keys, self._starts, self._starts[1:], strict=False)
        return {key: self.text[start : end - len(FILE_END)] for key, start, end in spans if key in self.live}
