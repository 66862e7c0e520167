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
from needle.values.numbers import UNITS

LONGEST_REQUEST, LONGEST_ANSWER = 400, 1000  # characters
MOST_CHOICES = MOST_FIELDS = 30  # guessing must stay cheaper than a pass
WORD = re.compile(r"\w+(?:[-'’.:/@]+\w+)*")
STEM = re.compile(r"[A-Z]?[a-z]{3,}")
NUMBER = re.compile(rf"(\d+(?:\.\d+)?|\b(?:{'|'.join(UNITS)})\b)( \w+)?")  # with the word after it
LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
QUOTED = re.compile(r'["“]([^"”]+)["”]')
KEY = re.compile(r"(?:\(|, )([\w.-]+)(?:=|$)")

_stems: weakref.WeakKeyDictionary[Tool, tuple[set[str], set[str]]] = weakref.WeakKeyDictionary()


def stems(text: str) -> set[str]:
    return {word[:4].lower() for word in STEM.findall(text)}


def parts(text: str) -> list[str]:
    return [part[:4] for part in LETTERS_OR_DIGITS.findall(text.lower())]


def opening(shape: Shape) -> str:
    if shape.items:
        return "[" + opening(shape.items) * (not shape.items.items)
    return '"' * ("string" in shape.scalars or any(isinstance(choice, str) for choice in shape.choices))


def stems_of(tool: Tool) -> tuple[set[str], set[str]]:
    """Those of its name, and those of its name, its description and its parameters."""
    if tool not in _stems:
        fields = (tool.shape.fields or {}).items()
        words = " ".join(f"{name} {shape.choices[:MOST_CHOICES]}" for name, shape in fields)
        _stems[tool] = stems(tool.name), stems(f"{tool.name} {tool.description[:300]} {words}")
    return _stems[tool]


class Guesser:
    def __init__(self, tools: dict[str, Tool], request: str, common_words: frozenset[str]) -> None:
        """`tools` are by the names that the model writes."""
        self._tools, self._request = tools, request[:LONGEST_REQUEST]
        self._words = [word for word in WORD.finditer(self._request) if word[0].lower() not in common_words]
        self._stems = stems(" ".join(word[0] for word in self._words))
        self._parts = parts(self._request)
        self._numbers = [(str(UNITS.get(n, n)), unit) for n, unit in NUMBER.findall(self._request.lower())]

    def rest(self, output: str) -> str:
        """What may follow `output`, up to the end of its line."""
        line = output.rpartition("\n")[2]
        if len(output) > LONGEST_ANSWER or not (called := self._tool(line, output)):
            return ""
        tool = self._tools[called]
        fields, names = tool.shape.fields or {}, COMPACT.order(tool.shape)
        text, used = f"{COMPACT.name(called)}("[len(line) :], output
        keys = [key for key in KEY.finditer(line) if key[1] in fields]
        if keys:
            name, begun = keys[-1][1], line[keys[-1].end() :]
            names = names[names.index(name) + 1 :]
            text = "=" * (not keys[-1][0].endswith("=")) + self._finish(tool, fields[name], begun, used)
            if not text and begun.count('"') % 2:
                return ""  # in a string that is not the request's
            if (line + text).endswith(("=", '="', "[", '["')):
                return text
        for name in names[:MOST_FIELDS]:
            comma, is_needed = {"(": "", ",": " "}.get((line + text)[-1], ", "), name in tool.shape.required
            value = self._value(tool, fields[name], used + text, is_needed)
            if value is not None:
                text += comma + COMPACT.key(name) + COMPACT.write(value)
            elif is_needed:
                return text + comma + COMPACT.key(name) + opening(fields[name])
        if (line + text).endswith(",") and names:
            return f" {COMPACT.key(names[0])}{opening(fields[names[0]])}"
        return f"{text}){END}"

    def _tool(self, line: str, output: str) -> str | None:
        """Of those whose name fits the line, the one that shares most words with the request."""
        start, unused = line.partition("("), self._stems - stems(output.removesuffix(line)) or self._stems
        fitting = [name for name in self._tools if f"{name}(".startswith(start[0] + start[1])]
        scores = [sum(len(unused & each) for each in stems_of(self._tools[name])) for name in fitting]
        return fitting[scores.index(max(scores))] if fitting and (line or max(scores)) else None

    def _finish(self, tool: Tool, shape: Shape, begun: str, used: str) -> str:
        """The rest of a value."""
        if not begun.strip('"['):
            value = self._value(tool, shape, used, True)
            written = opening(shape) if value is None else COMPACT.write(value)
            return written[len(begun) :] if written.startswith(begun) else ""
        for written in map(COMPACT.write, self._choices(shape, used) + list(shape.choices[:MOST_CHOICES])):
            if written.startswith(begun):
                return written[len(begun) :]
        copied = begun.rpartition('"')[2]
        if not (copied.strip() and begun.count('"') % 2):
            return ""
        if copied.isdigit() and len(copied) < 3:  # a length of time, or the hour of a time of day
            return next((unit for number, unit in self._numbers if number == copied), ":00") + '"'
        if copied not in f" {self._request}":
            return ""
        end = f" {self._request}".index(copied) + len(copied) - 1
        ends = [quote.end(1) for quote in QUOTED.finditer(self._request) if quote.start() < end < quote.end()]
        ends = ends or [end, *(word.end() for word in self._run(tool, used, end))]
        return self._request[end : max(ends)] + '"'

    def _value(self, tool: Tool, shape: Shape, used: str, is_needed: bool) -> Any:
        if shape.choices:
            return next(iter(self._choices(shape, used)), shape.choices[0] if is_needed else None)
        if "integer" in shape.scalars or "number" in shape.scalars:
            number = next((n for n, _ in self._numbers if n not in used), None)
            return number and (float(number) if "." in number else int(number))
        if "string" in shape.scalars:
            return self._text(tool, used, is_needed)
        return True if is_needed and "boolean" in shape.scalars else None

    def _choices(self, shape: Shape, used: str) -> list[Any]:
        """Those that share words with the request: unused ones first, then by how many, then in its order."""
        ranks = []
        for index, choice in enumerate(shape.choices[:MOST_CHOICES]):
            if places := [self._parts.index(part) for part in parts(str(choice)) if part in self._parts]:
                ranks.append((COMPACT.write(choice) in used, -len(places), min(places), index))
        return [shape.choices[rank[-1]] for rank in sorted(ranks)]

    def _text(self, tool: Tool, used: str, is_needed: bool) -> str | None:
        """What is in quotes, or else a name, or else other words that are news to the tool."""
        if quoted := [text for text in QUOTED.findall(self._request) if text not in used]:
            return str(quoted[0])
        run = self._run(tool, used, None)
        names = [word for word in run if word[0].istitle() or word[0].isupper()]
        run = names if names and (is_needed or used.endswith("(")) else run * is_needed
        return self._request[run[0].start() : run[-1].end()] if run else None

    def _run(self, tool: Tool, used: str, start: int | None) -> list[re.Match[str]]:
        """Words in a row that neither the tool nor the answer has: the first such, or those from `start`."""
        known = stems_of(tool)[1]

        def is_known(word: re.Match[str]) -> bool:
            return word[0][:4].lower() in known or f" {word[0]}" in used or word[0].isdigit()

        if start is None:
            words = list(itertools.dropwhile(is_known, self._words[1:]))
        else:
            words = [word for word in self._words if word.end() > start]
        run = list(itertools.takewhile(lambda word: not is_known(word), words))
        names = list(itertools.takewhile(lambda word: word[0][0].isupper(), run))
        return names or run
