"""Fits confidence on the dev sets, and lists their misses: `python -m training.calibrate`."""

import collections
import contextlib
import json

import numpy as np

from benchmarks import suites
from needle import config
from needle.answering import confidence
from needle.answering.answerer import Engine
from needle.model.cache import ensure
from needle.model.catalogue import RECIPES
from needle.protocol import Job, Setup, Turn
from needle.worker import loading

# The fit is pulled towards "the probability as it is", which matters where wrong replies are few.
PRIOR, PULL = np.array([0.0, 1.0, 0.0]), 0.5


def fit(samples: list[tuple[list[float], bool]]) -> list[float]:
    """Logistic regression by Newton's method, in damped steps."""
    inputs, right = np.array([sample[0] for sample in samples]), np.array([sample[1] for sample in samples])
    weights = PRIOR.copy()
    for _ in range(200):
        predicted = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + PULL * np.eye(len(weights))
        weights += 0.2 * np.linalg.solve(curvature, inputs.T @ (right - predicted) - PULL * (weights - PRIOR))
    return [round(float(weight), 3) for weight in weights]


def main() -> None:
    settings = config.Settings()
    path = ensure(RECIPES["tuned"], settings.cache_dir)
    setup = Setup(str(path), "cpu", settings.context, settings.threads)
    engine = Engine(*loading.load(setup, None, lambda: None, contextlib.ExitStack()), setup, lambda: None)
    seen: list[tuple[str, list[float]]] = []

    def record(kind: str, probability: float, indirect: int) -> float:
        seen.append((kind, confidence.features(probability, indirect)))
        return probability

    engine.estimate = record
    questions, samples = suites.held_out("dev"), collections.defaultdict(list)
    for question in questions:
        reply = engine.answer(
            Job([Turn(question.input)], 256, json.dumps(question.tools), question.system)
        ).reply
        right = bool(seen) and question.is_right(reply.get("function_calls", []))
        if seen:  # a truncated reply has no confidence
            kind, features = seen.pop()
            samples[kind].append((features, right))
        if not right:
            got = reply.get("function_calls") or [
                reply.get("reason") or reply.get("error_code"),
                reply.get("suppressed_calls"),
            ]
            print(f"{question.input}\n  expected {question.expected}\n  got      {got}", flush=True)
    print(f"{sum(right for group in samples.values() for _, right in group)}/{len(questions)} right")
    weights = {kind: fit(group) for kind, group in sorted(samples.items())}
    confidence.WEIGHTS_FILE.write_text(json.dumps(weights) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
