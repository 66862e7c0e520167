"""Writes the sentence embedding model, which finds tools in a large catalogue, as a GGUF."""

from pathlib import Path

import gguf
import safetensors.numpy

from needle.model import base, hub
from needle.model.catalogue import EMBEDDER, EmbedderRecipe

FILES = {  # with the SHA-256 of each at the pinned revision
    "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}


def fetch(recipe: EmbedderRecipe = EMBEDDER) -> Path:
    return hub.download(recipe.repository, recipe.revision, FILES)


def convert(target: Path, recipe: EmbedderRecipe = EMBEDDER) -> None:
    folder, adapter = fetch(recipe), safetensors.numpy.load_file(recipe.adapter) if recipe.adapter else {}
    config = base.read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, "bert")
    writer.add_name(recipe.name)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    words = (folder / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    writer.add_token_list([_spelled(word) for word in words])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weight in safetensors.numpy.load_file(folder / "model.safetensors").items():
        if gguf_name := names.get_name(name, (".weight", ".bias")):  # the pooler has none, and is unused
            base.merge(name, weight, adapter)
            is_large = weight.ndim == 2 and not gguf_name.startswith(("position", "token_types"))
            kind = gguf.GGMLQuantizationType.Q8_0 if is_large else gguf.GGMLQuantizationType.F32
            writer.add_tensor(gguf_name, gguf.quantize(weight, kind), raw_dtype=kind)
    base.write(writer)


def _spelled(word: str) -> str:
    """llama.cpp marks the start of a word, where WordPiece marks its continuation."""
    if word.startswith("[") and word.endswith("]"):
        return word
    return word[2:] if word.startswith("##") else f"\u2581{word}"
