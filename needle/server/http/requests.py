"""The bodies of POST /complete, /reset and /check, checked."""

import json
from dataclasses import dataclass, field
from typing import Any

from needle import limits, strictjson
from needle.errors import InputError, Refusal
from needle.tools.place import show
from needle.tools.toolset import compile_tools

FIELDS = ("input", "tools", "system", "session", "results", "max_tokens", "timeout")


@dataclass(frozen=True)
class Completion:
    input: str = ""
    tools: str | None = None  # JSON text, which takes far less room in the queue than its value
    system: str | None = None
    session: str | None = None
    results: str | None = None  # JSON text
    max_tokens: int | None = None
    timeout: float | None = None
    warnings: list[str] = field(default_factory=list)


def read_completion(body: bytes) -> Completion:
    fields = read_object(body)
    text = _text(fields, "input") or ""
    if not text.strip() and "results" not in fields:
        raise _bad('"input" is missing or empty. Send {"input": "what is wanted"}.')
    return Completion(
        input=text if text.strip() else "",
        tools=_as_json(fields, "tools"),
        system=_text(fields, "system"),
        session=_session(fields),
        results=_as_json(fields, "results"),
        max_tokens=positive(fields, "max_tokens", int, "a whole number"),
        timeout=positive(fields, "timeout", int | float, "a number of seconds"),
        warnings=[f"unknown field {show(name)}, ignored" for name in fields if name not in FIELDS][:20],
    )


def read_reset(body: bytes) -> str | None:
    """The session to forget."""
    return _session(read_object(body)) if body.strip() else None


def check_tools(body: bytes) -> dict[str, Any]:
    """What `--check` would say of a tools document, but for the size of its grammar."""
    try:
        tools = compile_tools(strictjson.parse(strictjson.decode(body, "tools"), "tools"), "tools")
    except InputError as error:
        raise _bad(str(error)) from error
    return {"tools": len(tools.tools), "warnings": tools.warnings[:20]}


def read_object(body: bytes) -> dict[str, Any]:
    try:
        document = strictjson.parse(strictjson.decode(body, "body"), "body")
    except InputError as error:
        raise _bad(f"Invalid JSON in the {str(error).splitlines()[0]}.") from error
    if not isinstance(document, dict):
        raise _bad(f"The body must be a JSON object, not {show(document)}.")
    return {name: value for name, value in document.items() if value is not None}


def _text(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is not None and not isinstance(value, str):
        raise _bad(f'"{name}" must be a string, not {show(value)}.')
    return value


def _as_json(fields: dict[str, Any], name: str) -> str | None:
    return json.dumps(fields[name], ensure_ascii=False) if name in fields else None


def _session(fields: dict[str, Any]) -> str | None:
    session = _text(fields, "session")
    if session is not None and not 0 < len(session) <= limits.SESSION_ID_CHARACTERS:
        raise _bad(f'"session" must have 1 to {limits.SESSION_ID_CHARACTERS} characters.')
    return session


def positive(fields: dict[str, Any], name: str, kind: Any, noun: str) -> Any:
    value = fields.get(name)
    if value is not None and (isinstance(value, bool) or not isinstance(value, kind) or value <= 0):
        raise _bad(f'"{name}" must be {noun} above zero, not {show(value)}.')
    return value


def _bad(sentence: str) -> Refusal:
    return Refusal("bad_request", sentence)
