"""Checks that a bundle lacks no library. The machine that builds it may have one that users do not."""

from pathlib import Path, PurePosixPath
from typing import Any

import click
from elftools.elf.elffile import ELFFile

from build import macho

LINUX_LIBRARIES = {
    *("ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"),
    *("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"),
    *("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"),  # needle.spec leaves these out
}
# Only a GPU backend may need a driver: llama.cpp passes over a backend that does not load.
DRIVERS = {"libggml-cuda.so": "libcuda.so.1", "libggml-vulkan.so": "libvulkan.so.1"}
MACOS_FOLDERS = ("/usr/lib/", "/System/Library/")  # nothing but macOS can write to them


def check(folder: Path) -> None:
    if lacking := missing(folder):
        lines = "".join(f"\n  {path} needs {name}" for path, name in lacking)
        advice = "bundle them, or list them in build/dependencies.py if every system has them"
        raise click.ClickException(f"some libraries are missing; {advice}:{lines}")


def missing(folder: Path) -> list[tuple[str, str]]:
    """Each file that needs a library which is neither in `folder` nor the system's, and that library."""
    files = [path for path in folder.rglob("*") if path.is_file()]  # a broken link is not a file
    bundled = {path.name for path in files}
    return sorted(
        (str(path.relative_to(folder)), name)
        for path in files
        if not path.is_symlink()
        for name in _needed(path)
        if not _is_systems(name, path) and not _is_bundled(name, bundled)
    )


def _needed(path: Path) -> set[str]:
    with path.open("rb") as file:
        magic = file.read(4)
        if magic == b"\x7fELF":
            segments: Any = ELFFile(file).iter_segments("PT_DYNAMIC")
            return {tag.needed for segment in segments for tag in segment.iter_tags("DT_NEEDED")}
        return set(macho.needed(magic + file.read())) if magic in (macho.THIN, macho.UNIVERSAL) else set()


def _is_systems(name: str, user: Path) -> bool:
    return name in LINUX_LIBRARIES or name == DRIVERS.get(user.name) or name.startswith(MACOS_FOLDERS)


def _is_bundled(name: str, bundled: set[str]) -> bool:
    """An absolute path leads out of the bundle, even if the bundle has a file of that name."""
    return not name.startswith("/") and PurePosixPath(name).name in bundled
