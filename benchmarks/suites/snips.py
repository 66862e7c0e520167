"""SNIPS (sonos/nlu-benchmark, CC0): crowd workers' requests, with many slots each."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.suites.slots import Utterance
from training import kept_out


def read(shared: Path) -> Iterator[Utterance]:
    """The kept-out intents."""
    for intent in sorted(kept_out.SNIPS_INTENTS):
        for row in json.loads((shared / f"public_data/snips/train_{intent}_full.json").read_bytes())[intent]:
            slots = tuple((part["entity"], part["text"].strip()) for part in row["data"] if "entity" in part)
            yield Utterance("".join(part["text"] for part in row["data"]).strip(), intent, slots)
