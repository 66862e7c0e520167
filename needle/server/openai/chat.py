"""The body, the reply and the stream of POST /v1/chat/completions."""

import time
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from needle.server import requests
from needle.server.http.responses import OpenAiError
from needle.server.openai import plans
from needle.server.openai.answers import Answer, Details, event
from needle.server.openai.messages import own_questions, read_messages

UNSUPPORTED = {"n": 1, "logprobs": False, "functions": [], "function_call": "none", "audio": None}
DONE = b"data: [DONE]\n\n"
FinishReason = Literal["stop", "tool_calls", "length"]


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatBody(Struct):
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
    min_confidence: requests.Level | None = None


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


class Chat:
    """One request, and how its answer is written."""

    def __init__(self, content: bytes, model: str, request_id: str, questions: tuple[str, ...]) -> None:
        fields = requests.read_object(content)
        plans.refuse_unsupported(fields, UNSUPPORTED)
        body = requests.convert(fields, ChatBody)
        self.plan = plans.make(
            read_messages(body.messages, questions + own_questions(content)),
            body.tools,
            body.tool_choice,
            body.parallel_tool_calls,
            body.max_completion_tokens or body.max_tokens,
            body.response_format,
            "response_format",
            body.min_confidence,
        )
        self.stream = body.stream
        self._streams_usage = bool(body.stream_options and body.stream_options.include_usage)
        self._head: dict[str, Any] = {
            "id": f"chatcmpl-{request_id}",
            "created": int(time.time()),
            "model": model,
        }

    def whole(self, answer: Answer) -> ChatCompletion:
        calls = [
            ToolCall(call.id, "function", CalledFunction(call.name, call.arguments)) for call in answer.calls
        ]
        content = answer.text or (None if self.plan.has_format else answer.refusal)
        message = AssistantMessage("assistant", content, answer.refusal, calls or UNSET)
        finish: FinishReason = "length" if answer.is_cut_off else "tool_calls" if calls else "stop"
        timings = answer.details.timings
        read, written = timings.prompt_tokens, timings.new_tokens
        return ChatCompletion(
            **self._head,
            object="chat.completion",
            choices=[Choice(0, message, None, finish)],
            usage=Usage(read, written, read + written, CachedTokens(timings.cached_tokens)),
            needle=answer.details,
        )

    def opening(self) -> Iterator[bytes]:
        yield self._chunk({"role": "assistant"})

    def closing(self, answer: Answer) -> Iterator[bytes]:
        whole = self.whole(answer)
        (choice,) = whole.choices
        for key in ("content", "refusal"):
            if (text := getattr(choice.message, key)) is not None:
                yield self._chunk({key: text})
        for index, call in enumerate(choice.message.tool_calls or []):
            yield self._chunk({"tool_calls": [{"index": index, **msgspec.structs.asdict(call)}]})
        yield self._chunk({}, choice.finish_reason, needle=whole.needle)
        if self._streams_usage:
            yield self._chunk({}, choices=[], usage=whole.usage)
        yield DONE

    def failure(self, error: OpenAiError) -> Iterator[bytes]:
        yield event(error) + DONE

    def _chunk(self, delta: dict[str, Any], finish: str | None = None, **extra: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        return event(self._head | {"object": "chat.completion.chunk", "choices": [choice]} | extra)
