"""Calls a needle server."""

import contextlib
import json
import os
import re
import secrets
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import pydantic

from needle.client.functions import Function
from needle.client.sidecar import Sidecar

Tools = Sequence[Callable[..., Any] | dict[str, Any]]
Record = TypeVar("Record")


class ClientError(Exception):
    """`code` is the server's `error_code`, or `unreachable`, `not_started`, `withheld` or `no_function`."""

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.code = code


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    calls: list[Call]
    withheld: list[Call]
    reason: str | None  # why they were withheld
    message: str | None  # a question for the user, or the answer after results
    confidence: float | None  # None if the fallback answered
    raw: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Run:
    steps: list[tuple[Call, Any]]  # each call that was made, and what it returned
    reply: Reply  # the last; it has calls only if the cap kept them from being made


class Client:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8080",
        tools: Tools = (),
        key: str | None = None,
        timeout: float = 120,
    ) -> None:
        """Joins a running server. `tools`, if given, go with each request in place of the server's."""
        self.url, self._key, self._timeout = url.rstrip("/"), key, timeout
        functions = [Function(item) if callable(item) else item for item in tools]
        self._functions = {item.name: item for item in functions if isinstance(item, Function)}
        self._tools = [item.tool if isinstance(item, Function) else item for item in functions]
        self._sidecar: Sidecar | None = None
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    @classmethod
    def start(
        cls,
        tools: Tools,
        executable: str | Path | None = None,
        flags: Sequence[str] = (),
        key: str | None = None,
    ) -> Self:
        """Starts a server for these tools, which ends with `close` or with this process."""
        client = cls(tools=tools, key=key or os.environ.get("NEEDLE_SERVER_KEY"))
        sidecar = Sidecar(client._tools, executable, flags, client._key)
        if sidecar.url is None:
            sidecar.stop()
            raise ClientError("not_started", "".join(sidecar.last_lines).strip())
        client.url, client._sidecar, client._tools = sidecar.url, sidecar, []
        return client

    def close(self) -> None:
        if self._sidecar:
            self._sidecar.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def complete(
        self, text: str = "", *, session: str | None = None, system: str | None = None, results: Any = None
    ) -> Reply:
        """The calls that `text` asks for. None of them is made."""
        body = {"input": text, "session": session, "system": system, "results": results}
        raw = self._post("/complete", body | {"tools": self._tools or None})
        if not raw["success"]:
            raise ClientError(raw["error_code"], raw["error"])
        calls, withheld = (
            [Call(**call) for call in raw[key]] for key in ("function_calls", "suppressed_calls")
        )
        return Reply(calls, withheld, raw["reason"], raw["message"], raw["confidence"], raw)

    def run(
        self, text: str, *, session: str | None = None, system: str | None = None, max_rounds: int = 5
    ) -> Run:
        """Makes the calls and sends their results back, until none is left or for `max_rounds` rounds."""
        own, steps = session or secrets.token_hex(16), list[tuple[Call, Any]]()
        try:
            reply = self.complete(text, session=own, system=system)
            for _ in range(max_rounds):
                if not reply.calls:
                    break
                if unknown := [call.name for call in reply.calls if call.name not in self._functions]:
                    raise ClientError("no_function", f"No function was given for the tool {unknown[0]}.")
                results = [self._functions[call.name].call(call.arguments) for call in reply.calls]
                steps += zip(reply.calls, results, strict=True)
                sent = results[0] if len(results) == 1 and results[0] is not None else results
                reply = self.complete(session=own, system=system, results=sent)
            return Run(steps, reply)
        finally:
            if session is None:
                with contextlib.suppress(ClientError):
                    self.reset(own)

    def extract(self, text: str, kind: type[Record]) -> Record:
        """Fills a dataclass, a pydantic model or any other type that pydantic knows from `text`."""
        adapter = pydantic.TypeAdapter(kind)
        name = re.sub(r"\W", "", getattr(kind, "__name__", ""))
        form = {"type": "json_schema", "json_schema": {"name": name, "schema": adapter.json_schema()}}
        body = {"messages": [{"role": "user", "content": text}], "response_format": form}
        (choice,) = self._post("/v1/chat/completions", body)["choices"]
        if choice["finish_reason"] == "length":
            raise ClientError("truncated", "The answer was not finished; raise --max.")
        if choice["message"]["refusal"]:
            raise ClientError("withheld", choice["message"]["refusal"])
        return adapter.validate_json(choice["message"]["content"])

    def reset(self, session: str) -> None:
        self._post("/reset", {"session": session})

    def _post(self, route: str, body: dict[str, Any]) -> Any:
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self._key}"} if self._key else {}
        )
        request = urllib.request.Request(self.url + route, json.dumps(body).encode(), headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error, contextlib.suppress(ValueError):
                match json.load(error):
                    case {"error_code": code, "error": sentence} | {
                        "error": {"code": code, "message": sentence}
                    }:
                        raise ClientError(code, sentence) from None
            raise ClientError(
                "unreachable", f"{self.url} answered {error.code}, and not as needle does."
            ) from error
        except OSError as error:
            raise ClientError("unreachable", f"Cannot reach {self.url}: {error}") from error
