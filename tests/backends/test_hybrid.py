"""A real model with recurrent layers, which llama.cpp cannot rewind. Its weights are random."""

import random

import gguf
import numpy as np
import pytest

from tests.support import real

pytestmark = pytest.mark.library

WIDTH, TOKENS = 32, 64


def write_model(path):
    out, rng = gguf.GGUFWriter(path, "lfm2"), np.random.default_rng(1)
    out.add_block_count(2)
    out.add_context_length(1024)
    out.add_embedding_length(WIDTH)
    out.add_feed_forward_length(WIDTH)
    out.add_head_count(1)
    out.add_head_count_kv([0, 1])
    out.add_layer_norm_rms_eps(1e-6)
    out.add_shortconv_l_cache(3)
    out.add_tokenizer_model("none")
    out.add_vocab_size(TOKENS)
    rows = {"token_embd": TOKENS, "blk.0.shortconv.in_proj": 3 * WIDTH, "blk.0.shortconv.out_proj": WIDTH}
    rows |= {f"blk.{n}.ffn_{name}": WIDTH for n in (0, 1) for name in ("gate", "up", "down")}
    rows |= {f"blk.1.attn_{name}": WIDTH for name in ("q", "k", "v", "output")}
    shapes = {name: (count, WIDTH) for name, count in rows.items()} | {"blk.0.shortconv.conv": (WIDTH, 3)}
    for name, shape in shapes.items():
        out.add_tensor(f"{name}.weight", rng.normal(0, 0.2, shape).astype(np.float32))
    norms = [f"blk.{n}.{name}_norm" for n in (0, 1) for name in ("attn", "ffn")]
    for name in (*norms, "blk.1.attn_q_norm", "blk.1.attn_k_norm", "token_embd_norm"):
        out.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path


def test_a_key_evaluates_few_tokens_and_gives_the_logits_of_a_cold_start(tmp_path):
    from lsp_ai.backends.llama_cpp.worker.cache import Cache
    from lsp_ai.backends.llama_cpp.worker.native import Native

    path, rng, evaluated = write_model(tmp_path / "hybrid.gguf"), random.Random(1), []
    cache, cold = Cache(Native(real.library(), path, 512, 0, 1)), Native(real.library(), path, 512, 0, 1)
    assert not cold.rewinds
    decode = cache.native.decode
    cache.native.decode = lambda at, tokens, *rest: evaluated.extend(tokens) or decode(at, tokens, *rest)
    prompt = rng.choices(range(TOKENS), k=300)
    for key in range(40):
        prompt = prompt[:-1] + rng.choices(range(TOKENS), k=2)
        evaluated.clear()
        reusable = cache.reusable(prompt[:-1])
        list(cache.evaluate(prompt, 1))
        assert len(evaluated) == len(prompt) - reusable <= (16 if key else 301)
        cold.truncate(0)
        assert cache.row(prompt).logits == pytest.approx(cold.decode(0, prompt, 1)[0], abs=0.05)
        for written in range(1, 4):
            list(cache.evaluate(prompt + [7] * written, 1))
