"""Trains needle's adapter: `python -m training.train`.

Each folder of `data/` is a stage that goes on from the one before. A stage's checkpoint is named
for everything trained up to its end, so a rerun resumes, and changed data retrains from that stage.
"""

import dataclasses
import datetime
import hashlib
import random
import sys
from pathlib import Path

from needle import config
from needle.backends.llamacpp.model import Model
from needle.model.cache import ensure
from needle.model.catalogue import ADAPTER, RECIPES
from needle.notation.compact import CompactNotation
from needle.notation.interface import Preamble
from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.tuning.network import Network
from needle.tuning.packing import Pack
from needle.tuning.trainer import Step, Trainer, schedule
from training import augment, corpus

SEED = 1


@dataclasses.dataclass(frozen=True)
class Stage:
    folder: str
    first_rate: float
    last_rate: float
    replayed: int = 0  # tool sets of earlier stages, mixed in so that they are not forgotten
    least_tokens: int = 0  # smaller tool sets share a step


STAGES = [
    Stage("1-base", 7e-4, 1.5e-4),
    Stage("2-errors", 3.5e-4, 6e-5, replayed=36, least_tokens=600),
    Stage("3-errors", 2e-4, 0.0, replayed=24, least_tokens=700),
    Stage("4-errors", 1.3e-4, 0.0, replayed=16, least_tokens=700),
    Stage("5-errors", 1.5e-4, 0.0, replayed=6, least_tokens=650),
]


def add(packed: Pack, tool_set: corpus.ToolSet, notation: CompactNotation, chance: random.Random) -> None:
    """Adds the set with its tools shuffled, and some requests shown its first tool alone."""
    tools = chance.sample(tool_set.tools, len(tool_set.tools))
    today = tool_set.today or datetime.date(2025, 1, 1) + datetime.timedelta(chance.randrange(1200))
    whole = Preamble(compile_tools(tools, tool_set.title), tool_set.system, today)
    alone = dataclasses.replace(whole, tools=compile_tools(tools[:1], tool_set.title))
    show_alone = len(tools) > 1 and chance.random() < (0.75 if len(tools) <= 4 else 0.25)
    for conversation in tool_set.conversations:
        turns = [_turn(step) for step in conversation]
        needed = {call["name"] for turn in turns for call in turn.calls}
        fits_alone = needed <= {tools[0]["name"]} and not any(step.negated for step in conversation)
        packed.add(notation, alone if show_alone and fits_alone and chance.random() < 0.55 else whole, turns)
        if show_alone and needed and tools[0]["name"] not in needed and chance.random() < 0.1:
            # A request for a sibling tool is the nearest miss there is.
            packed.add(notation, alone, [Turn(turns[0].input)])


def _turn(step: corpus.Step) -> Turn:
    said = Turn(results=step.text) if step.is_result else Turn(step.text)
    return dataclasses.replace(
        said, calls=step.calls, message=step.say, withheld="negated" if step.negated else None
    )


def plan(notation: CompactNotation) -> list[list[Step]]:
    earlier: list[corpus.ToolSet] = []
    stages = []
    for stage in STAGES:
        chance = random.Random(f"{SEED} {stage.folder}")
        fresh = corpus.read_folder(corpus.ROOT / "data" / stage.folder)
        sets = fresh + [
            augment.harder(old, earlier, chance) for old in chance.sample(earlier, stage.replayed)
        ]
        chance.shuffle(sets)
        packs: list[Pack] = []
        for tool_set in sets:
            if not packs or len(packs[-1].tokens) >= stage.least_tokens:
                packs.append(Pack())
            add(packs[-1], tool_set, notation, chance)
        stages.append(schedule(packs, stage.first_rate, stage.last_rate, warm_up=0 if earlier else 8))
        earlier += fresh
    return stages


def train(model: Path, checkpoints: Path, threads: int) -> Network:
    """`model` gives the vocabulary."""
    stages = plan(CompactNotation(Model(model, with_weights=False).vocabulary))
    trainer = Trainer(SEED, threads)
    history = hashlib.sha256()
    for stage, steps in zip(STAGES, stages, strict=True):
        history.update(
            repr([(step.pack.tokens, step.pack.predictions, step.rate) for step in steps]).encode()
        )
        checkpoint = checkpoints / f"{stage.folder}-{history.hexdigest()[:16]}.pt"
        checkpoint.parent.mkdir(exist_ok=True)
        answers, tokens = sum(s.pack.answers for s in steps), sum(len(s.pack.tokens) for s in steps)
        print(f"{stage.folder}: {len(steps)} steps, {answers:,} answers, {tokens:,} tokens", file=sys.stderr)
        trainer.run(steps, checkpoint)
    return trainer.network


def main() -> None:
    cache = config.default_cache_dir()
    train(ensure(RECIPES["stock"], cache), cache / "training", config.usable_cores()).save_adapter(ADAPTER)
    print(f"Wrote {ADAPTER}", file=sys.stderr)


if __name__ == "__main__":
    main()
