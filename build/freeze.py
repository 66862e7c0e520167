"""Freezes needle and its Python into a folder."""

import os
import platform
import shutil
from pathlib import Path

from benchmarks.downloads import llama_source
from build import glibc, kernel, toolchain
from build.toolchain import IS_MAC, ROOT, WORK, require, run

ENVIRONMENT = WORK / "python"
# The last release with wheels for glibc 2.17.
NUMPY = "numpy==2.2.6"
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
    if kernel.HAS_KERNEL:
        (inside / "needle/kernel").mkdir()
        chain.run(*kernel.command(chain.environment["CC"], inside / "needle/kernel/libkernel.so"))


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
    left_out = ["--prune", "llama-cpp-python", "--no-emit-package", "numpy", "--no-emit-project"]
    run(uv, *export, *left_out, "-o", WORK / "locked.txt")
    run(uv, *export, *left_out, "--no-emit-package", "llguidance", "-o", WORK / "portable.txt")
    install = [uv, "pip", "install", "-q", "--python", ENVIRONMENT, "--no-deps"]
    oldest = [] if IS_MAC else ["--python-platform", f"{platform.machine()}-manylinux2014"]
    run(*install, *oldest, "-r", WORK / "portable.txt", NUMPY)
    # llguidance has no wheel with the oldest tag; `glibc.relax` sees to that.
    run(*install, "-r", WORK / "locked.txt", "--refresh-package", "needle-server", ROOT)
    bindings = site_packages() / "llama_cpp"
    bindings.mkdir()
    (bindings / "__init__.py").touch()
    for name in BINDINGS:
        shutil.copy(llama_source(WORK) / "llama_cpp" / name, bindings)
