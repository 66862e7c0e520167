"""What crosses the pipe between server and worker: one JSON object a line.

    to the worker    start (setup) · job (id, job) · cancel (id) · ping
    from the worker  device (name) · ready (name, engine) · failed (exit_code, sentence) · pong
                     outcome (id, outcome) · refusal (id, code, sentence) · notice (text, is_warning)

Several jobs may be in flight. The worker answers pings between passes, on the thread that decodes, so
a pong proves progress.
"""

import json
from dataclasses import dataclass, field
from typing import Any, TypedDict

LINE_BYTES = 134_217_728
NEGATED_MESSAGE = "That asks for something not to be done, so nothing was. What would you like instead?"


class Call(TypedDict):
    name: str
    arguments: dict[str, Any]


@dataclass
class Turn:
    """What the user or a tool said and, once it is answered, the answer."""

    input: str = ""
    results: str | None = None  # JSON text
    calls: list[Call] = field(default_factory=list)
    withheld: str | None = None  # the reason, if the calls were not returned
    message: str | None = None


@dataclass
class Setup:
    """What a worker is started with."""

    model: str
    device: str
    context: int
    threads: int
    tools: str | None = None  # a tools document in JSON
    system: str = ""
    forced: bool = False
    model_offset: int = 0  # where the GGUF starts in its file
    cache_dir: str | None = None  # without one, nothing is kept on disk
    tool_index: str | None = None
    kernel: bool = True
    embedder: str | None = None  # a GGUF, for large catalogues
    embedder_offset: int = 0


@dataclass
class Job:
    turns: list[Turn]  # the last is the one to answer
    max_tokens: int
    tools: str | None = None  # a tools document in JSON, in place of the server's
    system: str | None = None
    choice: str = "auto"  # or "required", for a call in any case, or "none", for words
    only: str | None = None  # the one tool that may be called
    parallel: bool = True  # several calls may be made
    may_drop_turns: bool = True  # the oldest, if the context is too small for them


@dataclass
class Outcome:
    turn: Turn  # as the conversation should remember it
    reply: dict[str, Any]  # the reply's fields that the engine decides
    dropped_turns: int = 0
    company: float = 1.0  # how many jobs ran side by side, on average, this one included


# The standard encoder keeps integers past 64 bits exact, which orjson does not.
_ENCODER = json.JSONEncoder(default=vars, check_circular=False)


def encode(kind: str, **fields: Any) -> bytes:
    return _ENCODER.encode({"kind": kind, **fields}).encode() + b"\n"


def decode_job(fields: dict[str, Any]) -> Job:
    return Job([Turn(**turn) for turn in fields.pop("turns")], **fields)


def decode_outcome(fields: dict[str, Any]) -> Outcome:
    turn, reply = Turn(**fields["turn"]), dict(fields["reply"])
    return Outcome(turn, reply, int(fields["dropped_turns"]), float(fields.get("company", 1)))
