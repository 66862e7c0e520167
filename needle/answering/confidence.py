"""The chance that a verdict is exactly right, from signs that predicted it on people's requests."""

import dataclasses
import json
import math
from pathlib import Path

from needle.protocol import Verdict

# Written by `python -m training.calibrate`: the weights of `features` for each kind of verdict.
WEIGHTS_FILE = Path(__file__).parent.parent / "model" / "calibration.json"


def kind(verdict: Verdict) -> str:
    return "calls" if verdict.calls else "withheld" if verdict.withheld_calls else "none"


def features(verdict: Verdict) -> dict[str, float]:
    return {"base": 1.0, "answer": log_odds(verdict.probability), "indirect": min(verdict.indirect, 2)}


def log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))


def chance(weights: dict[str, float], signs: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * signs[name] for name, weight in weights.items())))


class Confidence:
    def __init__(self, is_calibrated: bool) -> None:
        """Without a calibration, the probability stands as it is."""
        self._weights: dict[str, dict[str, float]] = (
            json.loads(WEIGHTS_FILE.read_bytes()) if is_calibrated else {}
        )

    def rate(self, verdict: Verdict) -> Verdict:
        """Rival tools of a large catalogue take their share."""
        rated = verdict.probability
        if self._weights and verdict.type == "call":
            rated = chance(self._weights[kind(verdict)], features(verdict))
        return dataclasses.replace(verdict, confidence=round(rated * verdict.share, 4))
