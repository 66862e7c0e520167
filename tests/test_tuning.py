"""Checks that need torch: `uv run --extra tuning --group reference pytest -m tuning`."""

import json
import random

import numpy as np
import pytest

from needle import config
from needle.backends.llamacpp.context import Context
from needle.backends.llamacpp.embedder import Embedder
from needle.backends.llamacpp.model import Model
from needle.model import base
from needle.model.cache import ensure
from needle.model.catalogue import ADAPTER, EMBEDDER, EMBEDDER_ADAPTER
from needle.retrieval.vectors import VectorIndex
from needle.tuning.packing import Pack
from tests.support import run, tool

pytestmark = [pytest.mark.tuning, pytest.mark.filterwarnings("default")]
TEXT = "Tomás paid $1,200.50 in 東京 🎉, didn't he?\n\n  The capital of Kenya is"


def served_logits(path, text=TEXT):
    model = Model(path)
    tokens = model.vocabulary.marked(text)
    return tokens, Context(model, 256, 2).run([(0, 0, tokens, 1)])[0][0].copy()


def assert_close(ours, reference):
    assert ours.argmax() == reference.argmax()
    assert np.corrcoef(ours, reference)[0, 1] > 0.995
    assert abs(ours.max() - reference.max()) < 0.05 * reference.max()


def test_the_conversion_matches_transformers(stock_model):
    import torch
    import transformers

    tokens, logits = served_logits(stock_model)
    folder = base.fetch()
    assert tokens == transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json")
    ).encode(TEXT)
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    assert_close(logits, reference(torch.tensor([tokens]), use_cache=False).logits[0, -1].detach().numpy())


def test_the_merged_model_matches_the_network_that_was_trained(tuned_model):
    import torch

    from needle.tuning.network import Network

    tokens, logits = served_logits(
        tuned_model, "Tools:\nwave\n<|start_of_role|>user<|end_of_role|> wave<|end_of_role|>"
    )
    network = Network(torch.device("cpu"), exact=True)
    network.load_adapter(ADAPTER)
    pack = Pack(tokens, list(range(-1, len(tokens) - 1)), list(range(len(tokens))))
    hidden = network._hidden(pack, torch.tensor([len(tokens) - 1]))
    assert_close(logits, (hidden @ network._embedding.T)[0].detach().numpy())


def branching_pack():
    pack, chance = Pack(), np.random.default_rng(0)
    for prefix in chance.integers(1000, 9000, (2, 70)).tolist():
        for request in chance.integers(1000, 9000, (3, 12)).tolist():
            pack.teach([prefix, request], request[:4])
    return pack


def test_attention_and_its_gradient_are_those_of_each_branch_alone():
    import torch

    from needle.tuning.attention import TreeAttention

    shape = {"num_attention_heads": 4, "num_key_value_heads": 2, "hidden_size": 32}
    pack, shape = branching_pack(), shape | {"attention_multiplier": 0.3, "rope_theta": 100.0}
    torch.manual_seed(0)
    qkv, path = torch.randn(len(pack.tokens), 64, requires_grad=True), [len(pack.tokens) - 1]
    while pack.parents[path[0]] >= 0:
        path.insert(0, pack.parents[path[0]])
    ours = TreeAttention(pack, shape, qkv.device, torch.float32)(qkv)[path]

    heads = qkv[path].view(-1, 8, 8).transpose(0, 1)
    angles = torch.arange(len(path))[:, None] * 100.0 ** -(torch.arange(4) / 4)
    turned = torch.complex(*heads.chunk(2, 2)) * torch.polar(torch.ones(()), angles)
    queries, keys, _ = torch.cat([turned.real, turned.imag], 2).split([4, 2, 2])
    reference = torch.nn.functional.scaled_dot_product_attention(
        queries, keys, heads[6:], is_causal=True, scale=0.3, enable_gqa=True
    )
    results = [ours, reference.transpose(0, 1).flatten(1)]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(result.sin().sum(), qkv) for result in results))


def test_rounded_products_and_skipped_rows_give_nearly_the_exact_gradient(tuned_model, monkeypatch):
    import torch

    from needle.tuning import frozen
    from needle.tuning.network import Network

    vocabulary, pack, gradients = Model(tuned_model, with_weights=False).vocabulary, Pack(), []
    pack.teach([vocabulary.plain(TEXT)], vocabulary.plain(" Nairobi, which Tomás has never seen."))
    for exact, negligible in (True, 0), (True, frozen.NEGLIGIBLE), (False, frozen.NEGLIGIBLE):
        monkeypatch.setattr(frozen, "NEGLIGIBLE", negligible)
        network = Network(torch.device("cpu"), exact)
        network.load_adapter(ADAPTER)
        network.loss(pack).backward()
        gradients.append(torch.cat([weight.grad.flatten() for weight in network.parameters()]))
    whole, skipped, rounded = gradients
    assert torch.cosine_similarity(whole, skipped, dim=0) > 0.99
    assert torch.cosine_similarity(whole, rounded, dim=0) > 0.95


def test_the_merged_embedding_model_matches_the_network_that_was_trained():
    from training.bert import Bert

    served, texts = Embedder(ensure(EMBEDDER, config.default_cache_dir()), 2), [TEXT, "dim the hall"]
    vectors, network = VectorIndex(served).embed(texts), Bert()

    def likeness():
        return (network(list(map(served.tokens, texts))).detach().numpy() * vectors).sum(1)

    assert likeness().max() < 0.95
    network.load_adapter(EMBEDDER_ADAPTER)
    assert likeness().min() > 0.99


def test_finetune_teaches_what_the_tools_do_not_say(tmp_path):
    tools = [tool("run_scene", "Run a scene.", code={"enum": ["k1", "k2"]})]
    phrases = {
        "k1": ["good night", "time for bed", "sleep time", "night night"],
        "k2": ["good morning", "I'm up", "rise and shine", "morning"],
    }
    lines = [
        json.dumps(
            {"query": query, "tools": tools, "answers": [{"name": "run_scene", "arguments": {"code": code}}]}
        )
        for code, queries in phrases.items()
        for query in queries
    ]
    cases = tmp_path / "scenes.jsonl"
    cases.write_text("\n".join(lines))
    (tmp_path / "scenes.gguf").write_text("mine")
    assert "all: 8/8" not in run("--eval", cases).stdout
    assert run("--finetune", cases, "--epochs", 20).returncode == 0
    assert (tmp_path / "scenes.gguf").read_text() == "mine"
    assert "all: 8/8" in run("--eval", cases, "--model", tmp_path / "scenes-2.gguf").stdout


def test_a_step_pairs_packs_of_like_size_and_loses_none():
    from training.train import paired

    packs = [Pack() for _ in range(80)]
    for size, pack in zip(random.Random(1).sample(range(80), 80), packs, strict=True):
        pack.teach([[5] * (size + 1)], [6])
    pairs = paired(packs, random.Random(1))
    assert sorted(id(pack) for pair in pairs for pack in pair) == sorted(map(id, packs))
    assert max(len(long.tokens) - len(short.tokens) for short, long in pairs) < 10
