"""The part of llama.cpp's C API that we call, as `llama.h` declares it. It serves both builds."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int32, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from typing import Any

from lsp_ai.backends.llama_cpp.engines import Gpu

FLASH_ATTENTION_AUTO = -1
FLASH_ATTENTION_DISABLED = 0
PROCESS_DECODE = 1
STATE_PARTIAL_ONLY = 1
_DEVICE_TYPE_GPU = 1  # an integrated one has another type

Token = c_int32
Position = c_int32
LogCallback = ctypes.CFUNCTYPE(None, c_int32, c_char_p, c_void_p)


class ChatMessage(ctypes.Structure):
    _fields_ = (("role", c_char_p), ("content", c_char_p))


class ModelParams(ctypes.Structure):
    _fields_ = (
        ("devices", POINTER(c_void_p)),
        ("tensor_buft_overrides", c_void_p),
        ("n_gpu_layers", c_int32),
        ("split_mode", c_int32),
        ("load_mode", c_int32),
        ("lazy_mode", c_int32),
        ("main_gpu", c_int32),
        ("tensor_split", c_void_p),
        ("progress_callback", c_void_p),
        ("progress_callback_user_data", c_void_p),
        ("kv_overrides", c_void_p),
        ("vocab_only", c_bool),
        ("check_tensors", c_bool),
        ("use_extra_bufts", c_bool),
        ("no_host", c_bool),
        ("no_alloc", c_bool),
        ("load_mtp", c_bool),
    )


_CONTEXT_HEAD = (
    ("n_ctx", c_uint32),
    ("n_batch", c_uint32),
    ("n_ubatch", c_uint32),
    ("n_seq_max", c_uint32),
    ("n_rs_seq", c_uint32),
    ("n_outputs_max", c_uint32),
    ("n_outputs_max_per_seq", c_uint32),
    ("n_threads", c_int32),
    ("n_threads_batch", c_int32),
    ("ctx_type", c_int32),
    ("rope_scaling_type", c_int32),
    ("pooling_type", c_int32),
    ("attention_type", c_int32),
    ("flash_attn_type", c_int32),
    ("rope_freq_base", c_float),
    ("rope_freq_scale", c_float),
    ("yarn_ext_factor", c_float),
    ("yarn_attn_factor", c_float),
    ("yarn_beta_fast", c_float),
    ("yarn_beta_slow", c_float),
    ("yarn_orig_ctx", c_uint32),
)
_CONTEXT_MIDDLE = (
    ("cb_eval", c_void_p),
    ("cb_eval_user_data", c_void_p),
    ("type_k", c_int32),
    ("type_v", c_int32),
    ("moe_cache_size", c_size_t),
)
_CONTEXT_TAIL = (
    ("abort_callback", c_void_p),
    ("abort_callback_data", c_void_p),
    ("embeddings", c_bool),
    ("offload_kqv", c_bool),
    ("no_perf", c_bool),
    ("op_offload", c_bool),
    ("swa_full", c_bool),
    ("kv_unified", c_bool),
    ("samplers", c_void_p),
    ("n_samplers", c_size_t),
    ("ctx_other", c_void_p),
)


class WheelContextParams(ctypes.Structure):
    _fields_ = (*_CONTEXT_HEAD, ("defrag_thold", c_float), *_CONTEXT_MIDDLE, *_CONTEXT_TAIL)


class CompiledContextParams(ctypes.Structure):
    _fields_ = (*_CONTEXT_HEAD, *_CONTEXT_MIDDLE, ("moe_cache_cpu_share", c_float), *_CONTEXT_TAIL)


def _bind(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    """Raises AttributeError if the library lacks it."""
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


class Llama:
    """Each function has its C name, less `llama_`."""

    def __init__(self, llama: ctypes.CDLL, ggml: ctypes.CDLL, context_params: type[ctypes.Structure]) -> None:
        def bind(name: str, result: Any, *arguments: Any) -> Any:
            return _bind(llama, f"llama_{name}", result, *arguments)

        model = vocab = context = memory = batch = c_void_p
        sequence = c_int32
        flags = c_uint32

        self.backend_init = bind("backend_init", None)
        self.log_set = bind("log_set", None, LogCallback, c_void_p)
        self._supports_gpu_offload = bind("supports_gpu_offload", c_bool)
        self._device_by_type = _bind(ggml, "ggml_backend_dev_by_type", c_void_p, c_int32)

        self.model_default_params = bind("model_default_params", ModelParams)
        self.model_load_from_file = bind("model_load_from_file", model, c_char_p, ModelParams)
        self.model_free = bind("model_free", None, model)
        self.model_get_vocab = bind("model_get_vocab", vocab, model)
        self.model_is_hybrid = bind("model_is_hybrid", c_bool, model)
        self.model_is_recurrent = bind("model_is_recurrent", c_bool, model)
        self.model_meta_val_str = bind("model_meta_val_str", c_int32, model, c_char_p, c_char_p, c_size_t)
        self.model_n_ctx_train = bind("model_n_ctx_train", c_int32, model)
        self.model_n_embd = bind("model_n_embd", c_int32, model)
        self.model_n_head = bind("model_n_head", c_int32, model)
        self.model_n_head_kv = bind("model_n_head_kv", c_int32, model)
        self.model_n_layer = bind("model_n_layer", c_int32, model)
        self.model_size = bind("model_size", c_uint64, model)

        self.vocab_bos = bind("vocab_bos", Token, vocab)
        self.vocab_eos = bind("vocab_eos", Token, vocab)
        self.vocab_get_add_bos = bind("vocab_get_add_bos", c_bool, vocab)
        self.vocab_get_text = bind("vocab_get_text", c_char_p, vocab, Token)
        self.vocab_is_eog = bind("vocab_is_eog", c_bool, vocab, Token)
        self.vocab_n_tokens = bind("vocab_n_tokens", c_int32, vocab)
        self.token_to_piece = bind("token_to_piece", c_int32, vocab, Token, c_char_p, c_int32, c_int32, c_bool)
        self.tokenize = bind("tokenize", c_int32, vocab, c_char_p, c_int32, POINTER(Token), c_int32, c_bool, c_bool)
        self.chat_apply_template = bind(
            "chat_apply_template", c_int32, c_char_p, POINTER(ChatMessage), c_size_t, c_bool, c_char_p, c_int32
        )

        self.context_default_params = bind("context_default_params", context_params)
        self.init_from_model = bind("init_from_model", context, model, context_params)
        self.free = bind("free", None, context)
        self.set_abort_callback = bind("set_abort_callback", None, context, c_void_p, c_void_p)
        self.set_n_threads = bind("set_n_threads", None, context, c_int32, c_int32)
        self.process = bind("process", c_int32, context, c_int32, batch)
        self.synchronize = bind("synchronize", None, context)
        self.get_logits_ith = bind("get_logits_ith", POINTER(c_float), context, c_int32)

        self.batch_ext_init = bind("batch_ext_init", batch, context)
        self.batch_ext_free = bind("batch_ext_free", None, batch)
        self.batch_ext_clear = bind("batch_ext_clear", None, batch)
        self.batch_ext_add_token = bind("batch_ext_add_token", c_int32, batch, sequence, Token)
        self.batch_ext_set_pos = bind("batch_ext_set_pos", c_bool, batch, c_int32, POINTER(Position))
        self.batch_ext_set_output_logits = bind("batch_ext_set_output_logits", c_bool, batch, c_int32, c_bool)

        self.get_memory = bind("get_memory", memory, context)
        self.memory_seq_rm = bind("memory_seq_rm", c_bool, memory, sequence, Position, Position)
        self.state_seq_get_size_ext = bind("state_seq_get_size_ext", c_size_t, context, sequence, flags)
        state = (context, POINTER(c_uint8), c_size_t, sequence, flags)
        self.state_seq_get_data_ext = bind("state_seq_get_data_ext", c_size_t, *state)
        self.state_seq_set_data_ext = bind("state_seq_set_data_ext", c_size_t, *state)

    def gpu(self) -> Gpu:
        return Gpu(present=self._supports_gpu_offload(), dedicated=bool(self._device_by_type(_DEVICE_TYPE_GPU)))
