"""POST /v1/chat/completions and GET /v1/models."""

import asyncio
import dataclasses
import time
from collections.abc import AsyncIterator
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from needle.errors import Refusal
from needle.protocol import Job
from needle.server import replies
from needle.server.http import exchange
from needle.server.log import Log
from needle.server.openai import response
from needle.server.openai.request import Chat, read_chat
from needle.server.service import Service

# Calls are checked whole, so a stream has nothing to say until the end. Until it starts, an error can
# still have its status; after that, comments keep the connection from looking idle.
STREAM_DELAY_SECONDS, KEEP_ALIVE_SECONDS = 1.0, 5.0
COUNTS = ("prompt_tokens", "cached_tokens", "new_tokens")


class OpenAiRoutes:
    def __init__(self, service: Service, bodies: exchange.BodyReader, log: Log) -> None:
        self._service, self._bodies, self._log = service, bodies, log
        self._started = int(time.time())

    async def models(self, request: Request) -> Response:
        await self._service.supervisor.require_health()
        name = self._service.supervisor.worker.model_name
        model = {"id": name, "object": "model", "created": self._started, "owned_by": "needle"}
        if request.path_params.get("name", name) != name:
            raise Refusal("not_found", f"The only model is {name}.")
        return JSONResponse(model if request.path_params else {"object": "list", "data": [model]})

    async def chat(self, request: Request) -> Response:
        chat = await self._bodies.read(request, read_chat)
        head = response.heading(request.state.id, self._service.supervisor.worker.model_name)
        work = asyncio.create_task(self._complete(request, chat, head))
        if await exchange.wait_while_connected(request, work, STREAM_DELAY_SECONDS if chat.stream else None):
            whole = work.result()
            if not chat.stream:
                return JSONResponse(whole)
        else:
            request.state.summary = {"outcome": "cancelled"}  # unless the work gets to say otherwise
        request.state.cleanup.callback(work.cancel)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._stream(request, chat, head, work), 200, headers, "text/event-stream")

    async def _complete(self, request: Request, chat: Chat, head: dict[str, Any]) -> dict[str, Any]:
        reply, is_extraction = replies.reply(request.state.id, {}), False

        async def attempt(job: Job) -> replies.Reply:
            """The reply to another job, with what was spent before counted in."""
            spent = reply["timings"]
            cap = min(job.max_tokens, self._service.settings.max_tokens) - spent["new_tokens"]
            fields = await self._service.answer(
                dataclasses.replace(job, max_tokens=cap), request.state.arrived
            )
            spent |= fields["timings"] | {key: fields["timings"][key] + spent[key] for key in COUNTS}
            return replies.reply(request.state.id, fields | {"timings": spent})

        if chat.job:
            reply = await attempt(chat.job)
        if chat.job and chat.moved_on and reply["reason"]:
            other = await attempt(dataclasses.replace(chat.job, turns=chat.moved_on))
            reply = other if other["function_calls"] else reply
        if chat.extraction and replies.outcome(reply) in ("none", "respond"):
            reply, is_extraction = await attempt(chat.extraction), True
        job = chat.job or chat.extraction
        assert job
        exchange.summarise(request, reply, job.turns[-1].input, self._service.settings.log_text)
        return response.completion(head, chat, reply, is_extraction)

    async def _stream(
        self, request: Request, chat: Chat, head: dict[str, Any], work: asyncio.Task[dict[str, Any]]
    ) -> AsyncIterator[bytes]:
        yield response.chunk(head, {"role": "assistant"})
        while not (await asyncio.wait([work], timeout=KEEP_ALIVE_SECONDS))[0]:
            yield b": working\n\n"
        try:
            events = b"".join(response.chunks(head, work.result(), chat.stream_usage))
        except Exception as error:
            refusal = exchange.as_refusal(error, request, self._log)
            request.state.summary, events = (
                {"outcome": refusal.code},
                response.event(response.error(refusal)[1]),
            )
        yield events + response.DONE
