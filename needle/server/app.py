"""needle's own routes, and the table of all routes."""

from importlib.metadata import version
from typing import Literal

import msgspec
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from needle import costs, strictjson
from needle.errors import InputError, Refusal
from needle.server import metrics, replies, requests
from needle.server.http import exchange, openapi
from needle.server.http.gate import Gate
from needle.server.http.openapi import Endpoint
from needle.server.http.responses import json_response, refusal_response
from needle.server.log import Log
from needle.server.openai.routes import OpenAiRoutes
from needle.server.playground.routes import PlaygroundRoutes
from needle.server.service import Service
from needle.tools.toolset import compile_text


class Health(msgspec.Struct):
    status: Literal["ok", "unavailable"]
    model: str
    device: str
    engine: str
    instruction_set: str | None
    version: str


class Checked(msgspec.Struct):
    tools: int
    warnings: list[str]
    cost: costs.Cost


class Routes:
    def __init__(self, service: Service, log: Log) -> None:
        self._service, self._settings = service, service.settings
        self._bodies = exchange.BodyReader(service.settings.timeout)
        self._version = version("needle-server")
        self.endpoints = [
            Endpoint("/complete", self.complete, replies.Reply, requests.CompleteBody),
            *OpenAiRoutes(service, self._bodies, log).endpoints,
            Endpoint("/reset", self.reset, dict, requests.ResetBody, needs_body=False),
            Endpoint("/check", self.check, Checked, requests.Tools),
            Endpoint("/health", self.health, Health),
            Endpoint("/tools", self.tools, requests.Tools),
            Endpoint("/metrics", self.metrics, media_type="text/plain"),
            Endpoint("/openapi.json", self.openapi, dict),
            *PlaygroundRoutes(service, self._bodies).endpoints,
        ]
        self.meters = metrics.Metrics(service, {endpoint.path for endpoint in self.endpoints})

    async def complete(self, request: Request) -> Response:
        """The calls that a text asks for."""
        completion = await self._bodies.read(request, requests.read_completion)
        work = self._service.complete(completion, request.state.id, request.state.arrived)
        reply = await exchange.while_connected(request, work)
        exchange.summarise(request, reply, completion.input, self._settings.log_text)
        return json_response(reply)

    async def reset(self, request: Request) -> Response:
        """Forget a conversation."""
        self._service.reset(await self._bodies.read(request, requests.read_reset))
        return json_response({})

    async def health(self, request: Request) -> Response:
        """Whether the engine can complete a request."""
        supervisor, refusal = self._service.supervisor, None
        try:
            await supervisor.require_health()
        except Refusal as cause:
            refusal = replies.refusal(request.state.id, cause)
        worker = supervisor.worker
        health = Health(
            "unavailable" if refusal else "ok",
            worker.model_name,
            worker.device or "",
            worker.engine,
            worker.instruction_set,
            self._version,
        )
        request.state.summary["outcome"] = health.status
        if refusal:
            both = msgspec.structs.asdict(health) | msgspec.structs.asdict(refusal)
            return json_response(both, 503, {"Retry-After": "2"})
        return json_response(health)

    async def tools(self, request: Request) -> Response:
        """The server's tools, as they were given."""
        return Response(self._service.supervisor.tools, media_type="application/json")

    async def check(self, request: Request) -> Response:
        """Check a tools document, and say what it will cost."""
        return json_response(await self._bodies.read(request, self._check_tools, is_quick=False))

    def _check_tools(self, body: bytes) -> Checked:
        """What `--check` would say, but for the size of the grammar."""
        try:
            tools = compile_text(strictjson.decode(body, "tools"), "tools")
        except InputError as error:
            raise Refusal("bad_request", str(error)) from error
        cost, _, warnings = costs.assess(tools, self._settings)
        return Checked(len(tools.tools), tools.warnings[:20] + warnings[:20], cost)

    async def metrics(self, request: Request) -> Response:
        """Prometheus metrics."""
        return Response(await self.meters.render(), media_type=metrics.CONTENT_TYPE)

    async def openapi(self, request: Request) -> Response:
        """This description."""
        return json_response(openapi.document(self.endpoints, self._version, bool(self._settings.api_key)))


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise Refusal(
        "not_found", "No such route. POST /complete takes requests; GET /openapi.json lists the rest."
    )


async def _wrong_method(request: Request, error: Exception) -> Response:
    allowed = getattr(error, "headers", {})["Allow"]
    request.state.summary = {"outcome": "method_not_allowed"}
    refusal = Refusal("method_not_allowed", f"This route takes {allowed}.")
    response = refusal_response(request.state.id, refusal, request.scope["path"])
    response.headers["Allow"] = allowed
    return response


def create_app(service: Service, log: Log) -> ASGIApp:
    routes = Routes(service, log)
    table = [
        Route(each.path.replace("}", ":path}"), each.handler, methods=[each.method])
        for each in routes.endpoints
    ]
    handled = ExceptionMiddleware(
        Router(table, redirect_slashes=False, default=_not_found), {405: _wrong_method}
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # A route raises its 405, for our handler to answer, only when the scope names an application.
        await handled({**scope, "app": handled}, receive, send)

    return Gate(app, service.settings, log, routes.meters.record)
