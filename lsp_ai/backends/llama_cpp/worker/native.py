"""The model and its context, over llama.cpp's C API."""

import ctypes
import mmap
import os
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsp_ai.backends.llama_cpp import cpu
from lsp_ai.backends.llama_cpp.cores import Cores
from lsp_ai.backends.llama_cpp.worker import bindings
from lsp_ai.backends.llama_cpp.worker.load_errors import CannotLoad, is_error
from lsp_ai.base.errors import BackendError

Logits = NDArray[np.float32]
State = memoryview  # of a mapping, which goes back to the system when it is dropped, where the heap would keep it

MOST_BATCH_TOKENS = 512
_MOST_OUTPUTS = 24  # in a batch: the healed tokens and a draft. llama.cpp keeps room for a row of logits for each
_FIRST_CAPACITY_TOKENS = 1024
_ROOM_TO_GROW = 2  # times a state's size; pages cost nothing until they are written
_SEQUENCE = 0
_ABORTED = 2
_NO_DEVICES = (ctypes.c_void_p * 1)()  # with no layers but a device, llama.cpp would still send it large batches

_errors: deque[str] = deque(maxlen=4)


def _keep_errors(level: int, text: bytes, _: Any) -> None:
    line = text.decode(errors="replace").strip()
    if is_error(line):
        _errors.append(line)


_log_callback = bindings.LogCallback(_keep_errors)


