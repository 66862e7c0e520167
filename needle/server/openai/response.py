"""Replies, streams and errors in OpenAI's shapes."""

import json
import time
from collections.abc import Iterator
from typing import Any

from needle.errors import Refusal
from needle.server.openai.messages import NO_TOOL_MESSAGE
from needle.server.openai.request import WRAPPER, Chat
from needle.server.replies import Reply

DETAILS = ("confidence", "reason", "suppressed_calls", "validation", "reasoning", "timings", "warnings")
KINDS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
DONE = b"data: [DONE]\n\n"


def heading(request_id: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{request_id}", "created": int(time.time()), "model": model}


def completion(head: dict[str, Any], chat: Chat, reply: Reply, is_extraction: bool) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": None, "refusal": None}
    finish, calls = "stop", reply["function_calls"]
    if reply["error_code"] == "truncated":
        finish = "length"
    elif is_extraction and calls:
        arguments = calls[0]["arguments"]
        message["content"] = _json(arguments[WRAPPER] if chat.is_wrapped else arguments)
    elif calls:
        finish = "tool_calls"
        message["tool_calls"] = [
            {
                "id": f"call_{reply['request_id']}{index}",
                "type": "function",
                "function": {"name": call["name"], "arguments": _json(call["arguments"])},
            }
            for index, call in enumerate(calls)
        ]
    else:  # a client parses the content against its format, so then a question cannot go there
        message["refusal" if chat.extraction else "content"] = reply["message"] or NO_TOOL_MESSAGE
    timings = reply["timings"]
    usage = {
        "prompt_tokens": timings["prompt_tokens"],
        "completion_tokens": timings["new_tokens"],
        "total_tokens": timings["prompt_tokens"] + timings["new_tokens"],
        "prompt_tokens_details": {"cached_tokens": timings["cached_tokens"]},
    }
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish}
    details = {key: reply[key] for key in DETAILS}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage, "needle": details}


def chunk(head: dict[str, Any], delta: dict[str, Any], finish: str | None = None, **extra: Any) -> bytes:
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
    return event(head | {"object": "chat.completion.chunk", "choices": [choice]} | extra)


def chunks(head: dict[str, Any], whole: dict[str, Any], with_usage: bool) -> Iterator[bytes]:
    """What follows a stream's first chunk."""
    (choice,) = whole["choices"]
    message = choice["message"]
    for key in ("content", "refusal"):
        if message[key] is not None:
            yield chunk(head, {key: message[key]})
    for index, call in enumerate(message.get("tool_calls", [])):
        yield chunk(head, {"tool_calls": [{"index": index, **call}]})
    yield chunk(head, {}, choice["finish_reason"], needle=whole["needle"])
    if with_usage:
        yield chunk(head, {}, choices=[], usage=whole["usage"])


def error(refusal: Refusal) -> tuple[int, dict[str, Any]]:
    status, code = refusal.status, refusal.code
    if code == "input_too_long":  # clients look for this code, and shorten the conversation
        status, code = 400, "context_length_exceeded"
    kind = KINDS.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return status, {"error": {"message": str(refusal), "type": kind, "param": refusal.param, "code": code}}


def event(value: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()  # in ASCII, so that no character can pass for a line end


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
