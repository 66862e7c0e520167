"""POST /v1/chat/completions and GET /v1/models."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from needle.errors import Refusal
from needle.protocol import Outcome, Verdict
from needle.server import replies
from needle.server.http import exchange
from needle.server.http.openapi import Endpoint
from needle.server.http.responses import json_response, openai_error
from needle.server.log import Log
from needle.server.openai import response
from needle.server.openai.request import Chat, ChatBody, read_chat
from needle.server.openai.response import ChatCompletion
from needle.server.service import Service

# Calls are checked whole, so a stream has nothing to say until the end. Until it starts, an error can
# still have its status; after that, comments keep the connection from looking idle.
STREAM_DELAY_SECONDS, KEEP_ALIVE_SECONDS = 1.0, 5.0
EVENT_STREAM = "text/event-stream"


class OpenAiRoutes:
    def __init__(self, service: Service, bodies: exchange.BodyReader, log: Log) -> None:
        self._service, self._bodies, self._log = service, bodies, log
        self._started = int(time.time())
        self.endpoints = [
            Endpoint("/v1/chat/completions", self.chat, ChatCompletion, ChatBody, media_type=EVENT_STREAM),
            Endpoint("/v1/models", self.models, response.Models),
            Endpoint("/v1/models/{name}", self.model, response.Model),
        ]

    async def models(self, request: Request) -> Response:
        """The one model, while the engine works."""
        return json_response(response.Models("list", [await self._model()]))

    async def model(self, request: Request) -> Response:
        """The one model, by its name."""
        if (model := await self._model()).id != request.path_params["name"]:
            raise Refusal("not_found", f"The only model is {model.id}.")
        return json_response(model)

    async def _model(self) -> response.Model:
        await self._service.supervisor.require_health()
        return response.Model(self._service.supervisor.worker.model_name, "model", self._started, "needle")

    async def chat(self, request: Request) -> Response:
        """OpenAI's chat completions."""
        chat = await self._bodies.read(request, read_chat)
        head = response.heading(request.state.id, self._service.supervisor.worker.model_name)
        work = asyncio.create_task(self._complete(request, chat, head))
        if await exchange.wait_while_connected(request, work, STREAM_DELAY_SECONDS if chat.stream else None):
            whole = work.result()
            if not chat.stream:
                return json_response(whole)
        else:
            request.state.summary = {"outcome": "cancelled"}  # unless the work gets to say otherwise
        request.state.cleanup.callback(work.cancel)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._stream(request, chat, head, work), 200, headers, EVENT_STREAM)

    async def _complete(self, request: Request, chat: Chat, head: dict[str, Any]) -> ChatCompletion:
        outcome, arrived = Outcome(Verdict()), request.state.arrived
        if chat.job:
            outcome = await self._service.answer(chat.job, arrived, outcome.timings)
        if chat.job and chat.moved_on and outcome.verdict.turn.withheld:
            other = await self._service.answer(
                replace(chat.job, turns=chat.moved_on), arrived, outcome.timings
            )
            outcome = other if other.verdict.calls else replace(outcome, timings=other.timings)
        verdict = outcome.verdict
        extraction = None if verdict.calls or verdict.turn.withheld or verdict.error else chat.extraction
        if extraction:
            outcome = await self._service.answer(extraction, arrived, outcome.timings)
        reply, job = replies.build(request.state.id, outcome), chat.job or chat.extraction
        assert job
        exchange.summarise(request, reply, job.turns[-1].input, self._service.settings.log_text)
        return response.completion(head, chat, reply, is_extraction=bool(extraction))

    async def _stream(
        self, request: Request, chat: Chat, head: dict[str, Any], work: asyncio.Task[ChatCompletion]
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
                response.event(openai_error(refusal)[0]),
            )
        yield events + response.DONE
