"""`--prompt` and `--eval`: the server's own path to an answer, without HTTP."""

import json
import time
from typing import Any

import click
import msgspec

from needle import levels
from needle.cases import Case, same
from needle.config import Settings
from needle.errors import Refusal
from needle.server import replies
from needle.server.log import Log
from needle.server.requests import Completion
from needle.server.service import Service, running


async def prompt(settings: Settings, tools: str, log: Log, text: str) -> int:
    async with running(settings, tools, log) as service:
        reply = await _complete(service, Completion(text))
    click.echo(msgspec.json.encode(reply))
    return 0 if reply.success else 1


async def evaluate(settings: Settings, tools: str, log: Log, cases: list[Case]) -> int:
    scores: dict[str, list[bool]] = {"all": [], "needing a call": [], "needing no call": []}
    marks: list[levels.Mark] = []
    async with running(settings, tools, log) as service:
        for case in cases:
            service.reset(None)
            reply = await _complete(service, Completion(case.query, case.tools, case.system))
            right = reply.success and same(reply.function_calls, case.answers)
            for group in ("all", "needing a call" if case.answers else "needing no call"):
                scores[group].append(right)
            if not right:
                click.echo(_miss(case, reply))
            calls = reply.suppressed_calls if reply.reason == "unsure" else reply.function_calls
            if reply.confidence is not None:
                marks.append(levels.Mark(reply.confidence, bool(calls), same(calls, case.answers)))
    if not settings.forced:
        click.echo(f"What each --min-confidence would do:\n{levels.table(marks)}")
    for group, rights in scores.items():
        if rights:
            click.echo(f"{group}: {sum(rights)}/{len(rights)} right ({sum(rights) / len(rights):.1%})")
    return 0


async def _complete(service: Service, request: Completion) -> replies.Reply:
    try:
        await service.supervisor.idle_worker()
        return await service.complete(request, replies.new_id(), time.monotonic())
    except Refusal as refusal:
        if service.supervising.done():
            service.supervising.result()
        return replies.refusal(replies.new_id(), refusal)


def _miss(case: Case, reply: replies.Reply) -> str:
    def show(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    lines = [f"miss on line {case.line}: {show(case.query)}", f"  expected {show(case.answers)}"]
    lines.append(f"  got      {show(reply.function_calls)}")
    if reply.reason:
        lines.append(f"  withheld {show(reply.suppressed_calls)} as {reply.reason}")
    if reply.error:
        lines.append(f"  refused: {reply.error}")
    return "\n".join(lines)
