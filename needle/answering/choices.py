"""Which answers a job leaves open to the model."""

import functools
import json

from needle.errors import Refusal
from needle.notation.interface import Allowed
from needle.protocol import Job
from needle.tools.toolset import ToolSet

_subset = functools.lru_cache(8)(ToolSet.subset)  # grammars and rankings are kept by a set's identity


def offered(tools: ToolSet, job: Job) -> ToolSet:
    """The tools that the model may see. Shown one that it may not call, it would settle for another."""
    if unknown := [name for name in job.allowed or () if name not in tools.tools]:
        raise Refusal("bad_request", f"There is no tool named {json.dumps(unknown[0])}.")
    return _subset(tools, tuple(job.allowed or ())) if job.is_narrowed else tools


def confined_to(tools: ToolSet, job: Job) -> tuple[str, ...]:
    """The tools to which the job or a trigger confines the answer, if any."""
    if job.allowed is not None and not job.is_narrowed:
        return tuple(job.allowed)
    try:
        return tools.triggered_by(job.turns[-1].input) if job.turns[-1].results is None else ()
    except TimeoutError as error:
        raise Refusal("bad_request", f"The tools' triggers are too slow: {error}.") from error


def extracts(tools: ToolSet, job: Job) -> bool:
    """Whether the job demands one particular call, which is how a client asks for a record."""
    return job.choice == "required" and len(job.allowed or tools.tools) == 1


def allowed(tools: ToolSet, confined_to: tuple[str, ...], job: Job, forced: bool) -> Allowed:
    turn, names = job.turns[-1], tuple(name for name in confined_to or tools.tools if name in tools.tools)
    if job.choice == "none":
        return Allowed((), none=False, negated=False, text=True)
    if turn.results is not None and job.choice == "auto":
        return Allowed(names, bool(turn.input), bool(turn.input and names), text=True, several=job.parallel)
    is_free = job.choice == "auto" and not (confined_to or forced)
    if not (names or is_free):
        raise Refusal("bad_request", "A call is required, but there are no tools.")
    return Allowed(names, is_free, is_free and bool(names), must_choose=forced, several=job.parallel)
