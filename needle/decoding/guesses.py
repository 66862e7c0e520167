"""Guesses the rest of a call in the compact notation, from the request's words alone.

The model checks every token of a guess, so a bad one costs time and nothing else.
"""

import itertools
import re
import weakref
from typing import Any

from needle.notation.compact import END
from needle.notation.syntax import COMPACT
from needle.tools.shapes import Shape
from needle.tools.toolset import Tool

LONGEST_REQUEST, LONGEST_ANSWER = 400, 1000  # characters
MOST_CHOICES = MOST_FIELDS = 30  # guessing must stay cheaper than a pass
WORD = re.compile(r"\w+(?:[-'’.:/@]+\w+)*")
STEM = re.compile(r"[A-Z]?[a-z]{3,}")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
KEY = re.compile(r"(?:\(|, )([\w.-]+)(?:=|$)")

_stems: weakref.WeakKeyDictionary[Tool, tuple[set[str], set[str]]] = weakref.WeakKeyDictionary()


def stems(text: str) -> set[str]:
    return {word[:4].lower() for word in STEM.findall(text)}


def stems_of(tool: Tool) -> tuple[set[str], set[str]]:
    """Those of its name, and those of its name, its description and its parameters."""
    if tool not in _stems:
        fields = (tool.shape.fields or {}).items()
        words = " ".join(f"{name} {shape.choices[:MOST_CHOICES]}" for name, shape in fields)
        _stems[tool] = stems(tool.name), stems(f"{tool.name} {tool.description[:300]} {words}")
    return _stems[tool]


class Guesser:
    def __init__(self, tools: list[Tool], request: str, common_words: frozenset[str]) -> None:
        self._tools, self._request = tools, request[:LONGEST_REQUEST]
        self._words = [word for word in WORD.finditer(self._request) if word[0].lower() not in common_words]
        self._stems = stems(" ".join(word[0] for word in self._words))

    def rest(self, output: str) -> str:
        """What may follow `output`, up to the end of its line."""
        line = output.rpartition("\n")[2]
        if len(output) > LONGEST_ANSWER or not (tool := self._tool(line)):
            return ""
        fields, names = tool.shape.fields or {}, COMPACT.order(tool.shape)
        text, used = f"{COMPACT.name(tool.name)}("[len(line) :], output
        keys = [key for key in KEY.finditer(line) if key[1] in fields]
        if keys:
            name, begun = keys[-1][1], line[keys[-1].end() :]
            names = names[names.index(name) + 1 :]
            text = "=" * (not keys[-1][0].endswith("=")) + self._finish(tool, fields[name], begun, used)
            if not text and begun.count('"') % 2:
                return ""  # in a string that is not the request's
        for name in names[:MOST_FIELDS]:
            value = self._value(tool, fields[name], used + text, name in tool.shape.required)
            if value is not None:
                comma = {"(": "", ",": " "}.get((line + text)[-1], ", ")
                text += comma + COMPACT.key(name) + COMPACT.write(value)
        if (line + text).endswith(",") and names:
            return f" {COMPACT.key(names[0])}"
        return f"{text}){END}"

    def _tool(self, line: str) -> Tool | None:
        """Of those whose name fits the line, the one that shares most words with the request."""
        start = line.partition("(")
        fitting = [tool for tool in self._tools if f"{tool.name}(".startswith(start[0] + start[1])]
        scores = [sum(len(self._stems & each) for each in stems_of(tool)) for tool in fitting]
        return fitting[scores.index(max(scores))] if fitting and (line or max(scores)) else None

    def _finish(self, tool: Tool, shape: Shape, begun: str, used: str) -> str:
        """The rest of a value."""
        if not begun.strip('"'):
            value = self._value(tool, shape, used, True)
            opening = '"' * ("string" in shape.scalars)
            return (opening if value is None else COMPACT.write(value)).removeprefix(begun)
        for written in map(COMPACT.write, shape.choices[:MOST_CHOICES]):
            if written.startswith(begun):
                return written[len(begun) :]
        copied = begun.rpartition('"')[2]
        if not (copied.strip() and begun.count('"') % 2 and copied in f" {self._request}"):
            return ""
        end = f" {self._request}".index(copied) + len(copied) - 1
        return self._request[end : max([end] + [word.end() for word in self._run(tool, used, end)])] + '"'

    def _value(self, tool: Tool, shape: Shape, used: str, is_needed: bool) -> Any:
        if shape.choices:
            said = (
                choice
                for choice in shape.choices[:MOST_CHOICES]
                if str(choice).lower() in self._request.lower()
            )
            return next(said, shape.choices[0] if is_needed else None)
        if "integer" in shape.scalars or "number" in shape.scalars:
            number = next((n for n in NUMBER.findall(self._request) if n not in used), None)
            return number and (float(number) if "." in number else int(number))
        if "string" in shape.scalars and is_needed and (run := self._run(tool, used, None)):
            return self._request[run[0].start() : run[-1].end()]
        return True if is_needed and "boolean" in shape.scalars else None

    def _run(self, tool: Tool, used: str, start: int | None) -> list[re.Match[str]]:
        """Words in a row that neither the tool nor the answer has: the first such, or those from `start`."""
        known = stems_of(tool)[1]

        def is_known(word: re.Match[str]) -> bool:
            return word[0][:4].lower() in known or f" {word[0]}" in used or word[0].isdigit()

        if start is None:
            words = list(itertools.dropwhile(is_known, self._words[1:]))
        else:
            words = [word for word in self._words if word.end() > start]
        return list(itertools.takewhile(lambda word: not is_known(word), words))
