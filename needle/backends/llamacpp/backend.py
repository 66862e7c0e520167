"""llama.cpp as a backend: evaluates prompts, reusing what earlier prompts shared with them."""

import array
import collections
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from needle.backends.interface import (
    PREAMBLE_SEGMENTS,
    Chunk,
    Logits,
    Prompt,
    Step,
    TopK,
    Work,
    cut,
    not_numbers,
    shared_length,
)
from needle.backends.llamacpp.context import Context, Floats
from needle.backends.store import Store

SAVED_BYTES = 100 * 2**20
TOP_K = 64
TRUNK = 0
SHORT_ANSWER_TOKENS = 96


class Part(NamedTuple):
    """The tokens of one pass."""

    tokens: Chunk
    scope: str


Prefix = tuple[Part, ...]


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
    instruction_set: str | None = None

    def __init__(self, context: Context, store: Store | None = None) -> None:
        self.context, self._store = context, store
        self.size, self.step_tokens = context.size, context.pass_tokens
        self.pass_tokens, self.pass_outputs = context.batch_tokens, 16
        self.free_tokens = 8 if context.on_gpu and context.can_rewind else 1
        self.trunk: list[Part] = []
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

    def longest_saved(self, parts: Prefix, tools: Prefix, is_lasting: bool) -> Prefix:
        """Of the saved beginnings of a prompt: its tools, or its conversation as it was a turn ago."""
        found = [prefix for prefix in self._saved if prefix == parts[: len(prefix)]]
        for prefix in found:
            self._saved.move_to_end(prefix)
        if is_lasting and self._store and _key(tools) in self._store:
            found.append(tools)
        return max(found, key=len, default=())

    def saved(self, prefix: Prefix) -> bytes:
        """Empty if its file is damaged."""
        return self._saved.get(prefix) or bytes((self._store and self._store.get(_key(prefix))) or b"")

    def save(self, sequence: int, prefix: Prefix, is_lasting: bool) -> None:
        size, store = self.context.state_bytes(sequence), self._store if is_lasting else None
        if size > max(SAVED_BYTES, store.quota.limit if store else 0):
            return
        state = self.context.save(sequence)
        if (store and store.put(_key(prefix), [memoryview(state)])) or size > SAVED_BYTES:
            return
        for earlier in [other for other in self._saved if other[-1].scope and other == prefix[: len(other)]]:
            del self._saved[earlier]
        self._saved[prefix] = state
        while sum(map(len, self._saved.values())) > SAVED_BYTES:
            self._saved.popitem(last=False)

    def cells_in_use(self, takes_trunk: bool = False) -> int:
        is_idle = not takes_trunk and all(sequence.id != TRUNK for sequence in self.running)
        return sum(sequence.cells for sequence in self.running) + is_idle * self.context.length(TRUNK)


class LlamaSequence:
    def __init__(self, backend: LlamaBackend) -> None:
        self._backend, self._context = backend, backend.context
        self.id = TRUNK
        self.length = 0
        self.tools: Prefix = ()  # its prompt's first segment
        self.borrowed = 0  # how many of its tokens are the trunk's
        self.cells = 0  # of the KV cache, that it may come to fill beside those
        self._parts: Prefix = ()
        self._cached_parts = 0

    def _plan(self, prompt: Prompt) -> tuple[Prefix, Prefix]:
        """The parts that the trunk has, or else those of a saved prefix that has more."""
        backend = self._backend
        segments = [
            [Part(chunk, prompt.scope_of(index)) for chunk in cut(segment, backend.step_tokens)]
            for index, segment in enumerate(prompt.segments)
        ]
        self._parts = tuple(itertools.chain(*segments))
        reusable = self._parts[:-1]
        self.tools, shared = reusable[: len(segments[0])], reusable[: shared_length(reusable, backend.trunk)]
        if not self._context.can_rewind and _length(shared) != self._context.length(TRUNK):
            shared = ()
        saved = backend.longest_saved(reusable, self.tools, _is_lasting(prompt))
        return ((), saved) if len(saved) > len(shared) else (shared, ())

    def uncached(self, prompt: Prompt) -> int:
        return prompt.length - sum(map(_length, self._plan(prompt)))

    def reserve(self, prompt: Prompt, max_tokens: int, is_small: bool) -> bool:
        """Takes the trunk if no other sequence would lose by it, and otherwise branches off it."""
        backend, context, others = self._backend, self._context, self._backend.running
        shared, saved = self._plan(prompt)
        if any(other.tools == self.tools and other.length < _length(self.tools) for other in others):
            return False  # they will soon be there to share
        taken = {other.id for other in others}
        is_trunk = TRUNK not in taken and all(other.borrowed <= _length(shared) for other in others)
        free = [TRUNK] if is_trunk else [n for n in range(TRUNK + 1, context.sequences) if n not in taken]
        borrowed = 0 if is_trunk else _length(shared)
        cells = prompt.length + (min(max_tokens, SHORT_ANSWER_TOKENS) if is_small else max_tokens) - borrowed
        if not free or backend.cells_in_use(is_trunk) + cells > (context.cells if is_small else context.size):
            return False
        self.id, self.borrowed, self.cells = free[0], borrowed, cells
        if is_trunk:
            context.forget(TRUNK, _length(shared))
        elif shared:
            context.copy(TRUNK, self.id, borrowed)
        if saved and (state := backend.saved(saved)):
            context.restore(self.id, state)
            shared = saved
        if is_trunk:
            backend.trunk = list(shared)
        self.length, self._cached_parts = _length(shared), len(shared)
        assert context.length(self.id) == self.length
        others.append(self)
        return True

    def has_room(self, tokens: int) -> bool:
        lacking = max(0, self.length + tokens - self.borrowed - self.cells)
        if lacking and self._backend.cells_in_use() + lacking > self._context.cells:
            return False
        self.cells += lacking
        return True

    def prefill(self, prompt: Prompt) -> Work[tuple[Logits, int]]:
        backend, cached, (*parts, last) = self._backend, self.length, self._parts[self._cached_parts :]
        for part in parts:
            yield Step(self, part.tokens)
            if self.id == TRUNK:
                backend.trunk.append(part)
            if self.length == _length(self.tools):
                backend.save(self.id, self.tools, _is_lasting(prompt))
        if parts and len(prompt.segments) > PREAMBLE_SEGMENTS + 1:  # others may take the trunk between turns
            backend.save(self.id, self._parts[:-1], is_lasting=False)
        (logits,) = yield Step(self, last.tokens, 1)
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


def _length(parts: Iterable[Part]) -> int:
    return sum(len(part.tokens) for part in parts)


def _key(prefix: Prefix) -> bytes:
    return array.array("i", itertools.chain(*(part.tokens for part in prefix))).tobytes()
