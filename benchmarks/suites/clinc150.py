"""CLINC150 (clinc/oos-eval, CC BY 3.0): crowd workers' requests, labelled with intents alone."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.suites.slots import Utterance
from training import kept_out

DURATION = re.compile(r"\b(\d+) (second|minute|hour)s?\b")


def read(shared: Path) -> Iterator[Utterance]:
    """The kept-out intents. A length of time in digits is marked as a slot."""
    parts = json.loads((shared / "public_data/clinc150/data_full.json").read_bytes())
    for text, intent in parts["train"] + parts["val"]:
        if intent in kept_out.CLINC150_INTENTS:
            yield Utterance(text, intent, tuple(("duration", found[0]) for found in DURATION.finditer(text)))
