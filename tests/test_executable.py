"""What holds for a one-file build alone. NEEDLE_EXECUTABLE names it."""

import concurrent.futures
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.launch import EXECUTABLE, ROOT, Server
from build import macho
from build.toolchain import WORK
from tests.support import LAGOS, LAGOS_CALLS, MAC_CC, WEATHER, is_gone, run, wait_until

pytestmark = pytest.mark.skipif(not EXECUTABLE, reason="needs NEEDLE_EXECUTABLE")


def files_in(folder):
    return {path: (path.stat().st_size, path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def test_alone_in_a_folder_with_no_environment_and_no_network(tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("needs a network namespace")
    shutil.copy(EXECUTABLE, tmp_path / "needle")
    command = [shutil.which("unshare"), "-rn", "./needle", "--tools", WEATHER, "--prompt", LAGOS]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path, env={}))["function_calls"] == LAGOS_CALLS
    assert list(tmp_path.iterdir()) == [tmp_path / "needle"]
    (tmp_path / "needle").unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="pins threads to a core")
def test_llama_cpp_answers_when_its_threads_must_share_a_core():
    with Server("--tools", WEATHER, "--no-kernel", "--threads", 2) as server:
        (worker,), core = server.ready().workers, min(os.sched_getaffinity(0))
        for thread in worker.threads():
            os.sched_setaffinity(thread.id, {core})
        assert server.complete(LAGOS, timeout=8)["function_calls"] == LAGOS_CALLS


def test_it_knows_time_zones_without_the_systems_database(tmp_path):
    (system := tmp_path / "system.txt").write_text("Time zone: Europe/Berlin")
    ended = run(
        "--tools", WEATHER, "--system", system, "--prompt", LAGOS, env=os.environ | {"PYTHONTZPATH": ""}
    )
    assert json.loads(ended.stdout)["function_calls"] == LAGOS_CALLS


def test_its_size_checksum_and_notices():
    path = Path(EXECUTABLE)
    assert path.stat().st_size <= 450 * 2**20 or "cuda" in path.name
    with path.open("rb") as file:
        line = f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n"
    assert line in Path(f"{path}.sha256").read_text()
    notices = Path(f"{path}.NOTICES.txt").read_text()
    assert all(
        name in notices
        for name in ("granite", "MiniLM", "llama.cpp", "llguidance", "numpy", "openssl", "zstd")
    )


def test_it_unpacks_once_without_its_weights_and_mends_what_is_damaged(tmp_path):
    cache, temporary = tmp_path / "cache", tmp_path / "tmp"
    temporary.mkdir()

    def ask(_=None):
        flags = [
            "--cache-dir",
            cache,
            "--tools",
            WEATHER,
            "--threads",
            1,
            "--device",
            "cpu",
            "--prompt",
            LAGOS,
        ]
        return json.loads(run(*flags, env={"TMPDIR": temporary}).stdout)["function_calls"]

    with concurrent.futures.ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, range(3))) == [LAGOS_CALLS] * 3
    unpacked = files_in(cache / "runtime")
    assert not any(path.suffix == ".gguf" for path in files_in(cache))
    assert (ask(), files_in(cache / "runtime")) == (LAGOS_CALLS, unpacked)
    os.truncate(next(cache.rglob("libllama.*")), 1000)
    next(cache.rglob("base_library.zip")).unlink()
    assert (ask(), list(temporary.iterdir())) == (LAGOS_CALLS, [])


def test_without_a_cache_it_cleans_up_even_after_sigkill(tmp_path):
    with Server("--tools", WEATHER, "--cache-dir", "/dev/null/cache", env={"TMPDIR": tmp_path}) as server:
        assert server.ready().complete(LAGOS)["function_calls"] == LAGOS_CALLS
        (worker,), (_,) = server.workers, tmp_path.iterdir()
        server.process.kill()
        wait_until(lambda: is_gone(worker) and not list(tmp_path.iterdir()), 10)
    result = run("--version", env={"NEEDLE_CACHE_DIR": "/dev/null/cache", "TMPDIR": "/dev/null"})
    assert (result.returncode, "try another --cache-dir" in result.stderr) == (8, True)


def test_a_release_unused_for_a_month_is_removed(tmp_path):
    for name in ("old", "recent"):
        (tmp_path / "runtime" / name).mkdir(parents=True)
        (tmp_path / "runtime" / name / "in-use").touch()
    os.utime(tmp_path / "runtime/old/in-use", (0, 0))
    assert run("--version", env={"NEEDLE_CACHE_DIR": tmp_path}).returncode == 0
    assert [(tmp_path / "runtime" / name).exists() for name in ("old", "recent")] == [False, True]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the trace of glibc's loader")
def test_no_library_is_taken_from_the_current_folder(tmp_path):
    (tmp_path / "libggml-cpu-planted.so").write_text("not a library")
    with Server(
        "--tools", WEATHER, "--no-kernel", "--device", "cpu", cwd=tmp_path, env={"LD_DEBUG": "files"}
    ) as server:
        assert server.ready().complete(LAGOS)["function_calls"] == LAGOS_CALLS
        server.wait_for("libggml-cpu-", 10)
        assert "planted" not in server.log


def test_a_user_without_a_home(tmp_path):
    as_nobody = [shutil.which("unshare"), "--map-user=54321"]
    if not as_nobody[0] or subprocess.run([*as_nobody, "true"]).returncode:
        pytest.skip("needs a user namespace")
    command = [*as_nobody, os.path.abspath(EXECUTABLE), "--tools", WEATHER, "--prompt", LAGOS]
    assert (
        json.loads(subprocess.check_output(command, env={"TMPDIR": tmp_path}))["function_calls"]
        == LAGOS_CALLS
    )
    wait_until(lambda: not list(tmp_path.iterdir()), 10)


def test_the_launcher_compiles_for_macos(tmp_path):
    shutil.copy(WORK / "toolchain/include/zstd.h", tmp_path)  # the build has fetched these
    shutil.copy(WORK / "toolchain/include/zstd_errors.h", tmp_path)
    flags = ["-c", "-Wall", "-Werror", '-DVERSION="0"', f"-I{tmp_path}"]
    subprocess.run([*MAC_CC, *flags, ROOT / "build/launcher.c", "-o", tmp_path / "launcher.o"], check=True)
    assert (tmp_path / "launcher.o").read_bytes().startswith(macho.THIN)
