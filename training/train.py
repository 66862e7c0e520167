"""Trains needle's adapter on the mix: `python -m training.train`."""

import hashlib
import sys
from pathlib import Path

import click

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
WARM_UP_TOKENS = 15_000


def draw(shared: Path, seed: int, tokens: int) -> list[Pack]:
    model = Model(ensure(RECIPES["stock"], config.default_cache_dir()), with_weights=False)
    return mix.packs(model.vocabulary, shared, seed, tokens)


def plan(packs: list[Pack], rate: float, cooling: float) -> list[Step]:
    """The rate is level until the last steps, so a run can be lengthened until it begins to cool."""
    steps, done, total = [], 0, sum(len(pack.tokens) for pack in packs)
    for pack in packs:
        share = min(1, (done + len(pack.tokens)) / WARM_UP_TOKENS, (total - done) / max(total * cooling, 1))
        steps.append(Step(pack, rate * share))
        done += len(pack.tokens)
    return steps


@click.command(context_settings={"show_default": True})
@click.option("--tokens", default=4_500_000, help="The length of the run.")
@click.option("--start", type=click.Path(exists=True, path_type=Path), help="An adapter to go on from.")
@click.option("--keep", default=1.0, help="The share of that adapter's changes to start with.")
@click.option("--seed", default=SEED, help="Another seed draws other examples.")
@click.option("--rate", default=1.5e-4, help="The highest learning rate.")
@click.option("--cooling", default=0.7, help="The share of the run over which the rate falls to nothing.")
@click.option("--output", type=click.Path(path_type=Path), default=ADAPTER, show_default="needle's adapter")
@shared_option
def main(
    tokens: int,
    start: Path | None,
    keep: float,
    seed: int,
    rate: float,
    cooling: float,
    output: Path,
    shared: Path,
) -> None:
    """A run with the same start, seed and rate resumes from its checkpoint, in needle's cache."""
    steps = plan(draw(shared, seed, tokens), rate, cooling)
    print(f"{len(steps)} steps, {sum(step.pack.answers for step in steps):,} answers", file=sys.stderr)
    origin = f"{keep} {seed} {rate}".encode() + (start.read_bytes() if start else b"")
    name = hashlib.sha256(origin).hexdigest()
    checkpoint = config.default_cache_dir() / "training" / f"{name[:16]}.pt"
    checkpoint.parent.mkdir(exist_ok=True)
    compile_loops()
    trainer = Trainer(seed, config.usable_cores())
    if start:
        trainer.network.load_adapter(start, keep)
    trainer.run(steps, checkpoint)
    trainer.network.save_adapter(output)
    print(f"Wrote {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
