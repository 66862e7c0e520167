"""Case files: a JSON object a line, with `query` and `answers` or with `messages`, and `tools`."""

import functools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from needle import limits, strictjson
from needle.errors import InputError
from needle.protocol import Call
from needle.tools.place import show
from needle.tools.toolset import ToolSet, compile_tools
from needle.tools.validators import violations
from needle.values.forms import adds_offset

WARNINGS_SHOWN = 20


@dataclass(frozen=True)
class Case:
    line: int
    query: str
    tools: str | None  # a tools document in JSON; None for those of --tools
    toolset: ToolSet
    system: str | None
    answers: list[Call]


def read_cases(
    path: Path, default_tools: ToolSet | None, warn: Callable[[str], None] = lambda _: None
) -> list[Case]:
    text = strictjson.read_text(path, limits.CASES_BYTES)
    if text.lstrip().startswith("["):
        raise InputError(
            f"{path}: line 1: this is a JSON array; write one case a line, without brackets or commas"
        )
    lines = [(number, line) for number, line in enumerate(re.split(r"\r*\n|\r", text), 1) if line.strip()]
    if not lines:
        raise InputError(f'{path}: it has no cases; write a line such as {{"query": "…", "answers": []}}')
    cases: list[Case] = []
    noted: dict[str, list[int]] = {}
    for number, line in lines:
        notes: list[str] = []
        cases.append(read_case(line, str(path), number, default_tools, notes))
        for note in dict.fromkeys(notes):
            noted.setdefault(note, []).append(number)
    for note, (first, *others) in list(noted.items())[:WARNINGS_SHOWN]:
        warn(f"{path}: line {first}{f' and {len(others):,} more' * bool(others)}: {note}")
    if len(noted) > WARNINGS_SHOWN:
        warn(f"{path}: and {len(noted) - WARNINGS_SHOWN:,} more warnings")
    return cases


def read_case(line: str, source: str, number: int, toolset: ToolSet | None, notes: list[str]) -> Case:
    fields, where = strictjson.parse(line, source, number), f"{source}: line {number}"
    if isinstance(fields, dict):
        fields = {key: value for key, value in fields.items() if value is not None}
        if "answers" not in fields and "function_calls" in fields:
            fields["answers"] = fields.pop("function_calls")
        if "messages" in fields and "query" not in fields:
            fields = _from_chat(fields, where, notes)
        notes += _unused(fields, "query", "tools", "system", "answers")
    if (
        not isinstance(fields, dict)
        or not isinstance(fields.get("query"), str)
        or not fields["query"].strip()
    ):
        raise InputError(f'{where}: a case needs a "query" that is text, or "messages"; found {show(fields)}')
    if not isinstance(fields.get("system"), str | None):
        raise InputError(f'{where}: "system" must be text')
    tools, answers = (_unwrap(fields.get(key), f'{where}: "{key}"') for key in ("tools", "answers"))
    if tools is not None:
        try:
            toolset = _compile(tools := json.dumps(tools))
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        notes += toolset.warnings
    if toolset is None:
        raise InputError(f'{where}: no tools; add "tools" to the line, or give --tools')
    if not isinstance(answers, list):
        raise InputError(f'{where}: "answers" must be a list of calls, or [] where no call is right')
    calls = [_call(answer, toolset, where) for answer in answers]
    notes += [f"in a call, {note}" for answer in answers for note in _unused(answer, "name", "arguments")]
    return Case(number, fields["query"], tools, toolset, fields.get("system"), calls)


