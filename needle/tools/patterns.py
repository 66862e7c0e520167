"""Regular expressions from tools files, run so that they give up instead of stalling."""

import contextlib
import contextvars
import functools
import math
import re
import time
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from needle import limits
from needle.tools.place import Place, show

COMPILED_BYTES = 1_048_576
LINEAR = jsonschema_rs.RegexOptions(COMPILED_BYTES)

_seconds_left = contextvars.ContextVar("seconds_left", default=math.inf)


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Bounds all the matching inside together, and nothing else; the step limit bounds each match."""
    token = _seconds_left.set(limits.REGEX_MILLISECONDS / 1000)
    try:
        yield
    finally:
        _seconds_left.reset(token)


@functools.lru_cache(limits.PATTERNS)
def _compile(source: str, is_trigger: bool) -> jsonschema_rs.Validator:
    # Triggers are written for Python's engine, which the native syntax resembles more than ECMAScript's.
    options = jsonschema_rs.FancyRegexOptions(
        limits.REGEX_STEPS, COMPILED_BYTES, syntax="engine" if is_trigger else "ecma262"
    )
    if not is_trigger:  # forms that JavaScript or Python accepts, and strict ECMAScript does not
        source = re.sub(r"(?<=\\[wds])-", r"\\x2d", source).replace("(?P<", "(?<")
    source = re.sub(r"(?<!\\)\\Z", "$", source)
    return jsonschema_rs.validator_for({"pattern": "(?i)" * is_trigger + source}, pattern_options=options)


class Pattern:
    def __init__(self, source: str, place: Place, is_trigger: bool = False) -> None:
        self.source = source
        try:
            self._validator = _compile(source, is_trigger)
        except jsonschema_rs.ValidationError as error:
            raise place.error(
                f"{show(source)} is not a usable regular expression; correct or simplify it"
            ) from error

    def found_in(self, text: str) -> bool:
        if _seconds_left.get() < 0:
            raise TimeoutError(f"the regular expressions took over {limits.REGEX_MILLISECONDS} ms")
        started, is_found = time.thread_time(), self._validator.is_valid(text)
        _seconds_left.set(_seconds_left.get() - (time.thread_time() - started))
        return is_found


class PatternKeyword:
    """JSON Schema's `pattern`, under the time limit."""

    def __init__(self, parent_schema: Any, value: Any, schema_path: Any) -> None:
        self._pattern = Pattern(value, Place("schema"))

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and not self._pattern.found_in(instance):
            raise ValueError(f"{show(instance)} does not match {show(self._pattern.source)}")
