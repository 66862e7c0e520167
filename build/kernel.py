"""Compiles the kernel, for the executables and as a hook of the packager."""

import os
import platform
import shlex
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path(__file__).parent.parent / "needle" / "backends" / "kernel" / "csrc" / "kernel.c"
FLAGS = (
    "-O3 -std=gnu11 -Wall -mavx2 -mfma -mf16c -fno-strict-aliasing -fvisibility=hidden -fPIC -shared -pthread"
)
HAS_KERNEL = platform.machine() == "x86_64"


def command(compiler: str, target: Path) -> list[str]:
    return [*shlex.split(compiler), *FLAGS.split(), str(SOURCE), "-lm", "-o", str(target)]


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if HAS_KERNEL:
            subprocess.run(
                command(os.environ.get("CC", "cc"), SOURCE.parent.with_name("libkernel.so")), check=True
            )
            build_data["artifacts"].append("needle/backends/kernel/libkernel.so")
            build_data.update(pure_python=False, infer_tag=True)
