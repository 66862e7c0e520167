"""Outside material for the benchmarks and the build, kept in the user's cache and never in the project."""

import hashlib
import os
import tarfile
import tempfile
import tomllib
import urllib.request
from pathlib import Path

import platformdirs

CACHE = Path(os.environ.get("NEEDLE_CACHE_DIR") or platformdirs.user_cache_path("needle")) / "benchmarks"


def download(url: str, sha256: str) -> Path:
    path = CACHE / url.rsplit("/", 1)[1]
    if not path.exists():
        with urllib.request.urlopen(url, timeout=300) as response:
            content = response.read()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise SystemExit(f"{url} does not have the expected checksum")
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)
    return path


def llama_source(folder: Path) -> Path:
    """The source of the locked llama-cpp-python, with its llama.cpp tree, unpacked in `folder`."""
    lock = tomllib.loads((Path(__file__).parent.parent / "uv.lock").read_text(encoding="utf-8"))
    package = next(entry for entry in lock["package"] if entry["name"] == "llama-cpp-python")
    tree = folder / f"llama_cpp_python-{package['version']}"
    if not tree.exists():
        source = download(package["sdist"]["url"], package["sdist"]["hash"].removeprefix("sha256:"))
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(source) as archive, tempfile.TemporaryDirectory(dir=folder) as partial:
            archive.extractall(partial, filter="data")
            Path(partial, tree.name).rename(tree)
    return tree
