"""The build tools, fetched from conda-forge. Its compilers link against glibc 2.17, whatever the host has."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from needle.config import default_cache_dir

ROOT = Path(__file__).parent.parent
WORK = default_cache_dir() / "build"
IS_MAC = sys.platform == "darwin"
OLDEST_MACOS = "13.3"
ARCH = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())

_CONDA_ARCH = "linux-64" if ARCH == "x86_64" else "linux-aarch64"
_COMMON = ["cmake", "ninja", *([] if IS_MAC else [f"gxx_{_CONDA_ARCH}=14", f"sysroot_{_CONDA_ARCH}=2.17"])]
PACKAGES = {
    "toolchain": ["python=3.11", "zstd", "zstd-static"],
    # glslang 16.6 writes instructions that the optimiser packaged beside it rejects.
    "vulkan": ["shaderc=2026.2", "glslang=16.3", "libvulkan-headers", "libvulkan-loader", "spirv-headers"],
    # CUDA 13 would need glibc 2.28, and a newer driver than many machines have.
    "cuda": [
        "cuda-version=12.9",
        "cuda-nvcc",
        "cuda-cudart-dev",
        "cuda-driver-dev",
        "cuda-nvml-dev",
        "libcublas-dev",
    ],
}
WHERE_TO_GET = {
    "micromamba": "see https://mamba.readthedocs.io",
    "uv": "see https://docs.astral.sh/uv",
    "xcrun": "run `xcode-select --install`",
}


def require(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise click.ClickException(f"{program} is missing; {WHERE_TO_GET[program]}")


def run(*command: object, env: dict[str, str] | None = None) -> None:
    if subprocess.run([str(word) for word in command], env=env, cwd=ROOT).returncode:
        raise click.ClickException(f"{Path(str(command[0])).name} failed; its output is above")


@dataclass(frozen=True)
class Toolchain:
    prefix: Path

    @property
    def environment(self) -> dict[str, str]:
        triple = f"{platform.machine()}-conda-linux-gnu"
        c, cxx = ("clang", "clang++") if IS_MAC else (f"{triple}-gcc", f"{triple}-g++")
        kept = {name: value for name, value in os.environ.items() if not name.endswith("FLAGS")}
        return kept | {
            "PATH": f"{self.prefix / 'bin'}:/usr/bin:/bin",
            "CC": c,
            "CXX": cxx,
            "CUDAHOSTCXX": str(self.prefix / "bin" / cxx),
            "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS,
        }

    def run(self, *command: object) -> None:
        run(*command, env=self.environment)


def fetch(name: str) -> Toolchain:
    prefix, wanted = WORK / name, [*_COMMON, *PACKAGES[name]]
    record = prefix / "wanted.txt"
    if IS_MAC:
        require("xcrun")
    if not record.exists() or record.read_text().split() != wanted:
        run(
            require("micromamba"),
            "create",
            "-y",
            "-q",
            "-p",
            prefix,
            "--override-channels",
            "-c",
            "conda-forge",
            *wanted,
        )
        record.write_text(" ".join(wanted))
    return Toolchain(prefix)
