"""Freezes needle and its Python into a folder."""

import os
import platform
import shutil
from pathlib import Path

from build import glibc, kernel, toolchain
from build.downloads import llama_source
from build.toolchain import ARCH, IS_MAC, OLDEST_MACOS, ROOT, WORK, require, run

ENVIRONMENT = WORK / "python"
# The last release with wheels for glibc 2.17.
NUMPY = "numpy==2.2.6"
# On Arm, jsonschema-rs has no older wheel.
OLDEST_SYSTEM = "apple-darwin" if IS_MAC else "manylinux2014" if ARCH == "x86_64" else "manylinux_2_28"
BINDINGS = ("llama_cpp.py", "_ctypes_extensions.py")


def freeze(libraries: list[Path], target: Path) -> None:
    chain = toolchain.fetch("toolchain")
    _install(chain)
    shutil.rmtree(target, ignore_errors=True)
    work = ["--distpath", WORK / "frozen", "--workpath", WORK / "pyinstaller"]
    chain.run(
        ENVIRONMENT / "bin/pyinstaller",
        "-y",
        "--clean",
        "--log-level=WARN",
        *work,
        ROOT / "build/needle.spec",
    )
    (WORK / "frozen/needle").rename(target)
    inside = target / "_internal"
    if not IS_MAC:
        # conda-forge leaves symbols in. Libraries that a wheel has patched do not survive stripping.
        own = [*inside.glob("libpython*"), *inside.rglob("lib-dynload/*.so")]
        chain.run(chain.environment["CC"].removesuffix("gcc") + "strip", "--strip-unneeded", *own)
        glibc.relax(target)
    (inside / "llama_cpp/lib").mkdir(parents=True)
    for library in libraries:
        shutil.copy(library, inside / "llama_cpp/lib")
    (kernels := inside / "needle/backends/kernel").mkdir(parents=True)
    for instruction_set in kernel.INSTRUCTION_SETS:
        chain.run(*kernel.command(chain.environment["CC"], instruction_set, kernels))


def sign(*paths: Path) -> None:
    """Without an identity the signature is ad hoc, which is enough to run on the Mac that built it."""
    identity = os.environ.get("NEEDLE_SIGNING_IDENTITY")
    hardened = ["--options", "runtime", "--timestamp", "--entitlements", ROOT / "build/entitlements.plist"]
    run("codesign", "--force", "--sign", identity or "-", *(hardened if identity else []), *paths)


def site_packages() -> Path:
    return next(ENVIRONMENT.glob("lib/python*/site-packages"))


def _install(chain: toolchain.Toolchain) -> None:
    """The locked packages, with only the bindings of llama-cpp-python, since we build its libraries."""
    uv = require("uv")
    run(uv, "venv", "-q", "--clear", "--python", chain.prefix / "bin/python", ENVIRONMENT)
    export = ["export", "-q", "--frozen", "--no-default-groups", "--group", "freeze", "--no-hashes"]
    export += [
        "--no-emit-project",
        "--no-emit-package",
        "numpy",
        "--prune",
        "llama-cpp-python",
        "--prune",
        "hf-xet",
    ]
    run(uv, *export, "-o", WORK / "locked.txt")
    run(uv, *export, "--no-emit-package", "llguidance", "-o", WORK / "portable.txt")
    install = [uv, "pip", "install", "-q", "--python", ENVIRONMENT, "--no-deps"]
    oldest = f"{platform.machine().replace('arm64', 'aarch64')}-{OLDEST_SYSTEM}"
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    run(*install, "--python-platform", oldest, "-r", WORK / "portable.txt", NUMPY, env=variables)
    # llguidance has no wheel with the oldest tag; `glibc.relax` sees to that.
    run(*install, "-r", WORK / "locked.txt", "--refresh-package", "needle-server", ROOT)
    bindings = site_packages() / "llama_cpp"
    bindings.mkdir()
    (bindings / "__init__.py").touch()
    for name in BINDINGS:
        shutil.copy(llama_source(WORK) / "llama_cpp" / name, bindings)
