"""The requests that accuracy is measured on. None of their tool sets is trained on."""

import functools
import itertools
import json
import random
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema_rs

from build.downloads import download
from needle.cases import same
from needle.protocol import Call
from training import corpus

# The Berkeley Function Calling Leaderboard (Apache-2.0), labelled by its authors. For scoring only.
BFCL_WHEEL = (
    "https://files.pythonhosted.org/packages/ba/41/ed458527c770c50225b60bae3b0c3444b26804ee455fa2d8f187018d2cb2/"
    "bfcl_eval-2026.3.23-py3-none-any.whl"
)
BFCL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
BFCL_CATEGORIES = ("simple_python", "multiple", "parallel", "irrelevance")
BFCL_SAMPLE = 100


@dataclass(frozen=True)
class Question:
    input: str
    tools: list[dict[str, Any]]
    expected: list[Any]  # empty where no call is right
    is_right: Callable[[list[Call]], bool]
    system: str = ""


def _exact(text: str, tools: list[dict[str, Any]], expected: list[Any], system: str = "") -> Question:
    return Question(text, tools, expected, functools.partial(same, expected), system)


def held_out(part: str) -> list[Question]:
    """A folder of `training/heldout`. A label with a missing or out-of-range value expects no call."""
    questions = []
    for tool_set in corpus.read_folder(corpus.ROOT / "heldout" / part):
        schemas = {tool["name"]: tool["parameters"] for tool in tool_set.tools}
        system = f"date: {tool_set.today}" if tool_set.today else ""
        for step, *_ in tool_set.conversations:
            usable = all(
                "Ellipsis" not in repr(call)
                and jsonschema_rs.is_valid(schemas[call["name"]], call["arguments"])
                for call in step.calls
            )
            questions.append(_exact(step.text, tool_set.tools, step.calls if usable else [], system))
    return questions


def from_file(path: Path) -> list[Question]:
    """A JSON array of {input, tools, expect}."""
    return [_exact(case["input"], case["tools"], case["expect"]) for case in json.loads(path.read_bytes())]


def bfcl(category: str) -> list[Question]:
    """An evenly spaced sample of the category."""
    with zipfile.ZipFile(download(BFCL_WHEEL, BFCL_SHA256)) as wheel:

        def lines(folder: str) -> list[Any]:
            text = wheel.read(f"bfcl_eval/data/{folder}BFCL_v4_{category}.json")
            return [json.loads(line) for line in text.splitlines() if line.strip()]

        entries = lines("")
        answers = [] if category == "irrelevance" else lines("possible_answer/")
    truths = {answer["id"]: answer["ground_truth"] for answer in answers}
    questions = []
    for entry in (entries[index * len(entries) // BFCL_SAMPLE] for index in range(BFCL_SAMPLE)):
        text = "\n".join(message["content"] for message in entry["question"][0] if message["role"] == "user")
        truth = truths.get(entry["id"], [])
        questions.append(Question(text, entry["function"], truth, functools.partial(_fits_truth, truth)))
    return questions


def bfcl_tools(chance: random.Random) -> list[dict[str, Any]]:
    """The leaderboard's functions in random order, to fill catalogues with."""
    with zipfile.ZipFile(download(BFCL_WHEEL, BFCL_SHA256)) as wheel:
        categories = (
            *BFCL_CATEGORIES,
            "parallel_multiple",
            "live_multiple",
            "live_simple",
            "live_irrelevance",
        )
        names = [f"bfcl_eval/data/BFCL_v4_{category}.json" for category in categories]
        entries = [json.loads(line) for name in names for line in wheel.read(name).splitlines()]
    tools = list({tool["name"]: tool for entry in entries for tool in entry["function"]}.values())
    return chance.sample(tools, len(tools))


def _fits_truth(truth: list[dict[str, Any]], calls: list[Call]) -> bool:
    """The leaderboard's rule: calls in any order, each value among those listed, "" if it may be absent."""
    return len(truth) == len(calls) and any(
        all(c["name"] in t and _fits(c["arguments"], t[c["name"]]) for c, t in zip(order, truth, strict=True))
        for order in itertools.permutations(calls)
    )


def _fits(value: Any, accepted: Any) -> bool:
    if isinstance(value, dict) and isinstance(accepted, dict):
        return value.keys() <= accepted.keys() and all(
            any(_fits(value[key], option) for option in options) if key in value else "" in options
            for key, options in ((k, v if isinstance(v, list) else [v]) for k, v in accepted.items())
        )
    if isinstance(value, list) and isinstance(accepted, list):
        return len(value) == len(accepted) and all(map(_fits, value, accepted))
    if isinstance(value, str) and isinstance(accepted, str):
        return (
            len({re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"') for text in (value, accepted)})
            == 1
        )
    return same(value, accepted)
