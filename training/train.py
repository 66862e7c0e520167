"""Trains needle's adapter on the mix: `python -m training.train`."""

import hashlib
import os
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
from torch import distributed, multiprocessing

from needle import config
from needle.backends.llamacpp.model import Model
from needle.model.cache import ensure
from needle.model.catalogue import ADAPTER, RECIPES
from needle.tuning.frozen import compile_loops
from needle.tuning.packing import Pack
from needle.tuning.trainer import Step, Trainer
from training import mix
from training.corpus import shared_option

SEED = 1
WARM_UP_TOKENS = 30_000
WINDOW = 40  # packs among which each finds its partner


def draw(shared: Path, seed: int, tokens: int) -> list[Pack]:
    model = Model(ensure(RECIPES["stock"], config.default_cache_dir()), with_weights=False)
    return mix.packs(model.vocabulary, shared, seed, tokens)


def paired(packs: list[Pack], chance: random.Random) -> list[list[Pack]]:
    """Packs of like size, so that neither process waits long for the other."""
    pairs = []
    for start in range(0, len(packs), WINDOW):
        window = sorted(packs[start : start + WINDOW], key=lambda pack: len(pack.tokens))
        near = [list(pair) for pair in zip(window[::2], window[1::2], strict=False)]
        pairs += chance.sample(near, len(near))
    return pairs


def plan(pairs: list[list[Pack]], rate: float, cooling: float) -> list[Step]:
    """The rate is level until the last steps, so a run can be lengthened until it begins to cool."""
    sizes = [sum(len(pack.tokens) for pack in pair) for pair in pairs]
    steps, done, total = [], 0, sum(sizes)
    for pair, size in zip(pairs, sizes, strict=True):
        share = min(1, (done + size) / WARM_UP_TOKENS, (total - done) / max(total * cooling, 1))
        steps.append(Step(pair, rate * share))
        done += size
    return steps


@dataclass(frozen=True)
class Run:
    steps: list[Step]
    seed: int
    start: Path | None
    keep: float
    checkpoint: Path
    output: Path
    processes: int


def work(rank: int, run: Run, meeting: str) -> None:
    distributed.init_process_group("gloo", f"file://{meeting}/group", world_size=run.processes, rank=rank)
    compile_loops()
    trainer = Trainer(run.seed, max(1, config.usable_cores() // run.processes), rank, run.processes)
    if run.start:
        trainer.network.load_adapter(run.start, run.keep)
    trainer.run(run.steps, run.checkpoint)
    if rank == 0:
        trainer.network.save_adapter(run.output)
    distributed.destroy_process_group()


@click.command(context_settings={"show_default": True})
@click.option("--tokens", default=4_500_000, help="The length of the run.")
@click.option("--start", type=click.Path(exists=True, path_type=Path), help="An adapter to go on from.")
@click.option("--keep", default=1.0, help="The share of that adapter's changes to start with.")
@click.option("--seed", default=SEED, help="Another seed draws other examples.")
@click.option("--rate", default=2e-4, help="The highest learning rate.")
@click.option("--cooling", default=0.7, help="The share of the run over which the rate falls to nothing.")
@click.option(
    "--processes", type=click.IntRange(1, 2), default=2, help="1 halves the memory, and suits a GPU."
)
@click.option("--output", type=click.Path(path_type=Path), default=ADAPTER, show_default="needle's adapter")
@shared_option
def main(
    tokens: int,
    start: Path | None,
    keep: float,
    seed: int,
    rate: float,
    cooling: float,
    processes: int,
    output: Path,
    shared: Path,
) -> None:
    """A run with the same start, seed and rate resumes from its checkpoint, in needle's cache."""
    steps = plan(paired(draw(shared, seed, tokens), random.Random(seed)), rate, cooling)
    print(f"{len(steps)} steps, {sum(step.answers for step in steps):,} answers", file=sys.stderr)
    origin = f"{keep} {seed} {rate}".encode() + (start.read_bytes() if start else b"")
    name = hashlib.sha256(origin).hexdigest()
    checkpoint = config.default_cache_dir() / "training" / f"{name[:16]}.pt"
    checkpoint.parent.mkdir(exist_ok=True)
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")  # a compiled product for each shape
    with tempfile.TemporaryDirectory() as meeting:
        run = Run(steps, seed, start, keep, checkpoint, output, processes)
        multiprocessing.spawn(work, (run, meeting), processes)
    print(f"Wrote {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
