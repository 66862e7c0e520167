"""Builds llama.cpp so that it chooses its backend and its vector instructions at run time."""

import os
from pathlib import Path

from build import toolchain
from build.downloads import llama_source
from build.toolchain import ARCH, IS_MAC, WORK

CPU_VARIANTS = {
    "x86_64": ["x64", "sandybridge", "haswell", "alderlake", "skylakex", "icelake"],
    "arm64": ["apple_m1", "apple_m2_m3"] if IS_MAC else ["armv8.0_1", "armv8.2_2", "armv8.6_1"],
}
# Each library has its own C++ runtime: a shared one beside them would replace the one that GPU drivers need.
LINKER = "" if IS_MAC else "-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,--gc-sections -s"
COMMON = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
    "CMAKE_INSTALL_RPATH": "@loader_path" if IS_MAC else "$ORIGIN",
    "CMAKE_PLATFORM_NO_VERSIONED_SONAME": "ON",
    "CMAKE_SHARED_LINKER_FLAGS": LINKER,
    "CMAKE_MODULE_LINKER_FLAGS": LINKER,
    "BUILD_SHARED_LIBS": "ON",
    "GGML_BACKEND_DL": "ON",
    **dict.fromkeys(
        ["GGML_NATIVE", "GGML_OPENMP", "GGML_CCACHE", "GGML_CPU", "GGML_METAL", "GGML_BLAS"], "OFF"
    ),
    **{f"LLAMA_BUILD_{part}": "OFF" for part in ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP")},
}
# A driver older than our CUDA runs native code, but cannot compile our PTX. llama.cpp picks its kernels for
# the newest architecture here that is not newer than the GPU, so that one's code must be the code that runs:
# PTX is for 90 alone, which B200 falls to, and GB10 cannot run the code for 120.
_CUDA_COMMON = ["75-real", "80-real", "86-real", "89-real", "90-real", "90-virtual", "120a-real"]
CUDA_ARCHITECTURES = {"x86_64": _CUDA_COMMON, "arm64": [*_CUDA_COMMON, "121a-real"]}
CUDA_LIBRARIES = ["libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12"]
BARRIER = "n_barrier_passed, memory_order_relaxed) == n_passed) {\n"
SPINNING = "        ggml_thread_cpu_relax();\n"
YIELDING = """\
        static _Thread_local unsigned spins;
        if (++spins % 1024) ggml_thread_cpu_relax(); else sched_yield();
"""


def libraries(backend: str, cuda_architectures: str) -> list[Path]:
    """Every library that the bindings need for this backend."""
    suffix = "dylib" if IS_MAC else "so"
    _make_threads_yield()
    core = _build("core", "toolchain", ["llama"], {})
    found = [core / f"lib{name}.{suffix}" for name in ("llama", "ggml", "ggml-base")]
    variants = [f"ggml-cpu-{variant}" for variant in CPU_VARIANTS[ARCH]]
    cpu = _build("cpu", "toolchain", variants, {"GGML_CPU": "ON", "GGML_CPU_ALL_VARIANTS": "ON"})
    found += [cpu / f"lib{variant}.so" for variant in variants]
    if backend == "cpu":
        return found
    options = {f"GGML_{backend.upper()}": "ON"}
    if backend == "metal":
        options["GGML_METAL_EMBED_LIBRARY"] = "ON"
    if backend == "cuda":
        # Flash attention takes most of the compile time, and pays only on far longer prompts than ours.
        options |= {
            "GGML_CUDA_FA": "OFF",
            "GGML_CUDA_NCCL": "OFF",
            "CMAKE_CUDA_ARCHITECTURES": cuda_architectures,
        }
    gpu = _build(backend, "toolchain" if backend == "metal" else backend, [f"ggml-{backend}"], options)
    found.append(gpu / f"libggml-{backend}.so")
    return found + [WORK / "cuda" / "lib" / name for name in CUDA_LIBRARIES if backend == "cuda"]


def _make_threads_yield() -> None:
    """Without OpenMP, ggml's threads spin at each barrier. Two on one core would lose a time slice there."""
    path = llama_source(WORK) / "vendor/llama.cpp/ggml/src/ggml-cpu/ggml-cpu.c"
    source = path.read_text(encoding="utf-8")
    if BARRIER + SPINNING in source:
        path.write_text(source.replace(BARRIER + SPINNING, BARRIER + YIELDING), encoding="utf-8")
    elif BARRIER + YIELDING not in source:
        raise SystemExit(f"the barrier in {path} is not the one that build/native.py amends")


def _build(name: str, tools: str, targets: list[str], options: dict[str, str]) -> Path:
    chain, package = toolchain.fetch(tools), llama_source(WORK)
    folder = WORK / f"llama-{package.name.rsplit('-', 1)[1]}-{name}"
    settings = COMMON | options | {"CMAKE_PREFIX_PATH": str(chain.prefix)}
    flags = [f"-D{key}={value}" for key, value in settings.items()]
    chain.run(
        "cmake",
        "-G",
        "Ninja",
        "--log-level=WARNING",
        "-S",
        package / "vendor/llama.cpp",
        "-B",
        folder,
        *flags,
    )
    chain.run("cmake", "--build", folder, "-j", os.cpu_count(), "--target", *targets)
    return folder / "bin"
