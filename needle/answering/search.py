"""Decides which attempts a job gets, and which of their verdicts stands.

The model knows well whether a tool suits a request, and badly which of several look-alikes does. So in
a large catalogue each candidate gets a prompt of its own, and a verdict's weight is the ranking's odds
for its tools times the model's support for it. The search ends when no tool that is left could weigh more.
"""

import dataclasses
import math

from needle.answering import echoes
from needle.answering.confidence import log_odds
from needle.errors import Refusal
from needle.protocol import Turn, Verdict
from needle.retrieval.shortlist import Candidate
from needle.tools.toolset import ToolSet

BASE, PER_LOG_ODDS, PER_INDIRECT = 0.95, 1.38, -1.25  # of the tuned model's support, in log-odds
WITHHELD_SUPPORT = 0.1  # a question about a likely tool is better than a call of an unlikely one
DOUBT_POWER = 2  # support is fitted with the right tool in view; among look-alikes, doubt says more
LEAST_WEIGHT = 0.01  # of an answer that overrules "no tool fits"
DECISIVE_WEIGHT = 0.5  # an answer of this weight has ruled out the other tools that were in view
FOLLOW_UP_PROBABILITY = 0.5  # at which another call of a recent tool stands without a search
USUAL_SUPPORT = 0.2  # what a candidate that was not tried is expected to get
MOST_PROMPT_TOKENS = 2000  # counted whether cached or not, so that the answer does not depend on the cache


def supported(verdict: Verdict, probability: float, is_tuned: bool) -> Verdict:
    """The verdict, with what the probability of its tokens says for it."""
    score = BASE + PER_LOG_ODDS * log_odds(probability) + PER_INDIRECT * min(verdict.indirect, 2)
    support = 1 / (1 + math.exp(-score)) if is_tuned else probability
    return dataclasses.replace(verdict, probability=probability, support=support)


class Search:
    def __init__(self, candidates: list[Candidate], turns: list[Turn]) -> None:
        """`candidates` come likeliest first."""
        self._untried, self._turns = list(candidates), turns
        self._tried: list[Candidate] = []
        self._echo: Verdict | None = None  # it awaits an attempt without the history
        self._best, self._best_weight, self._is_over = Verdict(), 0.0, False
        self._weights: dict[frozenset[str], float] = {}  # by the tools that a verdict calls

    def next_attempt(self, prompt_tokens: int) -> tuple[ToolSet, list[Turn]] | None:
        """The tools and turns to put to the model, given the prompt tokens spent so far."""
        if self._echo:
            return self._tried[-1].tools, self._turns[-1:]
        if self._is_over or not self._untried or (self._tried[1:] and prompt_tokens > MOST_PROMPT_TOKENS):
            return None
        if self._tried and self._untried[0].odds <= self._best_weight:
            return None
        self._tried.append(self._untried.pop(0))
        return self._tried[-1].tools, self._turns

    def give_up_attempt(self, refusal: Refusal) -> None:
        """One long tool must not cost the answer in hand. Any other refusal ends the job."""
        if refusal.code != "input_too_long" or len(self._tried) == 1 or self._echo:
            raise refusal

    def record(self, verdict: Verdict, turns_shown: int) -> None:
        if self._echo:
            verdict, self._echo = echoes.settled(self._echo, verdict), None
        else:
            verdict = dataclasses.replace(verdict, dropped_turns=len(self._turns) - turns_shown)
            if len(self._turns) > 1 and echoes.suspected(verdict):
                self._echo = verdict
                return
        if len(self._tried) == 1:
            self._weigh_first(self._tried[0], verdict)
        else:
            self._weigh_rival(self._tried[-1], verdict)

    def best(self) -> Verdict:
        """Rivals, tried or not, take their share of it."""
        if not (self._weights and self._best.calls):
            return self._best
        untried = USUAL_SUPPORT * sum(candidate.odds for candidate in self._untried)
        share = self._best_weight / (sum(self._weights.values()) + untried)
        return dataclasses.replace(self._best, share=share)

    def _weigh_first(self, candidate: Candidate, verdict: Verdict) -> None:
        is_recent = bool(verdict.names) and candidate.recent.issuperset(verdict.names)
        is_follow_up = is_recent and verdict.probability > FOLLOW_UP_PROBABILITY
        self._best, self._is_over = verdict, not self._untried or _is_final(verdict) or is_follow_up
        if not self._is_over:
            self._best_weight = max(LEAST_WEIGHT, _weight(candidate, verdict))
            self._weights[frozenset(verdict.names)] = self._best_weight
            if self._best_weight > DECISIVE_WEIGHT:
                self._untried = [other for other in self._untried if other.name not in candidate.tools.tools]

    def _weigh_rival(self, candidate: Candidate, verdict: Verdict) -> None:
        if _is_final(verdict):
            self._best, self._is_over = self._best if self._best.calls else verdict, True
            return
        weight, called = _weight(candidate, verdict), frozenset(verdict.names)
        self._weights[called] = max(weight, self._weights.get(called, 0))
        if weight > self._best_weight:
            self._best, self._best_weight = verdict, weight


def _is_final(verdict: Verdict) -> bool:
    """Other tools could not change it: it is in words, it is forbidden, or the new tokens have run out."""
    return verdict.type != "call" or verdict.turn.withheld == "negated"


def _weight(candidate: Candidate, verdict: Verdict) -> float:
    return candidate.odds_of(sorted(set(verdict.names))) * _support(verdict)


def _support(verdict: Verdict) -> float:
    if verdict.calls:
        return verdict.support**DOUBT_POWER
    return WITHHELD_SUPPORT * verdict.probability if verdict.names else 0
