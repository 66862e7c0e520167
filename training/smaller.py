"""Gives a smaller network needle's training, to compare it: `python -m training.smaller smol|half`.

Each network is first written in the layout of Granite's files, so that the same code trains,
converts and serves it. The result is a GGUF for `--model`.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import click
import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from needle import config
from needle.model import base
from needle.model.catalogue import ADAPTER, Recipe
from needle.model.convert import convert
from training import train

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
MARKERS = {
    "<|im_start|>": "<|start_of_role|>",
    "<|im_end|>": "<|end_of_role|>",
    "<|endoftext|>": "<|end_of_text|>",
    "<jupyter_output>": "<tool_response>",
}
KEPT_LAYERS = (0, 1, 2, 4, 6, 8, 11, 14, 17, 20, 22, 24, 26, 27)

Base = tuple[dict[str, Any], str, dict[str, base.Array]]  # settings, tokenizer, weights


def smol() -> Base:
    folder = base.download(*SMOL, ("config.json", "tokenizer.json", "model.safetensors"))
    settings = base.read_json(folder / "config.json")
    settings |= dict.fromkeys(("embedding_multiplier", "residual_multiplier", "logits_scaling"), 1)
    settings["attention_multiplier"] = (settings["num_attention_heads"] / settings["hidden_size"]) ** 0.5
    settings["shared_intermediate_size"] = settings["intermediate_size"]
    text = (folder / "tokenizer.json").read_text(encoding="utf-8")
    for theirs, ours in MARKERS.items():
        text = text.replace(theirs, ours)
    tokenizer = json.loads(text)
    tokenizer["model"]["merges"] = [pair.split(" ") for pair in tokenizer["model"]["merges"]]
    weights = dict(base.weights(folder))
    for layer in (f"model.layers.{number}" for number in range(settings["num_hidden_layers"])):
        gate, up, down = (weights.pop(f"{layer}.mlp.{part}_proj.weight") for part in ("gate", "up", "down"))
        weights[f"{layer}.shared_mlp.input_linear.weight"] = np.concatenate([gate, up])
        weights[f"{layer}.shared_mlp.output_linear.weight"] = down
    return settings, json.dumps(tokenizer), weights


def half() -> Base:
    """The tuned model with half of its layers."""
    folder, adapter, weights = base.fetch(), safetensors.numpy.load_file(ADAPTER), {}
    for name, weight in base.weights(folder):
        base.merge(name, weight, adapter)
        parts = name.split(".")
        if parts[1] != "layers":
            weights[name] = weight
        elif int(parts[2]) in KEPT_LAYERS:
            weights[".".join([*parts[:2], str(KEPT_LAYERS.index(int(parts[2]))), *parts[3:]])] = weight
    settings = base.read_json(folder / "config.json") | {"num_hidden_layers": len(KEPT_LAYERS)}
    return settings, (folder / "tokenizer.json").read_text(encoding="utf-8"), weights


@click.command()
@click.argument("name", type=click.Choice(["smol", "half"]))
@click.option("--threads", default=config.usable_cores())
def main(name: str, threads: int) -> None:
    folder = Path(config.default_cache_dir(), "training", name)
    folder.mkdir(parents=True, exist_ok=True)
    settings, tokenizer, weights = smol() if name == "smol" else half()
    (folder / "config.json").write_text(json.dumps(settings), encoding="utf-8")
    (folder / "tokenizer.json").write_text(tokenizer, encoding="utf-8")
    shutil.copyfile(base.fetch() / "chat_template.jinja", folder / "chat_template.jinja")
    halves = {key: torch.from_numpy(weights.pop(key)).bfloat16() for key in list(weights)}
    safetensors.torch.save_file(halves, folder / "model.safetensors")
    model, adapter = folder / "model.gguf", folder / "adapter.safetensors"
    convert(Recipe(name, None), model, folder)  # for its vocabulary
    train.train(model, folder, threads, folder).save_adapter(adapter)
    convert(Recipe(name, adapter), model, folder)
    click.echo(f"Wrote {model}")


if __name__ == "__main__":
    main()
