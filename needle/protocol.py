"""What crosses the pipe between server and worker: one JSON object a line.

    to the worker    start (setup) · job (id, job) · cancel (id) · ping
    from the worker  device (name) · ready (name, engine) · failed (exit_code, sentence) · pong
                     outcome (id, outcome) · refusal (id, code, sentence) · waiting (ids)
                     notice (text, level)

Several jobs may be in flight. The worker answers pings between passes, on the thread that decodes, so
a pong proves progress.
"""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

LINE_BYTES = 134_217_728
NEGATED_MESSAGE = "That asks for something not to be done, so nothing was. What would you like instead?"
DECLINED_MESSAGE = "Then nothing was done. What would you like instead?"
CONFIRMATION = "Shall I do this: {}?"

Reason = Literal["missing", "invalid", "ungrounded", "negated", "unsure"]
Author = Literal["needle", "fallback"]
ReplyType = Literal["call", "respond", "refuse"]
# Warnings and progress are for whoever launched the server; events are for the log.
NoticeLevel = Literal["warning", "progress", "event"]


class Call(TypedDict):
    name: str
    arguments: dict[str, Any]


class Validation(TypedDict):
    """Each `tool.argument` at fault, under its reason."""

    ungrounded: list[str]
    negation: bool
    missing: NotRequired[list[str]]
    invalid: NotRequired[list[str]]
    negated: NotRequired[list[str]]
    unsure: NotRequired[list[str]]


class Question(TypedDict):
    """The facts behind a question, for an app that words it itself."""

    reason: Reason
    tool: str
    argument: str | None  # a path, such as `items.0.quantity`; None if it is about the whole turn
    choices: list[Any]
    problem: str | None  # what is wrong with the value, in English
    text: str


class Offer(TypedDict):
    """What the fallback is to be shown."""

    tools: list[dict[str, Any]]
    system: str


@dataclass
class Turn:
    """What the user or a tool said and, once it is answered, the answer."""

    input: str = ""
    results: str | None = None  # JSON text
    calls: list[Call] = field(default_factory=list)
    withheld: Reason | None = None  # if the calls were not returned
    message: str | None = None


@dataclass
class Setup:
    """What a worker is started with."""

    model: str
    device: str
    context: int
    threads: int
    tools: str = "[]"  # a tools document in JSON
    system: str = ""
    forced: bool = False
    model_offset: int = 0  # where the GGUF starts in its file
    cache_dir: str | None = None  # without one, nothing is kept on disk
    cache_limit: int = 0  # bytes of evaluated tools on disk
    tool_index: str | None = None
    kernel: bool = True
    embedder: str | None = None  # a GGUF, for large catalogues
    embedder_offset: int = 0
    min_confidence: float | None = None  # None is the model's default
    has_fallback: bool = False


@dataclass
class Job:
    turns: list[Turn]  # the last is the one to answer
    max_tokens: int
    tools: str | None = None  # a tools document in JSON, in place of the server's
    system: str | None = None
    choice: Literal["auto", "required", "none"] = "auto"  # "none" asks for words
    allowed: list[str] | None = None  # the only tools that may be called; under "auto", none need be
    parallel: bool = True  # several calls may be made
    may_drop_turns: bool = True  # the oldest, if the context is too small for them
    scope: str = ""  # jobs share the evaluated text of their turns only within one scope
    deadline: float = math.inf  # by `time.monotonic`, which processes share
    min_confidence: float | None = None  # in place of the server's
    is_demanded: bool = False  # under "auto", but for a caller that must get a call, sure or not
    given: list[Call] | None = None  # the fallback's calls, to be checked in place of the model's

    @property
    def is_narrowed(self) -> bool:
        """It is answered as if the allowed tools were all that there are."""
        return self.allowed is not None and self.choice == "auto"


@dataclass(frozen=True)
class Verdict:
    """What the model's answer to a turn comes to, once it is checked."""

    turn: Turn = field(default_factory=Turn)  # as the conversation should remember it
    type: ReplyType = "call"
    calls: list[Call] = field(default_factory=list)
    withheld_calls: list[Call] = field(default_factory=list)
    validation: Validation = field(default_factory=lambda: Validation(ungrounded=[], negation=False))
    reasoning: str = ""
    error_code: str | None = None
    error: str | None = None
    questions: list[Question] = field(default_factory=list)
    proposal: str = ""  # the question that would ask whether to make the calls
    confidence: float = 0.0
    is_doubtful: bool = False  # the confidence is below the level that applies
    author: Author = "needle"
    dropped_turns: int = 0  # that did not fit the context

    # What the confidence is made from.
    probability: float = 0.0  # of the model's tokens
    indirect: int = 0  # arguments that stand on the model's certainty alone, or were dropped
    support: float = 0.0  # those two in one, by which attempts are compared
    share: float = 1.0  # what rival tools of a large catalogue leave to it

    @property
    def names(self) -> list[str]:
        """Of the tools that were called or withheld."""
        return [call["name"] for call in self.calls or self.withheld_calls]


@dataclass(frozen=True)
class Timings:
    queue_ms: float = 0.0  # all the time in which nothing was done for this request
    prefill_ms: float = 0.0
    decode_ms: float = 0.0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    new_tokens: int = 0
    passes: int = 0
    passes_ms: float = 0.0

    def __add__(self, other: "Timings") -> "Timings":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Timings(*(round(ours + theirs, 1) for ours, theirs in pairs))


@dataclass(frozen=True)
class Outcome:
    """What became of a job."""

    verdict: Verdict
    timings: Timings = Timings()
    warnings: list[str] = field(default_factory=list)
    peak_ram_mb: float = 0.0
    offer: Offer | None = None  # if the verdict is doubtful, and there is a fallback


# Unlike the faster encoders, this one takes both integers past 64 bits and paths that are not UTF-8.
_ENCODER = json.JSONEncoder(default=vars, check_circular=False)


def encode(kind: str, **fields: Any) -> bytes:
    return _ENCODER.encode({"kind": kind, **fields}).encode() + b"\n"


def decode_job(fields: dict[str, Any]) -> Job:
    return Job([Turn(**turn) for turn in fields.pop("turns")], **fields)


def decode_outcome(fields: dict[str, Any]) -> Outcome:
    verdict, timings = fields.pop("verdict"), fields.pop("timings")
    return Outcome(Verdict(Turn(**verdict.pop("turn")), **verdict), Timings(**timings), **fields)
