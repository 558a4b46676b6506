"""Check the files in the hub's cache, which names each large one after its SHA-256 but accepts any bytes."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from lsp_ai.base.files import user_folder


def is_sha256(etag: str) -> bool:
    """A small file's tag is git's hash, and a mirror's may be anything."""
    return bool(re.fullmatch(r"[0-9a-f]{64}", etag))


def matches(path: Path, etag: str) -> bool:
    """A file that has passed is not read again until it changes."""
    if not is_sha256(etag):
        return True
    stat = path.stat()
    proof = user_folder("cache") / "verified-v1" / f"{etag}-{stat.st_size}-{stat.st_mtime_ns}"
    if os.path.exists(proof):
        return True
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != etag:
            return False
    with contextlib.suppress(OSError):  # without the proof it is only checked again
        proof.parent.mkdir(parents=True, exist_ok=True)
        proof.touch()
    return True


def is_intact(snapshot: Path) -> bool:
    """Only the first link names the SHA-256. A second may lead on to a shared blob, named after its Xet hash."""
    return not snapshot.is_symlink() or matches(snapshot, snapshot.readlink().name)


def discard(snapshot: Path, cache: Path) -> None:
    """The blob goes too, or the library would link to it again."""
    for path in (snapshot.resolve(), snapshot.parent / snapshot.readlink(), snapshot):
        if path.parent.resolve().is_relative_to(cache.resolve()):
            path.unlink(missing_ok=True)
