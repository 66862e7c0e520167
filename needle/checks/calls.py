"""Decides whether a turn's calls are returned or withheld, and says why."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from needle.checks import gaps, questions, spans
from needle.checks.grounding import Evidence, Support, fold, is_id
from needle.notation.syntax import ArgumentPath
from needle.protocol import Call, Question, Reason
from needle.tools.place import show
from needle.tools.shapes import Shape
from needle.tools.toolset import Tool, ToolSet
from needle.tools.validators import WRONG_FORM, violations
from needle.values.layouts import lacks_form
from needle.values.resolver import hour_beside

REASONS: tuple[Reason, ...] = (
    "missing",
    "invalid",
    "ungrounded",
)  # the first that applies is the reply's reason


@dataclass(frozen=True)
class Fault:
    reason: Reason
    path: ArgumentPath  # the call's index, then keys and indexes
    tool: Tool
    problem: str = ""  # what is wrong with the value, for the user
    was_asked: bool = True  # the text may have asked for some value here

    @property
    def name(self) -> str:
        return ".".join(map(str, [self.tool.name, *self.path[1:]]))

    def question(self, names_tool: bool = False) -> Question:
        return Question(
            reason=self.reason,
            tool=self.tool.name,
            argument=".".join(map(str, self.path[1:])) or None,
            choices=questions.choices(self.tool, self.path),
            problem=self.problem or None,
            text=questions.for_value(self.tool, self.path, self.problem, names_tool),
        )


@dataclass
class Findings:
    calls: list[Call] = field(default_factory=list)  # without the values marked as missing
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    indirect: int = 0  # arguments that stand on the model's certainty alone, or were dropped

    def calls_to_complete(self) -> list[Call]:
        """The calls without their faulty values, for the next turn to fill in."""
        faulty = {fault.path for fault in self.faults}
        return [
            {**call, "arguments": _prune(call["arguments"], (i,), faulty)}
            for i, call in enumerate(self.calls)
        ]


def check(
    calls: list[Call],
    tools: ToolSet,
    evidence: Evidence,
    certainty: Callable[[ArgumentPath], float],
    extracts: bool = False,
    written: Sequence[Call] = (),
) -> Findings:
    """If the calls are an extraction, they do without whatever the text lacks and the schema can spare.

    `written` are the calls before code resolved their values. A value may be supported in either form.
    """
    findings, texts = Findings(), _texts(calls, tools)
    for index, call in enumerate(calls):
        tool = tools.tools[call["name"]]
        faults: dict[ArgumentPath, Fault] = {}
        found: dict[ArgumentPath, tuple[Support, Any]] = {}
        unresolved = (written or calls)[index]["arguments"]
        phrases = {path: value for path, value, _ in _leaves(unresolved, tool.shape, (index,))}
        for path, value, shape in _leaves(call["arguments"], tool.shape, (index,)):
            key, others = _key(path), [text for place, text in texts.items() if place != path]
            support = _support(evidence, value, phrases.get(path, value), shape, key, others)
            if _is_misread_minute(path, phrases, evidence):
                support = Support.ALTERED
            if support is None:
                faults[path] = Fault("missing", path, tool)
            elif support is not Support.STATED and certainty(path) < support.value:
                # A value that the model is fairly sure of may be a translation.
                was_asked = support in (Support.ALTERED, Support.ADAPTED) or (
                    support is Support.ABSENT and certainty(path) > 0.5
                )
                is_target = tool.manner.is_destructive or (is_id(key, shape) and len(call["arguments"]) == 1)
                was_asked = was_asked or is_target or evidence.hints_at(value, key)
                problem = f"The request does not say {show(value)}."
                if support is Support.NAME:
                    problem = f"{show(value)} is a name, and not an id or a number."
                faults[path] = Fault("ungrounded", path, tool, problem, was_asked)
            elif value is not None:
                found[path] = support, value

        spared: gaps.Gaps = {}
        for path, fault in faults.items():
            if extracts:
                spared |= gaps.for_record(path, tool.shape, found)
            elif fault.reason == "ungrounded":
                spared |= gaps.for_argument(path, tool.shape, found, fault.was_asked)
        faults = {path: fault for path, fault in faults.items() if not _is_within(path, spared)}
        arguments = _arguments(call["arguments"], tool, index, spared)
        for fault in (*_schema_faults(arguments, tool, index), *_time_faults(arguments, tool, index)):
            if fault.path not in faults or faults[fault.path].reason == "ungrounded":
                faults[fault.path] = fault

        for path, (support, value) in found.items():
            if not _is_within(path, spared):
                findings.indirect += support is not Support.STATED
                findings.notes.append(
                    f"{_label(path)} {'from' if support is Support.STATED else 'inferred as'} {show(value)}"
                )
        findings.indirect += 0 if extracts else len(spared)
        findings.notes += [f"{_label(path)} is not given" for path in spared]
        findings.calls.append({"name": tool.name, "arguments": arguments})
        findings.faults += faults.values()
    findings.faults.sort(key=lambda fault: REASONS.index(fault.reason))
    return findings


def _texts(calls: list[Call], tools: ToolSet) -> dict[ArgumentPath, str]:
    """Each value as folded text, with the key of a free-form object, which the request may have given too."""
    texts = {}
    for index, call in enumerate(calls):
        root = tools.tools[call["name"]].shape
        for path, value, _ in _leaves(call["arguments"], root, (index,)):
            is_declared = isinstance(path[-1], int) or path[-1] in (
                gaps.shape_at(root, path[:-1]).fields or {}
            )
            texts[path] = fold(str(value) if is_declared else f"{path[-1]} {value}")
    return texts


def _key(path: ArgumentPath) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def _support(
    evidence: Evidence, value: Any, written: Any, shape: Shape, key: str, others: Collection[str]
) -> Support | None:
    """The better of its two forms' support, unless the model wrote it wrongly. None if it is missing."""
    supports = [
        evidence.support(form, shape, key, others)
        for form in dict.fromkeys([written, value])
        if form is not ...
    ]
    if supports[:1] == [Support.ALTERED]:
        return Support.ALTERED
    if value != written and isinstance(written, int | float):  # code took the measure from the request
        return Support.STATED
    return min(supports, key=lambda support: support.value, default=None)


