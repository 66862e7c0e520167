"""Conversations. They live in the server process, so they outlast a worker."""

import asyncio
import collections
import contextlib
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from needle import limits
from needle.errors import Refusal
from needle.protocol import Turn


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)
    used_at: float = 0.0
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def awaits_results(self) -> bool:
        return bool(self.turns and self.turns[-1].calls and not self.turns[-1].withheld)

    def remember(self, turns: list[Turn]) -> int:
        """Keeps the newest turns that the limits allow, and says how many were dropped."""
        if len(turns) == 1:
            self.turns = turns
            return 0
        sizes = [len(json.dumps(vars(turn), ensure_ascii=False)) for turn in turns]
        starts = [index for index, turn in enumerate(turns) if turn.results is None]

        def fits(start: int) -> bool:
            return (
                len(turns) - start <= limits.SESSION_TURNS and sum(sizes[start:]) <= limits.SESSION_CHARACTERS
            )

        # The latest request always stays with its results; the context bounds those.
        start = next(filter(fits, starts), starts[-1])
        self.turns = turns[start:]
        return start


class Sessions:
    def __init__(self) -> None:
        self._conversations: collections.OrderedDict[str | None, Conversation] = collections.OrderedDict()

    @contextlib.asynccontextmanager
    async def open(self, key: str | None) -> AsyncIterator[Conversation]:
        """Holds a conversation for one request; the others of its session wait their turn."""
        if key not in self._conversations:
            self._make_room()
        conversation = self._conversations.setdefault(key, Conversation())
        self._conversations.move_to_end(key)
        conversation.used_at = time.monotonic()
        conversation.users += 1
        try:
            async with conversation.lock:
                yield conversation
        finally:
            conversation.users -= 1
            if (
                not (conversation.users or conversation.turns)
                and self._conversations.get(key) is conversation
            ):
                self.forget(key)

    def forget(self, key: str | None) -> None:
        self._conversations.pop(key, None)

    def _make_room(self) -> None:
        if len(self._conversations) >= limits.SESSIONS:
            key, oldest = next(iter(self._conversations.items()))
            wait = oldest.used_at + limits.SESSION_IDLE_SECONDS - time.monotonic()
            if wait > 0:
                sentence = f"All {limits.SESSIONS:,} sessions are in use; end finished ones with POST /reset."
                raise Refusal("overloaded", sentence, retry_after=int(wait) + 1)
            self.forget(key)
