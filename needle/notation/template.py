"""The notation for any other GGUF: the model's own chat template, with calls in JSON."""

import datetime
import json
import os
import re
from dataclasses import dataclass
from typing import Any, NoReturn

import jinja2
import jinja2.sandbox

from needle.backends.vocabulary import BREAK, Vocabulary
from needle.errors import ModelError, Refusal
from needle.notation.grammar import GrammarBuilder, literal
from needle.notation.interface import Allowed, Answer, Preamble, date_fact
from needle.notation.syntax import JSON, Reader
from needle.protocol import Call, Turn
from needle.tools.toolset import ToolSet

CUT = "\ud801"  # marks where one cached segment ends; like BREAK, it cannot occur in users' text
PROBE_NAME, PROBE_ARGUMENTS = "probe_tool", {"probe_key": "probe_value"}
PROBE_JSON = r'\{\s*"probe_key":\s*"probe_value"\s*\}'
TRAINING_TAGS = re.compile(
    r"\s*\{%-? *(end)?generation *-?%\}\s*"
)  # they mark a loss mask, and write nothing


@dataclass(frozen=True)
class CallFormat:
    """The text around calls: opening NAME middle ARGUMENTS (between NAME middle ARGUMENTS)* closing."""

    opening: str = '{"name": "'
    middle: str = '", "arguments": '
    between: str = '}\n{"name": "'
    closing: str = "}"


