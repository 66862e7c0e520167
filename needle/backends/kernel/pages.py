"""The kernel's KV cache: pages of evaluated tokens, which sequences share."""

import collections
import ctypes
import mmap

import cachetools

from needle.backends.kernel.binding import PAGE_TOKENS
from needle.backends.store import Store

SPARE_PAGES = 32
TRIAL_TOKENS = 2048
REMEMBERED_KEYS = 4096


class Page:
    def __init__(self, size: int) -> None:
        flags = mmap.MAP_PRIVATE | getattr(mmap, "MAP_POPULATE", 0)
        self.memory = mmap.mmap(-1, size, flags)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))


class PageCache:
    """Parts of prompts by their keys. Past so many tokens, those used longest ago go.

    Most users' text is never asked for again. So it starts on trial, in a small share of the cache, where it
    can neither fill the memory nor push out tools. Being found, or evaluated a second time, ends the trial.
    """

    def __init__(self, page_bytes: int, tokens: int) -> None:
        self.page_bytes, self._most_pages = page_bytes, tokens // PAGE_TOKENS
        self._parts: collections.OrderedDict[bytes, list[Page]] = collections.OrderedDict()
        self._count = 0
        self._on_trial: dict[bytes, int] = {}  # how many pages each has, oldest first
        self._tried: cachetools.LRUCache[bytes, None] = cachetools.LRUCache(REMEMBERED_KEYS)
        self._spare: list[Page] = []

    def __contains__(self, key: bytes) -> bool:
        return key in self._parts

    def new_page(self, is_for_disk: bool = False) -> Page:
        """A used page still has some request's tokens in its free slots, and those must stay off the disk."""
        return self._spare.pop() if self._spare and not is_for_disk else Page(self.page_bytes)

    def give_back(self, pages: list[Page]) -> None:
        self._spare += pages[: SPARE_PAGES - len(self._spare)]

    def find(self, key: bytes) -> list[Page] | None:
        if key in self._parts:
            self._parts.move_to_end(key)
            self._on_trial.pop(key, None)
        return self._parts.get(key)

    def keep(self, key: bytes, pages: list[Page]) -> None:
        self._count += len(pages) - len(self._parts.pop(key, ()))
        self._parts[key] = pages
        while self._count > self._most_pages:
            self._drop(next(iter(self._parts)))

    def keep_on_trial(self, key: bytes, pages: list[Page], prompt_pages: int) -> None:
        """The share stretches to the prompt that the part is of, which so never pushes out its own start."""
        if key not in self._tried and key not in self._parts:
            self._tried[key], self._on_trial[key] = None, len(pages)
        self.keep(key, pages)
        while sum(self._on_trial.values()) > max(pages_for(TRIAL_TOKENS), prompt_pages):
            self._drop(next(iter(self._on_trial)))

    def _drop(self, key: bytes) -> None:
        self._count -= len(self._parts.pop(key))
        self._on_trial.pop(key, None)

    def load(self, store: Store, key: bytes, tokens: int) -> list[Page] | None:
        data, size = store.get(key), self.page_bytes
        if data is None or len(data) != pages_for(tokens) * size:
            return None
        pages = [self.new_page() for _ in range(pages_for(tokens))]
        for index, page in enumerate(pages):
            page.memory[:] = data[index * size : (index + 1) * size]
        return pages


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE_TOKENS)
