"""The body of POST /v1/chat/completions, checked."""

import dataclasses
import json
import sys
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from needle.protocol import Job, Turn
from needle.server import requests
from needle.server.openai.messages import bad, read_messages
from needle.tools.place import show

WRAPPER = "value"  # holds a format that is not an object, since a tool's parameters must be one
# Options that would change what the reply means, and the one value of each that asks for nothing.
UNSUPPORTED = {"n": 1, "logprobs": False, "functions": [], "function_call": "none", "audio": None}


class StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class ChatBody(msgspec.Struct):
    messages: list[dict[str, Any]] = []
    model: Any = None
    tools: list[Any] | None = None
    tool_choice: str | dict[str, Any] = "auto"
    parallel_tool_calls: bool = True
    response_format: dict[str, Any] | None = None
    max_completion_tokens: requests.Count | None = None
    max_tokens: requests.Count | None = None
    stream: bool = False
    stream_options: StreamOptions | None = None


@dataclass(frozen=True)
class Chat:
    job: Job | None  # None if no tool may be called, and the answer has a format
    extraction: Job | None  # for when `job` calls nothing
    moved_on: list[Turn] | None  # in place of the turns, if the last is no answer to our question
    is_wrapped: bool
    stream: bool
    stream_usage: bool


def read_chat(body: bytes) -> Chat:
    fields = requests.read_object(body)
    for name, harmless in UNSUPPORTED.items():
        if fields.get(name, harmless) != harmless:
            raise bad(name, "is not supported" + "; use tools and tool_choice" * name.startswith("function"))
    asked = requests.convert(fields, ChatBody)
    system, turns, moved_on = read_messages(asked.messages)
    cap = asked.max_completion_tokens or asked.max_tokens or sys.maxsize
    plain, tools = Job(turns, cap, system=system, may_drop_turns=False), asked.tools
    choice, allowed = _choice(asked.tool_choice)
    if tools == []:
        if choice == "required":
            raise bad("tool_choice", "asks for a call, but tools is empty")
        choice = "none"
    job: Job | None = dataclasses.replace(
        plain,
        tools=None if tools is None else json.dumps(tools, ensure_ascii=False),
        choice=choice,
        allowed=allowed,
        parallel=asked.parallel_tool_calls,
    )
    extraction, (tool, is_wrapped) = None, _format(asked.response_format or {"type": "text"})
    if tool:
        document = json.dumps([tool], ensure_ascii=False)
        extraction = dataclasses.replace(plain, tools=document, choice="required", parallel=False)
        job = job if choice == "required" or (tools and choice == "auto") else None
    usage = bool(asked.stream_options and asked.stream_options.include_usage)
    return Chat(job, extraction, moved_on, is_wrapped, asked.stream, usage)


def _choice(value: Any) -> tuple[Literal["auto", "none", "required"], list[str] | None]:
    match value:
        case "auto" | "none" | "required":
            return value, None
        case {"type": "function", "function": {"name": str(name)}}:
            return "required", [name]
    named = '{"type": "function", "function": {"name": …}}'
    raise bad("tool_choice", f'must be "auto", "none", "required" or {named}, not {show(value)}')


def _format(wanted: dict[str, Any]) -> tuple[dict[str, Any] | None, bool]:
    """A tool whose arguments are the answer, and whether they hold it under WRAPPER."""
    match wanted:
        case {"type": "text"}:
            return None, False
        case {"type": "json_object"}:
            given: dict[str, Any] = {}
            schema: dict[str, Any] = {"type": "object", "additionalProperties": True}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)} as given}:
            pass
        case _:
            raise bad(
                "response_format", 'must have the type "text", "json_object", or "json_schema" with a schema'
            )
    description = given.get("description") or schema.get("description") or "Record what the text says."
    is_wrapped = schema.get("type", "object" if "properties" in schema else None) != "object"
    if is_wrapped:
        schema = {"type": "object", "properties": {WRAPPER: _moved(schema)}, "required": [WRAPPER]}
    return {
        "name": given.get("name") or "record",
        "description": description,
        "parameters": schema,
    }, is_wrapped


def _moved(node: Any) -> Any:
    """A schema whose references still resolve once it stands under WRAPPER."""
    if isinstance(node, list):
        return [_moved(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _moved(item) for key, item in node.items()}
    if isinstance(target := node.get("$ref"), str) and (target == "#" or target.startswith("#/")):
        moved["$ref"] = f"#/properties/{WRAPPER}{target[1:]}"
    return moved
