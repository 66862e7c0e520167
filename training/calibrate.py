"""Fits confidence on the dev sets, and lists their misses: `python -m training.calibrate`."""

import collections
import contextlib
import json

import numpy as np

from benchmarks import suites
from needle import config
from needle.answering import confidence
from needle.answering.answerer import Answerer
from needle.model.cache import ensure
from needle.model.catalogue import RECIPES
from needle.protocol import Job, Setup, Turn
from needle.worker import loading
from needle.worker.scheduler import finish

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
    model, backend = loading.load(setup, None, lambda: None, contextlib.ExitStack())
    answerer = Answerer(backend, model.vocabulary, loading.notation(model), setup)
    questions, samples = suites.held_out("dev"), collections.defaultdict(list)
    for question in questions:
        job = Job([Turn(question.input)], 256, json.dumps(question.tools), question.system)
        verdict = finish(answerer.answer(job), backend).verdict
        right = not verdict.error and question.is_right(verdict.calls)
        if not verdict.error:  # a truncated reply has no confidence
            features = confidence.features(verdict.probability, verdict.indirect)
            samples[confidence.kind(verdict)].append((features, right))
        if not right:
            got = verdict.calls or f"{verdict.turn.withheld or verdict.error_code}: {verdict.withheld_calls}"
            print(f"{question.input}\n  expected {question.expected}\n  got      {got}", flush=True)
    print(f"{sum(right for group in samples.values() for _, right in group)}/{len(questions)} right")
    weights = {kind: fit(group) for kind, group in sorted(samples.items())}
    confidence.WEIGHTS_FILE.write_text(json.dumps(weights) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
