"""The first run and the cache."""

import concurrent.futures
import copy
import json
import os
import struct

import numpy as np
import pytest

from benchmarks.launch import Server, free_port
from needle.model.balance import balance
from needle.model.catalogue import NOTATION_KEY, NOTATION_VERSION, RECIPES, EmbedderRecipe, Recipe
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, example, is_gone, run, wait_until


def offline(**variables):
    """An environment whose Hub is a loopback port on which nothing listens."""
    return os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", **variables}


def test_interrupted_and_concurrent_first_runs_leave_one_good_model(tmp_path, tuned_model):
    flags = ["--tools", WEATHER, "--cache-dir", tmp_path]
    with Server(*flags) as server:
        server.wait_for("Converting")
        (builder,) = server.workers
        server.process.kill()
        wait_until(lambda: is_gone(builder), 5)
    model = RECIPES["tuned"].path(tmp_path)
    assert not model.exists()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: run(*flags, "--threads", 1, "--prompt", LAGOS), range(2)))
    assert [json.loads(result.stdout)["function_calls"] for result in results] == [LAGOS_CALLS] * 2
    assert sorted("Converting" in result.stderr for result in results) == [False, True]
    assert list(tmp_path.rglob("*.gguf")) == [model]

    later = run(*flags, "--prompt", LAGOS, env=offline(HF_HOME=str(tmp_path / "empty")))
    assert (json.loads(later.stdout)["function_calls"], later.stderr) == (LAGOS_CALLS, "")

    os.truncate(model, 10_000_000)
    repaired = run(*flags, "--prompt", LAGOS, env=offline())
    assert json.loads(repaired.stdout)["function_calls"] == LAGOS_CALLS
    assert "building it again" in repaired.stderr
    model.unlink()


def test_a_first_run_without_the_network_says_so(tmp_path):
    env = offline(HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    result = run("--tools", WEATHER, "--cache-dir", tmp_path, "--prompt", LAGOS, env=env)
    assert result.returncode == 4
    assert "needle: error: cannot download" in result.stderr and "Traceback" not in result.stderr


def in_notation(version, model, folder):
    def entry(value):
        return NOTATION_KEY.encode() + struct.pack("<IQ", 8, 1) + value.encode()

    content, path = model.read_bytes(), folder / "tuned.gguf"
    assert entry(NOTATION_VERSION) in content
    path.write_bytes(content.replace(entry(NOTATION_VERSION), entry(version), 1))
    return path


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_model_of_each_notation_serves_tools_in_a_namespace(version, tuned_model, tmp_path):
    tools = tmp_path / "tools.json"
    tools.write_text(json.dumps([each | {"name": f"sky__{each['name']}"} for each in example("weather")]))
    result = run("--tools", tools, "--model", in_notation(version, tuned_model, tmp_path), "--prompt", LAGOS)
    assert json.loads(result.stdout)["function_calls"] == [LAGOS_CALLS[0] | {"name": "sky__get_weather"}]


def test_a_model_of_a_later_notation_asks_for_an_upgrade(tuned_model, tmp_path):
    result = run("--tools", WEATHER, "--model", in_notation("9", tuned_model, tmp_path), "--prompt", LAGOS)
    assert result.returncode == 4 and "notation 9" in result.stderr and "upgrade needle" in result.stderr


def test_the_cache_is_keyed_by_adapter_and_quantisation(tmp_path):
    adapters = [tmp_path / "a", tmp_path / "b"]
    for path in adapters:
        path.write_text(path.name)
    recipes = [Recipe("m", None), Recipe("m", None, "Q4_0"), *(Recipe("m", path) for path in adapters)]
    recipes += [Recipe("m", adapters[0], importance=path) for path in adapters]
    recipes += [EmbedderRecipe(adapter=path) for path in (None, *adapters)]
    assert len({recipe.path(tmp_path) for recipe in recipes}) == 9


def test_balancing_changes_the_weights_and_not_what_a_layer_computes():
    chance, config = np.random.default_rng(1), {"num_attention_heads": 4, "num_key_value_heads": 2}
    shapes = {"input_layernorm": (8,), "post_attention_layernorm": (8,)}
    shapes |= {f"self_attn.{part}_proj": (8 if part in "qo" else 4, 8) for part in "qkvo"}
    shapes |= {"shared_mlp.input_linear": (12, 8), "shared_mlp.output_linear": (8, 6)}
    weights = {f"model.layers.3.{name}.weight": chance.normal(size=shape) for name, shape in shapes.items()}
    importance = {name: chance.exponential(size=w.shape[-1]) ** 3 for name, w in weights.items()}
    importance["model.layers.3.shared_mlp.output_linear.weight"][0] = 0  # a column that is never driven
    state = chance.normal(size=8)

    def outputs():
        norm, feed_norm, query, key, value, mix, expand, contract = weights.values()
        heads = (value @ (norm * state)).reshape(2, 2).repeat(2, axis=0) * [[0.1], [0.9], [0.4], [0.7]]
        gate, up = np.split(expand @ (feed_norm * state), 2)
        return [
            *query @ (norm * state),
            *key @ (norm * state),
            *mix @ heads.flatten(),
            *contract @ (np.tanh(gate) * up),
        ]

    before, originals = outputs(), copy.deepcopy(weights)
    for name, weight in weights.items():
        balance(name, weight, importance, config)
    assert not any(np.allclose(weight, originals[name]) for name, weight in weights.items())
    assert outputs() == pytest.approx(before, 1e-4)
