"""Turns OpenAI's messages into system text and turns."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from needle import strictjson
from needle.errors import InputError, Refusal
from needle.protocol import CONFIRMATION, NEGATED_MESSAGE, Call, Turn
from needle.server.confirmation import agrees, is_forgotten
from needle.tools.place import show

NO_TOOL_MESSAGE = "None of my tools can do that."
OUR_QUESTION = re.compile(r"What should (?:the .+|“.+”) be\b.*\?")
OWN_QUESTION = re.compile(rb'"x-question"\s*:\s*("(?:[^"\\]|\\.)*")')
OUR_CONFIRMATION = CONFIRMATION.partition("{")[0]


@dataclass(frozen=True)
class Message:
    """A chat message, or an item of a response."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: list[tuple[str, Call]] = field(default_factory=list)  # each with its id
    call_id: str = ""  # of the call that a tool's message answers
    call_id_param: str = ""  # where the request has that id


@dataclass
class History:
    own_questions: tuple[str, ...]  # of the tools' parameters
    system: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    is_open: bool = False  # the last turn awaits its answer
    was_asked: bool = False  # it has been answered with a question of ours, and so goes on
    awaited: list[str] = field(default_factory=list)  # the ids of calls that have no result yet
    results: list[str] = field(default_factory=list)  # in the last turn

    def hear(self, text: str) -> None:
        turn = self._open()
        joint = ", " if self.was_asked else "\n"  # an answer reads best as the rest of its request
        turn.input = f"{turn.input}{joint}{text}" if turn.input else text

    def answer(self, calls: list[tuple[str, Call]], text: str) -> None:
        if not self.turns and not calls:  # a greeting
            return
        self.turns = self.turns or [Turn("(earlier)")]  # a client has dropped the request before these calls
        turn = self.turns[-1]
        turn.calls += [call for _, call in calls]
        self.awaited += [call_id for call_id, _ in calls]
        is_question = bool(OUR_QUESTION.match(text)) or text.startswith(self.own_questions)
        self.is_open = self.was_asked = not turn.calls and is_question
        if text == NEGATED_MESSAGE:
            turn.withheld = "negated"
        elif text not in ("", NO_TOOL_MESSAGE) and not (self.is_open or text.startswith(OUR_CONFIRMATION)):
            turn.message = text
        if is_forgotten(turn):
            self.turns.pop()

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


class Settled(NamedTuple):
    """The last message is a yes or a no to this question, about the calls of the last turn."""

    question: str
    agrees: bool


class Transcript(NamedTuple):
    system: str | None
    turns: list[Turn]
    moved_on: list[Turn] | None  # in place of the turns, if the last is no answer to our question
    settled: Settled | None


def own_questions(document: bytes) -> tuple[str, ...]:
    """Those of the parameters in a JSON document, which must be known again in a client's history."""
    return tuple(filter(None, (json.loads(text).strip() for text in OWN_QUESTION.findall(document))))


def transcribe(messages: list[Message], param: str, questions: tuple[str, ...]) -> Transcript:
    history, text, last_role = History(questions), "", None
    messages, settled = _without_confirmations(messages)
    for message in messages:
        if message.role == "system":
            history.system.append(message.text)
            continue
        if message.role == "user":
            if message.text.strip():
                history.hear(message.text)
        elif message.role == "assistant":
            history.answer(message.calls, message.text)
        elif message.call_id in history.awaited and history.turns[-1 - history.is_open].calls:
            history.take_result(message.call_id, message.text)
        else:
            raise bad(message.call_id_param, "must name a call of the assistant's turn before it")
        text, last_role = message.text, message.role
    if last_role != "tool" and (last_role != "user" or not text.strip()):
        raise bad(param, "must end with a tool's result, or a user message that is not empty")
    moved_on = [*history.turns[:-1], Turn(text)] if history.was_asked else None
    return Transcript("\n".join(history.system) if history.system else None, history.turns, moved_on, settled)


def _without_confirmations(messages: list[Message]) -> tuple[list[Message], Settled | None]:
    """Calls that the user agreed to are read as if they had been made at once."""
    kept, settled = [message for message in messages if message.role == "system"], None
    for message in (message for message in messages if message.role != "system"):
        asked, settled = kept[-1] if kept[1:] else Message("system"), None
        is_reply = message.role == "user" and asked.role == "assistant" and not asked.calls
        if is_reply and asked.text.startswith(OUR_CONFIRMATION) and (yes := agrees(message.text)) is not None:
            settled = Settled(kept.pop().text.strip(), yes)
        else:
            kept.append(message)
    return kept, settled


def read_messages(messages: list[dict[str, Any]], questions: tuple[str, ...] = ()) -> Transcript:
    """Those of a chat completion."""
    if not messages:
        raise bad("messages", "must be a list with at least one message")
    return transcribe(
        [_message(each, f"messages[{i}]") for i, each in enumerate(messages)], "messages", questions
    )


def _message(message: dict[str, Any], where: str) -> Message:
    text = read_text(message.get("content"), f"{where}.content")
    match role := message.get("role"):
        case "system" | "developer":
            return Message("system", text)
        case "user":
            return Message("user", text)
        case "assistant":
            calls = _calls(message.get("tool_calls") or [], f"{where}.tool_calls")
            return Message("assistant", text or read_text(message.get("refusal"), f"{where}.refusal"), calls)
        case "tool":
            return result(message.get("tool_call_id"), text, f"{where}.tool_call_id")
    raise bad(f"{where}.role", f"must be system, developer, user, assistant or tool, not {show(role)}")


def result(call_id: Any, text: str, param: str) -> Message:
    if not isinstance(call_id, str):
        raise bad(param, f"must be the id of a call, not {show(call_id)}")
    return Message("tool", text, call_id=call_id, call_id_param=param)


def read_text(content: Any, where: str) -> str:
    if isinstance(content, str | None):
        return content or ""
    if not isinstance(content, list):
        raise bad(where, f"must be a string, a list of parts or null, not {show(content)}")
    texts = []
    for index, part in enumerate(content):
        match part:
            case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
                texts.append(text)
            case {"type": "refusal", "refusal": str(text)}:
                texts.append(text)
            case _:
                raise bad(f"{where}[{index}]", "must be a text part; the model reads text alone")
    return "\n".join(texts)


def read_call(name: str, arguments: Any, where: str) -> Call:
    try:
        arguments = strictjson.parse(arguments, where) if isinstance(arguments, str) else arguments
    except InputError as error:
        raise Refusal("bad_request", str(error).splitlines()[0], param=where) from error
    if not isinstance(arguments, dict):
        raise bad(where, "must hold a JSON object")
    return {"name": name, "arguments": arguments}


def _calls(entries: Any, where: str) -> list[tuple[str, Call]]:
    calls: list[tuple[str, Call]] = []
    for index, entry in enumerate(entries if isinstance(entries, list) else [None]):
        match entry:
            case {"id": str(call_id), "function": {"name": str(name), **function}}:
                place = f"{where}[{index}].function.arguments"
                calls.append((call_id, read_call(name, function.get("arguments") or {}, place)))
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
