"""Starting our own executable again, in a role, and making sure that it cannot outlive us."""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1

KEYS = ("NEEDLE_SERVER_KEY", "NEEDLE_FALLBACK_KEY")


def command(role: str, *arguments: object) -> list[str]:
    # -P keeps the current folder, which may hold another `needle`, off the module path.
    program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "needle"]
    return [*program, f"--internal-{role}", *map(str, arguments)]


def die_with_parent() -> None:
    """On Linux the kernel does it, even for a stopped process. Elsewhere a closed pipe must."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def environment(device: str = "cpu") -> dict[str, str]:
    variables = dict(
        os.environ, GGML_NO_BACKTRACE="1", HF_HUB_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1"
    )
    for secret in KEYS:
        variables.pop(secret, None)
    if device == "cpu":  # a broken driver must not be able to take the CPU down with it
        variables |= {"CUDA_VISIBLE_DEVICES": "", "GGML_VK_VISIBLE_DEVICES": "", "GGML_METAL_DEVICES": "0"}
    return variables


def foreign_environment() -> dict[str, str]:
    """For a program that is not ours: the user's variables, without our keys and our libraries."""
    ours = (*KEYS, "_NEEDLE_", "_PYI_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    if getattr(sys, "frozen", False):
        variables.pop("LD_LIBRARY_PATH", None)
        if original := variables.pop("LD_LIBRARY_PATH_ORIG", None):
            variables["LD_LIBRARY_PATH"] = original
    return variables
