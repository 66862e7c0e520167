"""Home Assistant's sentence tests (OHF-Voice/intents, CC BY 4.0), written by its contributors."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.suites.question import SEED
from training import kept_out


@dataclass(frozen=True)
class Command:
    text: str
    domain: str  # the kind of device, or "homeassistant" for any
    intent: str
    slots: dict[str, Any]


@dataclass(frozen=True)
class Device:
    name: str
    domain: str
    area: str
    device_class: str


def read(shared: Path, language: str, wordings: int) -> Iterator[Command]:
    """A few wordings of each kept-out test; some tests have hundreds."""
    chance = random.Random(SEED)
    for path in sorted((shared / "public_data/home_assistant" / language).iterdir()):
        for test in [] if path.name.startswith("_") else _load(path)["tests"]:
            if kept_out.home_assistant(language, test["sentences"]):
                domain, intent = path.stem.rsplit("_", 1)[0], test["intent"]
                sentences = sorted(set(test["sentences"]))
                for text in chance.sample(sentences, min(wordings, len(sentences))):
                    yield Command(text, domain, intent["name"], intent.get("slots") or {})


def devices(shared: Path, language: str) -> list[Device]:
    fixtures = _load(shared / "public_data/home_assistant" / language / "_fixtures.yaml")
    areas = {area["id"]: area["name"] for area in fixtures["areas"]}
    return [
        Device(
            re.sub(r"\[.*?]", "", entity["name"]),  # brackets mark optional letters
            entity["id"].split(".")[0],
            areas.get(entity.get("area"), ""),
            entity.get("attributes", {}).get("device_class", ""),
        )
        for entity in fixtures["entities"]
    ]


def _load(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())
