"""Replies and streams in OpenAI's shapes."""

import json
import time
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from needle.protocol import Call, Reason, Timings, Validation
from needle.server.openai.messages import NO_TOOL_MESSAGE
from needle.server.openai.request import WRAPPER, Chat
from needle.server.replies import Confidence, Reply

DONE = b"data: [DONE]\n\n"
FinishReason = Literal["stop", "tool_calls", "length"]


class Details(Struct):
    """The keys of needle's own reply for which OpenAI's has no place."""

    confidence: Confidence
    reason: Reason | None
    suppressed_calls: list[Call]
    validation: Validation
    reasoning: str
    timings: Timings
    warnings: list[str]


class CalledFunction(Struct):
    name: str
    arguments: str


class ToolCall(Struct):
    id: str
    type: Literal["function"]
    function: CalledFunction


class AssistantMessage(Struct):
    role: Literal["assistant"]
    content: str | None
    refusal: str | None
    tool_calls: list[ToolCall] | UnsetType = UNSET


class Choice(Struct):
    index: int
    message: AssistantMessage
    logprobs: None
    finish_reason: FinishReason


class CachedTokens(Struct):
    cached_tokens: int


class Usage(Struct):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    prompt_tokens_details: CachedTokens


class ChatCompletion(Struct):
    id: str
    created: int
    model: str
    object: Literal["chat.completion"]
    choices: list[Choice]
    usage: Usage
    needle: Details


class Model(Struct):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(Struct):
    object: Literal["list"]
    data: list[Model]


def heading(request_id: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{request_id}", "created": int(time.time()), "model": model}


def completion(head: dict[str, Any], chat: Chat, reply: Reply, is_extraction: bool) -> ChatCompletion:
    message, calls = AssistantMessage("assistant", None, None), reply.function_calls
    finish: FinishReason = "stop"
    if reply.error_code == "truncated":
        finish = "length"
    elif is_extraction and calls:
        arguments = calls[0]["arguments"]
        message.content = _json(arguments[WRAPPER] if chat.is_wrapped else arguments)
    elif calls:
        finish = "tool_calls"
        message.tool_calls = [
            ToolCall(
                f"call_{reply.request_id}{index}",
                "function",
                CalledFunction(c["name"], _json(c["arguments"])),
            )
            for index, c in enumerate(calls)
        ]
    elif chat.extraction:  # a client parses the content against its format, so a question cannot go there
        message.refusal = reply.message or NO_TOOL_MESSAGE
    else:
        message.content = reply.message or NO_TOOL_MESSAGE
    read, written = reply.timings.prompt_tokens, reply.timings.new_tokens
    return ChatCompletion(
        **head,
        object="chat.completion",
        choices=[Choice(0, message, None, finish)],
        usage=Usage(read, written, read + written, CachedTokens(reply.timings.cached_tokens)),
        needle=Details(*(getattr(reply, key) for key in Details.__struct_fields__)),
    )


def chunk(head: dict[str, Any], delta: dict[str, Any], finish: str | None = None, **extra: Any) -> bytes:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
    return event(head | {"object": "chat.completion.chunk", "choices": [choice]} | extra)


def chunks(head: dict[str, Any], whole: ChatCompletion, with_usage: bool) -> Iterator[bytes]:
    """What follows a stream's first chunk."""
    (choice,) = whole.choices
    for key in ("content", "refusal"):
        if (text := getattr(choice.message, key)) is not None:
            yield chunk(head, {key: text})
    for index, call in enumerate(choice.message.tool_calls or []):
        yield chunk(head, {"tool_calls": [{"index": index, **msgspec.structs.asdict(call)}]})
    yield chunk(head, {}, choice.finish_reason, needle=whole.needle)
    if with_usage:
        yield chunk(head, {}, choices=[], usage=whole.usage)


def event(value: object) -> bytes:
    """In ASCII, so that no character can pass for a line end."""
    return f"data: {json.dumps(msgspec.to_builtins(value))}\n\n".encode()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
