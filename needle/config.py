"""The settings that flags feed."""

import contextlib
import ctypes
import math
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs
import psutil

from needle.errors import UsageError

CGROUP = Path("/sys/fs/cgroup")


def default_cache_dir() -> Path:
    try:
        return Path(os.environ.get("NEEDLE_CACHE_DIR") or platformdirs.user_cache_path("needle"))
    except RuntimeError as error:
        raise UsageError("this user has no home folder for the cache; give --cache-dir") from error


def usable_cores() -> int:
    """The fewest of physical cores, CPU affinity and cgroup quota: more threads than that crawl."""
    counts = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        counts.append(len(os.sched_getaffinity(0)))
    if sys.platform == "darwin" and (fast := performance_cores(ctypes.CDLL(None))):
        counts.append(fast)
    return min(counts + cgroup_quotas(CGROUP, Path("/proc/self/cgroup")))


def performance_cores(libc: ctypes.CDLL) -> int | None:
    """Of a Mac, if it says. Every thread of a pass would wait for one on an efficiency core."""
    count = ctypes.c_int32()
    size = ctypes.c_size_t(ctypes.sizeof(count))
    failed = libc.sysctlbyname(
        b"hw.perflevel0.physicalcpu", ctypes.byref(count), ctypes.byref(size), None, ctypes.c_size_t(0)
    )
    return None if failed else count.value


def cgroup_quotas(root: Path, membership: Path) -> list[int]:
    """The CPU quotas, in whole cores, of our cgroup and those above it."""
    sources = [[root / "cpu/cpu.cfs_quota_us", root / "cpu/cpu.cfs_period_us"], [root / "cpu.max"]]
    with contextlib.suppress(OSError):
        own = Path(membership.read_text().splitlines()[-1].split(":", 2)[-1].lstrip("/"))
        sources += [[root / folder / "cpu.max"] for folder in (own, *own.parents)]
    quotas = []
    for files in sources:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            if quota > 0:
                quotas.append(max(1, math.floor(quota / period)))
    return quotas


@dataclass(frozen=True)
class Settings:
    model: str = "tuned"  # the name of a recipe, or the path of a GGUF
    cache_dir: Path = field(default_factory=default_cache_dir)
    cache_limit: int = 2**30  # bytes of evaluated tools
    device: str = "auto"
    threads: int = field(default_factory=usable_cores)
    context: int = 8192
    max_tokens: int = 1024
    forced: bool = False
    min_confidence: float | None = None  # None is the model's default
    fallback: str | None = None  # the base URL of OpenAI's API
    fallback_model: str | None = None
    fallback_key: str | None = None
    system: str = ""
    timeout: float = 60.0
    stall_timeout: float = 10.0

    host: str = "127.0.0.1"
    port: int = 8080
    api_key: str | None = None
    allow_origins: tuple[str, ...] = ()
    stateful: bool = False
    parent_pid: int | None = None
    log_file: Path | None = None
    log_text: bool = False
    tool_index: Path | None = None
    kernel: bool = True
    has_large_catalogue: bool = False
