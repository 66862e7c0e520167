"""The description at GET /openapi.json. The tests hold it against real replies."""

from typing import Any

from needle import limits
from needle.errors import STATUS
from needle.server.replies import TIMINGS

Schema = dict[str, Any]
TEXT, NUMBER, WHOLE, FLAG, OBJECT = (
    {"type": kind} for kind in ("string", "number", "integer", "boolean", "object")
)
REFUSALS = sorted({status for status in STATUS.values() if status not in (200, 499)})


def _record(optional: Schema | None = None, /, **required: Schema) -> Schema:
    return OBJECT | {"properties": required | (optional or {}), "required": list(required)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _nullable(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _options(**fields: Schema) -> Schema:
    return {name: _nullable(schema) for name, schema in fields.items()}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


SESSION = TEXT | {"minLength": 1, "maxLength": limits.SESSION_ID_CHARACTERS}
CAP = WHOLE | {"minimum": 1}
TOOLS = {"type": ["array", "object"], "description": "Tools in any layout that a tools file may have."}
DETAILS: dict[str, Schema] = {
    "confidence": NUMBER | {"minimum": 0, "maximum": 1},
    "reason": {"enum": ["missing", "invalid", "ungrounded", "negated", None]},
    "suppressed_calls": _list(_ref("Call")),
    "validation": _record(
        dict.fromkeys(["missing", "invalid", "negated"], _list(TEXT)), ungrounded=_list(TEXT), negation=FLAG
    ),
    "reasoning": TEXT,
    "timings": _record(**{name: NUMBER if name.endswith("_ms") else WHOLE for name in TIMINGS}),
    "warnings": _list(TEXT),
}
TOOL_CALL = _record(id=TEXT, type={"const": "function"}, function=_record(name=TEXT, arguments=TEXT))
SCHEMAS = {
    "Call": _record(name=TEXT, arguments=OBJECT),
    "Completion": _record(
        _options(input=TEXT, tools=TOOLS, system=TEXT, session=SESSION, results={}, max_tokens=CAP)
        | _options(timeout=NUMBER | {"exclusiveMinimum": 0})
    )
    | {"anyOf": [{"required": ["input"]}, {"required": ["results"]}]},
    "Reply": _record(
        type={"enum": ["call", "respond", "refuse"]},
        success=FLAG,
        error=_nullable(TEXT),
        error_code={"enum": [*STATUS, None]},
        function_calls=_list(_ref("Call")),
        message=_nullable(TEXT),
        request_id=TEXT,
        session=_nullable(_record(new=FLAG, dropped_turns=WHOLE)),
        **dict.fromkeys(["prefill_tps", "decode_tps", "peak_ram_mb"], NUMBER),
        **DETAILS,
    ),
    "Health": _record(
        status={"enum": ["ok", "unavailable"]}, model=TEXT, device=TEXT, engine=TEXT, version=TEXT
    ),
    "Chat": _record(
        _options(model=TEXT, tools=_list(OBJECT), parallel_tool_calls=FLAG, response_format=OBJECT)
        | _options(tool_choice={"anyOf": [{"enum": ["auto", "none", "required"]}, OBJECT]})
        | _options(max_tokens=CAP, max_completion_tokens=CAP, stream=FLAG, stream_options=OBJECT),
        messages=_list(_record(role={"enum": ["system", "developer", "user", "assistant", "tool"]})),
    ),
    "ChatCompletion": _record(
        id=TEXT,
        object={"const": "chat.completion"},
        created=WHOLE,
        model=TEXT,
        choices=_list(
            _record(
                index=WHOLE,
                finish_reason={"enum": ["stop", "tool_calls", "length"]},
                logprobs={"type": "null"},
                message=_record(
                    {"tool_calls": _list(TOOL_CALL)}, role=TEXT, **_options(content=TEXT, refusal=TEXT)
                ),
            )
        ),
        usage=_record(
            **dict.fromkeys(["prompt_tokens", "completion_tokens", "total_tokens"], WHOLE),
            prompt_tokens_details=_record(cached_tokens=WHOLE),
        ),
        needle=_record(**DETAILS),
    ),
    "Model": _record(id=TEXT, object={"const": "model"}, created=WHOLE, owned_by=TEXT),
    "OpenAiError": _record(error=_record(message=TEXT, type=TEXT, param=_nullable(TEXT), code=TEXT)),
}
MODELS = _record(object={"const": "list"}, data=_list(_ref("Model")))
# Each route's purpose, its body if it takes one, and its reply: a schema, or else a media type.
ROUTES: dict[str, tuple[str, Schema | None, Schema | str]] = {
    "/complete": ("The calls that a text asks for.", _ref("Completion"), _ref("Reply")),
    "/reset": ("Forget a conversation.", _record(_options(session=SESSION)), OBJECT),
    "/health": ("Whether the engine can complete a request.", None, _ref("Health")),
    "/tools": ("The server's tools, as they were given.", None, TOOLS),
    "/check": ("Check a tools document.", TOOLS, _record(tools=WHOLE, warnings=_list(TEXT))),
    "/metrics": ("Prometheus metrics.", None, "text/plain"),
    "/openapi.json": ("This description.", None, OBJECT),
    "/": ("The playground.", None, "text/html"),
    "/v1/chat/completions": ("OpenAI's chat completions.", _ref("Chat"), _ref("ChatCompletion")),
    "/v1/models": ("The one model, while the engine works.", None, MODELS),
    "/v1/models/{name}": ("The one model, by its name.", None, _ref("Model")),
}


def document(version: str, has_key: bool) -> Schema:
    paths = {}
    for path, (summary, body, reply) in ROUTES.items():
        refusal = _content(_ref("OpenAiError" if path.startswith("/v1/") else "Reply"))
        responses = {"200": {"description": summary, "content": _content(reply)}}
        responses |= {str(status): {"description": "A refusal.", "content": refusal} for status in REFUSALS}
        paths[path] = {"post" if body else "get": (operation := {"summary": summary, "responses": responses})}
        operation |= _particulars(path, body, responses)
    return {
        "openapi": "3.1.0",
        "info": {"title": "needle", "version": version},
        "paths": paths,
        "components": {"schemas": SCHEMAS, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
        "security": [{"key": []}] if has_key else [],
    }


def _particulars(path: str, body: Schema | None, responses: Schema) -> Schema:
    if path == "/v1/chat/completions":
        responses["200"]["content"] |= _content("text/event-stream")
    if path == "/health":
        responses["503"] = responses["503"] | {
            "content": _content({"allOf": [_ref("Health"), _ref("Reply")]})
        }
        return {"security": []}
    if "{name}" in path:
        return {"parameters": [{"name": "name", "in": "path", "required": True, "schema": TEXT}]}
    return {"requestBody": {"required": path != "/reset", "content": _content(body)}} if body else {}


def _content(form: Schema | str) -> Schema:
    return {form: {"schema": TEXT}} if isinstance(form, str) else {"application/json": {"schema": form}}
