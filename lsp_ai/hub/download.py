"""Fetch one file into the hub's shared cache, with progress and a checksum."""

import contextlib
import errno
import hashlib
import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from lsp_ai.errors import BackendError
from lsp_ai.files import user_folder
from lsp_ai.masking import mask
from lsp_ai.text import one_line

Progress = Callable[[str, int | None], None]

_SHA256 = re.compile(r"[0-9a-f]{64}")
_SILENT_BYTES = 5_000_000


def fetch(repository: str, name: str, progress: Progress) -> Path:
    """A cached file costs no request. The hub's cache, token, mirror and offline variables apply."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the library is imported
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    title = f"downloading {repository}/{name}"
    try:
        cached = try_to_load_from_cache(repository, name)
        if not isinstance(cached, str):
            folder = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
            locks = Path(constants.HF_HUB_CACHE, ".locks", folder.name)
            locks.mkdir(parents=True, exist_ok=True)
            with FileLock(locks / "lsp-ai.lock"):
                _remove_abandoned(folder, locks)
                cached = hf_hub_download(repository, name, tqdm_class=_progress_bar(title, progress))
        _verify(Path(cached))
    except BackendError:
        raise
    except Exception as error:
        raise BackendError(f"cannot download {repository}/{name}: {_reason(error)}") from None
    finally:
        progress(title, None)
    return Path(cached)


def _reason(error: BaseException) -> str:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "it is not cached and HF_HUB_OFFLINE is set"
    cause: BaseException | None = error
    while cause:
        if (status := getattr(getattr(cause, "response", None), "status_code", 0)) >= 400:
            return f"the hub answered {status}"
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EROFS, errno.EACCES, errno.ENOTDIR):
            return f"{cause.strerror} in {constants.HF_HUB_CACHE} (HF_HOME moves the cache)"
        error, cause = cause, cause.__cause__
    return mask(one_line(str(error) or type(error).__name__, 120))


def _remove_abandoned(folder: Path, locks: Path) -> None:
    """The library never resumes or deletes what a killed download left."""
    for partial in folder.glob("blobs/*.incomplete"):
        lock = FileLock(locks / f"{partial.name.split('.')[0]}.lock", timeout=0)
        with contextlib.suppress(OSError), lock:  # a timeout means that another program is still writing it
            partial.unlink()


def _verify(path: Path) -> None:
    """The cache names a large file after its SHA-256, but accepts any bytes of the right length."""
    blob = path.resolve()
    if not _SHA256.fullmatch(blob.name):
        return
    stat = blob.stat()
    proof = user_folder("cache") / "verified-v1" / f"{blob.name}-{stat.st_size}-{stat.st_mtime_ns}"
    if os.path.exists(proof):
        return
    with blob.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != blob.name:
        blob.unlink()
        path.unlink(missing_ok=True)
        raise BackendError(f"{path.name} failed its checksum and was deleted; it will be downloaded again")
    with contextlib.suppress(OSError):  # without the proof it is only checked again
        proof.parent.mkdir(parents=True, exist_ok=True)
        proof.touch()


def _progress_bar(title: str, progress: Progress) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(file=io.StringIO(), mininterval=0.5, **options)

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > _SILENT_BYTES:
                progress(title, min(100, int(100 * self.n / self.total)))

    return Bar
