"""The kernel against llama.cpp, and against itself."""

import contextlib
import random

import llguidance
import numpy as np
import pytest

from benchmarks import suites
from needle.answering.answerer import Engine
from needle.backends.interface import Step, cut
from needle.backends.llamacpp import llama
from needle.backends.llamacpp.backend import PromptCache
from needle.decoding import decoder as decode
from needle.decoding.decoder import Decoder
from needle.errors import ModelError
from needle.protocol import Job, Setup, Turn
from needle.worker import loading
from tests.support import ASSISTANT, LAGOS, LAGOS_CALLS, needs_kernel

TEXT = "The harbour at Porto Alegre opened in 1921. Ships took rice and timber north, and"


@contextlib.contextmanager
def loaded(path, threads=2):
    with contextlib.ExitStack() as native:
        yield loading.load(Setup(str(path), "cpu", 2048, threads), None, lambda: None, native)


@pytest.fixture(scope="module")
def kernel(tuned_model):
    with loaded(tuned_model) as pair:
        yield pair


def everything(model):
    return b"\xff" * (len(model.vocabulary.pieces) // 8)


def options_after(backend, model, tokens, size):
    """What follows each token, evaluated `size` at a time."""
    with contextlib.closing(backend.thread()) as thread:
        passes = (backend.run([Step(thread, chunk, len(chunk))])[0] for chunk in cut(tokens, size))
        return [prediction.options(everything(model)) for predictions in passes for prediction in predictions]


@needs_kernel
def test_it_agrees_with_llama_cpp(kernel, tuned_model):
    model, backend = kernel
    tokens, reference = model.vocabulary.plain(TEXT), llama.Context(llama.Model(tuned_model), 256, 2)
    gaps = []
    for token, ours in zip(tokens, options_after(backend, model, tokens, 16), strict=True):
        logits = reference.predict([token])
        assert int(logits.argmax()) in ours.tokens
        theirs = np.exp(logits - logits.max())
        gaps.append(np.abs(theirs[ours.tokens] / theirs.sum() - ours.shares).sum() / 2)
    assert np.mean(gaps) < 0.08


@needs_kernel
def test_neither_batch_nor_threads_change_a_bit(kernel, tuned_model):
    model, backend = kernel
    tokens = model.vocabulary.plain(TEXT * 2)
    alone = options_after(backend, model, tokens, 1)
    assert options_after(backend, model, tokens, 7) == alone
    with loaded(tuned_model, threads=5) as (_, crowded):
        assert options_after(crowded, model, tokens, 16) == alone
    chance = random.Random(1)
    with contextlib.closing(backend.thread()) as thread, contextlib.closing(backend.thread()) as other:
        for token, expected in zip(tokens, alone, strict=True):
            length, noise = thread.length, chance.sample(range(50_000), chance.randint(1, 7))
            _, outputs = backend.run([Step(other, noise), Step(thread, [token, *noise], 1 + len(noise))])
            assert outputs[0].options(everything(model)) == expected
            thread.rewind(length + 1)


@needs_kernel
def test_a_mask_is_kept_however_unlikely_its_tokens(kernel):
    model, backend = kernel
    allowed = {7, 40_001, 100_000}
    mask = sum(1 << token for token in allowed).to_bytes(len(everything(model)), "little")
    with contextlib.closing(backend.thread()) as thread:
        options = backend.run([Step(thread, model.vocabulary.plain(TEXT), 1)])[0][0].options(mask)
    assert (set(options.tokens), sum(options.shares)) == (allowed, pytest.approx(1))
    assert options.allowed < 0.01


@needs_kernel
def test_the_favourite_is_the_best_of_all_options(kernel):
    model, backend = kernel
    with contextlib.closing(backend.thread()) as thread:
        for chunk in cut(model.vocabulary.plain(TEXT * 2), 16):
            for prediction in backend.run([Step(thread, chunk, len(chunk))])[0]:
                options = prediction.options(everything(model))
                assert prediction.favourite() == (options.tokens[0], pytest.approx(options.shares[0], 0.02))


def test_a_sure_token_that_the_grammar_bars_is_not_written(kernel):
    model, backend = kernel
    prompt = [model.vocabulary.plain("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, ")]
    answers = [
        Decoder(backend, model.vocabulary).generate(
            prompt, llguidance.LLMatcher(model.vocabulary.guidance, grammar), 5, lambda _: False, lambda: None
        )
        for grammar in ('start: "14" | "27"', 'start: "39" | "27"')
    ]
    assert (answers[0].text, answers[0].probability > decode.SURE) == ("14", True)
    assert (answers[1].text in ("39", "27"), answers[1].certainty((0, 2)) < 0.05) == (True, True)


@needs_kernel
def test_drafts_save_passes_and_change_no_answer(kernel, monkeypatch):
    model, backend = kernel
    passes = []
    engine = Engine(model, backend, Setup("", "cpu", 0, 0, ASSISTANT.read_text()), lambda: passes.append(1))
    texts = [question.input for question in suites.held_out("dev")[:5]] + [LAGOS, "note: buy more oat milk"]
    found = []
    for free_tokens in (1, 4):
        passes.clear()
        monkeypatch.setattr(backend, "free_tokens", free_tokens)
        replies = [engine.answer(Job([Turn(text)], 100)).reply for text in texts]
        found.append(([(reply.get("function_calls"), reply["confidence"]) for reply in replies], len(passes)))
    assert found[0][0] == found[1][0]
    assert found[0][1] > found[1][1]


@needs_kernel
def test_following_the_latest_prompt_changes_no_answer_and_keeps_its_tools_warm(kernel):
    model, backend = kernel
    engine = Engine(model, backend, Setup("", "cpu", 0, 0, ASSISTANT.read_text()), lambda: None)

    def ask(text, **fields):
        reply = engine.answer(Job([Turn(text)], 100, **fields)).reply
        timings = reply["timings"]
        return reply.get("function_calls"), reply["confidence"], timings["cached_tokens"]

    ask("hello")
    followed = ask(LAGOS)
    assert followed[0] == LAGOS_CALLS
    ask("hello", system="user: Ada")
    assert ask(LAGOS) == followed
    for number in range(backend.size // 16 + 128):  # more pages than the cache holds
        backend.keep(b"%d" % number, [backend.new_page()])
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


def test_the_engine_still_takes_a_llama_cpp_context(tuned_model):
    model = llama.Model(tuned_model)
    context = llama.Context(model, 512, 2)
    segments = [model.vocabulary.plain(TEXT * 2), model.vocabulary.plain(" then")]
    cache = PromptCache(context)
    logits = cache.evaluate(segments, lambda: None)[0].copy()
    again, cached = cache.evaluate(segments, lambda: None)
    assert (cached, (again == logits).all()) == (len(segments[0]), True)

    matcher = llguidance.LLMatcher(model.vocabulary.guidance, 'start: " north" | " south"')
    generation = Decoder(context, model.vocabulary).generate(
        segments, matcher, 5, lambda _: False, lambda: None
    )
    assert generation.text in (" north", " south")
    engine = Engine(model, context, Setup("", "cpu", 512, 2, ASSISTANT.read_text()), lambda: None)
    assert engine.answer(Job([Turn(LAGOS)], 50)).reply["function_calls"] == LAGOS_CALLS
