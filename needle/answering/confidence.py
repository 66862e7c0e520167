"""The chance that a verdict is exactly right, from signs that predicted it on people's requests."""

import dataclasses
import functools
import json
import math
from pathlib import Path

from needle.protocol import Verdict
from needle.retrieval.stems import stems
from needle.tools.shapes import Shape
from needle.tools.toolset import Tool, ToolSet

# Written by `python -m training.calibrate`: the weights of `features` for each kind of verdict.
WEIGHTS_FILE = Path(__file__).parent.parent / "model" / "calibration.json"
REQUEST_CHARACTERS = 400  # whose words are looked for in the tools


def kind(verdict: Verdict) -> str:
    return "calls" if verdict.calls else "withheld" if verdict.withheld_calls else "none"


def features(verdict: Verdict, catalogue: ToolSet) -> dict[str, float]:
    said = {stem for stem in stems(verdict.turn.input[:REQUEST_CHARACTERS]) if len(stem) != 2}
    called = frozenset().union(*(_vocabulary(catalogue.tools[name]) for name in verdict.names))
    values = stems(json.dumps([call["arguments"] for call in verdict.calls], ensure_ascii=False))
    return {
        "base": 1.0,
        "answer": log_odds(verdict.probability),
        "tool": log_odds(verdict.tool_probability),
        "indirect": min(verdict.indirect, 2),
        "rivals": -math.log(max(verdict.share, 1e-3)),
        "tools": math.log(min(max(len(catalogue.tools), 1), 32)),
        "arguments": min(sum(len(call["arguments"]) for call in verdict.calls), 6),
        "unexplained": len(said.difference(called, values)) / max(len(said), 1),
    }


def log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))


def chance(weights: dict[str, float], signs: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * signs[name] for name, weight in weights.items())))


@functools.lru_cache(256)
def _vocabulary(tool: Tool) -> frozenset[str]:
    def texts(shape: Shape) -> list[str]:
        inner = [f"{name} {' '.join(texts(field))}" for name, field in (shape.fields or {}).items()]
        return [str(shape.choices[:50]), shape.notes.get("description", ""), *inner]

    return frozenset(stems(" ".join([tool.name, tool.description, *texts(tool.shape)])))


class Confidence:
    def __init__(self, is_calibrated: bool) -> None:
        """Without a calibration, the probability stands as it is, less the share of rival tools."""
        self._weights: dict[str, dict[str, float]] = (
            json.loads(WEIGHTS_FILE.read_bytes()) if is_calibrated else {}
        )

    def rate(self, verdict: Verdict, catalogue: ToolSet) -> Verdict:
        rated = verdict.probability * verdict.share
        if self._weights and verdict.type == "call":
            rated = chance(self._weights[kind(verdict)], features(verdict, catalogue))
        return dataclasses.replace(verdict, confidence=round(rated, 4))
