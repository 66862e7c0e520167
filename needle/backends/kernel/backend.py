"""The kernel as a backend.

A token's arithmetic does not depend on what else is in its pass, and a prompt is always cut into the
same pages. So neither a cache nor another request can change an answer.
"""

import array
import ctypes
import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from needle.backends.interface import Chunk, Logits, Prompt, Step, TopK, Work, cut
from needle.backends.kernel import binding
from needle.backends.kernel.binding import PAGE_TOKENS, Kernel
from needle.backends.kernel.pages import Page, PageCache, pages_for
from needle.backends.store import Store

CHUNK_TOKENS = 4 * PAGE_TOKENS
EXTRA_CACHED_TOKENS = 2048  # beyond one whole context
FULL_STEPS_UP_TO = 8192  # tokens of context


@dataclass(frozen=True)
class KernelLogits:
    kernel: Kernel
    index: int

    def argmax(self) -> tuple[int, float]:
        found = self.kernel.argmaxes[self.index]
        return found.token, found.probability

    def top_k(self, mask: bytes) -> TopK:
        return self.kernel.top_k(self.index, mask)


class Part(NamedTuple):
    """Tokens that are cached together, on pages of their own."""

    key: bytes  # of these tokens and all before them
    tokens: Chunk | list[int]
    store: Store | None = None
    is_turn: bool = False

    def then(self, tokens: Chunk | list[int], store: Store | None = None, scope: str = "") -> "Part":
        key = hashlib.sha256(self.key + scope.encode() + b"|" + array.array("i", tokens).tobytes()).digest()
        return Part(key, tokens, store, bool(scope))


ROOT = Part(b"", ())


@dataclass(frozen=True)
class CachedPrefix:
    """All of a prompt but its last segment, evaluated. Most requests have that of the one before."""

    prompt: Prompt
    parts: list[Part]
    table: "ctypes.Array[binding.PageEntry]"
    pages: list[Page]

    def is_of(self, prompt: Prompt) -> bool:
        ours, last = self.prompt, len(prompt.segments) - 2
        is_alike = ours.blocks == prompt.blocks and ours.scope_of(last) == prompt.scope_of(last)
        return is_alike and ours.segments[:-1] == prompt.segments[:-1]


