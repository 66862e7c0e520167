"""The kernel against llama.cpp, and against itself."""

import contextlib
import random
import weakref

import llguidance
import numpy as np
import pytest

from benchmarks import suites
from needle.answering.answerer import Answerer
from needle.backends.interface import Prompt, Start, Step, cut
from needle.backends.kernel.pages import PageCache
from needle.decoding.decoder import Decoder
from needle.decoding.sampling import DOMINANT
from needle.errors import ModelError, Refusal
from needle.model.catalogue import ADAPTER, IMPORTANCE, Recipe
from needle.model.convert import convert
from needle.protocol import Job, Setup, Turn
from needle.worker import loading
from needle.worker.scheduler import finish
from tests.support import ASSISTANT, HAS_KERNEL, INSTRUCTION_SET, LAGOS, LAGOS_CALLS, needs_kernel

TEXT = "The harbour at Porto Alegre opened in 1921. Ships took rice and timber north, and"


@contextlib.contextmanager
def loaded(path, threads=2, kernel=True):
    with contextlib.ExitStack() as native:
        setup = Setup(str(path), "cpu", 2048, threads, kernel=kernel)
        model, backend = loading.load(setup, None, lambda: None, native)
        assert backend.name == ("kernel" if kernel and HAS_KERNEL else "llama.cpp")
        assert backend.instruction_set == (INSTRUCTION_SET if kernel else None)
        yield model, backend


def answering(model, backend):
    setup = Setup("", "cpu", 0, 0, ASSISTANT.read_text())
    answerer = Answerer(backend, model.vocabulary, loading.notation(model), setup)
    return lambda job, **options: finish(answerer.answer(job), backend, **options)


@pytest.fixture(scope="module")
def kernel(tuned_model):
    with loaded(tuned_model) as pair:
        yield pair


