"""Our declarations against the library that is loaded. The default values are those of llama.cpp's source."""

import ctypes
import re
from importlib.metadata import distribution
from pathlib import Path

import pytest

from lsp_ai.backends.llama_cpp.engines import COMPILED, WHEEL
from lsp_ai.backends.llama_cpp.worker import bindings, libraries
from tests.support import real

pytestmark = pytest.mark.library

MODEL_DEFAULTS = {"n_gpu_layers": -1, "split_mode": 1, "load_mode": -1, "lazy_mode": 1, "use_extra_bufts": True}
CONTEXT_DEFAULTS = {
    "n_ctx": 512,
    "n_batch": 2048,
    "n_ubatch": 512,
    "n_seq_max": 1,
    "n_outputs_max_per_seq": 1,
    "n_threads": 4,
    "n_threads_batch": 4,
    "rope_scaling_type": -1,
    "pooling_type": -1,
    "attention_type": -1,
    "flash_attn_type": bindings.FLASH_ATTENTION_AUTO,
    "yarn_ext_factor": -1,
    "yarn_attn_factor": -1,
    "yarn_beta_fast": -1,
    "yarn_beta_slow": -1,
    "type_k": 1,
    "type_v": 1,
    "offload_kqv": True,
    "no_perf": True,
    "op_offload": True,
    "swa_full": True,
}


def not_zero(params):
    return {name: value for name, _ in params._fields_ if (value := getattr(params, name))}


def test_each_field_has_its_default_value():
    llama = real.library()
    own = {WHEEL: {"defrag_thold": -1}, COMPILED: {}}[real.library_name()]
    assert not_zero(llama.model_default_params()) == MODEL_DEFAULTS
    assert not_zero(llama.context_default_params()) == CONTEXT_DEFAULTS | own


@pytest.mark.skipif(real.MACHINE != "x86_64", reason="elsewhere the result's address is not the first argument")
@pytest.mark.parametrize("name", ["model_default_params", "context_default_params"])
def test_each_struct_has_the_size_that_the_library_writes(name):
    """Its last fields are zero, so their values would not show one that is missing."""
    function = getattr(real.library(), name)
    room = ctypes.create_string_buffer(b"\xaa" * 512, 512)
    ctypes.cast(function, ctypes.CFUNCTYPE(None, ctypes.c_char_p))(room)
    written = len(room.raw.rstrip(b"\xaa"))
    padded = written + -written % ctypes.alignment(function.restype)
    assert padded == ctypes.sizeof(function.restype)


def test_a_chat_message_is_a_role_and_then_its_content():
    messages = (bindings.ChatMessage * 2)((b"user", b"Hi"), (b"assistant", b"Yes"))
    text = ctypes.create_string_buffer(200)
    real.library().chat_apply_template(b"chatml", messages, 2, False, text, len(text))
    assert text.value == b"<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nYes<|im_end|>\n"


def test_the_versions_that_we_bind_are_those_that_we_install():
    pins = {requirement.partition(";")[0].strip() for requirement in distribution("lsp-ai").requires}
    assert {f"{name}=={version}" for name, version in libraries.VERSIONS.items()} <= pins


def test_we_bind_nothing_that_llama_cpp_has_deprecated():
    header = real.llama_cpp_file("llama.h").read_text()
    deprecated = set(re.findall(r"DEPRECATED\([^;(]*?llama_(\w+)\s*\(", header))
    bound = set(re.findall(r'\bbind\(\s*"(\w+)"', Path(bindings.__file__).read_text()))
    assert "decode" in deprecated
    assert "process" in bound
    assert deprecated & bound == set()
