"""The verdict on a turn, from what the model wrote and what the checks found."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace

from needle.checks import negation, questions
from needle.checks.calls import Findings, check
from needle.checks.grounding import Evidence
from needle.notation.interface import Answer, Preamble
from needle.notation.syntax import ArgumentPath
from needle.protocol import NEGATED_MESSAGE, Turn, Validation, Verdict
from needle.tools import patterns
from needle.values.resolver import resolve
from needle.values.said import Said

ESCAPE = re.compile(r'\\([nrt"/\\])')
LIST_BREAKS = 5  # a system text with so many commas and line breaks is taken to list things


def judge(
    answer: Answer,
    certainty: Callable[[ArgumentPath], float],
    preamble: Preamble,
    turns: list[Turn],
    checks_negation: bool,
    extracts: bool,
) -> Verdict:
    turn = turns[-1]
    if not answer.calls and not answer.negated:
        if answer.text or (turn.results is not None and not turn.input):
            reasoning = "answered in words" if turn.results is None else "answered from the results"
            return Verdict(replace(turn, message=answer.text), "respond", reasoning=reasoning)
        return Verdict(turn, reasoning="no tool fits the request")

    facts = preamble.clock.rest  # the digits of the clock would vouch for any date
    said = [facts, *(text for past in turns for text in (past.input, _unescaped(past.results or "")))]
    requests = [now.input for before, now in itertools.pairwise([Turn(), *turns]) if not before.withheld]
    has_list, conversation = facts.count("\n") + facts.count(",") >= LIST_BREAKS, Said(turns, facts)
    evidence = Evidence("\n".join(said), has_list, requests, conversation.request)
    with patterns.time_limit():
        calls = resolve(answer.calls, preamble.tools, preamble.clock.now(), conversation)
        findings = check(calls, preamble.tools, evidence, certainty, extracts, written=answer.calls)
    tools = preamble.tools.tools
    forbidden = checks_negation and any(
        negation.forbids(turn.input, call, tools[call["name"]]) for call in findings.calls
    )
    if answer.negated or forbidden:
        return _negated(turn, findings)
    if findings.faults:
        return _withheld(turn, findings)
    return Verdict(
        replace(turn, calls=findings.calls),
        calls=findings.calls,
        reasoning="; ".join(findings.notes) or "the call takes no values from the request",
        proposal=questions.for_calls(findings.calls, answer.calls, preamble.tools),
        indirect=findings.indirect,
    )


def _unescaped(results: str) -> str:
    """In JSON text, the `n` of a line break would seem to begin the next word."""
    return ESCAPE.sub(lambda escape: "\n" if escape[1] in "nrt" else escape[1], results)


def truncated(turn: Turn, reached: int, asked: int) -> Verdict:
    remedy = "raise max_tokens or --max" if reached == asked else "the context is full, so raise --context"
    error = f"The answer was not finished within {reached:,} new tokens; {remedy}."
    return Verdict(turn, "refuse", error_code="truncated", error=error)


def _negated(turn: Turn, findings: Findings) -> Verdict:
    names = [
        f"{call['name']}.{key}" if key else call["name"]
        for call in findings.calls
        for key in call["arguments"] or [""]
    ]
    return Verdict(
        replace(turn, withheld="negated", message=NEGATED_MESSAGE),
        withheld_calls=findings.calls,
        validation=Validation(ungrounded=[], negation=True, negated=names),
        reasoning="the request forbids the action",
    )


def _withheld(turn: Turn, findings: Findings) -> Verdict:
    faults, validation = findings.faults, Validation(ungrounded=[], negation=False)
    for reason in dict.fromkeys(fault.reason for fault in faults):
        validation[reason] = list(dict.fromkeys(fault.name for fault in faults if fault.reason == reason))
    names_tool = len({call["name"] for call in findings.calls}) > 1
    asked = {fault.name: fault.question(names_tool) for fault in faults}.values()
    message = " ".join(dict.fromkeys(question["text"] for question in asked))
    return Verdict(
        replace(turn, calls=findings.calls_to_complete(), withheld=faults[0].reason, message=message),
        withheld_calls=findings.calls,
        validation=validation,
        questions=list(asked),
        reasoning="; ".join(dict.fromkeys(f"{fault.name} is {fault.reason}" for fault in faults)),
    )
