"""Answers one job: prompt, decode under a grammar, check. Start reading here."""

import dataclasses
import datetime
import functools
import itertools
import json
import math
from collections.abc import Callable
from typing import Any

import llguidance

from needle import limits
from needle.answering import confidence, echoes
from needle.answering.search import search
from needle.answering.verdict import Verdict, judge
from needle.backends.interface import Backend, Prompt, Work, finish
from needle.backends.llamacpp import llama
from needle.decoding.decoder import Decoder, Generation, Leaning
from needle.errors import InputError, ModelError, Refusal
from needle.model.catalogue import NOTATION_KEY, NOTATION_VERSION
from needle.notation.compact import NEXT, CompactNotation
from needle.notation.interface import Allowed, Answer, Context, Notation
from needle.protocol import Job, Outcome, Setup, Turn
from needle.retrieval.clauses import clauses
from needle.retrieval.shortlist import Shortlister
from needle.tools.toolset import ToolSet, compile_tools

LEAST_ANSWER_ROOM = 32
USUAL_ANSWER_ROOM = 256
WARM_UP_TOKENS = 8
PARSER_LIMITS = llguidance.LLParserLimits(max_items_in_row=100_000, step_max_items=2_000_000)


class Engine:
    def __init__(
        self,
        model: llama.Model,
        context: llama.Context | Backend,
        setup: Setup,
        between_passes: Callable[[], None],
        notify: Callable[[str, bool], None] = lambda text, is_warning: None,
    ) -> None:
        self._size = context.size
        self._vocabulary, self._notation = model.vocabulary, _notation_for(model)
        self._is_tuned = isinstance(self._notation, CompactNotation)
        self.estimate: Callable[[str, float, int], float] = (
            confidence.Calibrated() if self._is_tuned else confidence.uncalibrated
        )
        self._decoder = Decoder(context, model.vocabulary)
        self.backend = self._decoder.backend
        self._system, self._forced, self._between_passes = setup.system, setup.forced, between_passes
        self._compile = functools.lru_cache(8)(
            lambda text: compile_tools(json.loads(text), "tools", between_passes)
        )
        self._matcher = functools.lru_cache(16)(self._build_matcher)
        self._tools = None if setup.tools is None else self._compile(setup.tools)
        self._notify = notify
        self._shortlister = Shortlister(
            self._tools, setup, self._measure, between_passes, lambda text: notify(text, True)
        )

    def warm_up(self) -> None:
        """Compiles the grammar, evaluates the tools and decodes a little, before any request can fail."""
        tools = None if self._tools else '[{"name": "start"}]'
        job = Job([Turn("hello")], WARM_UP_TOKENS, tools)
        if self._tools and self._shortlister.is_large(self._tools):
            job.only = min(self._tools.tools.values(), key=lambda tool: tool.characters).name
        try:
            self.answer(job)
        except Refusal as refusal:
            raise (ModelError if refusal.code == "internal" else InputError)(str(refusal)) from refusal

    def answer(self, job: Job) -> Outcome:
        return finish(self.work(job), self.backend, self._between_passes)

    def work(self, job: Job) -> Work[Outcome]:
        catalogue, spent = self._tools_for(job), Generation()
        triggered = self._triggered(catalogue, job)
        must_call = self._forced or job.choice == "required"
        candidates = yield from self._shortlister.choose(catalogue, job.turns, triggered, must_call)

        def attempt(tools: ToolSet, turns: list[Turn]) -> Work[Verdict]:
            asked = job if turns is job.turns else dataclasses.replace(job, turns=turns)
            return self._attempt(asked, tools, triggered, tools is not catalogue, spent)

        def answer_with(tools: ToolSet) -> Work[Verdict]:
            verdict, (*earlier, latest) = (yield from attempt(tools, job.turns)), job.turns
            if earlier and latest.results is None:
                return (yield from echoes.corrected(verdict, latest.input, lambda: attempt(tools, [latest])))
            return verdict

        verdict = yield from search(candidates, answer_with, spent)
        warnings = catalogue.warnings[:20] if job.tools is not None else []
        return Outcome(verdict.turn, verdict.reply | _costs(spent) | {"warnings": warnings}, verdict.dropped)

    def _attempt(
        self, job: Job, tools: ToolSet, triggered: tuple[str, ...], is_shortlist: bool, spent: Generation
    ) -> Work[Verdict]:
        """The verdict with these tools in the prompt."""
        system = self._system if job.system is None else job.system
        context = Context(tools, system.strip(), datetime.date.today())
        turns, segments = self._fit(context, job)
        blocks = tuple(itertools.accumulate(map(len, self._notation.blocks(tools)))) if is_shortlist else ()
        is_lasting = job.tools is None and (bool(blocks) if is_shortlist else job.system is None)
        prompt = Prompt(segments, is_lasting, blocks)
        max_tokens = min(job.max_tokens - spent.new_tokens, self._size - prompt.length)
        allowed = self._allowed(tools, triggered, job)
        leaning = None
        if self._is_tuned and not allowed.text:  # it is too ready to stop while clauses and tools are left
            leaning = Leaning(NEXT.encode(), min(len(clauses(turns[-1].input)), len(allowed.tools)) - 1)
        generation = yield from self._generate(prompt, tools, allowed, max_tokens, leaning)
        if generation.truncated:
            verdict = _truncated(turns[-1], spent.new_tokens + max_tokens, job.max_tokens)
        else:
            answer, source = self._notation.read(generation.text, allowed), generation
            if answer.negated:
                answer, source = yield from self._forbidden_calls(
                    prompt, tools, allowed, max_tokens, generation
                )
            verdict = judge(answer, source, context, turns, self._forced or job.choice == "required")
            kind = "calls" if verdict.reply.get("function_calls") else "empty"
            verdict.reply["confidence"] = round(
                self.estimate(kind, generation.probability, verdict.indirect), 4
            )
        spent.add(generation)
        return dataclasses.replace(
            verdict, probability=generation.probability, dropped=len(job.turns) - len(turns)
        )

    def spare_time_work(self) -> Work[None]:
        """Evaluates each tool of the server's catalogue once, so that no request has to."""
        if self._tools and self.backend.keeps_blocks and self._shortlister.is_large(self._tools):
            tools, opening = self._tools, self._notation.blocks(self._tools.subset([]))[0]
            blocks = (self._notation.blocks(tools.subset([name]))[1] for name in tools.tools)
            stored = yield from self.backend.prepare(opening, blocks)
            self._notify(f"{stored:,} of {len(tools.tools):,} tools are evaluated and on disk", False)

    def _measure(self, tools: ToolSet) -> float:
        """The share of the context that these tools take."""
        if tools.characters > limits.CHARACTERS_PER_TOKEN * self._size:  # too much even to tokenise
            return math.inf
        context = Context(tools, "", datetime.date.today())
        parts = self._notation.blocks(tools) or self._notation.prompt(context, [Turn("hello")])[:1]
        return (sum(map(len, parts)) + 2 * LEAST_ANSWER_ROOM) / self._size

    def _tools_for(self, job: Job) -> ToolSet:
        if job.tools is None:
            assert self._tools
            return self._tools
        try:
            return self._compile(job.tools)
        except InputError as error:
            raise Refusal("bad_request", str(error)) from error

    def _fit(self, context: Context, job: Job) -> tuple[list[Turn], list[list[int]]]:
        """The newest turns that fit the context, and their prompt. Results stay with their request."""
        if context.tools.characters > limits.CHARACTERS_PER_TOKEN * self._size:  # too much even to tokenise
            raise self._too_long(f"The tools take over {self._size:,}", "serve fewer")
        starts = [index for index, turn in enumerate(job.turns) if turn.results is None]
        starts = starts if job.may_drop_turns else starts[:1]
        for start in starts:
            self._between_passes()
            prompt = self._notation.prompt(context, job.turns[start:])
            room = self._size - sum(map(len, prompt))
            if room >= min(job.max_tokens, LEAST_ANSWER_ROOM if start == starts[-1] else USUAL_ANSWER_ROOM):
                return job.turns[start:], prompt
            if len(prompt[0]) + 2 * LEAST_ANSWER_ROOM > self._size:
                needed = f"The {len(context.tools.tools):,} tools and the system text take {len(prompt[0]):,}"
                raise self._too_long(needed, "serve fewer")
        needed = f"The tools take {len(prompt[0]):,} and the request {sum(map(len, prompt[1:])):,}"
        raise self._too_long(needed, "shorten the request")

    def _too_long(self, needed: str, remedy: str) -> Refusal:
        sentence = f"{needed} tokens, too many for a context of {self._size:,}; {remedy} or raise --context."
        return Refusal("input_too_long", sentence)

    def _triggered(self, tools: ToolSet, job: Job) -> tuple[str, ...]:
        """The tools to which the request is confined, if any."""
        if job.only is not None:
            if job.only not in tools.tools:
                raise Refusal("bad_request", f"There is no tool named {json.dumps(job.only)}.")
            return (job.only,)
        try:
            return tools.triggered_by(job.turns[-1].input) if job.turns[-1].results is None else ()
        except TimeoutError as error:
            raise Refusal("bad_request", f"The tools' triggers are too slow: {error}.") from error

    def _allowed(self, tools: ToolSet, triggered: tuple[str, ...], job: Job) -> Allowed:
        turn, names = job.turns[-1], tuple(name for name in triggered or tools.tools if name in tools.tools)
        if job.choice == "none":
            return Allowed((), none=False, negated=False, text=True)
        if turn.results is not None and job.choice == "auto":
            return Allowed(names, bool(turn.input), bool(turn.input), text=True, several=job.parallel)
        is_free = job.choice == "auto" and not (triggered or self._forced)
        return Allowed(names, is_free, is_free, must_choose=self._forced, several=job.parallel)

    def _generate(
        self,
        prompt: Prompt,
        tools: ToolSet,
        allowed: Allowed,
        max_tokens: int,
        leaning: Leaning | None = None,
    ) -> Work[Generation]:
        matcher = self._matcher(tools, allowed).deep_copy()
        is_settled = functools.partial(self._notation.is_settled, allowed=allowed)
        return self._decoder.work(prompt, matcher, max_tokens, is_settled, leaning)

    def _build_matcher(self, tools: ToolSet, allowed: Allowed) -> llguidance.LLMatcher:
        matcher = llguidance.LLMatcher(
            self._vocabulary.guidance,
            self._notation.grammar(tools, allowed),
            log_level=0,
            limits=PARSER_LIMITS,
        )
        if matcher.is_error():
            raise Refusal(
                "bad_request",
                f"The tools are too complex for a grammar: {matcher.get_error().splitlines()[0]}",
            )
        return matcher

    def _forbidden_calls(
        self, prompt: Prompt, tools: ToolSet, allowed: Allowed, max_tokens: int, first: Generation
    ) -> Work[tuple[Answer, Generation]]:
        """Decodes again for the calls that a negated request forbids, and adds the cost to `first`."""
        allowed = dataclasses.replace(allowed, none=False, negated=False, text=False)
        second = yield from self._generate(prompt, tools, allowed, max(0, max_tokens - first.new_tokens))
        first.new_tokens += second.new_tokens
        first.decode_seconds += second.prefill_seconds + second.decode_seconds
        answer = Answer() if second.truncated else self._notation.read(second.text, allowed)
        return dataclasses.replace(answer, negated=True), second


