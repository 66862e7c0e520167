"""The jobs that a request comes to, whichever route it took."""

import dataclasses
import itertools
import json
import sys
from dataclasses import dataclass
from typing import Any, Literal

from needle.protocol import Job, Turn
from needle.server.openai.messages import Settled, Transcript, bad
from needle.tools.place import show

WRAPPER = "value"  # holds a format that is not an object, since a tool's parameters must be one


@dataclass(frozen=True)
class Plan:
    job: Job | None  # None if no tool may be called, and the answer has a format
    last_job: Job | None  # for when `job` calls nothing: the format, or the tool that ends a loop
    moved_on: list[Turn] | None  # in place of the turns, if the last is no answer to our question
    settled: Settled | None
    needs_call: bool
    has_format: bool = False
    is_wrapped: bool = False


def make(
    transcript: Transcript,
    tools: list[Any] | None,
    tool_choice: str | dict[str, Any],
    parallel: bool,
    max_tokens: int | None,
    form: dict[str, Any] | None,
    form_param: str,
    min_confidence: float | None,
) -> Plan:
    plain = Job(transcript.turns, max_tokens or sys.maxsize, system=transcript.system, may_drop_turns=False)
    choice, allowed = _choice(tool_choice)
    if [] in (tools, allowed):
        if choice == "required":
            raise bad("tool_choice", "asks for a call, but the list of tools is empty")
        choice, allowed = "none", None
    _refuse_other_kinds(tools or [])
    job = dataclasses.replace(
        plain,
        tools=None if tools is None else json.dumps(tools, ensure_ascii=False),
        choice=choice,
        allowed=allowed,
        parallel=parallel,
        min_confidence=min_confidence,
    )
    moved_on, settled, needs_call = transcript.moved_on, transcript.settled, choice == "required"

    def calling(last_tools: list[Any]) -> Job:
        document = json.dumps(last_tools, ensure_ascii=False)
        return dataclasses.replace(plain, tools=document, choice="required", parallel=False)

    tool, is_wrapped = _format(form or {"type": "text"}, form_param)
    if tool:
        may_call = needs_call or ((tools or allowed) and choice == "auto")
        return Plan(
            job if may_call else None, calling([tool]), moved_on, settled, needs_call, True, is_wrapped
        )
    if (
        needs_call
        and not allowed
        and job.turns[-1].results is not None
        and (last := _output_tools(tools or []))
    ):
        # Made to call when it has nothing left to do, the model picks any tool. So it may first say so.
        return Plan(
            dataclasses.replace(job, choice="auto", is_demanded=True),
            calling(last),
            moved_on,
            settled,
            needs_call,
        )
    return Plan(job, None, moved_on, settled, needs_call)


def _output_tools(tools: list[Any]) -> list[Any]:
    """Frameworks put the tool that takes the final answer last; for a union, several named NAME_KIND."""

    def family(tool: Any) -> str | None:
        match tool.get("function", tool) if isinstance(tool, dict) else None:
            case {"name": str(name), "parameters": {"properties": dict(fields)}} if fields:
                return name.rsplit("_", 1)[0] if name.count("_") > 1 else name
        return None

    for name, last in itertools.groupby(reversed(tools), family):
        return [*last][::-1] if name else []
    return []


def refuse_unsupported(fields: dict[str, Any], harmless: dict[str, Any]) -> None:
    """`harmless` has the options that would change what a reply means, each with the value that does not."""
    for name, value in harmless.items():
        if fields.get(name, value) != value:
            raise bad(name, "is not supported" + "; use tools and tool_choice" * name.startswith("function"))


def _refuse_other_kinds(tools: list[Any]) -> None:
    """These would pass for functions, but their calls have another shape."""
    for index, tool in enumerate(tools):
        match tool:
            case {"type": "custom" | "namespace" as kind}:
                raise bad(f"tools[{index}].type", f'must be "function", not "{kind}"')


def _choice(value: Any) -> tuple[Literal["auto", "none", "required"], list[str] | None]:
    """Chat completions nest what a response has flat. Either route takes both."""
    match value:
        case "auto" | "none" | "required":
            return value, None
        case {"type": "function"}:
            return "required", [_name(value)]
        case {"type": "allowed_tools"}:
            match value.get("allowed_tools", value):
                case {"mode": "auto" | "required" as mode, "tools": list(tools)}:
                    return mode, list(dict.fromkeys(map(_name, tools)))
            raise bad("tool_choice", 'needs a list of "tools", and the "mode" "auto" or "required"')
    kinds = '"auto", "none", "required", or of the type "function" or "allowed_tools"'
    raise bad("tool_choice", f"must be {kinds}, not {show(value)}")


def _name(tool: Any) -> str:
    match tool:
        case {"type": "function", "name": str(name)} | {"type": "function", "function": {"name": str(name)}}:
            return name
    raise bad("tool_choice", f"can name only functions, and {show(tool)} names none")


def _format(wanted: dict[str, Any], param: str) -> tuple[dict[str, Any] | None, bool]:
    """A tool whose arguments are the answer, and whether they hold it under WRAPPER."""
    match wanted:
        case {"type": "text"}:
            return None, False
        case {"type": "json_object"}:
            given: dict[str, Any] = {}
            schema: dict[str, Any] = {"type": "object", "additionalProperties": True}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)} as given}:
            pass
        case {"type": "json_schema", "schema": dict(schema)}:
            given = wanted
        case _:
            raise bad(param, 'must have the type "text", "json_object", or "json_schema" with a schema')
    description = given.get("description") or schema.get("description") or "Record what the text says."
    is_wrapped = schema.get("type", "object" if "properties" in schema else None) != "object"
    if is_wrapped:
        schema = {"type": "object", "properties": {WRAPPER: _moved(schema)}, "required": [WRAPPER]}
    return {
        "name": given.get("name") or "record",
        "description": description,
        "parameters": schema,
    }, is_wrapped


def _moved(node: Any) -> Any:
    """A schema whose references still resolve once it stands under WRAPPER."""
    if isinstance(node, list):
        return [_moved(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _moved(item) for key, item in node.items()}
    if isinstance(target := node.get("$ref"), str) and (target == "#" or target.startswith("#/")):
        moved["$ref"] = f"#/properties/{WRAPPER}{target[1:]}"
    return moved
