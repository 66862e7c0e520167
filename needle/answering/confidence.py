"""Turns the probability of the chosen tokens into the chance that `function_calls` is exactly right."""

import dataclasses
import json
import math
from pathlib import Path

from needle.protocol import Verdict

# Written by `python -m training.calibrate`: the weights of `features` for each kind of verdict.
WEIGHTS_FILE = Path(__file__).parent.parent / "model" / "calibration.json"


def kind(verdict: Verdict) -> str:
    return "calls" if verdict.calls else "empty"


def features(probability: float, indirect: int) -> list[float]:
    """`indirect` counts the arguments for which the checks found no plain source."""
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return [1.0, math.log(clipped / (1 - clipped)), min(indirect, 2)]


class Confidence:
    def __init__(self, is_calibrated: bool) -> None:
        """Without a calibration, the probability stands as it is."""
        self._weights: dict[str, list[float]] = json.loads(WEIGHTS_FILE.read_bytes()) if is_calibrated else {}

    def rate(self, verdict: Verdict, probability: float) -> Verdict:
        chance = probability
        if self._weights:
            pairs = zip(self._weights[kind(verdict)], features(probability, verdict.indirect), strict=True)
            chance = 1 / (1 + math.exp(-sum(weight * value for weight, value in pairs)))
        return dataclasses.replace(verdict, probability=probability, confidence=round(chance, 4))
