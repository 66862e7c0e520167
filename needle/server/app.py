"""The routes."""

import base64
import functools
import hashlib
import re
from importlib.metadata import version
from pathlib import Path

from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from needle.errors import Refusal
from needle.server import metrics, openapi, replies
from needle.server.http import exchange, requests
from needle.server.http.gate import Gate, refusal_response
from needle.server.log import Log
from needle.server.openai.routes import OpenAiRoutes
from needle.server.service import Service

PLAYGROUND = Path(__file__).with_name("playground.html")


class Routes:
    def __init__(self, service: Service) -> None:
        self._service, self._settings = service, service.settings
        self.bodies = exchange.BodyReader(service.settings.timeout)
        self.meters = metrics.Metrics(service, openapi.ROUTES)
        self._version = version("needle-server")

    async def complete(self, request: Request) -> Response:
        completion = await self.bodies.read(request, requests.read_completion)
        work = self._service.complete(completion, request.state.arrived)
        reply = replies.reply(request.state.id, await exchange.while_connected(request, work))
        exchange.summarise(request, reply, completion.input, self._settings.log_text)
        return Response(replies.encode(reply), media_type="application/json")

    async def reset(self, request: Request) -> Response:
        self._service.reset(await self.bodies.read(request, requests.read_reset))
        return JSONResponse({})

    async def health(self, request: Request) -> Response:
        supervisor, refusal = self._service.supervisor, {}
        try:
            await supervisor.require_health()
        except Refusal as cause:
            refusal = replies.refusal(request.state.id, cause)
        status = request.state.summary["outcome"] = "unavailable" if refusal else "ok"
        worker = supervisor.worker
        facts = {"status": status, "model": worker.model_name, "device": worker.device}
        facts |= {"engine": worker.engine, "version": self._version}
        return JSONResponse(facts | refusal, 503, {"Retry-After": "2"}) if refusal else JSONResponse(facts)

    async def tools(self, request: Request) -> Response:
        return Response(self._service.supervisor.tools, media_type="application/json")

    async def check(self, request: Request) -> Response:
        return JSONResponse(await self.bodies.read(request, requests.check_tools, is_quick=False))

    async def metrics(self, request: Request) -> Response:
        return Response(await self.meters.render(), media_type=metrics.CONTENT_TYPE)

    async def openapi(self, request: Request) -> Response:
        return JSONResponse(openapi.document(self._version, bool(self._settings.api_key)))

    async def playground(self, request: Request) -> Response:
        page, policy = _playground()
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})


@functools.cache
def _playground() -> tuple[str, str]:
    """The page, and a policy under which only its own script and style can run."""
    page = PLAYGROUND.read_text(encoding="utf-8")
    policy = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for tag, code in re.findall(r"(?s)<(script|style)>(.*?)</\1>", page):
        policy.append(
            f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
        )
    return page, "; ".join(policy)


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
    routes = Routes(service)
    openai = OpenAiRoutes(service, routes.bodies, log)
    table = [
        Route("/complete", routes.complete, methods=["POST"]),
        Route("/v1/chat/completions", openai.chat, methods=["POST"]),
        Route("/reset", routes.reset, methods=["POST"]),
        Route("/check", routes.check, methods=["POST"]),
        Route("/health", routes.health),
        Route("/tools", routes.tools),
        Route("/metrics", routes.metrics),
        Route("/openapi.json", routes.openapi),
        Route("/v1/models", openai.models),
        Route("/v1/models/{name:path}", openai.models),
        Route("/", routes.playground),
    ]
    handled = ExceptionMiddleware(
        Router(table, redirect_slashes=False, default=_not_found), {405: _wrong_method}
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # A route raises its 405, for our handler to answer, only when the scope names an application.
        await handled({**scope, "app": handled}, receive, send)

    return Gate(app, service.settings, log, routes.meters.record)
