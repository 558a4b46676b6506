"""Tiny real models with real vocabularies, whose next token follows a table. No CPU rounds them differently."""

import json
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from unittest.mock import Mock

import gguf
import numpy as np
from filelock import FileLock

from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from tests.support import real

NAMES = ("qwen2", "starcoder", "deepseek-coder")
_WIDTH = 128  # one more than the most rows
_FLOOR = 30.0  # an unlisted token has a probability of e ** -_FLOOR
# The Qwen2 vocabulary predates these. They go where Qwen2.5-Coder has them.
_QWEN_CODER = ("<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>")


def vocabulary_file(name):
    return real.llama_cpp_file(f"ggml-vocab-{name}.gguf")


@cache
def tokenizer(name):
    llama = real.library()
    params = llama.model_default_params()
    params.vocab_only = True
    vocab = llama.model_get_vocab(llama.model_load_from_file(bytes(vocabulary_file(name)), params))
    vocabulary = Vocabulary(Mock(llama=llama, vocab=vocab, vocabulary_size=llama.vocab_n_tokens(vocab)))
    return lambda text: [(token, vocabulary.pieces[token]) for token in vocabulary.encode(text)]


@cache
def _fields(name):
    """Reading them from the GGUF takes many seconds, so they are kept beside it."""
    path = vocabulary_file(name).with_suffix(".json")
    with FileLock(f"{path}.lock"):
        if not path.exists():
            fields = gguf.GGUFReader(vocabulary_file(name)).fields
            keys = ("tokens", "token_type", "merges", "pre", "eos_token_id")
            path.write_text(json.dumps([fields[f"tokenizer.ggml.{key}"].contents() for key in keys]))
    return json.loads(path.read_text())


def write(name, texts, path, after_a_line=""):
    """A model that has read these texts, each as often as its weight, and looks one token back.

    After a token that it has not seen, it ends its reply. So it does after a line break, without `after_a_line`.
    """
    tokenize = tokenizer(name)
    table = defaultdict(Counter)
    for text, weight in texts.items():
        for (token, piece), (following, _) in pairwise(tokenize(text)):
            if b"\n" not in piece:
                table[token][following] += weight

    if after_a_line:
        table[tokenize("\n")[0][0]][tokenize(after_a_line)[0][0]] = 1

    tokens, kinds, merges, pre, end = _fields(name)
    for token, marker in enumerate(_QWEN_CODER * (name == "qwen2"), 151659):
        tokens[token] = marker
        kinds[token] = gguf.TokenType.CONTROL

    # The layer adds nothing, so the logits are `output` times the last token's normalised one-hot embedding.
    embeddings, output = np.zeros((2, len(tokens), _WIDTH), np.float32)
    embeddings[:, 0] = 1
    output[end, 0] = _FLOOR
    for row, (token, counts) in enumerate(table.items(), 1):
        embeddings[token] = np.eye(_WIDTH)[row]
        for following, count in counts.items():
            output[following, row] = _FLOOR + np.log(count / counts.total())

    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(1)
    out.add_context_length(32768)
    out.add_embedding_length(_WIDTH)
    out.add_feed_forward_length(_WIDTH)
    out.add_head_count(1)
    out.add_layer_norm_rms_eps(1e-9)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(pre)
    out.add_token_list(tokens)
    out.add_token_types([int(kind) for kind in kinds])
    out.add_token_merges(merges)
    out.add_eos_token_id(end)
    out.add_add_bos_token(False)
    out.add_tensor("token_embd.weight", embeddings.astype(np.float16))
    out.add_tensor("output.weight", output / np.float32(_WIDTH**0.5))
    for tensor in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        out.add_tensor(f"{tensor}.weight", np.ones(_WIDTH, np.float32))
    for tensor in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        out.add_tensor(f"blk.0.{tensor}.weight", np.zeros((_WIDTH, _WIDTH), np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path
