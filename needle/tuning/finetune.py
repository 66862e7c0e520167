"""`--finetune`: trains needle's adapter further on a user's cases, and writes a GGUF."""

import dataclasses
import datetime
import itertools
import random
import shutil
import tempfile
from pathlib import Path

from needle.backends.llamacpp.model import Model
from needle.cases import Case
from needle.config import Settings
from needle.errors import InputError, ModelError
from needle.model.cache import ensure
from needle.model.catalogue import ADAPTER, RECIPES
from needle.model.convert import convert
from needle.notation.compact import CompactNotation
from needle.notation.interface import Preamble
from needle.protocol import Turn
from needle.tuning.packing import Pack
from needle.tuning.trainer import Trainer, schedule

SEED = 1
RATE = 3e-4
CASES_A_STEP = 8
TOKENS_A_STEP = 1024  # a step takes no further case beyond this
LONGEST_CASE = 4096  # training holds about 2.5 MB for each token


def finetune(cases: list[Case], settings: Settings, epochs: int, output: Path) -> None:
    notation = CompactNotation(Model(ensure(RECIPES["tuned"], settings.cache_dir)).vocabulary)
    chance = random.Random(SEED)
    packs = [pack for _ in range(epochs) for pack in _epoch(cases, notation, settings.system, chance)]
    trainer = Trainer(SEED, settings.threads)
    trainer.network.load_adapter(ADAPTER)
    trainer.run(schedule(packs, RATE, 0.0, warm_up=len(packs) // 10))
    try:
        with tempfile.TemporaryDirectory(dir=settings.cache_dir) as folder:
            adapter, model = Path(folder, "adapter.safetensors"), Path(folder, "model.gguf")
            trainer.network.save_adapter(adapter)
            convert(dataclasses.replace(RECIPES["tuned"], name=output.stem, adapter=adapter), model)
            _copy_to_new_file(model, output)
    except OSError as error:
        raise ModelError(f"cannot write {output}: {error}") from error


def _epoch(cases: list[Case], notation: CompactNotation, system: str, chance: random.Random) -> list[Pack]:
    """Cases with the same tools go side by side, so that a step computes those tools once."""
    shuffled = chance.sample(cases, len(cases))
    first_seen = {
        toolset: rank for rank, toolset in enumerate(dict.fromkeys(case.toolset for case in shuffled))
    }
    packs = [Pack()]
    for case in sorted(shuffled, key=lambda case: first_seen[case.toolset]):
        preamble = Preamble(
            case.toolset, (system if case.system is None else case.system).strip(), datetime.date.today()
        )
        turn = Turn(case.query, calls=case.answers)
        length = len(
            [*itertools.chain(*notation.prompt(preamble, [turn])), *notation.answer(case.toolset, turn)]
        )
        if length > LONGEST_CASE:
            raise InputError(
                f"the case on line {case.line} takes {length:,} tokens; training takes {LONGEST_CASE:,}"
            )
        if packs[-1].answers >= CASES_A_STEP or len(packs[-1].tokens) >= TOKENS_A_STEP:
            packs.append(Pack())
        packs[-1].add(notation, preamble, [turn])
    return chance.sample(packs, len(packs))


def _copy_to_new_file(source: Path, target: Path) -> None:
    with source.open("rb") as content, target.open("xb") as file:
        try:
            shutil.copyfileobj(content, file)
            file.flush()
        except BaseException:
            target.unlink()
            raise
