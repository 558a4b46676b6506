"""The model and its context, over llama.cpp's C API."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp._ggml import libggml
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp.cores import Cores
from lsp_ai.backends.llama_cpp.engines import Gpu
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

Logits = NDArray[np.float32]

MOST_BATCH_TOKENS = 512
_CACHE_BYTES, _MOST_SLOTS = 512 * 1024 * 1024, 4
_ABORTED = 2
_DEDICATED_GPU = 1  # GGML_BACKEND_DEVICE_TYPE_GPU

_errors: deque[str] = deque(maxlen=4)


def _keep_errors(level: int, text: bytes, _: Any) -> None:
    if b"error" in text or b"failed" in text:
        _errors.append(text.decode(errors="replace").strip())


_log_callback = llama_cpp.llama_log_callback(_keep_errors)
llama_cpp.llama_log_set(_log_callback, None)


def find_gpu() -> Gpu:
    by_type = libggml.ggml_backend_dev_by_type
    by_type.argtypes, by_type.restype = [ctypes.c_int], ctypes.c_void_p
    return Gpu(bool(llama_cpp.llama_supports_gpu_offload()), bool(by_type(_DEDICATED_GPU)))


class Native:
    """Has several slots, each an independent KV cache."""

    def __init__(self, path: Path, n_ctx: int | None, gpu_layers: int, threads: int | None) -> None:
        llama_cpp.llama_backend_init()
        self.cores = Cores(threads)
        self.gpu = find_gpu().present and gpu_layers != 0
        params = llama_cpp.llama_model_default_params()
        params.n_gpu_layers = gpu_layers if self.gpu else 0
        self.model = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
        if not self.model:
            cause = one_line(_errors[0].rpartition("model: ")[2], 120) if _errors else "not a model"
            raise BackendError(f"cannot load {path} ({cause}); if it is damaged, delete it and download it again")
        self.vocab = llama_cpp.llama_model_get_vocab(self.model)
        self.vocabulary_size: int = llama_cpp.llama_vocab_n_tokens(self.vocab)
        self.rewinds = not (
            llama_cpp.llama_model_is_recurrent(self.model) or llama_cpp.llama_model_is_hybrid(self.model)
        )
        trained = llama_cpp.llama_model_n_ctx_train(self.model) or sys.maxsize
        self.context_tokens: int = n_ctx or min(trained, 8192 if self.gpu else 4096)
        slot_bytes = self.context_tokens * self._cache_bytes_per_token()
        self.slots = max(2, min(_MOST_SLOTS, _CACHE_BYTES // slot_bytes))
        self.memory_bytes: int = llama_cpp.llama_model_size(self.model) + self.slots * slot_bytes
        self._context = self._new_context()
        self._memory = llama_cpp.llama_get_memory(self._context)
        self._batch = llama_cpp.llama_batch_ext_init(self._context)
        # llama.cpp polls this callback hundreds of times a token, too often for Python. C's strlen of a
        # one-character flag has the right signature and answer.
        self._flag = ctypes.create_string_buffer(2)
        strlen = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).strlen
        self._poll = ctypes.cast(strlen, llama_cpp.ggml_abort_callback)
        llama_cpp.llama_set_abort_callback(self._context, self._poll, ctypes.cast(self._flag, ctypes.c_void_p))

    def _cache_bytes_per_token(self) -> int:
        model = self.model
        head_size = llama_cpp.llama_model_n_embd(model) // max(1, llama_cpp.llama_model_n_head(model))
        values = llama_cpp.llama_model_n_layer(model) * llama_cpp.llama_model_n_head_kv(model) * head_size
        return max(1, int(values) * 2 * 2)  # keys and values, two bytes each

    def _new_context(self) -> Any:
        params = llama_cpp.llama_context_default_params()
        params.n_ctx, params.n_seq_max = self.context_tokens * self.slots, self.slots
        params.n_batch = params.n_ubatch = MOST_BATCH_TOKENS
        # On a CPU, flash attention is only fast for batches of 64 tokens or more, and a key has a handful.
        params.flash_attn_type = (
            llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO if self.gpu else llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        params.kv_unified, params.swa_full, params.no_perf = False, True, True
        if not (context := llama_cpp.llama_init_from_model(self.model, params)):
            raise BackendError(
                f"no room for a context of {self.context_tokens} tokens; lower `n_ctx` or `n_gpu_layers`"
            )
        return context

    def metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(1 << 17)
        found = llama_cpp.llama_model_meta_val_str(self.model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace") if found > 0 else ""

    def abort(self, wanted: bool) -> None:
        """While set, `decode` gives up at once. Safe from any thread."""
        self._flag[0] = b"\1" if wanted else b"\0"

    def decode(self, slot: int, position: int, tokens: Sequence[int], outputs: int) -> list[Logits] | None:
        """The logits after each of the last `outputs` tokens, valid until the next call. None if aborted."""
        batch, count, threads = self._batch, len(tokens), self.cores.threads()
        llama_cpp.llama_set_n_threads(self._context, threads, threads)
        llama_cpp.llama_batch_ext_clear(batch)
        for index, token in enumerate(tokens):
            llama_cpp.llama_batch_ext_add_token(batch, slot, token)
            llama_cpp.llama_batch_ext_set_pos(batch, index, llama_cpp.llama_pos(position + index))
            if index >= count - outputs:
                llama_cpp.llama_batch_ext_set_output_logits(batch, index, True)
        status = llama_cpp.llama_process(self._context, llama_cpp.LLAMA_PROCESS_TYPE_DECODE, batch)
        if status == _ABORTED:
            return None
        if status:
            raise BackendError(f"llama.cpp failed to decode (status {status})")
        llama_cpp.llama_synchronize(self._context)
        rows = (llama_cpp.llama_get_logits_ith(self._context, index) for index in range(count - outputs, count))
        return [np.ctypeslib.as_array(row, (self.vocabulary_size,)) for row in rows]

    def truncate(self, slot: int, length: int) -> int:
        """Returns the length that is left, which is 0 for a model that cannot rewind."""
        if llama_cpp.llama_memory_seq_rm(self._memory, slot, length, -1):
            return length
        llama_cpp.llama_memory_seq_rm(self._memory, slot, -1, -1)
        return 0

    def recurrent_state(self, slot: int) -> bytes:
        """The part of a slot that `truncate` cannot rewind."""
        flags = llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
        buffer = (ctypes.c_uint8 * llama_cpp.llama_state_seq_get_size_ext(self._context, slot, flags))()
        llama_cpp.llama_state_seq_get_data_ext(self._context, buffer, len(buffer), slot, flags)
        return bytes(buffer)

    def restore(self, slot: int, length: int, state: bytes) -> int:
        """Like `truncate`, given the recurrent state that the slot had at that length."""
        flags, buffer = (
            llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY,
            (ctypes.c_uint8 * len(state)).from_buffer_copy(state),
        )
        is_restored = llama_cpp.llama_state_seq_set_data_ext(self._context, buffer, len(buffer), slot, flags)
        return self.truncate(slot, length if is_restored else 0)

    def copy(self, source: int, target: int) -> bool:
        """Through a buffer, which costs only the cells in use; seq_cp would copy the slot's whole capacity."""
        size = llama_cpp.llama_state_seq_get_size(self._context, source)
        buffer = (ctypes.c_uint8 * size)()
        self.truncate(target, 0)
        size = llama_cpp.llama_state_seq_get_data(self._context, buffer, size, source)
        return bool(size and llama_cpp.llama_state_seq_set_data(self._context, buffer, size, target))
