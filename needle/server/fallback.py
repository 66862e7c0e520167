"""Asks a larger model, behind OpenAI's chat completions, what needle is unsure of."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any

import httpx2
import msgspec

from needle import limits, strictjson
from needle.config import Settings
from needle.errors import InputError, Refusal
from needle.protocol import Call, Job, Offer, Outcome, Turn, Verdict

CHECK_SECONDS = 0.5  # of a deadline, kept for checking the calls and replying


class FallbackError(Exception):
    """Its text goes into the log and the reply, so it quotes nothing that the other server said."""


class Function(msgspec.Struct):
    name: str
    arguments: str | dict[str, Any] = "{}"


class ToolCall(msgspec.Struct):
    function: Function


class Message(msgspec.Struct):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class Choice(msgspec.Struct):
    message: Message
    finish_reason: str | None = None


class ChatCompletion(msgspec.Struct):
    choices: Annotated[list[Choice], msgspec.Meta(min_length=1)]


class Fallback:
    def __init__(self, settings: Settings) -> None:
        self._url, self._model = f"{settings.fallback}/chat/completions", settings.fallback_model
        key = settings.fallback_key
        # Users' text goes to the named server alone: through no proxy of the environment, and no redirect.
        self._client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=None, trust_env=False
        )

    async def answer(
        self, job: Job, own: Outcome, run: Callable[[Job], Awaitable[Outcome]]
    ) -> tuple[Verdict, str | None]:
        """Its verdict; or needle's own, and what went wrong. `run` takes a job to the worker."""
        assert own.offer
        turn, dropped = job.turns[-1], own.verdict.dropped_turns
        job = replace(job, turns=job.turns[dropped:])
        try:
            async with asyncio.timeout(job.deadline - CHECK_SECONDS / 2 - time.monotonic()):
                calls, words = await self._ask(job, own.offer, job.deadline - CHECK_SECONDS)
                checked = (await run(replace(job, given=calls))).verdict if calls else None
        except FallbackError as error:
            return own.verdict, str(error)
        except (Refusal, TimeoutError):
            return own.verdict, "its calls could not be checked"
        if checked and not checked.proposal:
            return own.verdict, f"its calls failed the checks ({checked.turn.withheld})"
        if checked:
            verdict = checked
        elif own.verdict.turn.withheld and (
            own.verdict.turn.withheld != "unsure" or not words or "?" in words
        ):
            return own.verdict, None  # it has a question too, and needle knows the answers only to its own
        elif turn.results is not None:
            verdict = Verdict(replace(turn, message=words), "respond", reasoning="answered from the results")
        else:
            verdict = Verdict(turn, reasoning="no tool fits the request")
        return replace(verdict, author="fallback", dropped_turns=dropped), None

    async def _ask(self, job: Job, offer: Offer, until: float) -> tuple[list[Call], str]:
        """Its calls, still unchecked, and its words."""
        body = {
            **({"model": self._model} if self._model else {}),
            "messages": [{"role": "system", "content": offer["system"]}, *_messages(job.turns)],
            "tools": [{"type": "function", "function": tool} for tool in offer["tools"]],
            "parallel_tool_calls": job.parallel,
            "temperature": 0,
        }
        try:
            async with asyncio.timeout(until - time.monotonic()):
                choice = msgspec.json.decode(await self._post(body), type=ChatCompletion).choices[0]
            calls = [_call(each.function) for each in choice.message.tool_calls or ()]
        except TimeoutError as error:
            raise FallbackError("it gave no answer within the deadline") from error
        except httpx2.HTTPError as error:
            raise FallbackError(f"it cannot be reached ({type(error).__name__})") from error
        except (msgspec.DecodeError, UnicodeError, RecursionError, InputError) as error:
            raise FallbackError("its reply is not a chat completion") from error
        if choice.finish_reason == "length":
            raise FallbackError("its answer was cut off")
        if not {call["name"] for call in calls} <= {tool["name"] for tool in offer["tools"]}:
            raise FallbackError("it called a tool that it was not offered")
        if calls[1:] and not job.parallel:
            raise FallbackError("it made several calls where one is allowed")
        return calls, choice.message.content or ""

    async def _post(self, body: dict[str, Any]) -> bytearray:
        async with self._client.stream("POST", self._url, json=body) as response:
            if response.status_code != 200:
                raise FallbackError(f"it answered with HTTP {response.status_code}")
            content = bytearray()
            async for chunk in response.aiter_bytes():
                if len(content := content + chunk) > limits.BODY_BYTES:
                    raise FallbackError(f"its reply is larger than {limits.BODY_BYTES:,} bytes")
            return content


def _call(function: Function) -> Call:
    given = function.arguments
    arguments = strictjson.parse(
        given.strip() or "{}" if isinstance(given, str) else json.dumps(given), "call"
    )
    if not isinstance(arguments, dict):
        raise InputError("a call's arguments must be an object")
    return {"name": function.name, "arguments": arguments}


def _messages(turns: list[Turn]) -> Iterator[dict[str, Any]]:
    """OpenAI's format wants a result for every call, so calls that got none are left out."""
    for number, (turn, following) in enumerate(zip(turns, [*turns[1:], None], strict=True)):
        if turn.input:
            yield {"role": "user", "content": turn.input}
        if following and following.results is not None:
            yield from _exchange(turn.calls, following.results, number)
        elif following:
            yield {
                "role": "assistant",
                "content": turn.message or ("Done." if turn.calls else "No tool fits."),
            }


def _exchange(calls: list[Call], results: str, number: int) -> Iterator[dict[str, Any]]:
    ids, parsed = [f"call{number:02}{index:03}" for index in range(len(calls))], json.loads(results)
    made = [
        {"id": id_, "type": "function", "function": {**call, "arguments": json.dumps(call["arguments"])}}
        for id_, call in zip(ids, calls, strict=True)
    ]
    yield {"role": "assistant", "content": None, "tool_calls": made}
    is_one_each = isinstance(parsed, list) and len(parsed) == len(calls) > 1
    for id_, result in zip(ids, parsed if is_one_each else [parsed] * len(calls), strict=True):
        yield {"role": "tool", "tool_call_id": id_, "content": json.dumps(result, ensure_ascii=False)}
