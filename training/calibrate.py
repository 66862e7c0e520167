"""Fits confidence on requests that were never trained on: `python -m training.calibrate`."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import click
import numpy as np

from benchmarks import accuracy, suites
from needle import config, levels
from needle.answering import confidence
from needle.answering.answerer import Answerer
from needle.model.cache import ensure
from needle.model.catalogue import EMBEDDER, RECIPES
from needle.protocol import Job, Setup, Turn
from needle.worker import loading
from needle.worker.scheduler import finish
from training.corpus import shared_option

PEOPLES = [name for name in (*suites.SHARED_SETS, *suites.BFCL_LIVE) if name != "hard_cases"]
SETS = [*PEOPLES, "hard_cases", *suites.BFCL_CATEGORIES]
PULL = 2.0  # towards "the model's probability as it is", which matters where replies are few

Sample = dict[str, Any]
Weights = dict[str, dict[str, float]]


def answer(shared: Path) -> Iterator[Sample]:
    """Each request's signs, and whether its reply is right when nothing is withheld for doubt."""
    os.environ["TZ"] = "UTC"  # labels give times in UTC
    time.tzset()
    settings = config.Settings()
    path, embedder = (str(ensure(recipe, settings.cache_dir)) for recipe in (RECIPES["tuned"], EMBEDDER))
    setup = Setup(path, "cpu", settings.context, settings.threads, embedder=embedder, min_confidence=0)
    model, backend = loading.load(setup, None, lambda: None, contextlib.ExitStack())
    answerer = Answerer(backend, model.vocabulary, loading.notation(model), setup)
    for name in SETS:
        for question in accuracy.load(name, shared, None):
            job = Job([Turn(question.input)], 256, json.dumps(question.tools), question.system)
            verdict = finish(answerer.answer(job), backend).verdict
            if not verdict.error:  # a truncated reply has no confidence
                yield {
                    "set": name,
                    "input": question.input,
                    "expected": question.expected,
                    "got": verdict.calls or verdict.withheld_calls,
                    "reasoning": verdict.reasoning,
                    "kind": confidence.kind(verdict),
                    "signs": confidence.features(verdict),
                    "right": question.is_right(verdict.calls),
                }


def fit(samples: list[Sample]) -> Weights:
    kinds = sorted({sample["kind"] for sample in samples})
    return {kind: _regress([sample for sample in samples if sample["kind"] == kind]) for kind in kinds}


def _regress(samples: list[Sample]) -> dict[str, float]:
    """Logistic regression by Newton's method, in damped steps."""
    names = list(samples[0]["signs"])
    inputs = np.array([[sample["signs"][name] for name in names] for sample in samples])
    right, prior = np.array([sample["right"] for sample in samples]), np.array([n == "answer" for n in names])
    weights = np.zeros(len(names))
    for _ in range(200):
        predicted = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + PULL * np.eye(len(weights))
        weights += 0.2 * np.linalg.solve(curvature, inputs.T @ (right - predicted) - PULL * (weights - prior))
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def unseen_marks(samples: list[Sample]) -> Iterator[levels.Mark]:
    """Each set of people's requests, under a fit on all the other sets."""
    for name in PEOPLES:
        weights = fit([sample for sample in samples if sample["set"] != name])
        for sample in (sample for sample in samples if sample["set"] == name):
            chance = confidence.chance(weights[sample["kind"]], sample["signs"])
            yield levels.Mark(chance, sample["kind"] == "calls", sample["right"])


@click.command()
@shared_option
@click.option("--replies", type=click.File("w", encoding="utf-8"), help="Write every reply here.")
def main(shared: Path, replies: TextIO | None) -> None:
    samples = []
    for sample in answer(shared):
        samples.append(sample)
        if replies:
            print(json.dumps(sample, ensure_ascii=False), file=replies, flush=True)
    confidence.WEIGHTS_FILE.write_text(json.dumps(fit(samples), indent=1) + "\n", encoding="utf-8")
    marks = list(unseen_marks(samples))
    click.echo(levels.table(marks))
    click.echo(accuracy.reliability([(mark.confidence, mark.is_right) for mark in marks]))


if __name__ == "__main__":
    main()
