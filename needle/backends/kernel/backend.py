"""The kernel as a backend: evaluated tokens lie in pages, which requests share.

A token's arithmetic does not depend on what else is in its pass, and a prompt is always cut into the
same pages. So neither a cache nor another request can change an answer.
"""

import array
import collections
import contextlib
import ctypes
import hashlib
import itertools
import mmap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from needle.backends.interface import Options, Prediction, Prompt, Step, Work, cut
from needle.backends.kernel import binding
from needle.backends.kernel.binding import PAGE_TOKENS, Kernel
from needle.backends.store import Store

CHUNK_TOKENS = 4 * PAGE_TOKENS
EXTRA_CACHED_TOKENS = 2048  # beyond one whole context
FULL_STEPS_UP_TO = 8192  # tokens of context
SPARE_PAGES = 32


class Page:
    def __init__(self, size: int) -> None:
        flags = mmap.MAP_PRIVATE | getattr(mmap, "MAP_POPULATE", 0)
        self.memory = mmap.mmap(-1, size, flags)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))


@dataclass(frozen=True)
class Output:
    kernel: Kernel
    index: int

    def favourite(self) -> tuple[int, float]:
        found = self.kernel.favourites[self.index]
        return found.token, found.probability

    def options(self, mask: bytes) -> Options:
        return self.kernel.options(self.index, mask)


@dataclass(frozen=True)
class Lead:
    """All of a prompt but its last segment, evaluated. Most requests have that of the one before."""

    segments: list[list[int]]
    blocks: tuple[int, ...]
    keys: list[bytes]  # of its parts
    table: "ctypes.Array[binding.Page]"
    pages: list[Page]
    length: int

    def is_of(self, prompt: Prompt) -> bool:
        return self.blocks == prompt.blocks and self.segments == prompt.segments[:-1]


