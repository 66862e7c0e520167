"""Measures how strongly each column of each matrix is driven: `python -m training.importance`.

The conversion uses this importance matrix to put the rounding errors where they matter least.
"""

import collections
import functools
import random

import safetensors.torch
import torch

from needle import config
from needle.backends.llamacpp.model import Model
from needle.model.cache import ensure
from needle.model.catalogue import ADAPTER, IMPORTANCE, RECIPES
from needle.notation.compact import CompactNotation
from needle.tuning.network import Adapted, Network
from training import train

STEPS = 12


def main() -> None:
    vocabulary = Model(ensure(RECIPES["stock"], config.default_cache_dir()), with_weights=False).vocabulary
    steps = [step for stage in train.plan(CompactNotation(vocabulary)) for step in stage]
    network = Network(torch.device("cpu"))
    network.load_adapter(ADAPTER)
    shares: dict[str, list[torch.Tensor]] = collections.defaultdict(list)

    def note(name: str, module: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        # Each token counts the same, or the few with huge activations would decide everything.
        squares = inputs[0].square()
        shares[name].append((squares / squares.mean(1, keepdim=True)).mean(0))

    for module in network.modules():
        if isinstance(module, Adapted):
            module.register_forward_pre_hook(functools.partial(note, next(iter(module.rows))))
    with torch.no_grad():
        for step in random.Random(train.SEED).sample(steps, STEPS):
            network.loss(step.pack)
    sizes = {name: torch.stack(rows).mean(0).sqrt().half() for name, rows in shares.items()}
    safetensors.torch.save_file(sizes, IMPORTANCE)
    print(f"Wrote {IMPORTANCE}")


if __name__ == "__main__":
    main()