def everything(model):
    return b"\xff" * (len(model.vocabulary.pieces) // 8)


def options_after(backend, model, tokens, size):
    """What follows each token, evaluated `size` at a time."""
    with contextlib.closing(backend.sequence()) as sequence:
        passes = (backend.run([Step(sequence, chunk, len(chunk))])[0] for chunk in cut(tokens, size))
        return [logits.top_k(everything(model)) for outputs in passes for logits in outputs]


def scored(backend, prompt, continuation):
    """The logits after the prompt, and after each token of the continuation."""

    def prefill(sequence):
        yield Start(sequence, prompt, len(continuation))
        return (yield from sequence.prefill(prompt))[0]

    with contextlib.closing(backend.sequence()) as sequence:
        yield finish(prefill(sequence), backend)
        for token in continuation:
            yield backend.run([Step(sequence, [token], 1)])[0][0]


def test_health_names_the_instruction_set(server):
    assert server.send("/health").body["instruction_set"] == INSTRUCTION_SET


def assert_agrees_with_llama_cpp(model, backend, path, depth):
    earlier = model.vocabulary.plain("\n".join(question.input for question in suites.held_out("dev")))
    tokens, gaps, has_best = model.vocabulary.plain(TEXT), [], []
    prompt = Prompt([earlier[: depth - 1] + tokens[:1]])
    with loaded(path, kernel=False) as (_, reference):
        for logits, expected in zip(
            *(scored(b, prompt, tokens[1:]) for b in (backend, reference)), strict=True
        ):
            ours, theirs = logits.top_k(everything(model)), np.exp(expected.values - expected.values.max())
            has_best.append(int(theirs.argmax()) in ours.tokens)
            gaps.append(np.abs(theirs[ours.tokens] / theirs.sum() - ours.shares).sum() / 2)
    assert (prompt.length, np.mean(gaps) < 0.08) == (depth, True)
    assert all(has_best)


@needs_kernel
@pytest.mark.parametrize("depth", [1, 1500])
def test_it_agrees_with_llama_cpp(kernel, tuned_model, depth):
    assert_agrees_with_llama_cpp(*kernel, tuned_model, depth)


@needs_kernel
def test_a_model_that_was_tuned_at_eight_bits_runs_in_the_kernel(tmp_path):
    convert(Recipe("eight-bits", ADAPTER, "Q8_0", IMPORTANCE, "Q8_0"), path := tmp_path / "model.gguf")
    with loaded(path) as (model, backend):
        assert answering(model, backend)(Job([Turn(LAGOS)], 100)).verdict.calls == LAGOS_CALLS
        assert_agrees_with_llama_cpp(model, backend, path, 1)
    for file in tmp_path.iterdir():
        file.unlink()


def test_llama_cpp_gives_the_same_logits_from_its_cache(tuned_model):
    with loaded(tuned_model, kernel=False) as (model, backend):
        prompt = Prompt([model.vocabulary.plain(TEXT * 2), model.vocabulary.plain(" then")])
        (first,) = [logits.values.copy() for logits in scored(backend, prompt, [])]
        assert backend.sequence().uncached(prompt) == len(prompt.segments[1])
        assert [(logits.values == first).all() for logits in scored(backend, prompt, [])] == [True]


@needs_kernel
def test_neither_batch_nor_threads_change_a_bit(kernel, tuned_model):
    model, backend = kernel
    tokens = model.vocabulary.plain(TEXT * 2)
    alone = options_after(backend, model, tokens, 1)
    assert options_after(backend, model, tokens, 7) == alone
    with loaded(tuned_model, threads=5) as (_, crowded):
        assert options_after(crowded, model, tokens, 16) == alone
    chance = random.Random(1)
    with contextlib.closing(backend.sequence()) as sequence, contextlib.closing(backend.sequence()) as other:
        for token, expected in zip(tokens, alone, strict=True):
            length, noise = sequence.length, chance.sample(range(50_000), chance.randint(1, 7))
            _, outputs = backend.run([Step(other, noise), Step(sequence, [token, *noise], 1 + len(noise))])
            assert outputs[0].top_k(everything(model)) == expected
            sequence.rewind(length + 1)


@needs_kernel
def test_a_mask_is_kept_however_unlikely_its_tokens(kernel):
    model, backend = kernel
    allowed = {7, 40_001, 100_000}
    mask = sum(1 << token for token in allowed).to_bytes(len(everything(model)), "little")
    with contextlib.closing(backend.sequence()) as sequence:
        options = backend.run([Step(sequence, model.vocabulary.plain(TEXT), 1)])[0][0].top_k(mask)
    assert (set(options.tokens), sum(options.shares)) == (allowed, pytest.approx(1))
    assert options.allowed < 0.01


@needs_kernel
def test_the_argmax_is_the_best_of_all_options(kernel):
    model, backend = kernel
    with contextlib.closing(backend.sequence()) as sequence:
        for chunk in cut(model.vocabulary.plain(TEXT * 2), 16):
            for logits in backend.run([Step(sequence, chunk, len(chunk))])[0]:
                options = logits.top_k(everything(model))
                assert logits.argmax() == (options.tokens[0], pytest.approx(options.shares[0], 0.02))


def test_a_sure_token_that_the_grammar_bars_is_not_written(kernel):
    model, backend = kernel
    prompt = Prompt([model.vocabulary.plain("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, ")])
    decoder, guidance = Decoder(backend, model.vocabulary), model.vocabulary.guidance
    answers = [
        finish(decoder.decode(prompt, llguidance.LLMatcher(guidance, grammar), 5, lambda _: False), backend)
        for grammar in ('start: "14" | "27"', 'start: "39" | "27"')
    ]
    assert (answers[0].text, answers[0].probability > DOMINANT) == ("14", True)
    assert (answers[1].text in ("39", "27"), answers[1].certainty((0, 2)) < 0.05) == (True, True)


@needs_kernel
def test_a_request_that_is_refused_midway_holds_no_pages(kernel, monkeypatch):
    model, backend = kernel
    answer, cache, made = answering(model, backend), PageCache(backend.cache.page_bytes, 0), weakref.WeakSet()
    new_page = cache.new_page

    def watched(*arguments):
        made.add(page := new_page(*arguments))
        return page

    def refuse(task):
        if len(made) > 8:
            raise Refusal("timeout", "Too late.")

    monkeypatch.setattr(backend, "cache", cache)  # which keeps nothing
    monkeypatch.setattr(backend, "latest_prefix", None)
    monkeypatch.setattr(cache, "new_page", watched)
    monkeypatch.setattr(cache, "give_back", lambda pages: None)
    with pytest.raises(Refusal) as refused:
        answer(Job([Turn(LAGOS)], 100, system=TEXT * 20), enter=refuse)
    assert (refused.value.code, len(made)) == ("timeout", 0)


@needs_kernel
def test_drafts_save_passes_and_change_no_answer(kernel, monkeypatch):
    model, backend = kernel
    answer, passes = answering(model, backend), []
    texts = [question.input for question in suites.held_out("dev")[:5]] + [LAGOS, "note: buy more oat milk"]
    found = []
    for free_tokens in (1, backend.free_tokens):
        passes.clear()
        monkeypatch.setattr(backend, "free_tokens", free_tokens)
        verdicts = [answer(Job([Turn(text)], 100), enter=passes.append).verdict for text in texts]
        found.append(([(v.calls, v.confidence) for v in verdicts], sum(task.passes for task in set(passes))))
    assert found[0][0] == found[1][0]
    assert found[0][1] > found[1][1]


@needs_kernel
def test_following_the_latest_prompt_changes_no_answer_and_keeps_its_tools_warm(kernel):
    model, backend = kernel
    answer = answering(model, backend)

    def ask(text, **fields):
        outcome = answer(Job([Turn(text)], 100, **fields))
        return outcome.verdict.calls, outcome.verdict.confidence, outcome.timings.cached_tokens

    ask("hello")
    followed = ask(LAGOS)
    assert followed[0] == LAGOS_CALLS
    ask("hello", system="user: Ada")
    assert ask(LAGOS) == followed
    for number in range(backend.size // 16 + 128):  # more pages than the cache holds
        backend.cache.keep(b"%d" % number, [backend.cache.new_page()])
        if number % 128 == 0:
            ask("hello")
    ask("hello", system="user: Grace")
    assert ask(LAGOS) == followed


@needs_kernel
def test_a_file_that_is_cut_short_is_an_error(tuned_model, tmp_path):
    with tuned_model.open("rb") as file:
        (tmp_path / "short.gguf").write_bytes(file.read(200_000_000))
    with pytest.raises(ModelError, match="cut short"), loaded(tmp_path / "short.gguf"):
        pass
