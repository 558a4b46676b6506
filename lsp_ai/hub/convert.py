"""Convert Granite 4.0's checkpoint (attention layers only, bfloat16 safetensors) to a Q8_0 GGUF."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Tensor = tuple[str, NDArray[np.float32]]

CHECKPOINT_FILES = ("config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors")


def read_tensors(path: Path, report: Callable[[int], None]) -> Iterator[Tensor]:
    """`report` gets the percentage that has been read. numpy has no bfloat16, which is float32's upper half."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        base = file.tell()
        header.pop("__metadata__", None)
        for done, (name, entry) in enumerate(header.items()):
            report(100 * done // len(header))
            if entry["dtype"] != "BF16":
                raise ValueError(f"{name} is {entry['dtype']}, not BF16")
            first, last = entry["data_offsets"]
            file.seek(base + first)
            halves = np.fromfile(file, "<u2", (last - first) // 2)
            yield name, np.left_shift(halves, 16, dtype=np.uint32).view(np.float32).reshape(entry["shape"])


def _interleaved(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The checkpoint's rotary embedding pairs row i with row i + half; llama.cpp pairs neighbours."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()
    return weights[rows]


def start_gguf(target: Path, architecture: str, name: str, config: Json) -> Any:
    """A writer, with the sizes that all models of Llama's layout have."""
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    return writer


def add_vocabulary(writer: Any, tokenizer: Json, config: Json, pre_tokenizer: str) -> None:
    """`pre_tokenizer` is llama.cpp's name for the pattern that splits text into words."""
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    kinds = [gguf.TokenType.NORMAL] * len(vocabulary)
    for token in tokenizer["added_tokens"]:
        kinds[token["id"]] = gguf.TokenType.CONTROL
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(sorted(vocabulary, key=vocabulary.__getitem__))
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def finish_gguf(writer: Any, tensors: Iterable[Tensor], config: Json) -> None:
    """The tensors have the names of a Llama checkpoint."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    try:
        for name, weights in tensors:
            if ".q_proj." in name:
                weights = _interleaved(weights, config["num_attention_heads"])
            elif ".k_proj." in name:
                weights = _interleaved(weights, config["num_key_value_heads"])
            kind = gguf.GGMLQuantizationType.F32 if weights.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _in_llama_layout(tensors: Iterable[Tensor]) -> Iterator[Tensor]:
    """Granite keeps a feed-forward layer's gate and up projections in one tensor."""
    for name, weights in tensors:
        layer, _, part = name.partition(".shared_mlp.")
        if part == "input_linear.weight":
            gate, up = np.split(weights, 2)
            yield f"{layer}.mlp.gate_proj.weight", gate
            yield f"{layer}.mlp.up_proj.weight", up
        elif part == "output_linear.weight":
            yield f"{layer}.mlp.down_proj.weight", weights
        else:
            yield name, weights


def convert_granite(files: Mapping[str, Path], target: Path, report: Callable[[int], None]) -> None:
    config = json.loads(files["config.json"].read_bytes())
    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    writer = start_gguf(target, "granite", "Granite 4.0 350m", config)
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])
    add_vocabulary(writer, tokenizer, config, "dbrx")
    writer.add_chat_template(files["chat_template.jinja"].read_text(encoding="utf-8"))
    finish_gguf(writer, _in_llama_layout(read_tensors(files["model.safetensors"], report)), config)
