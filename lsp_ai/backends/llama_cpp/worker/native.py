"""The model and its context, over llama.cpp's C API."""

import ctypes
import mmap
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
from lsp_ai.backends.llama_cpp.engines import Gpu, may_repack
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

Logits = NDArray[np.float32]
State = memoryview  # of a mapping, which goes back to the system when it is dropped, where the heap would keep it

MOST_BATCH_TOKENS = 512
_MOST_OUTPUTS = 24  # in a batch: the healed tokens and a draft. llama.cpp keeps room for a row of logits for each
_FIRST_CAPACITY_TOKENS = 1024
_ROOM_TO_GROW = 2  # times a state's size; pages cost nothing until they are written
_SEQUENCE = 0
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
    """Holds one sequence. On a CPU its KV cache starts small, and grows when a longer one comes."""

    def __init__(
        self, path: Path, n_ctx: int | None, gpu_layers: int, threads: int | None, most_outputs: int = _MOST_OUTPUTS
    ) -> None:
        llama_cpp.llama_backend_init()
        self.cores = Cores(threads)
        self.gpu = find_gpu().present and gpu_layers != 0
        params = llama_cpp.llama_model_default_params()
        params.n_gpu_layers = gpu_layers if self.gpu else 0
        params.use_extra_bufts = may_repack()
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
        self._most_outputs = most_outputs
        # llama.cpp polls this callback hundreds of times a token, too often for Python. C's strlen of a
        # one-character flag has the right signature and answer.
        self._flag = ctypes.create_string_buffer(2)
        strlen = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).strlen
        self._poll = ctypes.cast(strlen, llama_cpp.ggml_abort_callback)
        self._open(self.context_tokens if self.gpu else min(self.context_tokens, _FIRST_CAPACITY_TOKENS))

    @property
    def memory_bytes(self) -> int:
        return int(llama_cpp.llama_model_size(self.model)) + self._capacity * self._cache_bytes_per_token()

    def _cache_bytes_per_token(self) -> int:
        model = self.model
        head_size = llama_cpp.llama_model_n_embd(model) // max(1, llama_cpp.llama_model_n_head(model))
        values = llama_cpp.llama_model_n_layer(model) * llama_cpp.llama_model_n_head_kv(model) * head_size
        return max(1, int(values) * 2 * 2)  # keys and values, two bytes each

    def _open(self, capacity: int) -> None:
        params = llama_cpp.llama_context_default_params()
        params.n_ctx, params.n_outputs_max = capacity, self._most_outputs
        params.n_batch = params.n_ubatch = MOST_BATCH_TOKENS
        # On a CPU, flash attention is only fast for batches of 64 tokens or more, and a key has a handful.
        params.flash_attn_type = (
            llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO if self.gpu else llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        params.swa_full, params.no_perf = True, True
        if not (context := llama_cpp.llama_init_from_model(self.model, params)):
            raise BackendError(f"no room for a context of {capacity} tokens; lower `n_ctx` or `n_gpu_layers`")
        llama_cpp.llama_set_abort_callback(context, self._poll, ctypes.cast(self._flag, ctypes.c_void_p))
        self._context, self._capacity = context, capacity
        self._memory, self._batch = llama_cpp.llama_get_memory(context), llama_cpp.llama_batch_ext_init(context)

    def _grow(self, tokens: int) -> None:
        state, context, batch = self.state(), self._context, self._batch
        self._open(min(self.context_tokens, max(tokens, 2 * self._capacity)))
        llama_cpp.llama_batch_ext_free(batch)
        llama_cpp.llama_free(context)
        if not self.load(state):
            raise BackendError("llama.cpp could not move its cache to a larger context")

    def metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(1 << 17)
        found = llama_cpp.llama_model_meta_val_str(self.model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace") if found > 0 else ""

    def abort(self, wanted: bool) -> None:
        """While set, `decode` gives up at once. Safe from any thread."""
        self._flag[0] = b"\1" if wanted else b"\0"

    def decode(self, position: int, tokens: Sequence[int], outputs: int) -> list[Logits] | None:
        """The logits after each of the last `outputs` tokens, valid until the next call. None if aborted."""
        if position + len(tokens) > self._capacity:
            self._grow(position + len(tokens))
        batch, count, threads = self._batch, len(tokens), self.cores.threads()
        llama_cpp.llama_set_n_threads(self._context, threads, threads)
        llama_cpp.llama_batch_ext_clear(batch)
        for index, token in enumerate(tokens):
            llama_cpp.llama_batch_ext_add_token(batch, _SEQUENCE, token)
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

    def truncate(self, length: int) -> int:
        """Returns the length that is left, which is 0 for a model that cannot rewind."""
        if llama_cpp.llama_memory_seq_rm(self._memory, _SEQUENCE, length, -1):
            return length
        llama_cpp.llama_memory_seq_rm(self._memory, _SEQUENCE, -1, -1)
        return 0

    def state(self, *, recurrent: bool = False, over: State | None = None) -> State:
        """That of the tokens in use. With `recurrent`, only the part that `truncate` cannot rewind.

        It overwrites `over` if it fits there: fresh pages cost several times as much as the copy.
        """
        flags = llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY if recurrent else 0
        size = llama_cpp.llama_state_seq_get_size_ext(self._context, _SEQUENCE, flags)
        room = memoryview(over.obj if over else b"")
        state = (room if size <= len(room) else memoryview(mmap.mmap(-1, _ROOM_TO_GROW * size)))[:size]
        llama_cpp.llama_state_seq_get_data_ext(self._context, _bytes_of(state), len(state), _SEQUENCE, flags)
        return state

    def load(self, state: State, *, recurrent: bool = False) -> bool:
        flags = llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY if recurrent else 0
        if not recurrent:
            self.truncate(0)
        return bool(
            llama_cpp.llama_state_seq_set_data_ext(self._context, _bytes_of(state), len(state), _SEQUENCE, flags)
        )


def _bytes_of(state: State) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * len(state)).from_buffer(state)
