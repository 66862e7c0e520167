"""Catches a call that repeats an earlier turn's text where the latest request gives its own."""

import dataclasses
from collections.abc import Callable

from needle.answering.verdict import Verdict
from needle.backends.interface import Work
from needle.protocol import Call

DOUBTFUL, SURE = 0.95, 0.99


def corrected(verdict: Verdict, request: str, without_history: Callable[[], Work[Verdict]]) -> Work[Verdict]:
    """A doubtful answer gives way to a sure one that differs only in taking its text from the request."""
    calls = verdict.reply.get("function_calls")
    if not calls or verdict.reply["confidence"] >= DOUBTFUL:
        return verdict
    said = request.casefold()
    echoes = {
        (number, key)
        for number, call in enumerate(calls)
        for key, value in call["arguments"].items()
        if isinstance(value, str) and value.casefold() not in said
    }
    if not echoes:
        return verdict
    fresh = yield from without_history()
    fresh_calls = fresh.reply.get("function_calls", [])
    if _blanked(fresh_calls, echoes) != _blanked(calls, echoes) or fresh.reply["confidence"] < SURE:
        return verdict
    if any(str(fresh_calls[number]["arguments"][key]).casefold() not in said for number, key in echoes):
        return verdict
    return dataclasses.replace(fresh, dropped=verdict.dropped)


def _blanked(calls: list[Call], places: set[tuple[int, str]]) -> list[object]:
    return [
        (call["name"], {key: ... if (number, key) in places else v for key, v in call["arguments"].items()})
        for number, call in enumerate(calls)
    ]
