"""HWU64 (xliuhw/NLU-Evaluation-Data, CC BY 4.0): crowd workers' requests to a home assistant."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.suites.slots import Utterance
from training import kept_out

CLOCK = re.compile(r"\b(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b", re.IGNORECASE)


def read(shared: Path) -> Iterator[Utterance]:
    """The kept-out scenarios, as typed. Long slots have no clear ends, so they rule a request out."""
    folder = shared / "public_data/hwu64"
    for path in sorted([*(folder / "trainset").iterdir(), *(folder / "testset/csv").iterdir()]):
        if path.stem.split("_")[0] in kept_out.HWU64_SCENARIOS:
            for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter=";"):
                text = row["answer_from_user"].strip()
                slots = re.findall(r"\[(\w+) : ([^]]+)]", row["answer_annotation"])
                if clock := CLOCK.search(text):  # the annotation spells its digits out
                    slots = [(name, clock[0] if name == "time" else value) for name, value in slots]
                if all(len(value.split()) <= 3 for _, value in slots):
                    yield Utterance(text, path.stem, tuple(slots))
