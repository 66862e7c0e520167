"""Turns the probability of the chosen tokens into the chance that `function_calls` is exactly right."""

import json
import math
from pathlib import Path

# Written by `python -m training.calibrate`: the weights of `features` for each kind of reply.
WEIGHTS_FILE = Path(__file__).parent.parent / "model" / "calibration.json"


def features(probability: float, indirect: int) -> list[float]:
    """`indirect` counts the arguments for which the checks found no plain source."""
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return [1.0, math.log(clipped / (1 - clipped)), min(indirect, 2)]


def uncalibrated(kind: str, probability: float, indirect: int) -> float:
    return probability


class Calibrated:
    def __init__(self) -> None:
        self._weights: dict[str, list[float]] = json.loads(WEIGHTS_FILE.read_bytes())

    def __call__(self, kind: str, probability: float, indirect: int) -> float:
        pairs = zip(self._weights[kind], features(probability, indirect), strict=True)
        return 1 / (1 + math.exp(-sum(weight * value for weight, value in pairs)))
