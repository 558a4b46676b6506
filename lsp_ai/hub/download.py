"""Fetch one file into the hub's shared cache: once, with progress, and checked."""

import contextlib
import errno
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from lsp_ai.base.errors import BackendError
from lsp_ai.base.masking import mask
from lsp_ai.hub import checksums
from lsp_ai.hub.transfer import size_of, transfer
from lsp_ai.text.strings import one_line

Progress = Callable[[str, int | None], None]

_SILENT_BYTES = 5_000_000
_POLL_S = 0.25
_PARTIAL = ".lsp-ai-v1.incomplete"


def fetch(repository: str, name: str, progress: Progress) -> Path:
    """A good cached file costs no request. The hub's cache, token, mirror and offline variables apply."""
    damaged = False
    try:
        if cached := _cached(repository, name):
            if checksums.is_intact(cached):
                return cached
            damaged = True
        title = f"replacing {name}, which failed its checksum" if damaged else f"downloading {name}"
        return _Download(repository, name, title, progress).run()
    except BackendError:
        raise
    except Exception as error:
        reason = "the cached copy failed its checksum, and " * damaged + _reason(error)
        raise BackendError(f"cannot download {repository}/{name}: {reason}") from None


def _cached(repository: str, name: str) -> Path | None:
    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


class _Download:
    def __init__(self, repository: str, name: str, title: str, progress: Progress) -> None:
        self._repository = repository
        self._name = name
        self._title = title
        self._progress = progress
        self._url = hf_hub_url(repository, name)
        metadata = get_hf_file_metadata(self._url)
        if not (metadata.commit_hash and metadata.size is not None and re.fullmatch(r"\w[\w.-]*", metadata.etag or "")):
            raise ValueError("the reply is not the hub's; check HF_ENDPOINT and your proxy")
        self._etag = str(metadata.etag)
        self._size = metadata.size
        self._cache = Path(constants.HF_HUB_CACHE)
        folder = "models--" + repository.replace("/", "--")
        self._locks = self._cache / ".locks" / folder
        self._blob = self._cache / folder / "blobs" / self._etag
        self._partial = self._blob.with_name(self._etag + _PARTIAL)
        self._percent: int | None = None

    def run(self) -> Path:
        self._blob.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._locked("lsp-ai"):
                return self._already_here() or self._fetched()
        finally:
            self._progress(self._title, None)

    def _already_here(self) -> Path | None:
        """From another editor meanwhile, from an older revision, or from another repository with the same file."""
        path = _cached(self._repository, self._name)
        if not path and hf_hub_download(self._repository, self._name, dry_run=True).is_cached:
            path = self._linked()
        if path and not checksums.is_intact(path):
            checksums.discard(path, self._cache)
            return None
        return path

    def _fetched(self) -> Path:
        with self._locked(self._etag):  # the library's own lock, which other programs hold while they download
            self._remove_abandoned()
            if not self._blob.exists():
                self._report(size_of(self._partial))
                transfer(self._url, self._partial, self._size, self._report)
                if size_of(self._partial) != self._size or not checksums.matches(self._partial, self._etag):
                    self._partial.unlink()
                    raise self._corrupt()
                self._partial.replace(self._blob)
        path = self._linked()
        if not path.is_symlink():  # where links cannot be made, the snapshot is a copy
            self._blob.unlink(missing_ok=True)
        elif not checksums.is_intact(path):
            checksums.discard(path, self._cache)
            raise self._corrupt()
        return path

    def _corrupt(self) -> BackendError:
        return BackendError(f"{self._name} failed its checksum and was deleted; the next try downloads it again")

    def _linked(self) -> Path:
        """The library finds the blob in place, and only writes the snapshot."""
        return Path(hf_hub_download(self._repository, self._name))

    @contextlib.contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """While it waits, it reports the progress of whoever has the lock."""
        self._locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._locks / f"{name}.lock", timeout=_POLL_S)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                sizes = map(size_of, self._blob.parent.glob(f"{self._etag}*"))
                self._report(max(sizes, default=0))
        try:
            yield
        finally:
            lock.release()

    def _remove_abandoned(self) -> None:
        """What a killed download left, unless we can go on with it and check the result."""
        for partial in self._blob.parent.glob("*.incomplete"):
            etag = partial.name.partition(".")[0]
            if etag != self._etag:
                # A timeout means that another program is still writing it. One of ours may be of another file.
                with contextlib.suppress(OSError), FileLock(self._locks / f"{etag}.lock", timeout=0):
                    if not partial.name.endswith(_PARTIAL):
                        partial.unlink()
            elif partial != self._partial or not checksums.is_sha256(etag):
                partial.unlink()

    def _report(self, done_bytes: int) -> None:
        if self._size > _SILENT_BYTES and (percent := min(100, 100 * done_bytes // self._size)) != self._percent:
            self._percent = percent
            self._progress(self._title, percent)


def _reason(error: BaseException) -> str:
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    cause: BaseException | None = error
    while cause:
        status = getattr(getattr(cause, "response", None), "status_code", 0)
        if status >= 400:
            return f"the hub answered {status}"
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EROFS, errno.EACCES, errno.ENOTDIR):
            return f"{cause.strerror} in {constants.HF_HUB_CACHE} (HF_HOME moves the cache)"
        error = cause
        cause = cause.__cause__
    return mask(one_line(str(error) or type(error).__name__, 120))
