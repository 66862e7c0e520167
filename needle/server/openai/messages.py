"""Turns OpenAI's messages into system text and turns."""

import json
import re
from typing import Any

from needle import strictjson
from needle.errors import InputError, Refusal
from needle.protocol import NEGATED_MESSAGE, Call, Turn
from needle.tools.place import show

NO_TOOL_MESSAGE = "None of my tools can do that."
OUR_QUESTION = re.compile(r"What should the .+ be for .+\?")


def read_messages(messages: Any) -> tuple[str | None, list[Turn]]:
    if not isinstance(messages, list) or not messages:
        raise bad("messages", "must be a list with at least one message")
    system: list[str] = []
    turns: list[Turn] = []
    results: dict[str, str | None] = {}  # of the latest calls, by id
    is_open = False  # the last turn awaits its answer
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        if not isinstance(message, dict):
            raise bad(where, f"must be an object, not {show(message)}")
        text = _text(message.get("content"), f"{where}.content")
        match message.get("role"):
            case "system" | "developer":
                system.append(text)
            case "user" if text.strip():
                if not is_open:
                    turns.append(Turn())
                turns[-1].input, is_open, results = f"{turns[-1].input}\n{text}".removeprefix("\n"), True, {}
            case "user":
                raise bad(f"{where}.content", "is empty")
            case "assistant" if turns:
                calls = _calls(message.get("tool_calls") or [], f"{where}.tool_calls")
                if calls or not results:
                    is_open = _answer(turns[-1], [call for _, call in calls], text)
                    results = dict.fromkeys(call_id for call_id, _ in calls)
                elif is_open:
                    turns[-1].message, is_open, results = text, False, {}
            case "assistant":  # a greeting, which answers nothing
                pass
            case "tool":
                if not isinstance(call_id := message.get("tool_call_id"), str) or call_id not in results:
                    raise bad(f"{where}.tool_call_id", "must name a call of the assistant message before it")
                if not is_open:
                    turns.append(Turn())
                results[call_id], is_open = _as_json(text), True
                given = [result for result in results.values() if result is not None]
                turns[-1].results = given[0] if len(given) == 1 else f"[{', '.join(given)}]"
            case role:
                raise bad(
                    f"{where}.role", f"must be system, developer, user, assistant or tool, not {show(role)}"
                )
    if not is_open or messages[-1]["role"] == "assistant":
        raise bad("messages", "must end with a user or tool message")
    return "\n".join(system) if system else None, turns


def _answer(turn: Turn, calls: list[Call], text: str) -> bool:
    """Records the assistant's answer. True if it asked for a value, so that the request goes on."""
    turn.calls += calls
    if text == NEGATED_MESSAGE:
        turn.withheld = "negated"
    if not turn.calls and OUR_QUESTION.match(text):
        return True
    turn.message = text if text and text != NO_TOOL_MESSAGE else None
    return False


def _text(content: Any, where: str) -> str:
    if isinstance(content, str | None):
        return content or ""
    if not isinstance(content, list):
        raise bad(where, f"must be a string, a list of parts or null, not {show(content)}")
    texts = []
    for index, part in enumerate(content):
        kind = part.get("type") if isinstance(part, dict) else None
        if kind not in ("text", "refusal") or not isinstance(part.get(kind), str):
            raise bad(f"{where}[{index}]", "must be a text part; the model reads text alone")
        texts.append(part[kind])
    return "\n".join(texts)


def _calls(entries: Any, where: str) -> list[tuple[str, Call]]:
    calls: list[tuple[str, Call]] = []
    for index, entry in enumerate(entries if isinstance(entries, list) else [None]):
        match entry:
            case {"id": str(call_id), "function": {"name": str(name), **function}}:
                arguments, place = function.get("arguments") or {}, f"{where}[{index}].function.arguments"
                try:
                    arguments = (
                        strictjson.parse(arguments, place) if isinstance(arguments, str) else arguments
                    )
                except InputError as error:
                    raise Refusal("bad_request", str(error).splitlines()[0], param=place) from error
                if not isinstance(arguments, dict):
                    raise bad(place, "must hold a JSON object")
                calls.append((call_id, {"name": name, "arguments": arguments}))
            case _:
                raise bad(f"{where}[{index}]", 'must have an "id", and a "function" with a "name"')
    return calls


def _as_json(text: str) -> str:
    try:
        return json.dumps(strictjson.parse(text, "result"), ensure_ascii=False)
    except InputError:
        return json.dumps(text, ensure_ascii=False)


def bad(param: str, problem: str) -> Refusal:
    return Refusal("bad_request", f"{param} {problem}.", param=param)
