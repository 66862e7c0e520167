"""Lengths of time that are written as a clock is, such as a position in a video."""

import re

from needle.values.durations import read_duration

SECONDS = {"hh": 3600, "mm": 60, "ss": 1}
DIGITS = re.compile(r"\d+(?::\d\d){1,2}")


def write_length(text: str, layout: str, request: str) -> str:
    """`layout` is hh:mm:ss, or two of those parts. Raises ValueError unless the length fits it."""
    sizes = [SECONDS[part] for part in layout.split(":")]
    if DIGITS.fullmatch(text):
        parts = _as_said(_parts(text), request)
        if len(parts) != len(sizes):
            raise ValueError("two parts may be hours and minutes, or minutes and seconds")
    else:
        length, parts = read_duration(text), []
        rest = length.days * 86_400 + length.seconds
        for size in sizes:
            part, rest = divmod(rest, size)
            parts.append(part)
        if rest or length.months or parts[0] < 0:
            raise ValueError("the layout cannot hold it")
    return ":".join(f"{part:02}" for part in parts)


def _parts(text: str) -> list[int]:
    return [int(part) for part in text.split(":")]


def _as_said(parts: list[int], request: str) -> list[int]:
    """The model may have moved the user's 1:05:30 to the afternoon."""
    said, earlier = list(map(_parts, DIGITS.findall(request))), [parts[0] - 12, *parts[1:]]
    return earlier if earlier in said and parts not in said else parts
