"""Builds the reply to a turn from what the model wrote and what the checks found."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from needle.checks import negation
from needle.checks.calls import REASONS, Findings, check
from needle.checks.grounding import Evidence
from needle.decoding.decoder import Generation
from needle.notation.interface import DATE_FACT, Answer, Context
from needle.protocol import NEGATED_MESSAGE, Turn
from needle.tools import patterns


@dataclass(frozen=True)
class Verdict:
    turn: Turn  # as the conversation should remember it
    reply: dict[str, Any]
    indirect: int = 0
    probability: float = 0.0  # of the model's tokens
    dropped: int = 0  # old turns that did not fit

    @property
    def is_final(self) -> bool:
        """Whether there is no point in asking again with other tools."""
        return self.reply.get("type", "call") != "call" or self.reply.get("reason") == "negated"

    @property
    def names(self) -> list[str]:
        """Of the tools that were called or withheld."""
        calls = self.reply.get("function_calls") or self.reply.get("suppressed_calls", [])
        return [call["name"] for call in calls]


def judge(
    answer: Answer, generation: Generation, context: Context, turns: list[Turn], forced: bool
) -> Verdict:
    turn = turns[-1]
    if not answer.calls and not answer.negated:
        if answer.text or (turn.results is not None and not turn.input):
            reply = {
                "type": "respond",
                "message": answer.text or "",
                "reasoning": "answered in words" if turn.results is None else "answered from the results",
            }
            return Verdict(dataclasses.replace(turn, message=answer.text), reply)
        return Verdict(turn, {"reasoning": "no tool fits the request"})

    facts = DATE_FACT.sub("", context.system)  # its digits would vouch for any date
    said = [facts, *(text for past in turns for text in (past.input, past.results or ""))]
    evidence = Evidence("\n".join(said))
    with patterns.time_limit():
        findings = check(
            answer.calls, context.tools, evidence, lambda path: generation.certainty(answer.spans[path])
        )
    tools = context.tools.tools
    forbidden = not forced and any(
        negation.forbids(turn.input, call, tools[call["name"]]) for call in findings.calls
    )
    if answer.negated or forbidden:
        return _negated(turn, findings)
    if findings.faults:
        return _withheld(turn, findings)
    reasoning = "; ".join(findings.notes) or "the call takes no values from the request"
    called = dataclasses.replace(turn, calls=findings.calls)
    return Verdict(called, {"function_calls": findings.calls, "reasoning": reasoning}, findings.indirect)


def _negated(turn: Turn, findings: Findings) -> Verdict:
    names = [
        f"{call['name']}.{key}" if key else call["name"]
        for call in findings.calls
        for key in call["arguments"] or [""]
    ]
    reply = {
        "reason": "negated",
        "suppressed_calls": findings.calls,
        "message": NEGATED_MESSAGE,
        "reasoning": "the request forbids the action",
        "validation": {"ungrounded": [], "negation": True, "negated": names},
    }
    return Verdict(dataclasses.replace(turn, withheld="negated", message=NEGATED_MESSAGE), reply)


def _withheld(turn: Turn, findings: Findings) -> Verdict:
    faults = findings.faults
    named = {reason: list(dict.fromkeys(f.name for f in faults if f.reason == reason)) for reason in REASONS}
    message = " ".join(dict.fromkeys(fault.question for fault in faults))
    reply = {
        "reason": faults[0].reason,
        "suppressed_calls": findings.calls,
        "message": message,
        "reasoning": "; ".join(dict.fromkeys(f"{fault.name} is {fault.reason}" for fault in faults)),
        "validation": {"ungrounded": [], "negation": False}
        | {key: names for key, names in named.items() if names},
    }
    remembered = dataclasses.replace(
        turn, calls=findings.calls_to_complete(), withheld=faults[0].reason, message=message
    )
    return Verdict(remembered, reply)
