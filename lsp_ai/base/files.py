"""Where files are, and how their bytes become text."""

import codecs
import os
import re
from pathlib import Path
from urllib.parse import unquote

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_FILE_URI = re.compile(r"file:(?://(?P<host>[^/\\]*))?(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/?([A-Za-z]):(?=[/\\]|$)")


def decode(data: bytes) -> str | None:
    """Text as people save it: UTF-8, UTF-16 or UTF-32, else Windows-1252. None for a binary file."""
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), None)
    head = data[:4096]
    if encoding is None and b"\0" in head:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) < len(head) * 0.3 or min(even, odd) > len(head) * 0.05:
            return None
        encoding = "utf-16-le" if odd > even else "utf-16-be"
    if encoding:
        return data.decode(encoding, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def path_text_of(uri: str) -> str | None:
    """The path in a file URI. Not urlsplit, because micro leaves `#` and `?` unescaped."""
    if not (match := _FILE_URI.fullmatch(uri)):
        return None
    host, path = match["host"] or "", unquote(match["path"]).replace("\0", "\ufffd")
    if _DRIVE.fullmatch(host):
        host, path = "", host + path
    if drive := _DRIVE.match(path):
        return drive[1].upper() + ":" + path[drive.end() :].replace("\\", "/")
    return f"//{host}{path}" if host not in ("", "localhost") else path


def path_of(uri: str) -> Path | None:
    if not (text := path_text_of(uri)):
        return None
    # mlsp writes a space as "+".
    if "+" in text and not os.path.lexists(text) and os.path.lexists(spaced := text.replace("+", " ")):
        text = spaced
    return Path(os.path.normpath(text))


def user_folder(kind: str) -> Path:
    """Our "config", "cache" or "state" folder. It may not exist yet."""
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")("lsp-ai", appauthor=False)
    return folder
