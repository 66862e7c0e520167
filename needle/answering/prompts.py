"""Writes prompts that fit the context."""

import datetime
import functools
import itertools
import math
from collections.abc import Callable

from needle import history, limits
from needle.backends.interface import Prompt
from needle.errors import InputError, Refusal
from needle.notation.interface import Notation, Preamble
from needle.protocol import Job, Turn
from needle.tools.toolset import ToolSet
from needle.values.clock import read_clock

LEAST_ANSWER_ROOM = 32
USUAL_ANSWER_ROOM = 256


class Prompter:
    def __init__(self, notation: Notation, size: int, system: str, pause: Callable[[], None]) -> None:
        """`size` is the context's, and `system` the text for jobs that bring none."""
        self._notation, self._size, self._system, self._pause = notation, size, system, pause

    def write(
        self, job: Job, tools: ToolSet, turns: list[Turn], is_shortlist: bool
    ) -> tuple[Preamble, list[Turn], Prompt]:
        """The prompt, with what went into it: the oldest turns may not fit."""
        preamble = self.preamble(job, tools)
        turns, segments = self._fit(preamble, turns, job)
        blocks = tuple(itertools.accumulate(map(len, self._notation.blocks(tools)))) if is_shortlist else ()
        is_usual = job.system is None and not job.is_narrowed
        is_lasting = job.tools is None and (bool(blocks) if is_shortlist else is_usual)
        return preamble, turns, Prompt(segments, is_lasting, blocks, job.scope)

    def preamble(self, job: Job, tools: ToolSet) -> Preamble:
        system = (self._system if job.system is None else job.system).strip()
        try:
            return Preamble(tools, system, read_clock(system).now().day)
        except InputError as error:
            raise Refusal("bad_request", str(error)) from error

    def share_of_context(self, tools: ToolSet) -> float:
        if self._is_too_much_to_tokenise(tools):
            return math.inf
        preamble = Preamble(tools, "", datetime.date.today())
        parts = self._notation.blocks(tools) or self._notation.prompt(preamble, [Turn("hello")])[:1]
        return (sum(map(len, parts)) + 2 * LEAST_ANSWER_ROOM) / self._size

    def _fit(self, preamble: Preamble, turns: list[Turn], job: Job) -> tuple[list[Turn], list[list[int]]]:
        if self._is_too_much_to_tokenise(preamble.tools):
            raise self._too_long(f"The tools take over {self._size:,}", "serve fewer")
        written: dict[int, list[list[int]]] = {}

        def fits(answer_room: int, start: int) -> bool:
            if start not in written:
                self._pause()
                written[start] = self._notation.prompt(preamble, turns[start:])
            return self._size - sum(map(len, written[start])) >= min(job.max_tokens, answer_room)

        start = 0
        if job.may_drop_turns:
            start = history.first_kept(turns, functools.partial(fits, USUAL_ANSWER_ROOM))
        if fits(LEAST_ANSWER_ROOM, start):
            return turns[start:], written[start]
        first, *rest = map(len, written[start])
        if first + 2 * LEAST_ANSWER_ROOM > self._size:
            needed = f"The {len(preamble.tools.tools):,} tools and the system text take {first:,}"
            raise self._too_long(needed, "serve fewer")
        raise self._too_long(f"The tools take {first:,} and the request {sum(rest):,}", "shorten the request")

    def _is_too_much_to_tokenise(self, tools: ToolSet) -> bool:
        return tools.characters > limits.CHARACTERS_PER_TOKEN * self._size

    def _too_long(self, needed: str, remedy: str) -> Refusal:
        sentence = f"{needed} tokens, too many for a context of {self._size:,}; {remedy} or raise --context."
        return Refusal("input_too_long", sentence)
