"""The compact notation that the tuned model is trained on and served with. See docs/model.md."""

import datetime
import functools
import itertools
import re
import weakref

from needle.backends.vocabulary import Vocabulary
from needle.model.catalogue import NOTATION_VERSION
from needle.notation.descriptions import describe, one_line
from needle.notation.grammar import GrammarBuilder, literal
from needle.notation.interface import Allowed, Answer, Preamble, date_fact
from needle.notation.syntax import COMPACT, Reader
from needle.protocol import Call, Turn
from needle.tools.shapes import ANYTHING
from needle.tools.toolset import Tool, ToolSet, ending

# The closing token of a call also says whether another follows, so no pass is spent on an end token.
NEXT, END = ";\n", "\n"
NONE, NEGATED, TEXT = "none\n", "not\n", "> "
MENTIONS_DATES = re.compile(r"(?i)(?<![a-z])(date|datetime|timestamp|yyyy|iso|rfc ?3339)(?![a-z])")


class CompactNotation:
    def __init__(self, vocabulary: Vocabulary, version: str = NOTATION_VERSION) -> None:
        self._plain, self._shortens = vocabulary.plain, version != "1"
        self._opening = functools.lru_cache(8)(self._write_opening)
        self._system = vocabulary.marked("<|start_of_role|>system<|end_of_role|>Tools:\n")
        self._system_end = vocabulary.marked("<|end_of_text|>\n")
        self._user = vocabulary.marked("<|start_of_role|>user<|end_of_role|>")
        self._results = vocabulary.marked("<tool_response>")
        self._answer = vocabulary.marked("<|end_of_role|>")
        self._described: weakref.WeakKeyDictionary[Tool, tuple[list[int], bool]] = weakref.WeakKeyDictionary()

    def name(self, tool: Tool) -> str:
        """A namespace in front would make the model choose among namespaces before it chooses a tool."""
        return tool.short_name if self._shortens else tool.name

    def _describe(self, tool: Tool) -> tuple[list[int], bool]:
        """A tool's tokens, and whether it mentions dates."""
        if tool not in self._described:
            text = describe(tool, self.name(tool))
            self._described[tool] = self._plain(text), bool(MENTIONS_DATES.search(text))
        return self._described[tool]

    def blocks(self, tools: ToolSet) -> list[list[int]]:
        return [self._system, *(self._describe(tool)[0] for tool in tools.tools.values())]

    def _write_opening(self, preamble: Preamble) -> list[list[int]]:
        """The two segments before the conversation."""
        prefix = list(itertools.chain(*self.blocks(preamble.tools)))
        if preamble.system:
            prefix += self._plain(preamble.system + "\n")
        dates = _dates(
            preamble, with_week=any(self._describe(tool)[1] for tool in preamble.tools.tools.values())
        )
        return [prefix, self._plain(dates) + self._system_end + self._user]

    def prompt(self, preamble: Preamble, turns: list[Turn]) -> list[list[int]]:
        segments = list(self._opening(preamble))
        for before, turn in zip([None, *turns], turns, strict=False):
            tokens = self.answer(preamble.tools, before) if before else []
            if turn.results is not None:
                tokens += self._results + self._plain(turn.results)
            if turn.input:
                tokens += (self._user if tokens else []) + self._plain(" " + turn.input)
            segments.append(tokens + self._answer)
        return segments

    def answer(self, tools: ToolSet, turn: Turn) -> list[int]:
        if turn.withheld == "negated":
            return self._plain(NEGATED)
        if turn.calls:
            return self._plain(NEXT.join(self._write_call(call, tools) for call in turn.calls) + END)
        return self._plain(NONE if turn.message is None else TEXT + one_line(turn.message) + END)

    def grammar(self, tools: ToolSet, allowed: Allowed) -> str:
        builder = GrammarBuilder(COMPACT, allowed.must_choose)
        calls = [
            f'{literal(COMPACT.name(self.name(tool)) + "(")} {builder.members(tool.shape)} ")"'
            for tool in map(tools.tools.__getitem__, allowed.tools)
        ]
        options = []
        if calls:
            call = builder.rule(" | ".join(calls))
            more = f"({literal(NEXT)} {call})*" * allowed.several
            options.append(f"{call} {more} {literal(END)}")
        options += [literal(NONE)] * allowed.none + [literal(NEGATED)] * allowed.negated
        options += [rf"/{TEXT}[^\n]+\n/"] * allowed.text
        return builder.finish(" | ".join(options))

    def is_settled(self, output: bytes, allowed: Allowed) -> bool:
        return False

    def read(self, output: str, allowed: Allowed) -> Answer:
        if output in (NONE, NEGATED):
            return Answer(negated=output == NEGATED)
        if output.startswith(TEXT):
            return Answer(text=output.removeprefix(TEXT).strip())
        reader = Reader(COMPACT, output)
        calls: list[Call] = []
        while not calls or reader.take(NEXT):
            name = reader.name()
            if name not in allowed.tools:
                name = next(full for full in allowed.tools if ending(full) == name)
            reader.take("(")
            calls.append({"name": name, "arguments": reader.members((len(calls),), ")")})
        return Answer(calls, spans=reader.spans)

    def _write_call(self, call: Call, tools: ToolSet) -> str:
        tool = tools.tools.get(call["name"])
        name, shape = (self.name(tool), tool.shape) if tool else (call["name"], ANYTHING)
        return f"{COMPACT.name(name)}({COMPACT.write_members(call['arguments'], shape)})"


def _dates(preamble: Preamble, with_week: bool) -> str:
    """Today and, for tools that take dates, the week ahead: a small model reads better than it counts."""
    lines = "" if preamble.clock.has_date_fact else f"date: {date_fact(preamble.day)}\n"
    if with_week:
        today = min(preamble.day, datetime.date(9999, 1, 1))
        days = [date_fact(today + datetime.timedelta(ahead)).split() for ahead in range(1, 8)]
        lines += "tomorrow " + ", ".join(f"{weekday} {day}" for day, weekday in days) + "\n"
    return lines
