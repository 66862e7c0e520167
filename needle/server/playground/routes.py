"""The page, and the two things that it cannot work out itself: what tools take, and if a case is valid."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from needle import strictjson
from needle.cases import read_case
from needle.errors import InputError, Refusal
from needle.server.http.exchange import BodyReader
from needle.server.http.openapi import Endpoint
from needle.server.http.responses import json_response
from needle.server.playground.page import assemble
from needle.server.requests import Tools
from needle.server.service import Service
from needle.tools import patterns
from needle.tools.shapes import Shape
from needle.tools.toolset import compile_text


class PlaygroundRoutes:
    def __init__(self, service: Service, bodies: BodyReader) -> None:
        self._supervisor, self._bodies = service.supervisor, bodies
        self.endpoints = [
            Endpoint("/", self.page, media_type="text/html"),
            Endpoint("/playground/outline", self.outline, list, Tools, needs_body=False),
            Endpoint("/playground/case", self.case, dict, dict),
        ]

    async def page(self, request: Request) -> Response:
        """The playground."""
        page, policy = assemble()
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})

    async def outline(self, request: Request) -> Response:
        """For the playground: these tools in brief, or with no body the server's."""

        def outline(text: str) -> list[dict[str, Any]]:
            toolset = compile_text(text or self._supervisor.tools, "tools")
            return [
                {"name": tool.name, "description": tool.description, "parameters": _parameters(tool.shape)}
                for tool in toolset.tools.values()
            ]

        return await self._answer(request, outline)

    async def case(self, request: Request) -> Response:
        """For the playground: check a line of a case file, as `--eval` and `--finetune` do."""

        def check(line: str) -> dict[str, Any]:
            served = compile_text(self._supervisor.tools, "tools")
            with patterns.time_limit():
                read_case(line, "case", 1, served, notes=[])
            return {}

        return await self._answer(request, check)

    async def _answer(self, request: Request, work: Callable[[str], Any]) -> Response:
        def parse(body: bytes) -> Any:
            try:
                return work(strictjson.decode(body, "body"))
            except (InputError, TimeoutError) as error:
                raise Refusal("bad_request", str(error)) from error

        return json_response(await self._bodies.read(request, parse, is_quick=False))


def _parameters(shape: Shape) -> list[dict[str, Any]]:
    return [
        {"name": name, "required": name in shape.required, "types": _types(field), "choices": field.choices}
        for name, field in (shape.fields or {}).items()
    ]


def _types(shape: Shape) -> list[str]:
    others = {"array": shape.items, "object": shape.fields is not None, "any": shape.anything}
    return [*shape.scalars, *(name for name, is_taken in others.items() if is_taken)]
