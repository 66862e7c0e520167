"""Compiles the validators that calls are checked with."""

import datetime
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jsonschema_rs

from needle.tools.patterns import LINEAR, PatternKeyword
from needle.tools.place import Place, show

EXPLAINED_DEPTH = 5
WRONG_FORM = "That value does not have the right form"
# Anybody can read what the validator says of these.
PLAIN_KEYWORDS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
}


def _parses(parse: Callable[[str], object], must_contain: str, text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return must_contain in text


# People name local times, so the offset that RFC 3339 demands is optional here.
FORMATS = {
    "date-time": functools.partial(_parses, datetime.datetime.fromisoformat, "T"),
    "time": functools.partial(_parses, datetime.time.fromisoformat, ":"),
}


def check_schema(schema: dict[str, Any], place: Place) -> None:
    try:
        jsonschema_rs.meta.validate(schema)
    except jsonschema_rs.ValidationError as error:
        raise _invalid(error, place) from error


def compile_schema(schema: dict[str, Any], place: Place) -> jsonschema_rs.Validator:
    try:
        return jsonschema_rs.validator_for(
            schema,
            formats=dict(FORMATS),
            validate_formats=True,
            keywords={"pattern": PatternKeyword},
            pattern_options=LINEAR,
            offline=True,
        )
    except jsonschema_rs.ValidationError as error:
        raise _invalid(error, place) from error


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    problem: str
    is_missing: bool = False
    is_technical: bool = False  # the problem quotes a pattern or a schema

    @property
    def plain_problem(self) -> str:
        """For an app's user."""
        return WRONG_FORM if self.is_technical else self.problem


def violations(validator: jsonschema_rs.Validator, arguments: Any) -> list[Violation]:
    if validator.is_valid(arguments):
        return []
    if _depth(arguments) > EXPLAINED_DEPTH:  # under a recursive union, listing errors takes exponential time
        return [Violation((), "The arguments do not fit the schema")]
    return [violation for error in validator.iter_errors(arguments) for violation in _explain(error)]


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _explain(error: jsonschema_rs.ValidationError) -> list[Violation]:
    path, kinds = tuple(error.instance_path), jsonschema_rs.ValidationErrorKind
    if isinstance(error.kind, kinds.Required):
        return [Violation((*path, error.kind.property), error.message, is_missing=True)]
    if isinstance(error.kind, kinds.AnyOf | kinds.OneOfNotValid):
        # The alternative that was meant is one whose type and tag are right.
        wrong_branch = kinds.Type | kinds.Constant
        meant = [
            errors
            for errors in error.kind.context
            if not any(isinstance(e.kind, wrong_branch) for e in errors)
        ]
        if meant:
            return [violation for inner in min(meant, key=len) for violation in _explain(inner)]
    if isinstance(error.kind, kinds.Type) and not {"number", "integer"}.isdisjoint(error.kind.types):
        wanted = "a single number" if "number" in error.kind.types else "a whole number"
        return [Violation(path, f"{show(error.instance)} is not {wanted}")]
    text = error.message
    is_technical = PLAIN_KEYWORDS.isdisjoint(error.schema_path[-1:])
    return [
        Violation(path, text if len(text) <= 200 else f"{text[:80]} … {text[-100:]}", False, is_technical)
    ]


def _invalid(error: jsonschema_rs.ValidationError, place: Place) -> Exception:
    for step in error.instance_path:
        place = place / step
    return place.error(f"invalid schema: {error.message[:200]}; correct this value")
