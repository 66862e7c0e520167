"""The Berkeley Function Calling Leaderboard (Apache-2.0), labelled by its authors. For scoring only."""

import functools
import itertools
import json
import random
import re
import zipfile
from typing import Any

from benchmarks.suites.question import Question, spread
from build.downloads import download
from needle.cases import same
from needle.errors import InputError
from needle.protocol import Call
from needle.tools.toolset import compile_tools

BFCL_WHEEL = (
    "https://files.pythonhosted.org/packages/ba/41/ed458527c770c50225b60bae3b0c3444b26804ee455fa2d8f187018d2cb2/"
    "bfcl_eval-2026.3.23-py3-none-any.whl"
)
BFCL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
BFCL_CATEGORIES = ("simple_python", "multiple", "parallel", "irrelevance")
BFCL_LIVE = ("live_simple", "live_multiple", "live_irrelevance")
BFCL_SAMPLE = 100


def bfcl(category: str) -> list[Question]:
    """An evenly spaced sample of the category's entries that have tools and no earlier answers."""
    answers = [] if "irrelevance" in category else _entries(category, "possible_answer/")
    truths = {answer["id"]: answer["ground_truth"] for answer in answers}
    questions = []
    for entry in _entries(category):
        messages, truth = entry["question"][0], truths.get(entry["id"], [])
        text, system, answered = (
            "\n".join(message["content"] for message in messages if message["role"] == role)
            for role in ("user", "system", "assistant")
        )
        if entry["function"] and text and not answered:
            rule = functools.partial(_fits_truth, truth)
            questions.append(Question(text, entry["function"], truth, rule, system))
    return spread(questions, BFCL_SAMPLE)


def bfcl_tools(chance: random.Random) -> list[dict[str, Any]]:
    """The leaderboard's functions in random order, to fill catalogues with."""
    categories = (*BFCL_CATEGORIES, "parallel_multiple", "simple_java", "simple_javascript", *BFCL_LIVE)
    entries = [entry for category in categories for entry in _entries(category)]
    tools = list({tool["name"]: tool for entry in entries for tool in entry["function"]}.values())
    return list(filter(_is_servable, chance.sample(tools, len(tools))))


def _is_servable(tool: dict[str, Any]) -> bool:
    """Some functions have Java's types, which are not JSON Schema's."""
    try:
        compile_tools([tool], "the leaderboard")
    except InputError:
        return False
    return True


def is_open(line: bytes) -> bool:
    """Live entries are used only if the middle number of the id is a multiple of three.

    That number stands for a tool set, so the rest stay unseen, for others to check the figures with.
    """
    live = re.match(rb'{"id": ?"live_[a-z_]+\d+-(\d+)-\d+"', line)
    return int(live[1]) % 3 == 0 if live else bool(re.match(rb'{"id": ?"(?!live_)', line))


def _entries(category: str, folder: str = "") -> list[Any]:
    with zipfile.ZipFile(download(BFCL_WHEEL, BFCL_SHA256)) as wheel:
        lines = wheel.read(f"bfcl_eval/data/{folder}BFCL_v4_{category}.json").splitlines()
    return [json.loads(line) for line in lines if is_open(line)]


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
