"""Where the parts of a valid JSON text stand. Nothing is scanned until a message needs it."""

import bisect
import functools
import json
import re
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_TOKEN = re.compile(r"[^\s,:]")


class Member(NamedTuple):
    start: int  # of its key, if it has one
    value: int


class Positions:
    def __init__(self, text: str) -> None:
        self._text, self.members = text, functools.cache(self._members)
        self.root = self._token(0)

    def describe(self, position: int) -> str:
        line = bisect.bisect(self._line_starts, position)
        return f"line {line}, column {position - self._line_starts[line - 1] + 1}"

    def _members(self, position: int) -> dict[str | int, Member]:
        """Of the value at this position, by key or index. A list's items are found by their "name" too."""
        opening, found = self._text[position], dict[str | int, Member]()
        end, index = position + 1, 0
        while opening in "[{" and self._text[start := self._token(end)] not in "]}":
            first, end = _DECODER.raw_decode(self._text, start)
            if opening == "{":
                found[first] = Member(start, self._token(end))
                _, end = _DECODER.raw_decode(self._text, found[first].value)
            else:
                found[index], index = Member(start, start), index + 1
                if isinstance(first, dict) and isinstance(first.get("name"), str):
                    found[first["name"]] = Member(start, start)
        return found

    def _token(self, position: int) -> int:
        match = _TOKEN.search(self._text, position)
        assert match
        return match.start()

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self._text))]
