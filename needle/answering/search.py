"""Finds the answer in a large catalogue, by asking the model about one likely tool after another.

The model knows well whether a tool suits a request, and badly which of several look-alikes does. So
each candidate gets a prompt of its own, and an answer's weight is the ranking's odds for its tools
times the model's support for it. The search ends when no call of a tool that is left could weigh more.
"""

import dataclasses
from collections.abc import Callable

from needle.answering.verdict import Verdict
from needle.backends.interface import Work
from needle.decoding.decoder import Generation
from needle.errors import Refusal
from needle.retrieval.shortlist import Candidate
from needle.tools.toolset import ToolSet

WITHHELD_SUPPORT = 0.1  # a question about a likely tool is better than a call of an unlikely one
DOUBT_POWER = 2  # confidence is fitted with the right tool in view; among look-alikes, doubt says more
LEAST_WEIGHT = 0.01  # of an answer that overrules "no tool fits"
SURE = 0.5  # an answer of this weight has ruled out the other tools that were in view
USUAL_SUPPORT = 0.2  # what a candidate that was not tried is expected to get
MOST_PROMPT_TOKENS = 2000  # counted whether cached or not, so that the answer does not depend on the cache


def search(
    candidates: list[Candidate], attempt: Callable[[ToolSet], Work[Verdict]], spent: Generation
) -> Work[Verdict]:
    """`candidates` come likeliest first, and `attempt` adds its costs to `spent`."""
    first, *others = candidates
    best = yield from attempt(first.tools)
    is_follow_up = best.names and first.recent.issuperset(best.names) and best.probability > SURE
    if not others or best.is_final or is_follow_up:
        return best
    most = max(LEAST_WEIGHT, _weight(first, best))
    if most > SURE:
        others = [candidate for candidate in others if candidate.name not in first.tools.tools]
    weights, tried = {frozenset(best.names): most}, 0  # by the tools that an answer calls
    for candidate in others:
        if candidate.odds <= most or (tried and spent.prompt_tokens > MOST_PROMPT_TOKENS):
            break
        tried += 1
        try:
            verdict = yield from attempt(candidate.tools)
        except Refusal as refusal:
            if refusal.code != "input_too_long":  # one long tool must not cost the answer in hand
                raise
            continue
        if verdict.is_final:  # it is forbidden, or the new tokens have run out
            if not best.reply.get("function_calls"):
                return verdict
            break
        weight, called = _weight(candidate, verdict), frozenset(verdict.names)
        weights[called] = max(weight, weights.get(called, 0))
        if weight > most:
            best, most = verdict, weight
    if not best.reply.get("function_calls"):
        return best
    untried = USUAL_SUPPORT * sum(candidate.odds for candidate in others[tried:])
    confidence = round(best.reply["confidence"] * most / (sum(weights.values()) + untried), 4)
    return dataclasses.replace(best, reply=best.reply | {"confidence": confidence})


def _weight(candidate: Candidate, verdict: Verdict) -> float:
    return candidate.odds_of(sorted(set(verdict.names))) * _support(verdict)


def _support(verdict: Verdict) -> float:
    if verdict.reply.get("function_calls"):
        return float(verdict.reply["confidence"]) ** DOUBT_POWER
    return WITHHELD_SUPPORT * verdict.probability if verdict.names else 0