class Native:
    """Holds one sequence. On a CPU its KV cache starts small, and grows when a longer one comes."""

    def __init__(
        self,
        llama: bindings.Llama,
        path: Path,
        n_ctx: int | None,
        gpu_layers: int,
        threads: int | None,
        most_outputs: int = _MOST_OUTPUTS,
    ) -> None:
        llama.log_set(_log_callback, None)
        llama.backend_init()
        self.llama = llama
        self.cores = Cores(threads)
        self.gpu = gpu_layers != 0
        self.model = self._load_model(path, gpu_layers)
        self.vocab = llama.model_get_vocab(self.model)
        self.vocabulary_size: int = llama.vocab_n_tokens(self.vocab)
        self.rewinds = not (llama.model_is_recurrent(self.model) or llama.model_is_hybrid(self.model))
        trained = llama.model_n_ctx_train(self.model) or sys.maxsize
        self.context_tokens: int = n_ctx or min(trained, 8192 if self.gpu else 4096)
        self._most_outputs = most_outputs
        # llama.cpp polls this callback hundreds of times a token, too often for Python. C's strlen of a
        # one-character flag has the right signature and answer.
        self._flag = ctypes.create_string_buffer(2)
        self._poll = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None).strlen
        try:
            self._open(self.context_tokens if self.gpu else min(self.context_tokens, _FIRST_CAPACITY_TOKENS))
        except BackendError as error:
            llama.model_free(self.model)
            raise CannotLoad(path, _errors, str(error)) from None

    def _load_model(self, path: Path, gpu_layers: int) -> int:
        params = self.llama.model_default_params()
        params.n_gpu_layers = gpu_layers
        params.use_extra_bufts = cpu.may_repack()
        if not gpu_layers:
            params.devices = _NO_DEVICES
        _errors.clear()
        model: int | None = self.llama.model_load_from_file(os.fsencode(path), params)
        if not model:
            raise CannotLoad(path, _errors, "not a model")
        _errors.clear()
        return model

    @property
    def memory_bytes(self) -> int:
        return int(self.llama.model_size(self.model)) + self._capacity * self._cache_bytes_per_token()

    def _cache_bytes_per_token(self) -> int:
        model = self.model
        head_size = self.llama.model_n_embd(model) // max(1, self.llama.model_n_head(model))
        values = self.llama.model_n_layer(model) * self.llama.model_n_head_kv(model) * head_size
        return max(1, int(values) * 2 * 2)  # keys and values, two bytes each

    def _open(self, capacity: int) -> None:
        params = self.llama.context_default_params()
        params.n_ctx = capacity
        params.n_outputs_max = self._most_outputs
        params.n_batch = params.n_ubatch = MOST_BATCH_TOKENS
        # On a CPU, flash attention is only fast for batches of 64 tokens or more, and a key has a handful.
        params.flash_attn_type = bindings.FLASH_ATTENTION_AUTO if self.gpu else bindings.FLASH_ATTENTION_DISABLED
        params.swa_full = True
        params.no_perf = True
        context = self.llama.init_from_model(self.model, params)
        if not context:
            raise BackendError(f"no room for a context of {capacity} tokens; lower `n_ctx` or `n_gpu_layers`")
        self.llama.set_abort_callback(context, self._poll, self._flag)
        self._context = context
        self._capacity = capacity
        self._memory = self.llama.get_memory(context)
        self._batch = self.llama.batch_ext_init(context)

    def _grow(self, tokens: int) -> None:
        state = self.state()
        context = self._context
        batch = self._batch
        self._open(min(self.context_tokens, max(tokens, 2 * self._capacity)))
        self.llama.batch_ext_free(batch)
        self.llama.free(context)
        if not self.load(state):
            raise BackendError("llama.cpp could not move its cache to a larger context")

    def metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(1 << 17)
        found = self.llama.model_meta_val_str(self.model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace") if found > 0 else ""

    def abort(self, wanted: bool) -> None:
        """While set, `decode` gives up at once. Safe from any thread."""
        self._flag[0] = b"\1" if wanted else b"\0"

    def decode(
        self, position: int, tokens: Sequence[int], outputs: int, threads: int | None = None
    ) -> list[Logits] | None:
        """The logits after each of the last `outputs` tokens, valid until the next call. None if aborted."""
        if position + len(tokens) > self._capacity:
            self._grow(position + len(tokens))
        batch = self._batch
        count = len(tokens)
        threads = threads or self.cores.threads()
        self.llama.set_n_threads(self._context, threads, threads)
        self.llama.batch_ext_clear(batch)
        for index, token in enumerate(tokens):
            self.llama.batch_ext_add_token(batch, _SEQUENCE, token)
            self.llama.batch_ext_set_pos(batch, index, bindings.Position(position + index))
            if index >= count - outputs:
                self.llama.batch_ext_set_output_logits(batch, index, True)
        status = self.llama.process(self._context, bindings.PROCESS_DECODE, batch)
        if status == _ABORTED:
            return None
        if status:
            raise BackendError(f"llama.cpp failed to decode (status {status})")
        self.llama.synchronize(self._context)
        rows = (self.llama.get_logits_ith(self._context, index) for index in range(count - outputs, count))
        return [np.ctypeslib.as_array(row, (self.vocabulary_size,)) for row in rows]

    def truncate(self, length: int) -> int:
        """Returns the length that is left, which is 0 for a model that cannot rewind."""
        if self.llama.memory_seq_rm(self._memory, _SEQUENCE, length, -1):
            return length
        self.llama.memory_seq_rm(self._memory, _SEQUENCE, -1, -1)
        return 0

    def state(self, *, recurrent: bool = False, over: State | None = None) -> State:
        """That of the tokens in use. With `recurrent`, only the part that `truncate` cannot rewind.

        It overwrites `over` if it fits there: fresh pages cost several times as much as the copy.
        """
        flags = bindings.STATE_PARTIAL_ONLY if recurrent else 0
        size = self.llama.state_seq_get_size_ext(self._context, _SEQUENCE, flags)
        room = memoryview(over.obj if over else b"")
        state = (room if size <= len(room) else memoryview(mmap.mmap(-1, _ROOM_TO_GROW * size)))[:size]
        self.llama.state_seq_get_data_ext(self._context, _bytes_of(state), len(state), _SEQUENCE, flags)
        return state

    def load(self, state: State, *, recurrent: bool = False) -> bool:
        flags = bindings.STATE_PARTIAL_ONLY if recurrent else 0
        if not recurrent:
            self.truncate(0)
        return bool(self.llama.state_seq_set_data_ext(self._context, _bytes_of(state), len(state), _SEQUENCE, flags))


def _bytes_of(state: State) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * len(state)).from_buffer(state)
