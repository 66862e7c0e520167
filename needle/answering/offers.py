"""The worker's part in a fallback: what that is shown, and the check of what it answers."""

from dataclasses import replace

from needle.answering import doubt, verdicts
from needle.notation.interface import Answer, Preamble
from needle.protocol import Job, Offer, Verdict
from needle.retrieval.shortlist import Candidate


def make(candidates: list[Candidate], confined_to: tuple[str, ...], preamble: Preamble) -> Offer:
    """Of a large catalogue it gets the shortlist. Unlike needle's model, it must work out dates itself."""
    tools = {name: tool for candidate in candidates for name, tool in candidate.tools.tools.items()}
    now = preamble.clock.now()
    present = f"It is {now.day:%A} {now.day}" + (f", {now.time:%H:%M}" if now.time else "")
    return Offer(
        tools=[
            {"name": name, "description": tool.description, "parameters": {"properties": {}} | tool.schema}
            for name, tool in tools.items()
            if name in (confined_to or tools)
        ],
        system=f"{preamble.system}\n{present}.".strip(),
    )


def check(job: Job, preamble: Preamble) -> Verdict:
    """Its calls pass the same checks as the model's, as if it were certain of every value."""
    calls = job.given or []
    for call in calls:  # the grammar keeps needle's model from this
        shape = preamble.tools.tools[call["name"]].shape
        if not shape.extra and not call["arguments"].keys() <= (shape.fields or {}).keys():
            return Verdict(replace(job.turns[-1], withheld="invalid"))
    verdict = verdicts.judge(
        Answer(calls), lambda _: 1.0, preamble, job.turns, checks_negation=True, extracts=False
    )
    # Only a tool whose own level is 1, which means "always ask", is still asked about.
    return doubt.applied(replace(verdict, confidence=1.0), preamble.tools, 0)