def _notation_for(model: llama.Model) -> Notation:
    version = model.metadata(NOTATION_KEY)
    if version == NOTATION_VERSION:
        return CompactNotation(model.vocabulary)
    if version is not None:
        raise ModelError(
            f"the model was tuned for notation {version}, which this needle does not know; upgrade needle"
        )
    template = model.metadata("tokenizer.chat_template.tool_use") or model.metadata("tokenizer.chat_template")
    if not template:
        raise ModelError("the model has no chat template; choose a tool-calling model")
    from needle.notation.template import TemplateNotation  # jinja2 is slow to load, and only this needs it

    return TemplateNotation(model.vocabulary, template, model.bos if model.adds_bos else None, model.eos)


def _truncated(turn: Turn, reached: int, asked: int) -> Verdict:
    remedy = "raise max_tokens or --max" if reached == asked else "the context is full, so raise --context"
    error = f"The answer was not finished within {reached:,} new tokens; {remedy}."
    return Verdict(turn, {"type": "refuse", "success": False, "error_code": "truncated", "error": error})


def _costs(generation: Generation) -> dict[str, Any]:
    evaluated = generation.prompt_tokens - generation.cached_tokens
    return {
        "prefill_tps": round(evaluated / generation.prefill_seconds, 1),
        "decode_tps": round(generation.new_tokens / max(generation.decode_seconds, 1e-3), 1),
        "timings": {
            "prefill_ms": round(1000 * generation.prefill_seconds, 1),
            "decode_ms": round(1000 * generation.decode_seconds, 1),
            "prompt_tokens": generation.prompt_tokens,
            "cached_tokens": generation.cached_tokens,
            "new_tokens": generation.new_tokens,
        },
    }
