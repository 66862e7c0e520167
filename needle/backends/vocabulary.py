"""Turns text into tokens so that no control or marker token can come from users' text."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Protocol

import llguidance

# Cuts a marker's spelling in two. A lone surrogate cannot occur in text that was valid UTF-8.
BREAK = "\ud800"
COMMON_TOKENS = 1500


class Pieces(Protocol):
    """The bytes of each token."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[bytes]: ...

    def __getitem__(self, token: int, /) -> bytes: ...


class Vocabulary:
    def __init__(
        self, pieces: Pieces, markers: set[int], ends: list[int], tokenize: Callable[[bytes], list[int]]
    ) -> None:
        """`markers` are the control and user-defined tokens, and `ends` those that end a reply."""
        self.pieces, self.ends = pieces, ends
        self._tokenize = tokenize
        spellings = {pieces[token].decode(errors="replace"): token for token in markers}
        # Some vocabularies define runs of blanks, or single characters, as tokens of their own.
        self.markers = {text: token for text, token in spellings.items() if len(text.strip()) > 1}
        longest_first = sorted(self.markers, key=len, reverse=True)
        self._spelling = re.compile("(" + ("|".join(map(re.escape, longest_first)) or "(?!)") + ")")
        # SentencePiece puts a space before whatever it is given. A leading line break absorbs it.
        self._lead = len(tokenize(b"\n")) if pieces[tokenize(b"a")[0]].startswith(b" ") else 0

    def defuse(self, text: str) -> str:
        """Prepares users' text for a template whose result will go through `marked`."""
        while (defused := self._spelling.sub(lambda match: match[0][0] + BREAK + match[0][1:], text)) != text:
            text = defused
        return text

    def plain(self, text: str) -> list[int]:
        if BREAK in text or self._spelling.search(text):
            return self.marked(self.defuse(text))
        return self._run(text) if text else []

    def split(self, text: str) -> list[str]:
        """Text and marker spellings by turns, text first."""
        return self._spelling.split(text)

    def marked(self, text: str) -> list[int]:
        """Tokenises our own text, in which a marker's spelling means the marker."""
        tokens: list[int] = []
        for index, part in enumerate(self.split(text)):
            if index % 2:
                tokens.append(self.markers[part])
                continue
            for run in filter(None, part.split(BREAK)):
                tokens += self._run(run)
        return tokens

    def _run(self, text: str) -> list[int]:
        return self._tokenize(b"\n" * bool(self._lead) + text.encode())[self._lead :]

    @functools.cached_property
    def common_words(self) -> frozenset[str]:
        """Byte-pair encoding numbers the commonest pieces first."""
        words = (
            piece[1:] for piece in itertools.islice(self.pieces, COMMON_TOKENS) if piece.startswith(b" ")
        )
        return frozenset(word.decode() for word in words if word.islower() and word.isalpha())

    @functools.cached_property
    def guidance(self) -> llguidance.LLTokenizer:
        """The same vocabulary for llguidance, which knows a marker by a leading 0xFF."""
        tokens = _MarkedPieces(self.pieces, {*self.markers.values(), *self.ends})
        plain = functools.lru_cache(1024)(self.plain)  # it is asked for the same forced text again and again
        source = _Source(tokens=tokens, eos_token_id=self.ends[0], bos_token_id=None, plain=plain)
        wrapper = llguidance.TokenizerWrapper(source)
        # Slices would make masks quicker, at 6 MiB each, but most tokens are chosen without a mask.
        return llguidance.LLTokenizer(wrapper, eos_token=self.ends, slices=[])


class _MarkedPieces:
    """Not a list, which would leave the heap full of holes."""

    def __init__(self, pieces: Pieces, markers: set[int]) -> None:
        self._pieces, self._markers = pieces, markers

    def __len__(self) -> int:
        return len(self._pieces)

    def __getitem__(self, token: int) -> bytes:
        return b"\xff" * (token in self._markers) + self._pieces[token]


class _Source(SimpleNamespace):
    """The object that llguidance's wrapper expects."""

    def __call__(self, text: bytes) -> list[int]:
        tokens: list[int] = self.plain(text.decode())
        return tokens
