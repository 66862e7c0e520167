"""The project's own model-labelled commands, and files of cases. A right reply matches exactly."""

import functools
import json
from pathlib import Path
from typing import Any

import jsonschema_rs

from benchmarks.suites.question import Question
from needle.cases import same
from training import corpus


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
