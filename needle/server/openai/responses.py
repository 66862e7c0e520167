"""The body, the reply and the stream of POST /v1/responses."""

import itertools
import time
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import replace

from needle.server import replies, requests
from needle.server.http.responses import OpenAiError
from needle.server.openai import plans
from needle.server.openai.answers import Answer, Details, event
from needle.server.openai.items import Store, read_input
from needle.server.openai.messages import Message, own_questions, transcribe

UNSUPPORTED = {"background": False, "conversation": None, "prompt": None, "top_logprobs": 0}
ItemStatus = Literal["in_progress", "completed"]


class TextOptions(Struct):
    format: dict[str, Any] | None = None


class ResponsesBody(Struct):
    input: str | list[dict[str, Any]] = []
    model: Any = None
    instructions: str | None = None
    tools: list[Any] | None = None
    tool_choice: str | dict[str, Any] = "auto"
    parallel_tool_calls: bool = True
    text: TextOptions = msgspec.field(default_factory=TextOptions)
    max_output_tokens: requests.Count | None = None
    previous_response_id: str | None = None
    store: bool = True
    metadata: dict[str, Any] = {}
    stream: bool = False
    min_confidence: requests.Level | None = None


class OutputText(Struct, tag="output_text"):
    text: str
    annotations: tuple[()] = ()
    logprobs: tuple[()] = ()


class OutputRefusal(Struct, tag="refusal"):
    refusal: str


class OutputMessage(Struct, tag="message"):
    id: str
    status: ItemStatus
    role: Literal["assistant"]
    content: list[OutputText | OutputRefusal]


class FunctionCall(Struct, tag="function_call"):
    id: str
    status: ItemStatus
    call_id: str
    name: str
    arguments: str


class InputTokens(Struct):
    cached_tokens: int
    cache_write_tokens: int


class OutputTokens(Struct):
    reasoning_tokens: int


class ResponseUsage(Struct):
    input_tokens: int
    input_tokens_details: InputTokens
    output_tokens: int
    output_tokens_details: OutputTokens
    total_tokens: int


class Incomplete(Struct):
    reason: Literal["max_output_tokens"]


class ResponseError(Struct):
    code: Literal["server_error", "rate_limit_exceeded", "invalid_prompt"]
    message: str


class ResponseObject(Struct):
    id: str
    object: Literal["response"]
    created_at: int
    model: str
    instructions: str | None
    max_output_tokens: int | None
    parallel_tool_calls: bool
    previous_response_id: str | None
    store: bool
    # These four repeat the request. As JSON text they take far less room in the queue.
    tools: Raw
    tool_choice: Raw
    text: Raw
    metadata: Raw
    status: Literal["in_progress", "completed", "incomplete", "failed"] = "in_progress"
    output: list[OutputMessage | FunctionCall] = []
    error: ResponseError | None = None
    incomplete_details: Incomplete | None = None
    usage: ResponseUsage | None = None
    needle: Details | UnsetType = UNSET


