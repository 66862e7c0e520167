"""The one shape that every reply has."""

import json
import secrets
from typing import Any

import orjson

from needle.errors import Refusal

Reply = dict[str, Any]
TIMINGS = (
    "queue_ms",
    "prefill_ms",
    "decode_ms",
    "prompt_tokens",
    "cached_tokens",
    "new_tokens",
    "passes",
    "passes_ms",
)
CALLS = ("function_calls", "suppressed_calls")
_EXACT = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def new_id() -> str:
    return secrets.token_hex(6)


def reply(request_id: str, fields: Reply) -> Reply:
    blank = {
        "type": "call",
        "success": True,
        "error": None,
        "error_code": None,
        "reason": None,
        "function_calls": [],
        "suppressed_calls": [],
        "reasoning": "",
        "confidence": 0.0,
        "prefill_tps": 0.0,
        "decode_tps": 0.0,
        "peak_ram_mb": 0.0,
        "validation": {"ungrounded": [], "negation": False},
        "message": None,
        "request_id": request_id,
        "timings": dict.fromkeys(TIMINGS, 0),
        "session": None,
        "warnings": [],
    }
    return blank | fields


def refusal(request_id: str, refused: Refusal) -> Reply:
    return reply(
        request_id, {"type": "refuse", "success": False, "error": str(refused), "error_code": refused.code}
    )


def outcome(reply: Reply) -> str:
    """A word for the log."""
    if reply["type"] != "call":
        return str(reply["error_code"] or reply["type"])
    return f"withheld:{reply['reason']}" if reply["reason"] else "call" if reply["function_calls"] else "none"


def encode(reply: Reply) -> bytes:
    # Arguments may hold integers past 64 bits, which orjson cannot write.
    exact = {key: orjson.Fragment(_EXACT.encode(reply[key])) for key in CALLS if reply[key]}
    return orjson.dumps(reply | exact)
