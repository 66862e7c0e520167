"""llama.cpp as a backend: evaluates prompts, reusing what earlier prompts shared with them."""

import array
import collections
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from needle.backends.interface import Chunk, Logits, Prompt, Step, TopK, Work, cut, not_numbers, shared_length
from needle.backends.llamacpp.context import Context, Floats
from needle.backends.store import Store

SAVED_BYTES = 100 * 2**20
TOP_K = 64
TRUNK = 0

Prefix = tuple[Chunk, ...]  # a prompt's first segment


@dataclass(frozen=True)
class LlamaLogits:
    values: Floats

    def argmax(self) -> tuple[int, float]:
        return 0, 0.0

    def top_k(self, mask: bytes) -> TopK:
        bits = np.unpackbits(np.frombuffer(mask, np.uint8), count=len(self.values), bitorder="little")
        allowed, peak = np.flatnonzero(bits.view(bool)), self.values.max()
        if not np.isfinite(peak):
            raise not_numbers()
        logits = self.values[allowed]
        weights = np.exp(logits - logits.max())
        likely = np.flatnonzero(weights > 1e-3)
        best = likely[np.argsort(-weights[likely], kind="stable")[:TOP_K]]
        share = np.exp(logits.max() - peak) * weights.sum() / np.exp(self.values - peak).sum()
        return TopK(allowed[best].tolist(), (weights[best] / weights.sum()).tolist(), float(share))


class LlamaBackend:
    """One sequence, the trunk, keeps its prompt when it ends. The others share what they can of it.

    A prompt is always cut into the same passes, and only whole passes are reused. The arithmetic
    depends slightly on a pass's size, so this way it is the same to the last bit whatever was cached.
    """

    name, keeps_blocks = "llama.cpp", False

    def __init__(self, context: Context, store: Store | None = None) -> None:
        self.context, self._store = context, store
        self.size, self.step_tokens = context.size, context.pass_tokens
        self.pass_tokens, self.pass_outputs = context.batch_tokens, 16
        self.free_tokens = 8 if context.on_gpu and context.can_rewind else 1
        self.trunk: list[Chunk] = []
        self.running: list[LlamaSequence] = []
        self._saved: collections.OrderedDict[Prefix, bytes] = collections.OrderedDict()

    def sequence(self) -> "LlamaSequence":
        return LlamaSequence(self)

    def run(self, steps: list[Step]) -> list[list[Logits]]:
        rows = self.context.run([(s.sequence.id, s.sequence.length, s.tokens, s.outputs) for s in steps])
        for step in steps:
            step.sequence.length += len(step.tokens)
        return [[LlamaLogits(values) for values in outputs] for outputs in rows]

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        yield from ()
        return 0

    def has_saved(self, prefix: Prefix, is_lasting: bool) -> bool:
        if prefix in self._saved:
            self._saved.move_to_end(prefix)
        return prefix in self._saved or bool(is_lasting and self._store and _key(prefix) in self._store)

    def saved(self, prefix: Prefix) -> bytes:
        """Empty if its file is damaged."""
        return self._saved.get(prefix) or bytes((self._store and self._store.get(_key(prefix))) or b"")

    def save(self, sequence: int, prefix: Prefix, is_lasting: bool) -> None:
        if self.context.state_bytes(sequence) <= SAVED_BYTES:
            state = self.context.save(sequence)
            if not (is_lasting and self._store and self._store.put(_key(prefix), [memoryview(state)])):
                self._saved[prefix] = state
            while sum(map(len, self._saved.values())) > SAVED_BYTES:
                self._saved.popitem(last=False)


class LlamaSequence:
    def __init__(self, backend: LlamaBackend) -> None:
        self._backend, self._context = backend, backend.context
        self.id = TRUNK
        self.length = 0
        self.prefix: Prefix = ()
        self.borrowed = 0  # how many of its tokens are the trunk's
        self.cells = 0  # of the KV cache, that it may come to fill beside those
        self._pending: list[Chunk] = []

    def _plan(self, prompt: Prompt) -> tuple[list[Chunk], list[Chunk], bool]:
        """The prompt's chunks, those that the trunk has, and whether a saved prefix has more."""
        pieces = [cut(segment, self._backend.step_tokens) for segment in prompt.segments]
        chunks = [chunk for piece in pieces for chunk in piece]
        self.prefix = tuple(chunks[:-1][: len(pieces[0])])
        shared = chunks[: shared_length(chunks[:-1], self._backend.trunk)]
        is_saved = self._backend.has_saved(self.prefix, _is_lasting(prompt))
        if not self._context.can_rewind and _length(shared) != self._context.length(TRUNK):
            shared = []
        return chunks, shared, is_saved and len(shared) < len(self.prefix)

    def uncached(self, prompt: Prompt) -> int:
        _, shared, restores = self._plan(prompt)
        return prompt.length - _length(self.prefix if restores else shared)

    def reserve(self, prompt: Prompt, max_tokens: int, is_short: bool) -> bool:
        """Takes the trunk if no other sequence would lose by it, and otherwise branches off it."""
        backend, context, others = self._backend, self._context, self._backend.running
        chunks, shared, restores = self._plan(prompt)
        if any(other.prefix == self.prefix and other.length < _length(self.prefix) for other in others):
            return False  # it will soon be there to share
        shared, taken = [] if restores else shared, {other.id for other in others}
        is_trunk = TRUNK not in taken and all(other.borrowed <= _length(shared) for other in others)
        free = [TRUNK] if is_trunk else [n for n in range(TRUNK + 1, context.sequences) if n not in taken]
        borrowed = 0 if is_trunk else _length(shared)
        cells = prompt.length + max_tokens - borrowed
        in_use = sum(other.cells for other in others)
        in_use += 0 if is_trunk or TRUNK in taken else context.length(TRUNK)
        if not free or in_use + cells > (context.cells if is_short else context.size):
            return False
        self.id, self.borrowed, self.cells = free[0], borrowed, cells
        if is_trunk:
            context.forget(TRUNK, _length(shared))
        elif shared:
            context.copy(TRUNK, self.id, borrowed)
        if restores and (state := backend.saved(self.prefix)):
            context.restore(self.id, state)
            shared = list(self.prefix)
        if is_trunk:
            backend.trunk = shared
        self.length, self._pending = _length(shared), chunks[len(shared) :]
        assert context.length(self.id) == self.length
        others.append(self)
        return True

    def prefill(self, prompt: Prompt) -> Work[tuple[Logits, int]]:
        cached, (*chunks, last) = self.length, self._pending
        for chunk in chunks:
            yield Step(self, chunk)
            if self.id == TRUNK:
                self._backend.trunk.append(chunk)
            if self.length == _length(self.prefix):
                self._backend.save(self.id, self.prefix, _is_lasting(prompt))
        (logits,) = yield Step(self, last, 1)
        return logits, cached

    def rewind(self, length: int) -> None:
        if length < self.length:
            self._context.forget(self.id, length)
            self.length = length

    def close(self) -> None:
        if self in self._backend.running:
            self._backend.running.remove(self)
        if self.id != TRUNK:
            self.rewind(0)


def _is_lasting(prompt: Prompt) -> bool:
    return prompt.is_lasting and not prompt.blocks


def _length(chunks: Iterable[Chunk]) -> int:
    return sum(map(len, chunks))


def _key(prefix: Prefix) -> bytes:
    return array.array("i", itertools.chain(*prefix)).tobytes()