def _from_chat(fields: dict[str, Any], where: str, notes: list[str]) -> dict[str, Any]:
    """A line in OpenAI's chat format, as one with `query` and `answers`."""
    messages = _unwrap(fields.pop("messages"), f'{where}: "messages"')
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise InputError(f'{where}: "messages" must be a list of {{"role": …, "content": …}}')
    system = [message for message in messages if message.get("role") in ("system", "developer")]
    turns = [message for message in messages if message not in system]
    roles = [message.get("role") for message in turns]
    if roles != (["user"] if "answers" in fields else ["user", "assistant"]):
        raise InputError(
            f'{where}: a case is one user message, answered by one assistant message or by "answers"; '
            f"found the roles {show(roles)}. Give each request a line that stands on its own"
        )
    for message in [*system, turns[0]]:
        notes += [f"in a message, {note}" for note in _unused(message, "role", "content")]
    if "tools" not in fields:
        fields["tools"] = fields.pop("functions", None)
    if system:
        texts = [fields.get("system"), *(message.get("content") for message in system)]
        fields["system"] = "\n".join(filter(None, (_text(text, where) for text in texts))) or None
    if not (query := _text(turns[0].get("content"), where)).strip():
        raise InputError(f'{where}: the user message needs a "content" that is text')
    if turns[1:]:
        fields["answers"] = _chat_answers(turns[1], where, notes)
    return fields | {"query": query}


def _chat_answers(message: dict[str, Any], where: str, notes: list[str]) -> list[Any]:
    keys = [key for key in ("tool_calls", "function_calls", "function_call") if message.get(key)][:1]
    entries = _unwrap(message[keys[0]], f'{where}: "{keys[0]}"') if keys else []
    words = _text(message.get("content"), where).strip()
    if not keys and re.search(r"""<tool_call>|["']name["']\s*:""", words):
        raise InputError(f'{where}: the assistant\'s "content" holds a call; move it to "tool_calls"')
    notes += ["the assistant's words are not used, only its calls"] * bool(words)
    notes += [f"in a message, {note}" for note in _unused(message, "role", "content", *keys)]
    answers = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict):
            if isinstance(entry.get("function"), dict):
                entry = entry | {"function": None} | entry["function"]
            entry = {
                key: value
                for key, value in entry.items()
                if key not in ("id", "type", "index") and value is not None and str(value).strip()
            }
        answers.append(entry)
    return answers


def _text(content: Any, where: str) -> str:
    match content:
        case str() | None:
            return content or ""
        case {"type": "text", "text": str(text)}:
            return text
        case list():
            return "\n".join(_text(part, where) for part in content)
    raise InputError(f"{where}: a message must hold text alone, not {show(content)}")


def _unused(node: dict[str, Any], *used: str) -> list[str]:
    return [f"{show(key)} is not used" for key in node if key not in used and node[key] not in (None, "", [])]


def _unwrap(value: Any, source: str) -> Any:
    """Needle's files often hold tools and answers as strings of JSON."""
    return strictjson.parse(value, source) if isinstance(value, str) else value


@functools.lru_cache(256)
def _compile(document: str) -> ToolSet:
    return compile_tools(json.loads(document), '"tools"')


def _call(answer: Any, toolset: ToolSet, where: str) -> Call:
    if not isinstance(answer, dict) or not isinstance(answer.get("name"), str) or "parameters" in answer:
        raise InputError(f'{where}: an answer must be {{"name": …, "arguments": …}}, not {show(answer)}')
    name, arguments = answer["name"], _unwrap(answer.get("arguments", {}), f'{where}: "arguments"')
    if name not in toolset.tools:
        raise InputError(f"{where}: the answer calls {show(name)}, which is not among the tools")
    tool = toolset.tools[name]
    problems = [violation.problem for violation in violations(tool.validator, arguments)]
    if isinstance(arguments, dict) and not tool.shape.extra:
        problems += [
            f"it has no parameter {show(key)}" for key in arguments if key not in (tool.shape.fields or ())
        ]
    if problems:
        raise InputError(
            f"{where}: the answer does not fit {show(name)}: {problems[0]}; correct it, or write []"
        )
    return {"name": name, "arguments": arguments}


def same(first: Any, second: Any) -> bool:
    """Exact match as JSON sees it: 3 is 3.0 and keys have no order, but true is not 1."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, str) and isinstance(second, str):
        return first == second or adds_offset(first, second) or adds_offset(second, first)
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)