class KernelBackend:
    name, keeps_blocks, free_tokens, pass_outputs = "kernel", True, 10, binding.MAX_OUTPUTS

    def __init__(self, kernel: Kernel, size: int, prefixes: Store | None, blocks: Store | None) -> None:
        self._kernel, self.size, self._prefixes, self._blocks = kernel, size, prefixes, blocks
        self.instruction_set: str | None = kernel.instruction_set
        # A token costs more the deeper it lies, and a pass cannot be interrupted.
        self.step_tokens = max(8, min(CHUNK_TOKENS, CHUNK_TOKENS * FULL_STEPS_UP_TO // size))
        self.pass_tokens = min(2 * self.step_tokens, binding.MAX_TOKENS)
        self.cache = PageCache(kernel.page_bytes, size + EXTRA_CACHED_TOKENS)
        self.in_hand: set[bytes] = set()  # the keys of what some request is evaluating
        self.reserved_tokens = 0  # for long prompts
        self.latest_prefix: CachedPrefix | None = None

    def sequence(self) -> "KernelSequence":
        return KernelSequence(self)

    def run(self, steps: list[Step]) -> list[list[Logits]]:
        self._kernel.run(
            [step.sequence.extend(len(step.tokens), step.outputs) for step in steps],
            [token for step in steps for token in step.tokens],
        )
        indices = itertools.count()
        return [[KernelLogits(self._kernel, next(indices)) for _ in range(step.outputs)] for step in steps]

    def prefix_parts(self, prompt: Prompt) -> list[Part]:
        """All of the prompt but its last segment."""
        if self.latest_prefix and self.latest_prefix.is_of(prompt):
            return self.latest_prefix.parts
        parts, (first, *rest) = [ROOT], prompt.segments[:-1] or [[]]
        for index, (start, end) in enumerate(itertools.pairwise((0, *prompt.blocks))):
            store = self._blocks if prompt.is_lasting and index == 1 else None
            parts.append(parts[-1].then(first[start:end], store))
        store = self._prefixes if prompt.is_lasting and not prompt.blocks else None
        room = store.quota.limit if store else 0
        for chunk in cut(first[max((0, *prompt.blocks)) :], CHUNK_TOKENS):
            room -= self._file_bytes(len(chunk))  # past the limit, later chunks would push out the first
            parts.append(parts[-1].then(chunk, store if room >= 0 else None))
        for index, segment in enumerate(rest, 1):
            for chunk in cut(segment, CHUNK_TOKENS):
                parts.append(parts[-1].then(chunk, scope=prompt.scope_of(index)))
        return parts[1:]

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        if not (store := self._blocks):
            return 0
        root, room, stored = ROOT.then(opening), store.quota.limit, 0
        opening_pages = yield from self.sequence().add(root, is_wanted=False)
        for block in blocks:
            yield None
            if len(opening) + len(block) >= self.size:
                continue
            room -= self._file_bytes(len(block))
            if room < 0:  # going on would only push out the first ones
                break
            if (part := root.then(block, store)).key not in store:
                (sequence := self.sequence()).attach(opening_pages, len(opening))
                yield from sequence.add(part, is_wanted=False)
                if part.key not in store:  # the disk is full, or not ours to write
                    break
            store.touch(part.key)
            stored += 1
        return stored

    def _file_bytes(self, tokens: int) -> int:
        return pages_for(tokens) * self.cache.page_bytes + 4096


class KernelSequence:
    def __init__(self, backend: KernelBackend) -> None:
        self._backend, self._cache = backend, backend.cache
        self._table = (binding.PageEntry * 64)()
        self._pages: list[Page] = []
        self._shared = 0  # how many of the pages are complete, and may be in other hands too
        self._reserved = self._evaluated = 0
        self._is_for_disk = False
        self.length = 0

    def uncached(self, prompt: Prompt) -> int:
        return len(prompt.segments[-1]) + sum(
            len(part.tokens)
            for part in self._backend.prefix_parts(prompt)
            if not (part.key in self._cache or (part.store and part.key in part.store))
        )

    def reserve(self, prompt: Prompt, max_tokens: int, is_small: bool) -> bool:
        """Pages are made as they are needed, so this only keeps long prompts to one context between them."""
        backend, needed = self._backend, 0 if is_small else self.uncached(prompt)
        if backend.reserved_tokens + needed > backend.size:
            return False
        backend.reserved_tokens, self._reserved = backend.reserved_tokens + needed, needed
        return True

    def has_room(self, tokens: int) -> bool:
        return True

    def prefill(self, prompt: Prompt) -> Work[tuple[Logits, int]]:
        backend = self._backend
        parts = backend.prefix_parts(prompt)
        if (latest := backend.latest_prefix) and latest.parts is parts:
            self._table, self._pages = _copy(latest.table), latest.pages.copy()
            self._shared, self.length = len(latest.pages), prompt.length - len(prompt.segments[-1])
            for part in parts:  # so that the cache counts them as used
                self._cache.find(part.key)
        else:
            for part in parts:
                yield from self.add(part)
            backend.latest_prefix = CachedPrefix(prompt, parts, _copy(self._table), self._pages.copy())
        part, (*chunks, last) = parts[-1] if parts else ROOT, cut(prompt.segments[-1], CHUNK_TOKENS)
        for chunk in chunks:
            yield from self.add(part := part.then(chunk, scope=prompt.scope_of(len(prompt.segments) - 1)))
        cached = self.length - self._evaluated
        *steps, last = cut(last, backend.step_tokens)
        for step in steps:
            yield Step(self, step)
        (logits,) = yield Step(self, last, 1)
        return logits, cached

    def add(self, part: Part, is_wanted: bool = True) -> Work[list[Page]]:
        """Adds a part: from memory, from disk or by evaluating it.

        A part that no request wants yet goes to the disk alone, and no request waits for it.
        """
        backend, (key, tokens, store, is_turn) = self._backend, part
        while key in backend.in_hand:
            yield None
        pages = self._cache.find(key) if is_wanted else None
        if store and not pages:
            pages = self._cache.load(store, key, len(tokens))
        if pages:
            self.attach(pages, len(tokens))
        else:
            in_hand, self._is_for_disk = backend.in_hand if is_wanted else set(), store is not None
            in_hand.add(key)
            try:
                for chunk in cut(tokens, backend.step_tokens // (1 if is_wanted else 2)):
                    yield Step(self, chunk)
            finally:
                in_hand.remove(key)
            pages, self._shared, self._is_for_disk = self._pages[self._shared :], len(self._pages), False
            self._evaluated += len(tokens)
            if store:
                store.put(key, [memoryview(page.memory) for page in pages])
        if is_turn:
            self._cache.keep_on_trial(key, pages, len(self._pages))
        elif is_wanted:
            self._cache.keep(key, pages)
        return pages

    def attach(self, pages: list[Page], tokens: int) -> None:
        for index, page in enumerate(pages):
            self._append(page, min(PAGE_TOKENS, tokens - index * PAGE_TOKENS))
        self._shared, self.length = len(self._pages), self.length + tokens

    def _append(self, page: Page, count: int) -> None:
        index = len(self._pages)
        if index == len(self._table):
            self._table = (binding.PageEntry * (2 * index))(*self._table)
        self._table[index] = binding.PageEntry(page.address, count)
        self._pages.append(page)

    def extend(self, tokens: int, outputs: int) -> binding.Step:
        """Makes room for a step's tokens, and describes it to the kernel."""
        position, left = self.length, tokens
        if len(self._pages) > self._shared:
            last = self._table[len(self._pages) - 1]
            taken = min(left, PAGE_TOKENS - last.count)
            last.count, left = last.count + taken, left - taken
        for start in range(0, left, PAGE_TOKENS):
            self._append(self._cache.new_page(self._is_for_disk), min(PAGE_TOKENS, left - start))
        self.length += tokens
        return binding.Step(self._table, len(self._pages), position, tokens, outputs)

    def rewind(self, length: int) -> None:
        while self.length > length:
            assert len(self._pages) > self._shared
            last = self._table[len(self._pages) - 1]
            dropped = min(last.count, self.length - length)
            last.count, self.length = last.count - dropped, self.length - dropped
            if not last.count:
                self._cache.give_back([self._pages.pop()])

    def close(self) -> None:
        self._cache.give_back(self._pages[self._shared :])
        self._pages = []  # a refusal's traceback holds the sequence until the next full collection
        self._backend.reserved_tokens -= self._reserved


def _copy(table: "ctypes.Array[binding.PageEntry]") -> "ctypes.Array[binding.PageEntry]":
    return type(table).from_buffer_copy(table)
