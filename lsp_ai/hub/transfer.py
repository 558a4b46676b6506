"""Get a file's bytes, going on from where an earlier try stopped.

The hub's library starts again from zero, and its Xet client writes out of order. The hub also serves every Xet file
over plain HTTP, with ranges, so we ask for that.
"""

import time
from collections.abc import Callable
from pathlib import Path

import httpx2
from huggingface_hub import constants, get_session
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

_FRUITLESS_TRIES = 3
_PAUSE_S = 1.0
_PARTIAL_CONTENT = 206


def size_of(partial: Path) -> int:
    try:
        return partial.stat().st_size
    except FileNotFoundError:
        return 0


def transfer(url: str, partial: Path, size: int, report: Callable[[int], None]) -> None:
    """Fill `partial` up to `size` bytes. After an error it holds what has arrived."""
    partial.touch()
    most = size_of(partial)
    fruitless = 0
    while size_of(partial) < size:
        try:
            _append(url, partial, size, report)
        except httpx2.TransportError:
            received = size_of(partial)
            if received > most:
                most = received
                fruitless = 0
            else:
                fruitless += 1
            if fruitless == _FRUITLESS_TRIES:
                raise
            time.sleep(_PAUSE_S * fruitless)


def _append(url: str, partial: Path, size: int, report: Callable[[int], None]) -> None:
    held = size_of(partial)
    headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    # The client drops the token when a redirect leaves the hub.
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
    ) as response:
        response.raise_for_status()
        with partial.open("ab" if response.status_code == _PARTIAL_CONTENT else "wb") as file:
            for data in response.iter_bytes():
                file.write(data)
                file.flush()
                report(file.tell())
                if file.tell() > size:
                    return
    if size_of(partial) < size:
        raise httpx2.ReadError("the reply ended early")
