"""Bytes to text. A file is UTF-8, or UTF-16 if it starts with that mark. Nothing is guessed."""

import codecs
import re
from typing import NamedTuple

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MARK = "\ufeff"
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # a NUL, or a byte that `decode` has kept
_LINE_END = re.compile(r"\r\n?")  # other than LF
_ASCII_WORD = re.compile(r"\w+", re.ASCII)


class Flaw(NamedTuple):
    """Why editors disagree on a file's lines or columns, or may lose its bytes."""

    reason: str
    unread_words: frozenset[str] = frozenset()  # those in ASCII, of the lines that are left blank


class Source(NamedTuple):
    text: str  # with LF line ends
    flaw: Flaw | None = None


class NotText(ValueError):
    def __init__(self, name: object, line: int) -> None:
        super().__init__(f"line {line} of {name} is not UTF-8; save the file as UTF-8")


def encoding_of(data: bytes) -> str:
    return _UTF_16.get(data[:2], "utf-8")


def decode(data: bytes, *, keep_mark: bool = False) -> str:
    """A byte that is not UTF-8 becomes a lone surrogate, as in a file name. It can be told from any real character."""
    encoding = encoding_of(data)
    text = data.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace")
    return text if keep_mark else text.removeprefix(_MARK)


def is_clean(text: str) -> bool:
    return not _NOT_TEXT.search(text)


def checked(text: str, name: object) -> str:
    """Raises NotText, which names the first line that was not decoded."""
    if stray := _NOT_TEXT.search(text):
        raise NotText(name, _LINE_END.sub("\n", text[: stray.start()]).count("\n") + 1)
    return text


def decode_source(data: bytes) -> Source:
    """A binary file has no text. A line that is not UTF-8 may be in any code page, so it is left blank."""
    decoded = decode(data)
    if "\0" in decoded:
        return Source("")
    text = _LINE_END.sub("\n", decoded)
    if is_clean(text):
        return Source(text, Flaw("CR line ends") if decoded.count("\r") > decoded.count("\r\n") else None)
    lines = text.split("\n")
    words = frozenset(word for line in lines if not is_clean(line) for word in _ASCII_WORD.findall(line))
    return Source("\n".join(line if is_clean(line) else "" for line in lines), Flaw("not UTF-8", words))
