"""Speculative decoding: a pass checks a draft of the next tokens, which changes speed and nothing else."""

from collections.abc import Callable

import llguidance

from needle.backends.vocabulary import Vocabulary

SPAN_TOKENS = 3  # of the request, copied on no better ground than the latest token

Guess = Callable[[str], str]  # the text that may follow an answer's beginning


class Drafter:
    def __init__(self, vocabulary: Vocabulary, request: list[int], guess: Guess | None) -> None:
        self._vocabulary, self._request, self._guess = vocabulary, request, guess

    def draft(self, written: list[int], matcher: llguidance.LLMatcher, room: int) -> list[int]:
        """At most `room` tokens that the grammar allows after `written`."""
        guessed = _allowed(self._guessed(written)[:room], matcher)
        return guessed or _allowed(self._span(written)[: min(room, SPAN_TOKENS)], matcher)

    def _guessed(self, written: list[int]) -> list[int]:
        if not self._guess:
            return []
        pieces = self._vocabulary.pieces
        rest = self._guess(b"".join(map(pieces.__getitem__, written)).decode(errors="ignore"))
        tokens = self._vocabulary.plain(rest)
        return tokens[:-1] if rest.endswith("\n") else tokens  # nothing follows the last, so it needs no pass

    def _span(self, written: list[int]) -> list[int]:
        """Values are mostly copied, so the request's words after the latest one are likely to follow."""
        places = [at for at, token in enumerate(self._request) if token == written[-1]]
        closer = [at for at in places if at and [self._request[at - 1]] == written[-2:-1]]
        return self._request[(closer or places)[0] + 1 : -1] if places else []


def _allowed(tokens: list[int], matcher: llguidance.LLMatcher) -> list[int]:
    return tokens and tokens[: matcher.validate_tokens(tokens)]