class PagedBackend:
    name, keeps_blocks, free_tokens, pass_outputs = "kernel", True, 4, binding.MAX_OUTPUTS

    def __init__(self, kernel: Kernel, size: int, prefixes: Store | None, blocks: Store | None) -> None:
        self._kernel, self.size, self.prefixes, self.blocks = kernel, size, prefixes, blocks
        # A token costs more the deeper it lies, and a pass cannot be interrupted.
        self.step_tokens = max(8, min(CHUNK_TOKENS, CHUNK_TOKENS * FULL_STEPS_UP_TO // size))
        self.pass_tokens = min(2 * self.step_tokens, binding.MAX_TOKENS)
        self.waiting: list[PagedThread] = []  # for room, in the order in which they came
        self.in_hand: set[bytes] = set()  # the keys of what some request is evaluating
        self.held_tokens = 0  # of running requests' own prompts
        self._cached: collections.OrderedDict[bytes, list[Page]] = collections.OrderedDict()
        self._cached_pages = 0
        self._spare: list[Page] = []
        self.latest_lead: Lead | None = None

    def thread(self) -> "PagedThread":
        return PagedThread(self)

    def run(self, steps: list[Step]) -> list[list[Prediction]]:
        self._kernel.run(
            [step.thread.extend(len(step.tokens), step.outputs) for step in steps],
            [token for step in steps for token in step.tokens],
        )
        indices = itertools.count()
        return [[Output(self._kernel, next(indices)) for _ in range(step.outputs)] for step in steps]

    def new_page(self, is_for_disk: bool = False) -> Page:
        """A used page still has some request's tokens in its free slots, and those must stay off the disk."""
        return self._spare.pop() if self._spare and not is_for_disk else Page(self._kernel.page_bytes)

    def give_back(self, pages: list[Page]) -> None:
        self._spare += pages[: SPARE_PAGES - len(self._spare)]

    def find(self, key: bytes) -> list[Page] | None:
        if key in self._cached:
            self._cached.move_to_end(key)
        return self._cached.get(key)

    def keep(self, key: bytes, pages: list[Page]) -> None:
        self._cached_pages += len(pages) - len(self._cached.pop(key, ()))
        self._cached[key] = pages
        while self._cached_pages * PAGE_TOKENS > self.size + EXTRA_CACHED_TOKENS:
            self._cached_pages -= len(self._cached.popitem(last=False)[1])

    def load(self, store: Store, key: bytes, tokens: int) -> list[Page] | None:
        data, size = store.get(key), self._kernel.page_bytes
        if data is None or len(data) != _pages_for(tokens) * size:
            return None
        pages = [self.new_page() for _ in range(_pages_for(tokens))]
        for index, page in enumerate(pages):
            page.memory[:] = data[index * size : (index + 1) * size]
        return pages

    def prepare(self, opening: list[int], blocks: Iterable[list[int]]) -> Work[int]:
        if not (store := self.blocks):
            return 0
        root, room, stored = _key(b"", opening), store.limit, 0
        opening_pages = yield from self.thread().read_part(root, opening, is_wanted=False)
        for block in blocks:
            yield None
            if len(opening) + len(block) >= self.size:
                continue
            room -= _pages_for(len(block)) * self._kernel.page_bytes + 4096
            if room < 0:  # going on would only push out the first ones
                break
            if (key := _key(root, block)) not in store:
                (thread := self.thread()).attach(opening_pages, len(opening))
                yield from thread.read_part(key, block, store, is_wanted=False)
                if key not in store:  # the disk is full, or not ours to write
                    break
            stored += 1
        return stored


class PagedThread:
    def __init__(self, backend: PagedBackend) -> None:
        self._backend = backend
        self._table = (binding.Page * 64)()
        self._pages: list[Page] = []
        self._shared = 0  # how many of the pages are complete, and may be in other hands too
        self._held = self._evaluated = 0
        self._is_for_disk = False
        self._keys = [b""]  # of the parts that it has read, after that of none
        self.length = 0

    def read(self, prompt: Prompt, room: int) -> Work[tuple[Prediction, int]]:
        backend = self._backend
        own = prompt.length - len(prompt.segments[0]) * prompt.is_lasting
        backend.waiting.append(self)
        while backend.waiting[0] is not self or (
            backend.held_tokens and backend.held_tokens + own > backend.size
        ):
            yield None
        backend.waiting.remove(self)
        backend.held_tokens, self._held = backend.held_tokens + own, own
        if (lead := backend.latest_lead) and lead.is_of(prompt):
            self._follow(lead)
        else:
            yield from self._read_lead(prompt)
        *chunks, last = cut(prompt.segments[-1], CHUNK_TOKENS)
        for chunk in chunks:
            yield from self._read_on(chunk)
        cached = self.length - self._evaluated
        *steps, last = cut(list(last), backend.step_tokens)
        for step in steps:
            yield Step(self, step)
        (prediction,) = yield Step(self, last, 1)
        return prediction, cached

    def _follow(self, lead: Lead) -> None:
        self._table, self._pages = type(lead.table).from_buffer_copy(lead.table), lead.pages.copy()
        self._keys, self._shared, self.length = lead.keys.copy(), len(lead.pages), lead.length
        for key in lead.keys:  # so that the cache counts them as used
            self._backend.find(key)

    def _read_on(self, tokens: Sequence[int], store: Store | None = None) -> Work[list[Page]]:
        self._keys.append(_key(self._keys[-1], tokens))
        return self.read_part(self._keys[-1], tokens, store)

    def _read_lead(self, prompt: Prompt) -> Work[None]:
        backend, (prefix, *rest) = self._backend, prompt.segments[:-1] or [[]]
        parts: list[tuple[Sequence[int], Store | None]] = []
        for index, (start, end) in enumerate(itertools.pairwise((0, *prompt.blocks))):
            parts.append((prefix[start:end], backend.blocks if prompt.is_lasting and index == 1 else None))
        store = backend.prefixes if prompt.is_lasting and not prompt.blocks else None
        parts += [(chunk, store) for chunk in cut(prefix[max((0, *prompt.blocks)) :], CHUNK_TOKENS)]
        parts += [(chunk, None) for segment in rest for chunk in cut(segment, CHUNK_TOKENS)]
        for tokens, store in parts:
            yield from self._read_on(tokens, store)
        table = type(self._table).from_buffer_copy(self._table)
        backend.latest_lead = Lead(
            prompt.segments[:-1], prompt.blocks, self._keys.copy(), table, self._pages.copy(), self.length
        )

    def read_part(
        self, key: bytes, tokens: Sequence[int], store: Store | None = None, is_wanted: bool = True
    ) -> Work[list[Page]]:
        """Adds tokens on pages of their own: from memory, from disk or by evaluating them.

        Tokens that no request wants yet go to the disk alone, and no request waits for them.
        """
        backend = self._backend
        while key in backend.in_hand:
            yield None
        pages = backend.find(key) if is_wanted else None
        if store and not pages:
            pages = backend.load(store, key, len(tokens))
        if pages:
            self.attach(pages, len(tokens))
        else:
            with _holding(backend.in_hand if is_wanted else set(), key):
                self._is_for_disk = store is not None
                for chunk in cut(list(tokens), backend.step_tokens // (1 if is_wanted else 2)):
                    yield Step(self, chunk)
                self._is_for_disk = False
            pages, self._shared = self._pages[self._shared :], len(self._pages)
            self._evaluated += len(tokens)
            if store:
                store.put(key, [memoryview(page.memory) for page in pages])
        if is_wanted:
            backend.keep(key, pages)
        return pages

    def attach(self, pages: list[Page], tokens: int) -> None:
        for index, page in enumerate(pages):
            self._append(page, min(PAGE_TOKENS, tokens - index * PAGE_TOKENS))
        self._shared, self.length = len(self._pages), self.length + tokens

    def _append(self, page: Page, count: int) -> None:
        index = len(self._pages)
        if index == len(self._table):
            self._table = (binding.Page * (2 * index))(*self._table)
        self._table[index] = binding.Page(page.address, count)
        self._pages.append(page)

    def extend(self, tokens: int, outputs: int) -> binding.Step:
        """Makes room for a step's tokens, and describes it to the kernel."""
        position, left = self.length, tokens
        if len(self._pages) > self._shared:
            last = self._table[len(self._pages) - 1]
            taken = min(left, PAGE_TOKENS - last.count)
            last.count, left = last.count + taken, left - taken
        for start in range(0, left, PAGE_TOKENS):
            self._append(self._backend.new_page(self._is_for_disk), min(PAGE_TOKENS, left - start))
        self.length += tokens
        return binding.Step(self._table, len(self._pages), position, tokens, outputs)

    def rewind(self, length: int) -> None:
        while self.length > length:
            assert len(self._pages) > self._shared
            last = self._table[len(self._pages) - 1]
            dropped = min(last.count, self.length - length)
            last.count, self.length = last.count - dropped, self.length - dropped
            if not last.count:
                self._backend.give_back([self._pages.pop()])

    def close(self) -> None:
        self._backend.give_back(self._pages[self._shared :])
        self._backend.held_tokens -= self._held
        if self in self._backend.waiting:
            self._backend.waiting.remove(self)


@contextlib.contextmanager
def _holding(keys: set[bytes], key: bytes) -> Iterator[None]:
    keys.add(key)
    try:
        yield
    finally:
        keys.remove(key)


def _key(before: bytes, tokens: Sequence[int]) -> bytes:
    return hashlib.sha256(before + b"|" + array.array("i", tokens).tobytes()).digest()


def _pages_for(tokens: int) -> int:
    return -(-tokens // PAGE_TOKENS)
