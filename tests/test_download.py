"""Downloads, from a mock Hub on loopback that serves the real embedding model's files."""

import hashlib
import http.server
import json
import os
import re
import threading

import filelock
import pytest

from benchmarks.launch import EXECUTABLE, Server
from needle.model import embedder
from needle.model.catalogue import BASE, EMBEDDER
from tests.support import LAGOS, WEATHER, ZOO, call, is_gone, run, wait_until
from tests.test_cache import age

downloads = pytest.mark.skipif(
    bool(EXECUTABLE) and "slim" not in EXECUTABLE, reason="the executable carries its models"
)
WEIGHTS, HALF = "model.safetensors", 45_000_000


class Handler(http.server.BaseHTTPRequestHandler):
    """Like the Hub, it sends a large file's readers on to a store, and offers it by Xet too."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        content, hub = self.answer(), self.server
        if self.path == f"/store/{WEIGHTS}" and hub.stalls:
            self.wfile.write(content[:HALF])
            self.rfile.read(1)  # until the client has gone
        else:
            self.wfile.write(content[::-1] if hub.garbles and self.path.startswith("/store/") else content)

    def answer(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        status, content = 200, hub.files[name]
        headers = {"X-Repo-Commit": EMBEDDER.revision, "ETag": f'"{hub.checksums[name]}"'}
        if name == WEIGHTS and "/resolve/" in self.path:
            headers |= {"X-Linked-Etag": headers["ETag"], "X-Linked-Size": len(content)}
            headers |= {"X-Xet-Hash": "e" * 64, "X-Xet-Refresh-Route": f"{hub.url}/xet"}
            headers["Location"] = f"http://localhost:{hub.server_port}/store/{name}"
            status, content = 302, b""
        elif name == WEIGHTS and self.command == "GET":
            asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            hub.starts.append(start := int(asked[1]) if asked and hub.has_ranges else 0)
            if start:
                headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
                status, content = 206, content[start:]
        self.send_response(status)
        for header in (headers | {"Content-Length": len(content)}).items():
            self.send_header(*header)
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


class Hub(http.server.ThreadingHTTPServer):
    stalls, garbles, has_ranges = False, False, True

    def __init__(self, folder, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.starts, source = f"http://127.0.0.1:{self.server_port}", [], embedder.fetch()
        self.files = {name: (source / name).read_bytes() for name in embedder.FILES}
        self.checksums = {
            name: hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
            for name, data in self.files.items()
        } | {WEIGHTS: hashlib.sha256(self.files[WEIGHTS]).hexdigest()}
        self.blob = blobs(folder, EMBEDDER.repository) / self.checksums[WEIGHTS]
        self.partial, self.built = self.blob.with_suffix(".incomplete"), EMBEDDER.path(folder)
        (folder / "tools.json").write_text(json.dumps(ZOO))
        self.flags = ["--tools", folder / "tools.json", "--model", model, "--cache-dir", folder]
        self.env = environment(folder) | {"HF_ENDPOINT": self.url}

    def launch(self):
        result = run(*self.flags, "--prompt", "weigh the tapir", env=self.env)
        assert json.loads(result.stdout)["function_calls"] == [call("weigh_tapir")]
        return result.stderr

    def assert_whole(self):
        snapshot = self.blob.parent.parent / "snapshots" / EMBEDDER.revision
        assert {path.name: path.read_bytes() for path in snapshot.iterdir()} == self.files
        assert {path.name for path in self.blob.parent.iterdir()} == set(self.checksums.values())
        assert self.built.exists()


def environment(folder):
    others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    return others | {"HF_HOME": str(folder / "hf")}


def blobs(folder, repository):
    (path := folder / "hf/hub" / f"models--{repository.replace('/', '--')}" / "blobs").mkdir(parents=True)
    return path


@pytest.fixture
def hub(tmp_path, tuned_model):
    with Hub(tmp_path, tuned_model) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@downloads
@pytest.mark.parametrize("xet", [{}, {"HF_HUB_DISABLE_XET": "1"}], ids=["with xet", "without"])
def test_an_interrupted_download_goes_on_from_where_it_stopped(hub, xet):
    hub.env |= xet
    hub.stalls = True
    with Server(*hub.flags, env=hub.env) as server:
        wait_until(lambda: hub.partial.exists() and hub.partial.stat().st_size > HALF / 2)
        (builder,) = server.workers
        server.process.kill()
        wait_until(lambda: is_gone(builder), 5)
    hub.stalls, kept = False, hub.partial.stat().st_size
    hub.launch()
    assert hub.starts == [0, kept]
    hub.assert_whole()


@downloads
@pytest.mark.parametrize("trouble", ["a wrong part", "too long a part", "no ranges"])
def test_a_download_that_cannot_be_resumed_starts_again(hub, trouble):
    hub.has_ranges = trouble != "no ranges"
    parts = {"a wrong part": bytes(1000), "too long a part": hub.files[WEIGHTS] + b"more"}
    hub.partial.write_bytes(parts.get(trouble, hub.files[WEIGHTS][:1000]))
    hub.launch()
    assert hub.starts == [1000] * (trouble == "a wrong part") + [0]
    hub.assert_whole()


@downloads
def test_a_file_damaged_on_its_way_or_in_the_cache_is_never_built_on(hub):
    hub.garbles = True
    assert f"{WEIGHTS} arrived damaged" in hub.launch()
    assert not any(path.exists() for path in (hub.blob, hub.partial, hub.built))
    hub.garbles = False
    hub.launch()
    hub.built.unlink()
    with hub.blob.open("r+b") as file:
        file.seek(HALF)
        file.write(bytes(1000))
    hub.launch()
    hub.assert_whole()


def test_what_downloads_stranded_is_cleared_though_nothing_is_downloaded(tmp_path, tuned_model):
    ours, theirs = blobs(tmp_path, BASE), blobs(tmp_path, "someone/else")
    stranded = [ours / name for name in ("a.0123abcd.incomplete", "b.incomplete", "c.incomplete")]
    kept = [ours / name for name in ("b", "d.incomplete", "e.0123abcd.incomplete")]
    kept.append(theirs / "a.0123abcd.incomplete")
    for path in stranded + kept:
        path.touch()
    age(ours / "c.incomplete", ours / "b")
    with filelock.FileLock(tmp_path / "hf/hub/.locks" / ours.parent.name / "e.lock"):  # one in progress
        flags = ["--tools", WEATHER, "--model", tuned_model, "--cache-dir", tmp_path]
        assert run(*flags, "--prompt", LAGOS, env=environment(tmp_path)).returncode == 0
    assert [path for path in stranded + kept if path.exists()] == kept
