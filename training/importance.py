"""Measures how strongly each column of each matrix is driven: `python -m training.importance`.

The conversion uses this importance matrix to put the rounding errors where they matter least.
"""

import collections
import functools
from pathlib import Path

import click
import safetensors.torch
import torch

from needle.model.catalogue import ADAPTER, IMPORTANCE
from needle.tuning.network import Adapted, Network
from training import train
from training.corpus import shared_option

TOKENS = 12_000


@click.command()
@shared_option
def main(shared: Path) -> None:
    network = Network(torch.device("cpu"))
    network.load_adapter(ADAPTER)
    shares: dict[str, list[torch.Tensor]] = collections.defaultdict(list)

    def note(name: str, module: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        # Each token counts the same, or the few with huge activations would decide everything.
        squares = inputs[0].float().square()
        shares[name].append((squares / squares.mean(1, keepdim=True)).mean(0))

    for module in network.modules():
        if isinstance(module, Adapted):
            module.register_forward_pre_hook(functools.partial(note, next(iter(module.rows))))
    with torch.no_grad():
        for pack in train.draw(shared, train.SEED, TOKENS):
            network.loss(pack)
    sizes = {name: torch.stack(rows).mean(0).sqrt().half() for name, rows in shares.items()}
    safetensors.torch.save_file(sizes, IMPORTANCE)
    print(f"Wrote {IMPORTANCE}")


if __name__ == "__main__":
    main()
