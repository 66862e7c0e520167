"""Speculative decoding: a pass checks a draft of the next tokens, which changes speed and nothing else."""

from collections.abc import Callable

import llguidance

from needle.backends.vocabulary import Vocabulary

SPAN_TOKENS = 3  # of the prompt, copied on no better ground than the latest token

Guess = Callable[[str], str]  # the text that may follow an answer's beginning


class Drafter:
    def __init__(self, vocabulary: Vocabulary, prompt: list[list[int]], guess: Guess | None) -> None:
        self._vocabulary, self._prompt, self._guess = vocabulary, prompt, guess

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
        """Values are mostly copied, from the request or else from before it, as from a list of devices."""
        for segment in reversed(self._prompt):
            if written[-1] in segment:
                places = [at for at, token in enumerate(segment) if token == written[-1]]
                closer = [at for at in places if at and [segment[at - 1]] == written[-2:-1]]
                return segment[(closer or places)[0] + 1 : -1]
        return []


def _allowed(tokens: list[int], matcher: llguidance.LLMatcher) -> list[int]:
    return tokens and tokens[: matcher.validate_tokens(tokens)]
