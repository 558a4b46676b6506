"""The model that is used when the settings name none."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from lsp_ai.base.errors import BackendError
from lsp_ai.base.files import user_folder
from lsp_ai.hub.download import Progress, fetch

STAND_IN = "HuggingFaceTB/SmolLM2-135M-Instruct"
STAND_IN_FILE = "smollm2-135m-instruct-q8_0.v1.gguf"


def default_model(fast_gpu: bool, progress: Progress, say: Callable[[str], None]) -> Path:
    size = "1.5B" if fast_gpu else "0.5B"
    try:
        return fetch(f"ggml-org/Qwen2.5-Coder-{size}-Q8_0-GGUF", f"qwen2.5-coder-{size.lower()}-q8_0.gguf", progress)
    except BackendError as refusal:
        try:
            path = stand_in(progress)
        except BackendError as error:
            if _reason(error) == _reason(refusal):
                raise BackendError(f"{refusal}; check the connection, or name a GGUF in the settings") from None
            raise BackendError(f"{refusal}. Nor is there a stand-in: {error}") from None
        say(f"using the weaker SmolLM2-135M until a later start can get Qwen2.5-Coder ({_reason(refusal)})")
        return path


def _reason(error: BackendError) -> str:
    return str(error).partition(": ")[2] or str(error)


def stand_in(progress: Progress) -> Path:
    target = user_folder("cache") / "models" / STAND_IN_FILE
    if os.path.exists(target):
        return target
    from lsp_ai.hub.convert import CHECKPOINT_FILES, convert

    files = {name: fetch(STAND_IN, name, progress) for name in CHECKPOINT_FILES}
    partial, title = target.with_suffix(".partial"), "preparing SmolLM2-135M"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                progress(title, 0)
                try:
                    convert(STAND_IN.partition("/")[2], files.__getitem__, partial)
                    partial.replace(target)
                finally:
                    partial.unlink(missing_ok=True)
    except OSError as error:
        raise BackendError(f"cannot write {target}: {error.strerror or error} (XDG_CACHE_HOME moves it)") from None
    finally:
        progress(title, None)
    return target
