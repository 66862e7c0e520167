"""The bodies that needle's own routes take. The OpenAPI document is made from these models."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from needle import limits, strictjson
from needle.errors import InputError, Refusal
from needle.tools.place import show

Model = TypeVar("Model")
Count = Annotated[int, Meta(ge=1)]
Level = Annotated[float, Meta(ge=0, le=1)]
SessionId = Annotated[str, Meta(min_length=1, max_length=limits.SESSION_ID_CHARACTERS)]
Tools = list[Any] | dict[str, Any]

EXPECTED = re.compile(r"Expected `(\w+)[^`]*`([^,]*)(?:, got .*)?")
NOUNS = {"str": "a string", "int": "a whole number", "float": "a number", "bool": "true or false"}
NOUNS |= {"array": "a list", "object": "an object"}


class CompleteBody(msgspec.Struct):
    """It needs `input` or `results`."""

    input: str | None = None
    tools: Tools | None = None
    system: str | None = None
    session: SessionId | None = None
    results: Any = None
    request_id: Annotated[Any, Meta(description="Of the reply that `results` answer.")] = None
    max_tokens: Count | None = None
    timeout: Annotated[float, Meta(gt=0)] | None = None
    min_confidence: Level | None = None


class ResetBody(msgspec.Struct):
    session: SessionId | None = None


@dataclass(frozen=True)
class Completion:
    input: str = ""
    tools: str | None = None  # JSON text, which takes far less room in the queue than its value
    system: str | None = None
    session: str | None = None
    results: str | None = None  # JSON text
    results_for: str | None = None  # the id of a reply
    max_tokens: int | None = None
    timeout: float | None = None
    min_confidence: float | None = None
    warnings: list[str] = field(default_factory=list)


def read_completion(content: bytes) -> Completion:
    fields = read_object(content)
    body = convert(fields, CompleteBody)
    text = body.input if body.input and body.input.strip() else ""
    if not text and body.results is None:
        raise _bad('"input" is missing or empty. Send {"input": "what is wanted"}.')
    known = CompleteBody.__struct_fields__
    warnings = [f"unknown field {show(name)}, ignored" for name in fields if name not in known][:20]
    results_for = body.request_id
    if results_for is not None and body.results is None:
        warnings, results_for = [*warnings, '"request_id" is ignored without "results"'], None
    if not isinstance(results_for, str | None):
        raise _bad(f'"request_id" must be a string, not {show(results_for)}.')
    tools, results = (
        None if v is None else json.dumps(v, ensure_ascii=False) for v in (body.tools, body.results)
    )
    return Completion(
        text,
        tools,
        body.system,
        body.session,
        results,
        results_for,
        body.max_tokens,
        body.timeout,
        body.min_confidence,
        warnings,
    )


def read_reset(content: bytes) -> str | None:
    """The session to forget."""
    return convert(read_object(content), ResetBody).session if content.strip() else None


def read_object(content: bytes) -> dict[str, Any]:
    """A null field counts as absent."""
    try:
        document = strictjson.parse(strictjson.decode(content, "body"), "body")
    except InputError as error:
        raise _bad(f"Invalid JSON in the {str(error).splitlines()[0]}.") from error
    if not isinstance(document, dict):
        raise _bad(f"The body must be a JSON object, not {show(document)}.")
    return {name: value for name, value in document.items() if value is not None}


def convert(fields: dict[str, Any], model: type[Model]) -> Model:
    """Or a refusal that names the field, in JSON's words and not in Python's."""
    try:
        return msgspec.convert(fields, model)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).rpartition(" - at `$.")
        param = place.removesuffix("`") if problem else None
        if param and (expected := EXPECTED.fullmatch(problem)):
            found = f", not {show(fields[param])}" if param in fields else ""
            sentence = f'"{param}" must be {NOUNS.get(expected[1], expected[1])}{expected[2]}{found}.'
        else:
            sentence = f'"{param}": {problem[:200]}.' if param else f"{place}."
        raise Refusal("bad_request", sentence, param=param) from error


def _bad(sentence: str) -> Refusal:
    return Refusal("bad_request", sentence)
