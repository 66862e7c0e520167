"""Turns OpenAI's messages into system text and turns."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from needle import strictjson
from needle.errors import InputError, Refusal
from needle.protocol import NEGATED_MESSAGE, Call, Turn
from needle.tools.place import show

NO_TOOL_MESSAGE = "None of my tools can do that."
OUR_QUESTION = re.compile(r"What should the .+ be for .+\?")


@dataclass
class History:
    system: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    is_open: bool = False  # the last turn awaits its answer
    was_asked: bool = False  # it has been answered with a question of ours, and so goes on
    awaited: list[str] = field(default_factory=list)  # the ids of calls that have no result yet
    results: list[str] = field(default_factory=list)  # in the last turn

    def hear(self, text: str) -> None:
        turn = self._open()
        turn.input = f"{turn.input}\n{text}" if turn.input else text

    def answer(self, calls: list[tuple[str, Call]], text: str) -> None:
        if not self.turns and not calls:  # a greeting
            return
        self.turns = self.turns or [Turn("(earlier)")]  # a client has dropped the request before these calls
        turn = self.turns[-1]
        turn.calls += [call for _, call in calls]
        self.awaited += [call_id for call_id, _ in calls]
        self.is_open = self.was_asked = not turn.calls and bool(OUR_QUESTION.match(text))
        if text == NEGATED_MESSAGE:
            turn.withheld = "negated"
        elif text not in ("", NO_TOOL_MESSAGE) and not self.is_open:
            turn.message = text

    def take_result(self, call_id: str, text: str) -> None:
        self.awaited.remove(call_id)
        turn = self._open()
        self.results.append(_as_json(text))
        turn.results = self.results[0] if len(self.results) == 1 else f"[{', '.join(self.results)}]"

    def _open(self) -> Turn:
        if not self.is_open:
            self.turns.append(Turn())
            self.is_open, self.results = True, []
        return self.turns[-1]


def read_messages(messages: list[dict[str, Any]]) -> tuple[str | None, list[Turn], list[Turn] | None]:
    """The system text and the turns. After a question of ours, also the turns if the user has moved on."""
    if not messages:
        raise bad("messages", "must be a list with at least one message")
    history, text, last_role = History(), "", None
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        role, content = message.get("role"), _text(message.get("content"), f"{where}.content")
        if role in ("system", "developer"):
            history.system.append(content)
            continue
        if role == "user":
            if content.strip():
                history.hear(content)
        elif role == "assistant":
            calls = _calls(message.get("tool_calls") or [], f"{where}.tool_calls")
            history.answer(calls, content or _text(message.get("refusal"), f"{where}.refusal"))
        elif role != "tool":
            raise bad(
                f"{where}.role", f"must be system, developer, user, assistant or tool, not {show(role)}"
            )
        elif message.get("tool_call_id") in history.awaited and history.turns[-1 - history.is_open].calls:
            history.take_result(message["tool_call_id"], content)
        else:
            raise bad(f"{where}.tool_call_id", "must name a call of the assistant message before it")
        text, last_role = content, role
    if last_role != "tool" and (last_role != "user" or not text.strip()):
        raise bad("messages", "must end with a tool message, or a user message that is not empty")
    moved_on = [*history.turns[:-1], Turn(text)] if history.was_asked else None
    return "\n".join(history.system) if history.system else None, history.turns, moved_on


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
