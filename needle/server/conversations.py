"""What is remembered between requests. It lives in the server process, so it outlasts a worker."""

import asyncio
import collections
import contextlib
import json
import secrets
import threading
import time
from collections.abc import AsyncIterator, MutableMapping
from dataclasses import dataclass, field

import cachetools

from needle import history, limits
from needle.errors import Refusal
from needle.protocol import Turn

ENTRY_BYTES = 512  # what an entry takes beside its text


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)
    reply_id: str | None = None  # of the reply to the last turn
    scope: str = field(default_factory=secrets.token_hex)  # under which the worker caches its turns

    @property
    def awaits_results(self) -> bool:
        return bool(self.turns and self.turns[-1].calls and not self.turns[-1].withheld)

    def remember(self, turns: list[Turn], reply_id: str | None = None) -> int:
        """Keeps the newest turns, within the limits, and says how many were dropped."""

        def fits(start: int) -> bool:
            is_few = len(turns) - start <= limits.SESSION_TURNS
            return is_few and len(_as_json(turns[start:])) <= limits.SESSION_CHARACTERS

        start = history.first_kept(turns, fits)
        self.turns, self.reply_id = turns[start:], reply_id
        return start


@dataclass
class Session(Conversation):
    used_at: float = 0.0
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Sessions:
    """Conversations by the name that their client gave them. That of `--stateful` has none."""

    def __init__(self) -> None:
        self._sessions: collections.OrderedDict[str | None, Session] = collections.OrderedDict()

    @contextlib.asynccontextmanager
    async def open(self, key: str | None) -> AsyncIterator[Conversation]:
        """Holds a conversation for one request; the others of its session wait their turn."""
        if key not in self._sessions:
            self._make_room()
        session = self._sessions.setdefault(key, Session())
        self._sessions.move_to_end(key)
        session.used_at = time.monotonic()
        session.users += 1
        try:
            async with session.lock:
                yield session
        finally:
            session.users -= 1
            if not (session.users or session.turns) and self._sessions.get(key) is session:
                self.forget(key)

    def forget(self, key: str | None) -> None:
        self._sessions.pop(key, None)

    def _make_room(self) -> None:
        if len(self._sessions) >= limits.SESSIONS:
            key, oldest = next(iter(self._sessions.items()))
            wait = oldest.used_at + limits.SESSION_IDLE_SECONDS - time.monotonic()
            if wait > 0:
                sentence = f"All {limits.SESSIONS:,} sessions are in use; end finished ones with POST /reset."
                raise Refusal("overloaded", sentence, retry_after=int(wait) + 1)
            self.forget(key)


class Kept:
    """Values by an unguessable id, within a size and a time. Those used longest ago make room."""

    def __init__(self, size: int, seconds: float) -> None:
        self._lock = threading.Lock()  # large bodies are read on another thread
        self._values: MutableMapping[str, bytes] = cachetools.TTLCache(
            size, seconds, getsizeof=lambda value: len(value) + ENTRY_BYTES
        )

    def put(self, key: str, value: bytes) -> None:
        with self._lock, contextlib.suppress(ValueError):  # it is larger than all the room there is
            self._values[key] = value

    def get(self, key: str) -> bytes | None:
        with self._lock:
            return self._values.get(key)


class Exchanges:
    """Requests without a session whose calls await results, by the id of their reply."""

    def __init__(self) -> None:
        self._kept = Kept(limits.KEPT_REPLY_BYTES, limits.KEPT_REPLY_SECONDS)

    def keep(self, conversation: Conversation) -> None:
        if conversation.reply_id and conversation.awaits_results:
            self._kept.put(
                conversation.reply_id, _as_json([conversation.scope, *conversation.turns]).encode()
            )

    def find(self, reply_id: str) -> Conversation:
        if kept := self._kept.get(reply_id):
            scope, *turns = json.loads(kept)
            return Conversation([Turn(**turn) for turn in turns], reply_id, scope)
        sentence = (
            'No reply with that "request_id" awaits results here: it had no calls, belongs to a "session" or '
            "to another replica, or is no longer kept. Send the request again."
        )
        raise Refusal("bad_request", sentence)


def _as_json(value: object) -> str:
    return json.dumps(value, default=vars, ensure_ascii=False)
