"""The model that is used when the settings name none."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from lsp_ai.errors import BackendError
from lsp_ai.files import user_folder
from lsp_ai.hub.download import Progress, fetch

STAND_IN = "HuggingFaceTB/SmolLM2-135M-Instruct"
STAND_IN_FILE = "smollm2-135m-instruct-q8_0.v1.gguf"


def default_model(gpu: bool, progress: Progress, say: Callable[[str], None]) -> Path:
    size = "1.5B" if gpu else "0.5B"
    try:
        return fetch(f"ggml-org/Qwen2.5-Coder-{size}-Q8_0-GGUF", f"qwen2.5-coder-{size.lower()}-q8_0.gguf", progress)
    except BackendError as refusal:
        try:
            path = stand_in(progress)
        except BackendError as error:
            raise BackendError(f"{error}; check the connection, or name a GGUF in the settings") from None
        reason = str(refusal).partition(": ")[2] or refusal
        say(f"using the weaker SmolLM2-135M until a later start can get Qwen2.5-Coder ({reason})")
        return path


def stand_in(progress: Progress) -> Path:
    target = user_folder("cache") / "models" / STAND_IN_FILE
    if os.path.exists(target):
        return target
    from lsp_ai.hub.convert import convert

    partial, title = target.with_suffix(".partial"), "preparing SmolLM2-135M"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                progress(title, 0)
                try:
                    convert(STAND_IN.partition("/")[2], lambda name: fetch(STAND_IN, name, progress), partial)
                    partial.replace(target)
                finally:
                    partial.unlink(missing_ok=True)
    except OSError as error:
        raise BackendError(f"cannot write {target}: {error.strerror or error} (XDG_CACHE_HOME moves it)") from None
    finally:
        progress(title, None)
    return target