class TemplateNotation:
    def __init__(self, vocabulary: Vocabulary, template: str, bos: int | None, eos: int) -> None:
        """`bos` is given if every prompt must start with it."""
        self._vocabulary, self._bos = vocabulary, bos
        environment = jinja2.sandbox.SandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = lambda value, **options: json.dumps(
            value, **options | {"ensure_ascii": False}
        )
        names = {
            "bos_token": "",
            "eos_token": vocabulary.pieces[eos].decode(errors="replace"),
            "enable_thinking": False,
            "raise_exception": _reject,
            "strftime_now": lambda form: datetime.date.today().strftime(form),
        }
        try:
            self._template = environment.from_string(TRAINING_TAGS.sub("", template), names)
            self.format = self._learn_format()
        except (jinja2.TemplateError, TypeError) as error:
            raise ModelError(f"the model's chat template cannot render tools: {error}") from error

    def _learn_format(self) -> CallFormat:
        """Shows the template a conversation with calls, and sees what it writes around them."""
        parameters = {
            "type": "object",
            "properties": {"probe_key": {"type": "string", "description": "A key."}},
        }
        tools = [_tool(PROBE_NAME, "A tool.", parameters)]
        question = {"role": "user", "content": "A request."}
        prompt = self._template.render(messages=[question], tools=tools, add_generation_prompt=True)
        if PROBE_NAME not in prompt:
            raise ModelError("the model's chat template has no place for tools; choose a tool-calling model")

        def written(count: int) -> list[str]:
            calls = _assistant([{"name": PROBE_NAME, "arguments": PROBE_ARGUMENTS}] * count, 0)
            text = self._template.render(messages=[question, calls], tools=tools, add_generation_prompt=False)
            shared = os.path.commonprefix([prompt, text])  # noqa: RUF071 (text, not paths)
            text = text[len(re.sub(r"<[^<>]*$", "", shared)) :]  # two different tags can begin alike
            for end in self._vocabulary.ends:
                text = text.partition(self._vocabulary.pieces[end].decode(errors="replace") or CUT)[0]
            return re.split(f"{PROBE_NAME}|{PROBE_JSON}", text) if re.search(PROBE_JSON, text) else []

        one = written(1)
        if len(one) != 3 or not one[0].strip():
            return CallFormat()  # its calls are not JSON, so the grammar asks for plain JSON ones
        try:
            two = written(2)
        except jinja2.TemplateError:  # it admits one call a turn
            two = []
        return CallFormat(one[0], one[1], two[2] if len(two) == 5 else f"{one[2]}\n{one[0]}", one[2])

    def prompt(self, preamble: Preamble, turns: list[Turn]) -> list[list[int]]:
        tools = [_tool(tool.name, tool.description, tool.schema) for tool in preamble.tools.tools.values()]
        messages = [{"role": "system", "content": preamble.system}] if preamble.system else []
        # The date opens the first request, behind the tools, so that a new day leaves them cached.
        date = "" if preamble.clock.has_date_fact else f"(date: {date_fact(preamble.day)})\n"
        for index, turn in enumerate(turns):
            if turn.results is not None:
                answered = {"name": turns[index - 1].calls[0]["name"], "tool_call_id": _call_id(index - 1, 0)}
                messages.append({"role": "tool", "content": turn.results, **answered})
            if turn.input:
                messages.append(
                    {"role": "user", "content": (CUT if index else CUT + date + CUT) + turn.input}
                )
            if index < len(turns) - 1:
                spoken = {"role": "assistant", "content": turn.message or "No tool fits that."}
                messages.append(_assistant(turn.calls, index) if turn.calls and not turn.withheld else spoken)
        try:
            text = self._template.render(
                messages=self._defuse(messages), tools=self._defuse(tools), add_generation_prompt=True
            )
        except (jinja2.TemplateError, TypeError) as error:
            raise Refusal(
                "bad_request", f"The model's chat template rejects this request: {error}"
            ) from error
        segments = [self._vocabulary.marked(part) for part in text.split(CUT)]
        if self._bos is not None and segments[0][:1] != [self._bos]:
            segments[0].insert(0, self._bos)
        return segments

    def blocks(self, tools: ToolSet) -> list[list[int]]:
        return []

    def _defuse(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._defuse(key): self._defuse(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._defuse(item) for item in value]
        return self._vocabulary.defuse(value) if isinstance(value, str) else value

    def grammar(self, tools: ToolSet, allowed: Allowed) -> str:
        builder, form = GrammarBuilder(JSON), self.format
        middle = self._spell(form.middle)
        bodies = {name: builder.members(tools.tools[name].shape) for name in allowed.tools}
        options = []
        if bodies:
            calls = [f'{literal(_inner(name))} {middle} "{{" {body} "}}"' for name, body in bodies.items()]
            call = builder.rule(" | ".join(calls))
            opening, between, closing = map(self._spell, (form.opening, form.between, form.closing))
            options.append(f"{opening} {call} {f'({between} {call})*' * allowed.several} {closing}")
        if allowed.none or allowed.text:
            # Prose is the model's way of saying that no tool fits. It cannot begin as a call does.
            first = self._vocabulary.split(form.opening)[0][:1]
            options.append(rf"/[^\x{{{ord(first):x}}}](?s:.*)/" if first else "/(?s:.+)/")
        return builder.finish(" | ".join(options))

    def _spell(self, text: str) -> str:
        parts = enumerate(self._vocabulary.split(text))
        return " ".join(
            f"<[{self._vocabulary.markers[p]}]>" if index % 2 else literal(p) for index, p in parts if p
        )

    def is_settled(self, output: bytes, allowed: Allowed) -> bool:
        opening = self.format.opening.encode()
        return not allowed.text and not (output.startswith(opening) or opening.startswith(output))

    def read(self, output: str, allowed: Allowed) -> Answer:
        reader, form = Reader(JSON, output), self.format
        calls: list[Call] = []
        longest_first = sorted(allowed.tools, key=len, reverse=True)
        while reader.take(form.between if calls else form.opening):
            name = next((name for name in longest_first if reader.take(_inner(name) + form.middle)), None)
            if name is None:  # prose that spells out the opening marker
                break
            calls.append({"name": name, "arguments": reader.value((len(calls),))})
        return Answer(calls, text=output.strip() if allowed.text and not calls else None, spans=reader.spans)


def _reject(message: str) -> NoReturn:
    raise jinja2.TemplateError(message.replace(BREAK, "").replace(CUT, ""))


def _inner(name: str) -> str:
    return JSON.name(name)[1:-1]


def _tool(name: str, description: str, parameters: dict[str, Any]) -> dict[str, Any]:
    function = {
        "name": name,
        "description": description,
        "parameters": parameters | {"properties": parameters.get("properties", {})},
    }
    return {"type": "function", "function": function}


def _call_id(turn: int, call: int) -> str:
    return f"c{turn:04}{call:04}"  # some templates insist on nine characters


def _assistant(calls: list[Call], turn: int) -> dict[str, Any]:
    entries = [
        {"id": _call_id(turn, i), "type": "function", "function": call} for i, call in enumerate(calls)
    ]
    return {"role": "assistant", "content": "", "tool_calls": entries}
