"""The models that are used when the settings name none, and the one that stands in if the hub refuses them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from lsp_ai.base.errors import BackendError
from lsp_ai.base.files import user_folder
from lsp_ai.base.reporter import Reporter
from lsp_ai.hub.download import Progress, fetch

_SPLIT = re.compile(r"(?P<stem>.+)-\d{5}-of-(?P<parts>\d{5})\.gguf")


class Source(NamedTuple):
    repository: str
    name: str

    def fetch(self, progress: Progress) -> Path:
        """Of a model in several files, all are fetched and the first is returned, as llama.cpp wants."""
        split = _SPLIT.fullmatch(self.name)
        if not split:
            return fetch(self.repository, self.name, progress)
        count = split["parts"]
        names = [f"{split['stem']}-{part:05}-of-{count}.gguf" for part in range(1, int(count) + 1)]
        paths = [fetch(self.repository, name, progress) for name in names or [self.name]]
        return paths[0]


SMALL_CODER = Source("ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF", "qwen2.5-coder-0.5b-q8_0.gguf")
LARGE_CODER = Source("ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF", "qwen2.5-coder-1.5b-q8_0.gguf")
# Tuned for instructions about code, under Apache 2.0, and small enough for a laptop's CPU.
CHAT = Source("Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf")

# Trained both to fill in the middle and to chat, and under Apache 2.0.
GRANITE = "ibm-granite/granite-4.0-350m"
_GRANITE_FILE = "granite-4.0-350m-q8_0.v1.gguf"
_SMOLLM_FILE = "smollm2-135m-instruct-q8_0.v1.gguf"  # never fetched, but a user may have it


def fetch_or_fall_back(source: Source, reporter: Reporter) -> Path:
    try:
        return source.fetch(reporter.progress)
    except BackendError as refusal:
        try:
            path = granite(reporter.progress)
            name = "Granite 4.0 350M"
        except BackendError as error:
            path = _converted(_SMOLLM_FILE)
            name = "SmolLM2-135M"
            if not os.path.exists(path):
                raise _no_model(refusal, error) from None
        reporter.say(f"using the weaker {name} until a later start can get Qwen2.5-Coder ({_reason(refusal)})")
        return path


def _no_model(refusal: BackendError, fallback_error: BackendError) -> BackendError:
    if _reason(fallback_error) == _reason(refusal):
        return BackendError(f"{refusal}; check the connection, or name a GGUF in the settings")
    return BackendError(f"{refusal}. Nor is there a fallback: {fallback_error}")


def _reason(error: BackendError) -> str:
    return str(error).partition(": ")[2] or str(error)


def _converted(name: str) -> Path:
    return user_folder("cache") / "models" / name


def granite(progress: Progress) -> Path:
    """Its publisher's checkpoint, converted once."""
    target = _converted(_GRANITE_FILE)
    if os.path.exists(target):
        return target
    from lsp_ai.hub.convert import CHECKPOINT_FILES, convert_granite

    files = {name: fetch(GRANITE, name, progress) for name in CHECKPOINT_FILES}
    partial = target.with_suffix(".partial")
    title = "preparing Granite 4.0 350M"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        progress(title, 0)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                try:
                    convert_granite(files, partial, lambda percent: progress(title, percent))
                    partial.replace(target)
                finally:
                    partial.unlink(missing_ok=True)
    except OSError as error:
        raise BackendError(f"cannot write {target}: {error.strerror or error} (XDG_CACHE_HOME moves it)") from None
    except (ValueError, KeyError) as error:
        raise BackendError(f"cannot convert {GRANITE}: its files are not as expected ({error!r})") from None
    finally:
        progress(title, None)
    return target
