"""The one shape that every reply has, and the one place that builds it."""

import secrets
from typing import Annotated

import msgspec

from needle.errors import STATUS, Refusal
from needle.protocol import Author, Call, Outcome, Question, Reason, ReplyType, Timings, Validation, Verdict

Confidence = Annotated[float, msgspec.Meta(ge=0, le=1)]
ErrorCode = Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(STATUS)})]


class SessionState(msgspec.Struct, frozen=True):
    new: bool
    dropped_turns: int


class Reply(msgspec.Struct, frozen=True):
    type: ReplyType
    success: bool
    error: str | None
    error_code: ErrorCode | None
    reason: Reason | None
    function_calls: list[Call]
    suppressed_calls: list[Call]
    reasoning: str
    confidence: Confidence | None
    answered_by: Author
    prefill_tps: float
    decode_tps: float
    peak_ram_mb: float
    validation: Validation
    message: str | None
    questions: list[Question]
    request_id: str
    timings: Timings
    session: SessionState | None
    warnings: list[str]

    @property
    def summary(self) -> str:
        """A word for the log."""
        if self.type != "call":
            return self.error_code or self.type
        return f"withheld:{self.reason}" if self.reason else "call" if self.function_calls else "none"


def new_id() -> str:
    """Whoever has it can send results for its reply, so it must not be guessable."""
    return secrets.token_hex(16)


def build(request_id: str, outcome: Outcome, session: SessionState | None = None) -> Reply:
    verdict, timings = outcome.verdict, outcome.timings
    return Reply(
        type=verdict.type,
        success=verdict.type != "refuse",
        error=verdict.error,
        error_code=verdict.error_code,
        reason=verdict.turn.withheld,
        function_calls=verdict.calls,
        suppressed_calls=verdict.withheld_calls,
        reasoning=verdict.reasoning,
        confidence=verdict.confidence if verdict.author == "needle" else None,
        answered_by=verdict.author,
        prefill_tps=_per_second(timings.prompt_tokens - timings.cached_tokens, timings.prefill_ms),
        decode_tps=_per_second(timings.new_tokens, timings.decode_ms),
        peak_ram_mb=outcome.peak_ram_mb,
        validation=verdict.validation,
        message=verdict.turn.message or ("" if verdict.type == "respond" else None),
        questions=verdict.questions,
        request_id=request_id,
        timings=timings,
        session=session,
        warnings=outcome.warnings,
    )


def refusal(request_id: str, refused: Refusal) -> Reply:
    return build(request_id, Outcome(Verdict(type="refuse", error_code=refused.code, error=str(refused))))


def _per_second(tokens: int, milliseconds: float) -> float:
    return round(1000 * tokens / max(milliseconds, 1), 1)
