"""Built models that are damaged, copied or left unused."""

import concurrent.futures
import json
import os
import shutil
import time

import filelock
import pytest

from benchmarks.launch import EXECUTABLE, Server
from needle import config, limits
from needle.model import receipts
from needle.model.cache import ensure
from needle.model.catalogue import EMBEDDER, RECIPES
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, ZOO, call, run, wait_until

builds = pytest.mark.skipif(bool(EXECUTABLE), reason="an executable carries its models")


@pytest.fixture
def cache(tmp_path, tuned_model):
    """A copy of the cache's models and their receipts, without their times."""
    (tmp_path / "models").mkdir()
    for model in (tuned_model, ensure(EMBEDDER, config.default_cache_dir())):
        for path in (model, receipts.of(model)):
            shutil.copyfile(path, tmp_path / "models" / path.name)
    yield tmp_path
    shutil.rmtree(tmp_path / "models", ignore_errors=True)


def flags(cache, *others):
    return ["--tools", WEATHER, "--cache-dir", cache, "--timeout", 600, *others]


def ask(cache, *others):
    result = run(*flags(cache, *others), "--prompt", LAGOS)
    assert json.loads(result.stdout)["function_calls"] == LAGOS_CALLS
    return result.stderr


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def overwrite(path):
    """The file keeps its size, and still loads."""
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(path.stat().st_size // 4))


def overwrite_keeping_its_times(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def age(*paths, days=limits.UNUSED_DAYS + 1):
    for path in paths:
        os.utime(path, (time.time() - days * 86_400,) * 2)


@builds
@pytest.mark.parametrize("engine", [[], ["--no-kernel"]], ids=["default", "llama.cpp"])
def test_a_model_damaged_while_serving_is_built_again_each_time(cache, engine):
    model = RECIPES["tuned"].path(cache)
    with Server(*flags(cache, *engine)) as server:
        server.ready()
        overwrite(model)
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        cut_short(model)
        assert server.send("/health").status == 503
        wait_until(lambda: server.send("/health").status == 200, 600)
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert server.log.count("is damaged; building it again") == 2


@builds
def test_a_model_deleted_while_serving_serves_on_and_is_built_for_the_next_worker(cache):
    with Server(*flags(cache)) as server:
        (worker,) = server.ready().workers
        shutil.rmtree(cache / "models")
        assert (server.complete(LAGOS)["function_calls"], server.workers) == (LAGOS_CALLS, [worker])
        worker.kill()
        wait_until(lambda: server.send("/health").status == 200 and server.workers != [worker], 600)
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
    assert RECIPES["tuned"].path(cache).exists() and EMBEDDER.path(cache).exists()


@builds
def test_an_embedder_damaged_while_serving_is_built_again_each_time(cache):
    embedder = EMBEDDER.path(cache)
    whole = embedder.read_bytes()
    with Server(*flags(cache)) as server:
        server.ready()
        for damage in (os.unlink, overwrite, cut_short):
            damage(embedder)
            assert server.complete("weigh the tapir", tools=ZOO)["function_calls"] == [call("weigh_tapir")]
            assert embedder.read_bytes() == whole
        assert "by their words alone" not in server.log


@builds
def test_a_copied_cache_is_used_as_it_is_and_damage_between_launches_is_mended(cache):
    models = [RECIPES["tuned"].path(cache), EMBEDDER.path(cache)]
    times = [(path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in models]
    assert ask(cache) == ""
    assert [(path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in models] == times
    whole = models[1].read_bytes()
    for path in models:
        overwrite_keeping_its_times(path)
    assert f"{models[0]} is damaged; building it again" in ask(cache)
    assert models[1].read_bytes() == whole


@builds
def test_a_model_from_a_release_without_receipts_is_kept_unless_it_fails_to_load(cache):
    model = RECIPES["tuned"].path(cache)
    receipts.of(model).unlink()
    assert ask(cache) == ""
    receipts.of(model).unlink()
    cut_short(model)
    assert "building it again" in ask(cache)


def test_a_users_own_model_is_reloaded_when_it_changes_and_never_rebuilt(cache, tuned_model):
    own = (cache / "models" / tuned_model.name).rename(cache / "models" / "mine.gguf")
    with Server(*flags(cache, "--model", own)) as server:
        (worker,) = server.ready().workers
        shutil.copyfile(tuned_model, own)
        assert server.complete(LAGOS)["function_calls"] == LAGOS_CALLS
        assert server.workers != [worker] and "mine.gguf changed on disk" in server.log
        os.truncate(own, 1000)
        assert server.send("/health").status == 503
        assert server.process.wait(120) == 7
    assert (own.stat().st_size, receipts.of(own).exists()) == (1000, False)


def test_an_answer_is_not_taken_from_a_model_that_changed_meanwhile(cache, tuned_model):
    model = cache / "models" / tuned_model.name
    with (
        Server(*flags(cache, "--model", model, "--stall-timeout", 60)) as server,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        (worker,) = server.ready().workers
        worker.suspend()
        reply = pool.submit(server.complete, LAGOS)
        server.wait_for(" request id=")
        time.sleep(0.3)  # for the job to reach the worker's pipe
        shutil.copyfile(tuned_model, model)
        worker.resume()
        assert reply.result()["function_calls"] == LAGOS_CALLS
        assert server.workers != [worker] and "changed on disk" in server.log


def test_only_built_models_that_nothing_has_used_for_a_month_are_deleted(cache, tuned_model):
    folder = cache / "models"

    def built(digit, name="needle-350m", kind="gguf"):
        (path := folder / f"{name}-{digit * 16}.{kind}").touch()
        return path

    unused = [built("0"), built("1", "granite-4.0-350m"), built("2", EMBEDDER.name, "embedder")]
    unused += [built("0", kind="gguf.receipt"), built("3", kind="gguf.receipt")]
    noted, read, nearly, foreign = built("4"), built("5"), built("6"), built("7", "mine")
    named = (folder / tuned_model.name).rename(built("8"))
    receipts.of(folder / tuned_model.name).unlink()
    (cache / "link.gguf").symlink_to(named)
    (folder / "building").mkdir()
    (folder / "building/unquantised.gguf").touch()
    age(*folder.iterdir())
    age(nearly, days=limits.UNUSED_DAYS - 1)
    receipts.of(noted).touch()
    os.utime(read, (time.time(), 0))

    ask(cache, "--model", cache / "link.gguf")
    assert [path for path in [*unused, folder / "building"] if path.exists()] == []
    assert all(path.exists() for path in (noted, read, nearly, foreign, named))
    age(named)  # as on a disk that does not record reading
    ask(cache, "--model", tuned_model)
    assert named.exists()


def test_a_model_being_served_and_a_build_in_progress_are_not_deleted(cache, tuned_model):
    model, building = cache / "models" / tuned_model.name, cache / "models/building"
    with Server(*flags(cache, "--model", model)) as server:
        server.ready()
        with filelock.FileLock(cache / "models/building.lock"):
            building.mkdir()
            age(model, receipts.of(model))
            ask(cache, "--model", tuned_model)
    assert model.exists() and building.exists()
    assert receipts.of(model).stat().st_mtime > time.time() - 600  # its use lasted until now
