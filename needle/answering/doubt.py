"""Withholds calls that are too likely to be wrong, and asks about them instead."""

import math
from dataclasses import replace

from needle.protocol import Question, Validation, Verdict
from needle.tools.toolset import Tool, ToolSet

USUAL_LEVEL = 0.5


def level_for(tool: Tool, usual: float) -> float:
    if tool.manner.min_confidence is not None:
        return tool.manner.min_confidence
    return math.sqrt(usual) if tool.manner.is_destructive else usual


def applied(verdict: Verdict, catalogue: ToolSet, usual: float) -> Verdict:
    """The calls of a turn stand or fall together, so the strictest of their tools decides."""
    level = max((level_for(catalogue.tools[name], usual) for name in verdict.names), default=usual)
    if verdict.type != "call" or (verdict.confidence >= level and level < 1):
        return verdict
    if not verdict.calls:
        return replace(verdict, is_doubtful=True)
    names = list(dict.fromkeys(verdict.names))
    return replace(
        verdict,
        turn=replace(verdict.turn, withheld="unsure", message=verdict.proposal),
        calls=[],
        withheld_calls=verdict.calls,
        validation=Validation(ungrounded=[], negation=False, unsure=names),
        questions=[
            Question(
                reason="unsure",
                tool=names[0],
                argument=None,
                choices=["yes", "no"],
                problem=None,
                text=verdict.proposal,
            )
        ],
        is_doubtful=True,
    )
