"""Compiles the kernel, for the executables and as a hook of the packager."""

import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).parent.parent / "needle" / "backends" / "kernel" / "csrc" / "kernel.c"
# Without contraction, a product and a sum are fused only where the source says, so all builds agree.
FLAGS = "-O3 -std=gnu11 -Wall -ffp-contract=off -fno-strict-aliasing -fvisibility=hidden -fPIC -pthread"
AVX2 = "-mavx2 -mfma -mf16c"
INSTRUCTION_FLAGS = {
    "avx2": AVX2,
    "avx-vnni": f"{AVX2} -mavxvnni",
    "avx512-vnni": f"{AVX2} -mavx512f -mavx512bw -mavx512vl -mavx512vnni",
    "neon": "-march=armv8.2-a+dotprod",
}
_BY_MACHINE = {"x86_64": ["avx2", "avx-vnni", "avx512-vnni"], "aarch64": ["neon"], "arm64": ["neon"]}
# A 32-bit Raspberry Pi OS also says aarch64.
INSTRUCTION_SETS = _BY_MACHINE.get(platform.machine(), []) if sys.maxsize > 2**32 else []


def flags(instruction_set: str) -> list[str]:
    return [*FLAGS.split(), *INSTRUCTION_FLAGS[instruction_set].split()]


def command(compiler: str, instruction_set: str, folder: Path) -> list[str]:
    target = folder / f"libkernel-{instruction_set}.so"
    return [*shlex.split(compiler), *flags(instruction_set), "-shared", str(SOURCE), "-lm", "-o", str(target)]


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for name in INSTRUCTION_SETS:
            # A compiler that is too old for the later sets still gives a kernel.
            words = command(os.environ.get("CC", "cc"), name, SOURCE.parent.parent)
            subprocess.run(words, check=name == INSTRUCTION_SETS[0])
        if INSTRUCTION_SETS:
            build_data["artifacts"].append("needle/backends/kernel/libkernel-*.so")
            build_data.update(pure_python=False, infer_tag=True)
