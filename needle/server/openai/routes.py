"""OpenAI's routes, and the one path that takes a request to its reply or its stream."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Literal

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from needle.errors import Refusal
from needle.server.http import exchange
from needle.server.http.openapi import Endpoint
from needle.server.http.responses import json_response, openai_error
from needle.server.log import Log
from needle.server.openai import answers
from needle.server.openai.answers import Answer
from needle.server.openai.chat import Chat, ChatBody, ChatCompletion
from needle.server.openai.items import Store
from needle.server.openai.messages import own_questions
from needle.server.openai.plans import Plan
from needle.server.openai.responses import Responder, ResponseObject, ResponsesBody
from needle.server.service import Service

# Calls are checked whole, so a stream has nothing to say until the end. Until it starts, an error can
# still have its status; after that, comments keep the connection from looking idle.
STREAM_DELAY_SECONDS, KEEP_ALIVE_SECONDS = 1.0, 5.0
EVENT_STREAM = "text/event-stream"


class Model(msgspec.Struct):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(msgspec.Struct):
    object: Literal["list"]
    data: list[Model]


class OpenAiRoutes:
    def __init__(self, service: Service, bodies: exchange.BodyReader, log: Log) -> None:
        self._service, self._bodies, self._log = service, bodies, log
        self._started, self._store = int(time.time()), Store()
        self._questions = own_questions(service.supervisor.tools.encode())
        self.endpoints = [
            Endpoint("/v1/chat/completions", self.chat, ChatCompletion, ChatBody, media_type=EVENT_STREAM),
            Endpoint("/v1/responses", self.respond, ResponseObject, ResponsesBody, media_type=EVENT_STREAM),
            Endpoint("/v1/models", self.models, Models),
            Endpoint("/v1/models/{name}", self.model, Model),
        ]

    async def models(self, request: Request) -> Response:
        """The one model, while the engine works."""
        return json_response(Models("list", [await self._model()]))

    async def model(self, request: Request) -> Response:
        """The one model, by its name."""
        if (model := await self._model()).id != request.path_params["name"]:
            raise Refusal("not_found", f"The only model is {model.id}.")
        return json_response(model)

    async def _model(self) -> Model:
        await self._service.supervisor.require_health()
        return Model(self._service.supervisor.worker.model_name, "model", self._started, "needle")

    async def chat(self, request: Request) -> Response:
        """OpenAI's chat completions."""
        model = self._service.supervisor.worker.model_name
        asked = await self._bodies.read(
            request, lambda body: Chat(body, model, request.state.id, self._questions)
        )
        return await self._reply(request, asked)

    async def respond(self, request: Request) -> Response:
        """OpenAI's responses."""
        model = self._service.supervisor.worker.model_name
        asked = await self._bodies.read(
            request, lambda body: Responder(body, model, self._store, self._questions)
        )
        return await self._reply(request, asked)

    async def _reply(self, request: Request, asked: Chat | Responder) -> Response:
        work = asyncio.create_task(self._answer(request, asked.plan))
        if await exchange.wait_while_connected(request, work, STREAM_DELAY_SECONDS if asked.stream else None):
            answer = work.result()
            if not asked.stream:
                return json_response(asked.whole(answer))
        else:
            request.state.summary = {"outcome": "cancelled"}  # unless the work gets to say otherwise
        request.state.cleanup.callback(work.cancel)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._stream(request, asked, work), 200, headers, EVENT_STREAM)

    async def _answer(self, request: Request, plan: Plan) -> Answer:
        answer = await answers.answer(self._service, plan, request.state.id, request.state.arrived)
        job = plan.job or plan.last_job
        assert job
        exchange.summarise(request, answer.reply, job.turns[-1].input, self._service.settings.log_text)
        return answer

    async def _stream(
        self, request: Request, asked: Chat | Responder, work: asyncio.Task[Answer]
    ) -> AsyncIterator[bytes]:
        yield b"".join(asked.opening())
        while not (await asyncio.wait([work], timeout=KEEP_ALIVE_SECONDS))[0]:
            yield b": working\n\n"
        try:
            events = b"".join(asked.closing(work.result()))
        except Exception as error:
            refusal = exchange.as_refusal(error, request, self._log)
            request.state.summary = {"outcome": refusal.code}
            events = b"".join(asked.failure(openai_error(refusal)[0]))
        yield events
