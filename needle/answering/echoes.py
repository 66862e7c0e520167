"""Catches a call that repeats an earlier turn's text where the latest request gives its own."""

import dataclasses

from needle.protocol import Call, Verdict

DOUBTFUL, CONVINCING = 0.95, 0.99

Places = set[tuple[int, str]]  # a call's number, and an argument's name


def suspected(verdict: Verdict) -> Places:
    """The strings of a doubtful answer that its request does not have."""
    if verdict.support >= DOUBTFUL or verdict.turn.results is not None:
        return set()
    said = verdict.turn.input.casefold()
    return {
        (number, key)
        for number, call in enumerate(verdict.calls)
        for key, value in call["arguments"].items()
        if isinstance(value, str) and value.casefold() not in said
    }


def settled(verdict: Verdict, without_history: Verdict) -> Verdict:
    """It gives way to a convincing answer that differs only in taking its text from the request."""
    places, said, calls = suspected(verdict), verdict.turn.input.casefold(), without_history.calls
    if _blanked(calls, places) != _blanked(verdict.calls, places) or without_history.support < CONVINCING:
        return verdict
    if any(str(calls[number]["arguments"][key]).casefold() not in said for number, key in places):
        return verdict
    return dataclasses.replace(without_history, dropped_turns=verdict.dropped_turns)


def _blanked(calls: list[Call], places: Places) -> list[object]:
    return [
        (call["name"], {key: ... if (number, key) in places else v for key, v in call["arguments"].items()})
        for number, call in enumerate(calls)
    ]
