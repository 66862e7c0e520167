"""The body of POST /v1/chat/completions, checked."""

import dataclasses
import json
import sys
from dataclasses import dataclass
from typing import Any

from needle.protocol import Job, Turn
from needle.server.http import requests
from needle.server.openai.messages import bad, read_messages
from needle.tools.place import show

WRAPPER = "value"  # holds a format that is not an object, since a tool's parameters must be one
NO_TOOLS = '[{"name": "wait"}]'  # a prompt needs one, though it may not be called
# Options that would change what the reply means, and the one value of each that asks for nothing.
UNSUPPORTED = {"n": 1, "logprobs": False, "functions": [], "function_call": "none", "audio": None}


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
    system, turns, moved_on = read_messages(fields.get("messages"))
    caps = [
        requests.positive(fields, name, int, "a whole number")
        for name in ("max_completion_tokens", "max_tokens")
    ]
    plain = Job(turns, caps[0] or caps[1] or sys.maxsize, system=system, may_drop_turns=False)
    tools = _typed(fields, "tools", list, None)
    choice, only = _choice(fields.get("tool_choice", "auto"))
    if tools == []:
        if choice == "required":
            raise bad("tool_choice", "asks for a call, but tools is empty")
        choice = "none"
    job: Job | None = dataclasses.replace(
        plain,
        tools=None if tools is None else json.dumps(tools, ensure_ascii=False) if tools else NO_TOOLS,
        choice=choice,
        only=only,
        parallel=_typed(fields, "parallel_tool_calls", bool, True),
    )
    extraction, (tool, is_wrapped) = None, _format(_typed(fields, "response_format", dict, {"type": "text"}))
    if tool:
        document = json.dumps([tool], ensure_ascii=False)
        extraction = dataclasses.replace(plain, tools=document, choice="required", parallel=False)
        job = job if choice == "required" or (tools and choice == "auto") else None
    usage = _typed(fields, "stream_options", dict, {}).get("include_usage") is True
    return Chat(job, extraction, moved_on, is_wrapped, _typed(fields, "stream", bool, False), usage)


def _typed(fields: dict[str, Any], name: str, kind: type, default: Any) -> Any:
    if name in fields and not isinstance(fields[name], kind):
        noun = {list: "a list", dict: "an object", bool: "true or false"}[kind]
        raise bad(name, f"must be {noun}, not {show(fields[name])}")
    return fields.get(name, default)


def _choice(value: Any) -> tuple[str, str | None]:
    match value:
        case "auto" | "none" | "required":
            return value, None
        case {"type": "function", "function": {"name": str(name)}}:
            return "required", name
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
