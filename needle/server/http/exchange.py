"""What the routes share: reading a body, watching for a disconnect, and noting how a request ended."""

import asyncio
import concurrent.futures
import traceback
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from needle import limits
from needle.errors import Refusal
from needle.server import replies
from needle.server.log import Log

INLINE_BYTES = 16_384
Body = TypeVar("Body")


class BodyReader:
    def __init__(self, timeout: float) -> None:
        self._seconds = min(limits.SEND_SECONDS, timeout)
        self._parser = concurrent.futures.ThreadPoolExecutor(1)  # so that large bodies do not hold up others

    async def read(self, request: Request, parse: Callable[[bytes], Body], is_quick: bool = True) -> Body:
        """`is_quick` if parsing a small body takes no time to speak of."""
        if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise _too_large()
        body, has_arrived = bytearray(), False
        try:
            async with asyncio.timeout(self._seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limits.BODY_BYTES:
                        raise _too_large()
                if is_quick and len(body) <= INLINE_BYTES:
                    return parse(bytes(body))
                has_arrived = True
                return await asyncio.get_running_loop().run_in_executor(self._parser, parse, bytes(body))
        except TimeoutError as error:
            if has_arrived:
                raise Refusal("overloaded", "Too many large bodies are waiting to be read.", 1) from error
            sentence = f"The body did not arrive within {self._seconds:g} s."
            raise Refusal("request_timeout", sentence) from error


def _too_large() -> Refusal:
    return Refusal("input_too_long", f"The body is larger than the limit of {limits.BODY_BYTES:,} bytes.")


async def while_connected(request: Request, work: Awaitable[Body]) -> Body:
    """Does the work in this task, which is quicker than in its own. It is cancelled if the client leaves."""
    task = asyncio.current_task()
    assert task

    async def watch() -> None:
        await request.receive()
        task.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await work
    except asyncio.CancelledError:
        if watcher.done() and not task.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


async def wait_while_connected(
    request: Request, work: asyncio.Task[Any], seconds: float | None = None
) -> bool:
    """Whether the work was done within `seconds`. If the client leaves first, it is cancelled."""
    disconnect = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([work, disconnect], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if disconnect.done() and not work.done():
            raise ClientDisconnect
    except BaseException:
        work.cancel()
        raise
    finally:
        disconnect.cancel()
    return work.done()


def summarise(request: Request, reply: replies.Reply, text: str, with_text: bool) -> None:
    """Notes what the log and the metrics are to say of this request."""
    request.state.summary = {"outcome": reply.summary, **vars(reply.timings)}
    if reply.answered_by != "needle":
        request.state.summary["answered_by"] = reply.answered_by
    if with_text:
        request.state.summary |= {"input": text, "calls": reply.function_calls}


def as_refusal(error: Exception, request: Request, log: Log) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ClientDisconnect):
        return Refusal("cancelled", "The client disconnected.")
    # The exception's own message may quote users' text, which is not to be logged.
    where = "".join(traceback.format_tb(error.__traceback__)[-5:])
    log.event("error", id=request.state.id, type=type(error).__name__, where=where)
    return Refusal("internal", f"needle failed ({type(error).__name__}); its log has the details.")
