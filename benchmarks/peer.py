"""Builds the peer: llama-server, for this CPU, from the llama.cpp tree that needle itself runs on."""

import os
import shutil
import subprocess
from pathlib import Path

from build.downloads import CACHE, llama_source

OPTIONS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DCMAKE_CXX_FLAGS=-fno-tree-dse -fno-dse",  # or GCC 12 drops the shapes of the AMX tiles, and it crashes
    "-DLLAMA_USE_PREBUILT_UI=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
]


def llama_server() -> Path:
    tree = llama_source(CACHE) / "vendor" / "llama.cpp"
    program = tree / "build" / "bin" / "llama-server"
    if program.exists():
        return program
    if not shutil.which("cmake"):
        raise SystemExit("Building llama-server needs cmake and a C++ compiler.")
    subprocess.run(["cmake", "-B", "build", *OPTIONS], cwd=tree, check=True)
    build = ["cmake", "--build", "build", "--target", "llama-server", "-j", str(os.cpu_count())]
    subprocess.run(build, cwd=tree, check=True)
    return program
