"""Answers one job. Start reading at `Answerer.answer`."""

import dataclasses
import functools
import json
from collections.abc import Callable

from needle.answering import choices, doubt, offers, verdicts
from needle.answering.confidence import Confidence
from needle.answering.grammars import Grammars
from needle.answering.prompts import Prompter
from needle.answering.search import Search, supported
from needle.backends.interface import Backend, Prompt, Work
from needle.backends.vocabulary import Vocabulary
from needle.decoding.decoder import Decoder
from needle.decoding.generation import Generation
from needle.decoding.guesses import Guesser
from needle.errors import InputError, Refusal
from needle.notation.compact import CompactNotation
from needle.notation.interface import Allowed, Answer, Notation
from needle.notation.syntax import ArgumentPath
from needle.protocol import Job, NoticeLevel, Outcome, Setup, Timings, Turn
from needle.retrieval.shortlist import Shortlister
from needle.tools.toolset import ToolSet, compile_tools

WARM_UP_TOKENS = 8
WARNINGS_SHOWN = 20


class Answerer:
    def __init__(
        self,
        backend: Backend,
        vocabulary: Vocabulary,
        notation: Notation,
        setup: Setup,
        pause: Callable[[], None] = lambda: None,
        notify: Callable[[str, NoticeLevel], None] = lambda text, level: None,
    ) -> None:
        """`pause` is called during long work outside the model, and ends the job if it raises."""
        self._backend, self._notation, self._forced = backend, notation, setup.forced
        self._is_tuned = isinstance(notation, CompactNotation)
        self._confidence = Confidence(is_calibrated=self._is_tuned)
        level = doubt.USUAL_LEVEL if self._is_tuned else 0.0  # another model's confidence is not calibrated
        self._level = level if setup.min_confidence is None else setup.min_confidence
        self._has_fallback = setup.has_fallback
        self._compile = functools.lru_cache(8)(lambda text: compile_tools(json.loads(text), "tools", pause))
        self._tools, self._notify = self._compile(setup.tools), notify
        self._prompter = Prompter(notation, backend.size, setup.system, pause)
        self._grammars, self._decoder = Grammars(notation, vocabulary), Decoder(backend, vocabulary)
        self._common_words = vocabulary.common_words
        self._shortlister = Shortlister(self._tools, setup, self._prompter.share_of_context, pause, notify)

    def answer(self, job: Job) -> Work[Outcome]:
        catalogue, spent = choices.offered(self._tools_for(job), job), Timings()
        if job.given is not None:
            return Outcome(offers.check(job, self._prompter.preamble(job, catalogue)))
        confined_to = choices.confined_to(catalogue, job)
        must_call = self._forced or job.choice == "required"
        extracts = choices.extracts(catalogue, job)
        checks_negation = not (must_call or self._is_tuned)  # the tuned model judges that itself
        candidates = yield from self._shortlister.choose(catalogue, job.turns, confined_to, must_call)

        # Most jobs take one attempt. A large catalogue takes one for each likely tool.
        search = Search(candidates, job.turns)
        while attempt := search.next_attempt(spent.prompt_tokens):
            tools, turns = attempt
            try:
                preamble, turns, prompt = self._prompter.write(job, tools, turns, tools is not catalogue)
            except Refusal as refusal:
                search.give_up_attempt(refusal)
                continue

            allowed = choices.allowed(tools, confined_to, job, self._forced)
            room = min(job.max_tokens - spent.new_tokens, self._backend.size - prompt.length)
            generation = yield from self._decode(prompt, tools, allowed, room, turns[-1].input)
            if generation.truncated:
                verdict = verdicts.truncated(turns[-1], spent.new_tokens + room, job.max_tokens)
            else:
                answer, source = self._notation.read(generation.text, allowed), generation
                if answer.negated:
                    answer, source = yield from self._forbidden(prompt, tools, allowed, room, generation)
                certainty = functools.partial(_certainty, answer, source)
                verdict = verdicts.judge(answer, certainty, preamble, turns, checks_negation, extracts)
                verdict = supported(verdict, generation.probability, self._is_tuned)

            search.record(verdict, len(turns))
            spent += Timings(
                prompt_tokens=prompt.length,
                cached_tokens=generation.cached_tokens,
                new_tokens=generation.new_tokens,
            )

        verdict, offer = self._confidence.rate(search.best()), None
        if not (must_call or job.is_demanded):
            level = self._level if job.min_confidence is None else job.min_confidence
            verdict = doubt.applied(verdict, catalogue, level)
        if verdict.is_doubtful and self._has_fallback:
            offer = offers.make(candidates, confined_to, self._prompter.preamble(job, catalogue))
        return Outcome(verdict, spent, self._warnings(job, catalogue), offer=offer)

    def warm_up(self) -> Work[Outcome]:
        """Compiles the grammar, evaluates the tools and decodes a little."""
        job = Job([Turn("hello")], WARM_UP_TOKENS, choice="auto" if self._tools.tools else "none")
        if self._shortlister.is_large(self._tools):
            job.choice = "required"
            job.allowed = [min(self._tools.tools.values(), key=lambda tool: tool.characters).name]
        return self.answer(job)

    def spare_time_work(self) -> Work[None]:
        """Evaluates each tool of the server's catalogue once, so that no request has to."""
        if self._backend.keeps_blocks and self._shortlister.is_large(tools := self._tools):
            opening = self._notation.blocks(tools.subset([]))[0]
            blocks = (self._notation.blocks(tools.subset([name]))[1] for name in tools.tools)
            stored = yield from self._backend.prepare(opening, blocks)
            remedy = "; the others need more room, or a higher --cache-limit" * (stored < len(tools.tools))
            self._notify(
                f"{stored:,} of {len(tools.tools):,} tools are evaluated and on disk{remedy}", "event"
            )

    def _tools_for(self, job: Job) -> ToolSet:
        try:
            return self._tools if job.tools is None else self._compile(job.tools)
        except InputError as error:
            raise Refusal("bad_request", str(error)) from error

    def _warnings(self, job: Job, catalogue: ToolSet) -> list[str]:
        if job.tools is not None:
            return catalogue.warnings[:WARNINGS_SHOWN]
        lacks_tools = not catalogue.tools and job.choice != "none"
        return ['the server has no tools; send "tools", or start it with --tools'] * lacks_tools

    def _decode(
        self, prompt: Prompt, tools: ToolSet, allowed: Allowed, room: int, request: str = ""
    ) -> Work[Generation]:
        is_settled = functools.partial(self._notation.is_settled, allowed=allowed)
        matcher, guess = self._grammars.matcher(tools, allowed), None
        if isinstance(self._notation, CompactNotation):
            named = {self._notation.name(tools.tools[name]): tools.tools[name] for name in allowed.tools}
            guess = Guesser(named, request, self._common_words).rest
        return self._decoder.decode(prompt, matcher, room, is_settled, guess)

    def _forbidden(
        self, prompt: Prompt, tools: ToolSet, allowed: Allowed, room: int, first: Generation
    ) -> Work[tuple[Answer, Generation]]:
        """Decodes again for the calls that a negated request forbids, and counts their tokens in `first`."""
        allowed = dataclasses.replace(allowed, none=False, negated=False, text=False)
        second = yield from self._decode(prompt, tools, allowed, max(0, room - first.new_tokens))
        first.new_tokens += second.new_tokens
        answer = Answer() if second.truncated else self._notation.read(second.text, allowed)
        return dataclasses.replace(answer, negated=True), second


def _certainty(answer: Answer, generation: Generation, path: ArgumentPath) -> float:
    return generation.certainty(answer.spans[path])
