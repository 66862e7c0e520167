"""llama.cpp as a backend: evaluates prompts, reusing what earlier prompts shared with them."""

import array
import collections
import contextlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from needle.backends.interface import (
    Chunk,
    Options,
    Prediction,
    Prompt,
    Step,
    Work,
    cut,
    finish,
    not_numbers,
    shared_length,
)
from needle.backends.llamacpp.llama import Context, Logits
from needle.backends.store import Store

SAVED_BYTES = 100 * 2**20
OPTIONS = 64
TRUNK = 0


@dataclass(frozen=True)
class Output:
    logits: Logits

    def favourite(self) -> tuple[int, float]:
        return 0, 0.0

    def options(self, mask: bytes) -> Options:
        bits = np.unpackbits(np.frombuffer(mask, np.uint8), count=len(self.logits), bitorder="little")
        allowed, peak = np.flatnonzero(bits.view(bool)), self.logits.max()
        if not np.isfinite(peak):
            raise not_numbers()
        logits = self.logits[allowed]
        weights = np.exp(logits - logits.max())
        likely = np.flatnonzero(weights > 1e-3)
        best = likely[np.argsort(-weights[likely], kind="stable")[:OPTIONS]]
        share = np.exp(logits.max() - peak) * weights.sum() / np.exp(self.logits - peak).sum()
        return Options(allowed[best].tolist(), (weights[best] / weights.sum()).tolist(), float(share))


class PromptCache:
    """One sequence, the trunk, holds the latest prompt. Requests with its tools branch off it.

    A prompt is always cut into the same passes, and only whole passes are reused. The arithmetic
    depends slightly on a pass's size, so this way it is the same to the last bit whatever was cached.
    """

    name, keeps_blocks = "llama.cpp", False

    def __init__(self, context: Context, store: Store | None = None) -> None:
        self.context, self._store = context, store
        self.size, self.step_tokens = context.size, context.pass_tokens
        self.pass_tokens, self.pass_outputs = context.batch_tokens, 16
        self.free_tokens = 8 if context.on_gpu and context.can_rewind else 1
        self.evaluated: list[Chunk] = []
        self.running: list[Branch] = []
        self.waiting: list[Branch] = []
        self._saved: collections.OrderedDict[tuple[Chunk, ...], bytes] = collections.OrderedDict()

    def thread(self) -> "Branch":
        return Branch(self)

    def run(self, steps: list[Step]) -> list[list[Prediction]]:
        rows = self.context.run([(s.thread.sequence, s.thread.length, s.tokens, s.outputs) for s in steps])
        for step in steps:
            step.thread.length += len(step.tokens)
        return [[Output(logits) for logits in outputs] for outputs in rows]

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        yield from ()
        return 0

    def evaluate(self, segments: list[list[int]], between_passes: Callable[[], None]) -> tuple[Logits, int]:
        """The logits after the prompt, and how many of its tokens were cached."""
        with contextlib.closing(self.thread()) as thread:
            output, cached = finish(thread.read(Prompt(segments), 0), self, between_passes)
        assert isinstance(output, Output)
        return output.logits, cached

    def shared_with(self, chunks: list[Chunk]) -> int:
        return shared_length(chunks, self.evaluated)

    def reuse(self, chunks: list[Chunk], prefix: tuple[Chunk, ...], is_lasting: bool) -> None:
        """Leaves as much of `chunks` on the trunk as is to be had without evaluating."""
        shared = self.shared_with(chunks)
        self.evaluated = chunks[:shared] if self.context.rewind(_length(chunks[:shared])) else []
        if prefix in self._saved:
            self._saved.move_to_end(prefix)
        if len(self.evaluated) < len(prefix):
            state = self._saved.get(prefix)
            if state is None and is_lasting and self._store:
                state = bytes(self._store.get(_key(prefix)) or b"")
            if state:
                self.context.restore(state, _length(prefix))
                self.evaluated = list(prefix)

    def save(self, prefix: tuple[Chunk, ...], is_lasting: bool) -> None:
        if self.context.state_bytes() <= SAVED_BYTES:
            state = self.context.save()
            if not (is_lasting and self._store and self._store.put(_key(prefix), [memoryview(state)])):
                self._saved[prefix] = state
            while sum(map(len, self._saved.values())) > SAVED_BYTES:
                self._saved.popitem(last=False)


class Branch:
    def __init__(self, cache: PromptCache) -> None:
        self._cache = cache
        self.sequence = self.length = 0
        self.reach = 0  # the length at which it must stop
        self.borrowed = 0  # how many of its tokens are the trunk's

    def read(self, prompt: Prompt, room: int) -> Work[tuple[Prediction, int]]:
        cache = self._cache
        pieces = [cut(segment, cache.step_tokens) for segment in prompt.segments]
        *chunks, last = [chunk for piece in pieces for chunk in piece]
        prefix, self.reach = tuple(chunks[: len(pieces[0])]), prompt.length + room
        is_lasting = prompt.is_lasting and not prompt.blocks
        cache.waiting.append(self)
        while cache.waiting[0] is not self or not self._start(chunks, prefix, is_lasting):
            yield None
        cache.running.append(cache.waiting.pop(0))
        cached = self.length
        for chunk in chunks[cache.shared_with(chunks) :]:
            yield Step(self, chunk)
            if self.sequence == TRUNK:
                cache.evaluated.append(chunk)
                if len(cache.evaluated) == len(prefix):
                    cache.save(prefix, is_lasting)
        (prediction,) = yield Step(self, last, 1)
        return prediction, cached

    def _start(self, chunks: list[Chunk], prefix: tuple[Chunk, ...], is_lasting: bool) -> bool:
        """Takes the trunk if nothing is running, or else branches off it if there is room."""
        cache = self._cache
        if not cache.running:
            cache.reuse(chunks, prefix, is_lasting)
            self.length = _length(cache.evaluated)
            return True
        shared, taken = cache.shared_with(chunks), {branch.sequence for branch in cache.running}
        free = [number for number in range(TRUNK + 1, cache.context.sequences) if number not in taken]
        cells = sum(branch.reach - branch.borrowed for branch in cache.running)
        cells += 0 if TRUNK in taken else cache.context.length
        length = _length(chunks[:shared])
        if shared < len(prefix) or not free or cells + self.reach - length > cache.size:
            return False
        self.sequence, self.length, self.borrowed = free[0], length, length
        cache.context.branch(self.sequence, length)
        return True

    def rewind(self, length: int) -> None:
        if length < self.length:
            self._cache.context.forget(self.sequence, length)
            self.length = length

    def close(self) -> None:
        for branches in (self._cache.waiting, self._cache.running):
            if self in branches:
                branches.remove(self)
        if self.sequence != TRUNK:
            self.rewind(0)


def _length(chunks: Iterable[Chunk]) -> int:
    return sum(map(len, chunks))


def _key(prefix: tuple[Chunk, ...]) -> bytes:
    return array.array("i", itertools.chain(*prefix)).tobytes()
