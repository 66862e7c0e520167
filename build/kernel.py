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
INSTRUCTION_FLAGS = {"avx2": "-mavx2 -mfma -mf16c", "neon": "-march=armv8.2-a+dotprod"}
INSTRUCTION_SET = {"x86_64": "avx2", "aarch64": "neon", "arm64": "neon"}.get(platform.machine(), "")
HAS_KERNEL = bool(INSTRUCTION_SET) and sys.maxsize > 2**32  # a 32-bit Raspberry Pi OS also says aarch64


def flags(instruction_set: str = INSTRUCTION_SET) -> list[str]:
    return [*FLAGS.split(), *INSTRUCTION_FLAGS[instruction_set].split()]


def command(compiler: str, target: Path) -> list[str]:
    return [*shlex.split(compiler), *flags(), "-shared", str(SOURCE), "-lm", "-o", str(target)]


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if HAS_KERNEL:
            subprocess.run(
                command(os.environ.get("CC", "cc"), SOURCE.parent.with_name("libkernel.so")), check=True
            )
            build_data["artifacts"].append("needle/backends/kernel/libkernel.so")
            build_data.update(pure_python=False, infer_tag=True)
