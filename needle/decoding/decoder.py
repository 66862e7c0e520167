"""The token loop: mask, choose, add what the grammar forces, evaluate."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import llguidance

from needle.backends.interface import Backend, Logits, Prompt, Sequence, Start, Step, Work, shared_length
from needle.backends.vocabulary import Vocabulary
from needle.decoding import sampling
from needle.decoding.drafts import Drafter, Guess
from needle.decoding.generation import Choice, Generation
from needle.decoding.sampling import DOMINANT
from needle.errors import Refusal


@dataclass(eq=False)
class _State:
    """An answer that is being written."""

    prompt: Prompt
    sequence: Sequence
    drafter: Drafter
    max_tokens: int
    logits: dict[int, Logits] = field(default_factory=dict)  # by how many written tokens precede them
    written: list[int] = field(default_factory=list)
    evaluated: list[int] = field(default_factory=list)  # it may end in a wrong draft


class Decoder:
    def __init__(self, backend: Backend, vocabulary: Vocabulary) -> None:
        self._backend, self._vocabulary = backend, vocabulary
        self._decoding: set[_State] = set()

    def decode(
        self,
        prompt: Prompt,
        matcher: llguidance.LLMatcher,
        max_tokens: int,
        is_settled: Callable[[bytes], bool],
        guess: Guess | None = None,
    ) -> Work[Generation]:
        result, drafter = Generation(), Drafter(self._vocabulary, prompt.segments, guess)
        state = _State(prompt, self._backend.sequence(), drafter, max_tokens)
        try:
            result.cached_tokens = yield from self._prefill(state, prompt)
            self._decoding.add(state)
            while not matcher.is_stopped() and not is_settled(result.output):
                forced = matcher.compute_ff_tokens()
                tokens = forced or (yield from self._pick(state, matcher, result))
                if not tokens or tokens[0] in self._vocabulary.ends:
                    break
                if result.new_tokens + len(tokens) > max_tokens:
                    result.truncated = True
                    break
                if forced:
                    matcher.consume_tokens(forced)
                state.written += tokens
                result.new_tokens += len(tokens)
                result.output += b"".join(map(self._vocabulary.pieces.__getitem__, tokens))
        finally:
            self._decoding.discard(state)
            state.sequence.close()
        if matcher.is_error():  # llguidance reports errors and never raises them
            raise Refusal("internal", f"The grammar failed: {matcher.get_error().splitlines()[0]}")
        return result

    def _prefill(self, state: _State, prompt: Prompt) -> Work[int]:
        """Says how many of its tokens were cached."""
        yield Start(state.sequence, prompt, state.max_tokens - len(state.written))
        logits, cached = yield from state.sequence.prefill(prompt)
        state.evaluated, state.logits = state.written.copy(), {len(state.written): logits}
        return cached

    def _pick(self, state: _State, matcher: llguidance.LLMatcher, result: Generation) -> Work[list[int]]:
        """The next token, which the matcher has then taken, or none if the grammar has failed."""
        if state.evaluated[: len(state.written)] != state.written:
            yield from self._evaluate(state, matcher)
        logits = state.logits[len(state.written)]
        token, probability = logits.argmax()
        if probability > DOMINANT and matcher.try_consume_tokens([token]):
            result.choices.append(Choice(len(result.output), probability, probability))
            return [token]
        mask = matcher.compute_bitmask()
        if matcher.is_error():
            return []
        token, choice = sampling.choose(logits.top_k(mask), self._vocabulary.pieces, len(result.output))
        result.choices.append(choice)
        matcher.consume_token(token)
        return [token]

    def _evaluate(self, state: _State, matcher: llguidance.LLMatcher) -> Work[None]:
        """Evaluates what was written since the draft went wrong, and a new draft behind it."""
        written, backend, sharing = state.written, self._backend, len(self._decoding)
        right = shared_length(state.evaluated, written)
        state.sequence.rewind(state.sequence.length - len(state.evaluated) + right)
        last = written[right:]
        # One drafted token may go beyond what is free, since it can save a whole pass.
        free = backend.free_tokens // sharing - len(last)
        room = min(max(free, int(backend.free_tokens > sharing)), state.max_tokens - len(written))
        draft = state.drafter.draft(written, matcher, room) if room > 0 else []
        if not state.sequence.has_room(len(last) + len(draft)):  # so it gives up its room, and waits for more
            state.sequence.close()
            state.sequence = backend.sequence()
            yield from self._prefill(
                state, replace(state.prompt, segments=[*state.prompt.segments, written.copy()])
            )
            return
        while len(last) > backend.step_tokens:
            yield Step(state.sequence, last[: backend.step_tokens])
            last = last[backend.step_tokens :]
        logits = yield Step(state.sequence, [*last, *draft], 1 + len(draft))
        state.evaluated, state.logits = written + draft, dict(enumerate(logits, len(written)))