def _is_misread_minute(path: ArgumentPath, written: dict[ArgumentPath, Any], evidence: Evidence) -> bool:
    if not (key := hour_beside(path[-1])):
        return False
    hour, minute = written.get((*path[:-1], key)), written.get(path)
    return isinstance(hour, int) and isinstance(minute, int) and evidence.has_other_side_of(hour, minute)


def _is_within(path: ArgumentPath, places: gaps.Gaps) -> bool:
    return any(path[: len(place)] == place for place in places)


def _arguments(written: dict[str, Any], tool: Tool, index: int, spared: gaps.Gaps) -> Any:
    arguments = _whole_numbers(gaps.filled(written, tool.shape, (index,), spared), tool.shape)
    # A shape merges a union's objects, so only the schema knows which stand-ins the chosen one requires.
    due = [(index, *each.path) for each in violations(tool.validator, arguments) if each.is_missing]
    shapes = {path: gaps.shape_at(tool.shape, path) for path in due}
    more = {
        p: shape.notes.get("default")
        for p, shape in shapes.items()
        if shape.nullable or "default" in shape.notes
    }
    return gaps.filled(arguments, tool.shape, (index,), more) if more else arguments


def _leaves(value: Any, shape: Shape, path: ArgumentPath) -> Iterator[tuple[ArgumentPath, Any, Shape]]:
    if not isinstance(value, dict | list):
        yield path, value, shape
    elif value not in shape.choices:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            inner = shape.child(key)
            if item is ... and key not in shape.required and not inner.choices:
                continue  # only for an enum does an optional `...` mean "asked for, but not on offer"
            if isinstance(key, int):  # a list's description speaks of its items
                inner = replace(inner, notes=shape.notes | inner.notes)
            yield from _leaves(item, inner, (*path, key))


def _prune(value: Any, path: ArgumentPath, faulty: set[ArgumentPath]) -> Any:
    if isinstance(value, dict):
        return {
            key: _prune(item, (*path, key), faulty)
            for key, item in value.items()
            if (*path, key) not in faulty
        }
    if isinstance(value, list):
        return [
            _prune(item, (*path, key), faulty) for key, item in enumerate(value) if (*path, key) not in faulty
        ]
    return value


def _whole_numbers(value: Any, shape: Shape) -> Any:
    """JSON Schema counts 3.0 as an integer, but typed clients do not."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item, shape.child(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item, shape.child(0)) for item in value]
    return (
        int(value)
        if isinstance(value, float)
        and value.is_integer()
        and abs(value) < 2**53
        and "integer" in shape.scalars
        else value
    )


def _schema_faults(arguments: dict[str, Any], tool: Tool, index: int) -> Iterator[Fault]:
    for violation in violations(tool.validator, arguments):
        path: ArgumentPath = (index, *violation.path)
        if violation.is_missing:
            yield Fault("missing", path, tool)
        else:
            yield Fault("invalid", path, tool, f"{violation.plain_problem}.")


def _time_faults(arguments: dict[str, Any], tool: Tool, index: int) -> Iterator[Fault]:
    """The dates and times that lack the form which only their description asks for, or are out of order."""
    leaves = list(_leaves(arguments, tool.shape, (index,)))
    for path in spans.early_ends({path: value for path, value, _ in leaves}):
        yield Fault("invalid", path, tool, "The end is before the start.")
    for path, value, shape in leaves:
        if isinstance(value, str) and lacks_form(value, shape, _key(path)):
            yield Fault("invalid", path, tool, f"{WRONG_FORM}.")


def _label(path: ArgumentPath) -> str:
    return ".".join(map(str, path[1:])) or "arguments"
