"""Writes the base model, with an adapter merged in, as a quantised GGUF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors.numpy
from tqdm import tqdm

from needle.backends.interface import HEADROOM_KEY
from needle.backends.llamacpp import library
from needle.model import base
from needle.model.balance import balance, error_costs
from needle.model.base import Array
from needle.model.catalogue import HEADROOM, NOTATION_KEY, NOTATION_VERSION, Recipe

NAMES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "output_linear": "ffn_down",
}


def convert(recipe: Recipe, target: Path) -> None:
    """Leaves its intermediate file beside `target`, so that should be in a folder of its own."""
    folder = base.fetch()
    config = base.read_json(folder / "config.json")
    adapter = safetensors.numpy.load_file(recipe.adapter) if recipe.adapter else {}
    importance = safetensors.numpy.load_file(recipe.importance) if recipe.importance else {}
    unquantised = target.with_name("unquantised.gguf")
    writer = gguf.GGUFWriter(unquantised, "granite")
    writer.add_name(recipe.name)
    writer.add_uint32(HEADROOM_KEY, HEADROOM)
    if adapter:
        writer.add_string(NOTATION_KEY, NOTATION_VERSION)
    _add_architecture(writer, config)
    _add_tokenizer(writer, folder, config)
    count = 8 * config["num_hidden_layers"] + 2
    costs = {}
    for name, weight in tqdm(base.weights(folder), "Converting", count, unit="tensor", mininterval=0.5):
        base.merge(name, weight, adapter)
        if importance:
            balance(name, weight, importance, config)
        for gguf_name, tensor in _tensors(name, weight, config):
            writer.add_tensor(f"{gguf_name}.weight", tensor.astype(np.float16) if tensor.ndim > 1 else tensor)
            if importance and gguf_name.startswith("blk.") and tensor.ndim > 1:
                costs[f"{gguf_name}.weight"] = error_costs(name, importance)
    base.write(writer)
    library.quantize(unquantised, target, (recipe.quantisation, recipe.embedding), costs)


def _tensors(name: str, weight: Array, config: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    """What a block adds to the residual stream is made smaller here; the residual scale makes up for it."""
    parts = name.split(".")
    block, kind = f"blk.{parts[2]}." if parts[1] == "layers" else "", parts[-2]
    if kind == "input_linear":
        gate, up = np.split(weight, 2)
        up /= HEADROOM
        yield from ((f"{block}ffn_gate", gate), (f"{block}ffn_up", up))
        return
    if kind == "v_proj":
        weight /= HEADROOM
    if kind in ("q_proj", "k_proj"):
        # llama.cpp rotates neighbouring rows of a head, where transformers pairs its two halves.
        half = config["hidden_size"] // config["num_attention_heads"] // 2
        weight = weight.reshape(-1, 2, half, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
    yield block + NAMES[kind], weight


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"] * HEADROOM)
    writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = base.read_json(folder / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    types = [gguf.TokenType.NORMAL] * len(vocabulary)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text(encoding="utf-8"))
