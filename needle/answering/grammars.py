"""Compiled grammars, kept for the tool sets used last."""

import functools

import llguidance

from needle.backends.vocabulary import Vocabulary
from needle.errors import Refusal
from needle.notation.interface import Allowed, Notation
from needle.tools.toolset import ToolSet

PARSER_LIMITS = llguidance.LLParserLimits(max_items_in_row=100_000, step_max_items=2_000_000)


class Grammars:
    def __init__(self, notation: Notation, vocabulary: Vocabulary) -> None:
        self._notation, self._vocabulary = notation, vocabulary
        self._compiled = functools.lru_cache(16)(self._compile)

    def matcher(self, tools: ToolSet, allowed: Allowed) -> llguidance.LLMatcher:
        return self._compiled(tools, allowed).deep_copy()

    def _compile(self, tools: ToolSet, allowed: Allowed) -> llguidance.LLMatcher:
        grammar = self._notation.grammar(tools, allowed)
        matcher = llguidance.LLMatcher(self._vocabulary.guidance, grammar, log_level=0, limits=PARSER_LIMITS)
        if matcher.is_error():
            problem = matcher.get_error().splitlines()[0]
            raise Refusal("bad_request", f"The tools are too complex for a grammar: {problem}")
        return matcher
