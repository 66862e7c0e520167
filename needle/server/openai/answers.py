"""Carries out a plan, and puts the reply in the terms that both of OpenAI's routes use."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec

from needle.protocol import Author, Call, Job, Outcome, Question, Reason, Timings, Validation, Verdict
from needle.server import confirmation, replies
from needle.server.openai.messages import NO_TOOL_MESSAGE
from needle.server.openai.plans import WRAPPER, Plan
from needle.server.replies import Confidence, Reply
from needle.server.service import Service


class Details(msgspec.Struct):
    """The keys of needle's own reply for which OpenAI's has no place."""

    confidence: Confidence | None
    answered_by: Author
    reason: Reason | None
    suppressed_calls: list[Call]
    validation: Validation
    questions: list[Question]
    reasoning: str
    timings: Timings
    warnings: list[str]


class MadeCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON text


@dataclass(frozen=True)
class Answer:
    """Calls, text or a refusal; or none of them, if it was cut off."""

    reply: Reply
    calls: list[MadeCall] = field(default_factory=list)
    text: str | None = None
    refusal: str | None = None

    @property
    def is_cut_off(self) -> bool:
        return self.reply.error_code == "truncated"

    @property
    def details(self) -> Details:
        return Details(*(getattr(self.reply, key) for key in Details.__struct_fields__))


async def answer(service: Service, plan: Plan, request_id: str, arrived: float) -> Answer:
    if plan.job and plan.settled and not plan.settled.agrees:
        return _worded(
            replies.build(request_id, Outcome(confirmation.declined(plan.job.turns[-1]))), plan, False
        )
    outcome = await _first(service, plan, plan.job, arrived) if plan.job else Outcome(Verdict())
    verdict = outcome.verdict
    last_job = None if verdict.calls or verdict.turn.withheld or verdict.error else plan.last_job
    if last_job:
        outcome = await service.answer(last_job, arrived, outcome.timings)
    return _worded(replies.build(request_id, outcome), plan, bool(last_job and plan.has_format))


async def _first(service: Service, plan: Plan, job: Job, arrived: float) -> Outcome:
    """Nothing is kept between requests, so a yes is answered by finding the same calls again."""
    outcome = await service.answer(job, arrived, Timings(), may_fall_back=not plan.settled)
    if plan.moved_on and outcome.verdict.turn.withheld:
        other = await service.answer(
            replace(job, turns=plan.moved_on), arrived, outcome.timings, not plan.settled
        )
        is_better = other.verdict.calls or (other.verdict.proposal and not outcome.verdict.proposal)
        outcome = other if is_better else replace(outcome, timings=other.timings)
    if plan.settled and plan.settled.question == outcome.verdict.proposal:
        return replace(outcome, verdict=confirmation.accepted(outcome.verdict.turn))
    return outcome


def _worded(reply: Reply, plan: Plan, is_extraction: bool) -> Answer:
    calls = reply.function_calls
    if reply.error_code == "truncated":
        return Answer(reply)
    if is_extraction and calls:
        arguments = calls[0]["arguments"]
        return Answer(reply, text=_json(arguments[WRAPPER] if plan.is_wrapped else arguments))
    if calls:
        made = [
            MadeCall(f"call_{reply.request_id}{index}", call["name"], _json(call["arguments"]))
            for index, call in enumerate(calls)
        ]
        return Answer(reply, made)
    # A client would parse a question against its format. One that needs a call would send back a
    # complaint, whose words the model would take for the missing value.
    if plan.has_format or plan.needs_call:
        return Answer(reply, refusal=reply.message or NO_TOOL_MESSAGE)
    return Answer(reply, text=reply.message or NO_TOOL_MESSAGE)


def event(value: object) -> bytes:
    """In ASCII, so that no character can pass for a line end."""
    return f"data: {json.dumps(json.loads(msgspec.json.encode(value)))}\n\n".encode()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
