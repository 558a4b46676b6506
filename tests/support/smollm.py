"""SmolLM2-135M as a GGUF: a real model without FIM tokens, and a third of Granite's cost."""

import json

from lsp_ai.hub import convert
from lsp_ai.hub.download import fetch

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_QWEN_MARKERS = {
    3: "<|repo_name|>",
    5: "<|file_sep|>",
    11: "<|fim_prefix|>",
    12: "<|fim_middle|>",
    13: "<|fim_suffix|>",
}


def _published(name):
    return fetch(REPOSITORY, name, lambda *_: None)


def write(target, *, with_markers):
    """`with_markers` gives spare control tokens the names of Qwen's FIM markers."""
    config = json.loads(_published("config.json").read_bytes())
    tokenizer = json.loads(_published("tokenizer.json").read_bytes())
    if with_markers:
        vocabulary = tokenizer["model"]["vocab"]
        tokenizer["model"]["vocab"] = {_QWEN_MARKERS.get(token, text): token for text, token in vocabulary.items()}
    writer = convert.start_gguf(target, "llama", target.stem, config)
    convert.add_vocabulary(writer, tokenizer, config, "smollm")
    writer.add_chat_template(json.loads(_published("tokenizer_config.json").read_bytes())["chat_template"])
    convert.finish_gguf(writer, convert.read_tensors(_published("model.safetensors"), lambda _: None), config)
    return target
