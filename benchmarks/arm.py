"""Installs needle on an emulated arm64 Debian, and has it answer on the NEON kernel: `scripts/arm`."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import click

from benchmarks.launch import ROOT, Server
from build.downloads import CACHE
from needle import config
from needle.model.cache import ensure
from needle.model.catalogue import RECIPES

WORK = CACHE / "arm"
SYSTEM, VENV = WORK / "system", WORK / "venv"
PYTHON = VENV / "bin" / "python"
PACKAGES = {
    "mmdebstrap": "mmdebstrap",
    "qemu-aarch64": "qemu-user",
    "aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu",
    "cmake": "cmake",
}
CROSS_COMPILING = {
    "CC": "aarch64-linux-gnu-gcc",
    "CXX": "aarch64-linux-gnu-g++",
    "CMAKE_ARGS": "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DGGML_NATIVE=OFF",
}
PATIENCE = ["--timeout", 900, "--stall-timeout", 900]
LAGOS_CALLS = [{"name": "get_weather", "arguments": {"city": "Lagos"}}]


def _run(*words: object, **options: Any) -> None:
    subprocess.run(list(map(str, words)), check=True, cwd=ROOT, **options)


def _set_up_system() -> None:
    """The release is the host's, so that its cross-compiler links against the same libraries."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    shutil.rmtree(WORK, ignore_errors=True)
    PYTHON.parent.mkdir(parents=True)
    packages = "--include=python3,libstdc++6,libgomp1"
    _run("mmdebstrap", "--variant=extract", "--architectures=arm64", packages, release, SYSTEM)
    (VENV / "pyvenv.cfg").write_text(f"home = {SYSTEM / 'usr/bin'}\n", encoding="utf-8")
    # Python takes this script for itself, so the worker is emulated too, and binfmt_misc is not needed.
    system = shlex.quote(str(SYSTEM))
    emulator = f'qemu-aarch64 -cpu neoverse-n1 -L {system} -0 "$0"'
    PYTHON.write_text(f'#!/bin/sh\nexec {emulator} {system}/usr/bin/python3 "$@"\n', encoding="utf-8")
    PYTHON.chmod(0o755)


def _install(scratch: Path) -> None:
    """From a source archive, so that the checkout gets no Arm kernel."""
    locked, install = scratch / "requirements.txt", ["uv", "pip", "install", "--python", PYTHON]
    _run("uv", "export", "--quiet", "--locked", "--no-dev", "--no-emit-project", "--output-file", locked)
    _run("uv", "build", "--quiet", "--sdist", "--out-dir", scratch)
    _run(*install, "hatchling", "scikit-build-core")
    # An isolated build would start the arm64 Python without its emulator.
    building = [*install, "--no-build-isolation", "--no-deps", "--compile-bytecode"]
    _run(*building, "--requirements", locked, env=os.environ | CROSS_COMPILING)
    _run(*building, "--reinstall", *scratch.glob("*.tar.gz"), env=os.environ | CROSS_COMPILING)


@click.command()
def main() -> None:
    if missing := [package for program, package in PACKAGES.items() if not shutil.which(program)]:
        raise click.ClickException(f"this needs Debian, and: apt-get install {' '.join(missing)}")
    if not PYTHON.exists():
        _set_up_system()
    model = ensure(RECIPES["tuned"], config.default_cache_dir())
    with tempfile.TemporaryDirectory() as scratch:
        _install(Path(scratch))
        machine = subprocess.check_output([PYTHON, "-c", "import os; print(os.uname().machine)"], text=True)
        click.echo(f"machine: {machine.strip()}")
        # In an empty cache it finds no tools that the host has evaluated.
        flags = ["--tools", ROOT / "tools_examples/weather.json", "--model", model, "--cache-dir", scratch]
        with Server(*flags, *PATIENCE, program=[str(VENV / "bin" / "needle")]) as server:
            health = server.ready().send("/health").body
            click.echo(f"engine: {health['engine']}, {health['instruction_set']}")
            calls = server.complete("what is the weather in Lagos")["function_calls"]
    click.echo(f"reply: {json.dumps(calls)}")
    expected = ("aarch64", "kernel", "neon", LAGOS_CALLS)
    if (machine.strip(), health["engine"], health["instruction_set"], calls) != expected:
        raise click.ClickException(f"expected {expected}")


if __name__ == "__main__":
    main()
