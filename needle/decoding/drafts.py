"""Speculative decoding: a pass checks a draft of the next tokens, which changes speed and nothing else."""

import llguidance

from needle.backends.vocabulary import Vocabulary


class Drafter:
    def __init__(self, vocabulary: Vocabulary, request: list[int]) -> None:
        self._request, self._assignments = request, vocabulary.assignments

    def draft(self, written: list[int], matcher: llguidance.LLMatcher, room: int) -> list[int]:
        """At most `room` tokens that the grammar allows after `written`."""
        if matcher.compute_ff_bytes() == b"=":
            return next(([token] for token in self._assignments if matcher.validate_tokens([token])), [])
        span = self._span(written)[:room]
        return span and span[: matcher.validate_tokens(span)]

    def _span(self, written: list[int]) -> list[int]:
        """Values are mostly copied, so the request's words after the latest one are likely to follow."""
        places = [at for at, token in enumerate(self._request) if token == written[-1]]
        closer = [at for at in places if at and [self._request[at - 1]] == written[-2:-1]]
        return self._request[(closer or places)[0] + 1 : -1] if places else []