class Responder:
    """One request, and how its answer is written and kept."""

    def __init__(self, content: bytes, model: str, store: Store, questions: tuple[str, ...]) -> None:
        fields = requests.read_object(content)
        plans.refuse_unsupported(fields, UNSUPPORTED)
        body = requests.convert(fields, ResponsesBody)
        earlier = store.conversation(body.previous_response_id) if body.previous_response_id else []
        self._heard = earlier + read_input(body.input, store)  # instructions hold for one response only
        instructions = [Message("system", body.instructions)] if body.instructions else []
        form = body.text.format or {"type": "text"}
        self.plan = plans.make(
            transcribe(instructions + self._heard, "input", questions + own_questions(content)),
            body.tools,
            body.tool_choice,
            body.parallel_tool_calls,
            body.max_output_tokens,
            form,
            "text.format",
            body.min_confidence,
        )
        self.stream, self._store, self._numbers = body.stream, store, itertools.count()
        self._begun = ResponseObject(
            _new_id("resp"),
            "response",
            int(time.time()),
            model,
            body.instructions,
            body.max_output_tokens,
            body.parallel_tool_calls,
            body.previous_response_id,
            body.store,
            tools=_raw(body.tools or []),
            tool_choice=_raw(body.tool_choice),
            text=_raw({"format": form}),
            metadata=_raw(body.metadata),
        )

    def whole(self, answer: Answer) -> ResponseObject:
        output, timings = _output(answer), answer.reply.timings
        if self._begun.store:
            self._store.keep(self._begun.id, self._heard, {item.id: said for item, said in output})
        read, written = timings.prompt_tokens, timings.new_tokens
        return replace(
            self._begun,
            status="incomplete" if answer.is_cut_off else "completed",
            incomplete_details=Incomplete("max_output_tokens") if answer.is_cut_off else None,
            output=[item for item, _ in output],
            usage=ResponseUsage(
                read, InputTokens(timings.cached_tokens, 0), written, OutputTokens(0), read + written
            ),
            needle=answer.details,
        )

    def opening(self) -> Iterator[bytes]:
        yield self._event("response.created", response=self._begun)
        yield self._event("response.in_progress", response=self._begun)

    def closing(self, answer: Answer) -> Iterator[bytes]:
        whole = self.whole(answer)
        for index, item in enumerate(whole.output):
            for kind, fields in _steps(item):
                yield self._event(f"response.{kind}", output_index=index, **fields)
        yield self._event(f"response.{whole.status}", response=whole)

    def failure(self, error: OpenAiError) -> Iterator[bytes]:
        fault = error.error
        # Some clients read the event's own keys. OpenAI's raise only if it has an `error`.
        yield self._event("error", code=fault.code, message=fault.message, param=fault.param, error=fault)
        cause = ResponseError("server_error", fault.message)
        if fault.type != "server_error":
            cause.code = "rate_limit_exceeded" if fault.type == "rate_limit_error" else "invalid_prompt"
        yield self._event("response.failed", response=replace(self._begun, status="failed", error=cause))

    def _event(self, kind: str, **fields: Any) -> bytes:
        data = event({"type": kind, "sequence_number": next(self._numbers), **fields})
        return f"event: {kind}\n".encode() + data


def _raw(value: Any) -> Raw:
    return Raw(msgspec.json.encode(value))


def _new_id(prefix: str) -> str:
    """Whoever has it can continue the conversation, so it is not made from the logged request id."""
    return f"{prefix}_{replies.new_id()}"


def _output(answer: Answer) -> list[tuple[OutputMessage | FunctionCall, Message]]:
    """Each item, and how a conversation remembers it."""
    if (text := answer.text or answer.refusal) is not None:
        part = OutputText(text) if answer.text else OutputRefusal(text)
        return [(OutputMessage(_new_id("msg"), "completed", "assistant", [part]), Message("assistant", text))]
    return [
        (
            FunctionCall(_new_id("fc"), "completed", *made),
            Message("assistant", calls=[(made.id, call)]),
        )
        for made, call in zip(answer.calls, answer.reply.function_calls, strict=True)
    ]


def _steps(item: OutputMessage | FunctionCall) -> Iterator[tuple[str, dict[str, Any]]]:
    """The events that build an item up from nothing."""
    at: dict[str, Any] = {"item_id": item.id}
    if isinstance(item, FunctionCall):
        yield "output_item.added", {"item": replace(item, status="in_progress", arguments="")}
        yield "function_call_arguments.delta", at | {"delta": item.arguments}
        yield "function_call_arguments.done", at | {"name": item.name, "arguments": item.arguments}
    else:
        (part,), at["content_index"] = item.content, 0
        yield "output_item.added", {"item": replace(item, status="in_progress", content=[])}
        yield "content_part.added", at | {"part": type(part)("")}
        if isinstance(part, OutputText):
            yield "output_text.delta", at | {"delta": part.text, "logprobs": []}
            yield "output_text.done", at | {"text": part.text, "logprobs": []}
        else:
            yield "refusal.delta", at | {"delta": part.refusal}
            yield "refusal.done", at | {"refusal": part.refusal}
        yield "content_part.done", at | {"part": part}
    yield "output_item.done", {"item": item}
