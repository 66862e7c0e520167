"""The token loop: mask, choose, add what the grammar forces, evaluate."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import llguidance

from needle.backends.interface import (
    Backend,
    Options,
    Prediction,
    Prompt,
    Step,
    Thread,
    Work,
    finish,
    shared_length,
)
from needle.backends.llamacpp import llama
from needle.backends.vocabulary import Vocabulary
from needle.decoding.drafts import Drafter
from needle.errors import Refusal

SURE = 0.9  # a token this likely is only checked against the grammar, which is quicker than a mask
LEANING = SURE / (1 - SURE)  # so no leaning can overturn a token that is sure
PUNCTUATION = re.compile(rb'["\])},;\n]+')


@dataclass(frozen=True)
class Choice:
    offset: int  # in the output's bytes
    probability: float  # among the tokens that the grammar allowed
    unmasked: float  # among all tokens; far lower when the grammar bent the answer


@dataclass(frozen=True)
class Leaning:
    """Among the ways of ending a line, this one gets better odds until it has been written so many times."""

    ending: bytes
    times: int


@dataclass
class Generation:
    output: bytes = b""
    choices: list[Choice] = field(default_factory=list)
    truncated: bool = False
    prompt_tokens: int = 0
    cached_tokens: int = 0
    new_tokens: int = 0
    prefill_seconds: float = 0.0
    decode_seconds: float = 0.0

    def add(self, other: "Generation") -> None:
        """Takes on another generation's costs."""
        self.prompt_tokens += other.prompt_tokens
        self.cached_tokens += other.cached_tokens
        self.new_tokens += other.new_tokens
        self.prefill_seconds += other.prefill_seconds
        self.decode_seconds += other.decode_seconds

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def probability(self) -> float:
        return math.prod(choice.probability for choice in self.choices)

    def certainty(self, span: tuple[int, int]) -> float:
        """How likely the model found the value in this span of `text`, had there been no grammar."""
        text = self.text
        start, end = (len(text[:at].encode()) for at in span)
        end -= text[span[1] - 1] == '"'  # the closing token also chooses what follows the value
        return math.prod(choice.unmasked for choice in self.choices if start - 1 <= choice.offset < end)


@dataclass
class Progress:
    """An answer that is being written."""

    thread: Thread
    drafter: Drafter
    max_tokens: int
    predictions: dict[int, Prediction]  # by how many of the evaluated tokens precede them
    leaning: Leaning | None
    written: list[int] = field(default_factory=list)
    evaluated: list[int] = field(default_factory=list)  # it may end in wrong guesses


