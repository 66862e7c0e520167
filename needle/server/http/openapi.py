"""The description at GET /openapi.json, made from the routes' own models."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from needle.errors import STATUS
from needle.protocol import Timings
from needle.server.http.responses import OpenAiError
from needle.server.replies import Reply

Schema = dict[str, Any]
REFUSALS = sorted({status for status in STATUS.values() if status not in (200, 499)})
TEXT = {"type": "string"}


@dataclass(frozen=True)
class Endpoint:
    path: str
    handler: Callable[[Request], Awaitable[Response]]  # its docstring is the summary
    reply: Any = None  # the model of its JSON
    body: Any = None
    needs_body: bool = True
    media_type: str | None = None  # of what it gives beside JSON, or in its place

    @property
    def method(self) -> str:
        return "POST" if self.body else "GET"


def document(endpoints: list[Endpoint], version: str, has_key: bool) -> Schema:
    models = [
        Reply,
        OpenAiError,
        *(model for each in endpoints for model in (each.reply, each.body) if model),
    ]
    references, components = msgspec.json.schema_components(
        models, ref_template="#/components/schemas/{name}"
    )
    components[Timings.__name__]["required"] = list(vars(Timings()))
    schemas, paths = dict(zip(models, references, strict=True)), dict[str, Schema]()
    for each in endpoints:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "needle", "version": version},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"key": []}] if has_key else [],
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, Schema]) -> Schema:
    summary, path = endpoint.handler.__doc__, endpoint.path
    content = _json(schemas[endpoint.reply]) if endpoint.reply else {}
    content |= {endpoint.media_type: {"schema": TEXT}} if endpoint.media_type else {}
    refusal = {
        "description": "A refusal.",
        "content": _json(schemas[OpenAiError if "/v1/" in path else Reply]),
    }
    responses = {"200": {"description": summary, "content": content}} | dict.fromkeys(
        map(str, REFUSALS), refusal
    )
    operation: Schema = {"summary": summary, "responses": responses}
    if endpoint.body:
        operation["requestBody"] = {"required": endpoint.needs_body, "content": _json(schemas[endpoint.body])}
    if name := path.partition("{")[2].removesuffix("}"):
        operation["parameters"] = [{"name": name, "in": "path", "required": True, "schema": TEXT}]
    if path == "/health":
        responses["503"] = refusal | {"content": _json({"allOf": [schemas[endpoint.reply], schemas[Reply]]})}
        operation["security"] = []
    return operation


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