class Decoder:
    def __init__(self, context: llama.Context | Backend, vocabulary: Vocabulary) -> None:
        if isinstance(context, llama.Context):
            from needle.backends.llamacpp.backend import (
                PromptCache,  # it brings numpy, which the kernel does without
            )

            context = PromptCache(context)
        self.backend: Backend = context
        self._vocabulary = vocabulary
        self._running = 0

    def generate(
        self,
        prompt: list[list[int]],
        matcher: llguidance.LLMatcher,
        max_tokens: int,
        is_settled: Callable[[bytes], bool],
        between_passes: Callable[[], None],
    ) -> Generation:
        return finish(
            self.work(Prompt(prompt), matcher, max_tokens, is_settled), self.backend, between_passes
        )

    def work(
        self,
        prompt: Prompt,
        matcher: llguidance.LLMatcher,
        max_tokens: int,
        is_settled: Callable[[bytes], bool],
        leaning: Leaning | None = None,
    ) -> Work[Generation]:
        started, result = time.perf_counter(), Generation(prompt_tokens=prompt.length)
        thread = self.backend.thread()
        self._running += 1
        try:
            first, result.cached_tokens = yield from thread.read(prompt, max_tokens)
            result.prefill_seconds = time.perf_counter() - started
            drafter = Drafter(self._vocabulary, prompt.segments[-1])
            answer = Progress(thread, drafter, max_tokens, {0: first}, leaning)
            while not matcher.is_stopped() and not is_settled(result.output):
                forced = matcher.compute_ff_tokens()
                tokens = forced or (yield from self._pick(answer, matcher, result))
                if not tokens or tokens[0] in self._vocabulary.ends:
                    break
                if result.new_tokens + len(tokens) > max_tokens:
                    result.truncated = True
                    break
                if forced:
                    matcher.consume_tokens(forced)
                answer.written += tokens
                result.new_tokens += len(tokens)
                result.output += b"".join(map(self._vocabulary.pieces.__getitem__, tokens))
        finally:
            self._running -= 1
            thread.close()
        if matcher.is_error():  # llguidance reports errors and never raises them
            raise Refusal("internal", f"The grammar failed: {matcher.get_error().splitlines()[0]}")
        result.decode_seconds = time.perf_counter() - started - result.prefill_seconds
        return result

    def _pick(self, answer: Progress, matcher: llguidance.LLMatcher, result: Generation) -> Work[list[int]]:
        """The next token, which the matcher has then taken, or none if the grammar has failed."""
        if answer.evaluated[: len(answer.written)] != answer.written:
            yield from self._evaluate(answer, matcher)
        prediction = answer.predictions[len(answer.written)]
        token, probability = prediction.favourite()
        if probability > SURE and matcher.try_consume_tokens([token]):
            result.choices.append(Choice(len(result.output), probability, probability))
            return [token]
        mask = matcher.compute_bitmask()
        if matcher.is_error():
            return []
        options, leaning = prediction.options(mask), answer.leaning
        if leaning and result.output.count(leaning.ending) < leaning.times:
            options = _favouring(leaning.ending, options, self._vocabulary.pieces)
        token, choice = _choose(options, self._vocabulary.pieces, len(result.output))
        result.choices.append(choice)
        matcher.consume_token(token)
        return [token]

    def _evaluate(self, answer: Progress, matcher: llguidance.LLMatcher) -> Work[None]:
        """Evaluates what was written since the last right guess, and new guesses behind it."""
        written, backend = answer.written, self.backend
        right = shared_length(answer.evaluated, written)
        answer.thread.rewind(answer.thread.length - len(answer.evaluated) + right)
        last = written[right:]
        while len(last) > backend.step_tokens:
            yield Step(answer.thread, last[: backend.step_tokens])
            last = last[backend.step_tokens :]
        # One guess may go beyond what is free, since it can save a whole pass.
        free = backend.free_tokens // self._running - len(last)
        room = min(max(free, int(backend.free_tokens > self._running)), answer.max_tokens - len(written))
        draft = answer.drafter.guess(written, matcher, room) if room > 0 else []
        predictions = yield Step(answer.thread, [*last, *draft], 1 + len(draft))
        answer.evaluated, answer.predictions = written + draft, dict(enumerate(predictions, len(written)))


def _favouring(ending: bytes, options: Options, pieces: list[bytes]) -> Options:
    """The line is as likely to end as before, or a call would lose its last arguments to the next."""
    shares = dict(zip(options.tokens, options.shares, strict=True))
    ends = {token: share for token, share in shares.items() if share and pieces[token].endswith(b"\n")}
    weights = {token: ends[token] * (LEANING if pieces[token].endswith(ending) else 1) for token in ends}
    shares |= {token: weights[token] * sum(ends.values()) / sum(weights.values()) for token in ends}
    tokens = sorted(shares, key=shares.__getitem__, reverse=True)
    return Options(tokens, [shares[token] for token in tokens], options.allowed)


def _choose(options: Options, pieces: list[bytes], offset: int) -> tuple[int, Choice]:
    tokens, shares, best = options.tokens, options.shares, 0
    if shares[0] < 0.5 and PUNCTUATION.fullmatch(pieces[tokens[0]]):
        rivals = {
            pieces[tokens[index]]: index for index, share in enumerate(shares) if share >= shares[0] / 50
        }
        best = rivals[likeliest_by_byte({piece: shares[index] for piece, index in rivals.items()})]
    return tokens[best], Choice(offset, shares[best], shares[best] * options.allowed)


def likeliest_by_byte(shares: dict[bytes, float]) -> bytes:
    """Picks a token one byte at a time.

    A token such as `"],` makes several choices at once. The ways of closing a list would otherwise
    split their votes, and lose to the one way of going on.
    """
    position = 0
    while len(shares) > 1:
        groups: dict[bytes, dict[bytes, float]] = {}
        for piece, share in shares.items():
            groups.setdefault(piece[position : position + 1], {})[piece] = share
        shares, position = max(groups.values(), key=lambda group: sum(group.values())), position + 1
    return next(iter(shares))
