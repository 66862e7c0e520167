"""Makes one file of a frozen folder and the models: a launcher, with both linked into it."""

import concurrent.futures
import hashlib
import os
import struct
import subprocess
from pathlib import Path

from build import toolchain
from build.toolchain import IS_MAC, ROOT, WORK

ALIGNMENT = 16_384  # the largest page size, so that each model can be mapped where it lies
ENTRY = struct.Struct("<QQ240s")  # as in launcher.c
LARGE = 50 * 2**20  # CUDA's libraries are compressed inside already, so effort on them is wasted


def offsets(models: dict[str, Path]) -> dict[str, int]:
    """Where each model will lie, counted from the first."""
    places, end = {}, 0
    for name, path in models.items():
        places[name], end = end, end + -(-path.stat().st_size // ALIGNMENT) * ALIGNMENT
    return places


def link(folder: Path, models: dict[str, Path], target: Path) -> None:
    chain, archive, assembly = toolchain.fetch("toolchain"), WORK / "archive", WORK / "payload.s"
    files = sorted(path for path in folder.rglob("*") if not path.is_dir())
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool, archive.open("wb") as out:
        out.writelines(pool.map(lambda path: _entry(chain, folder, path), files))
    with archive.open("rb") as content:
        version = hashlib.file_digest(content, "sha256").hexdigest()[:16]

    def label(name: str) -> str:
        return f".globl {'_' * IS_MAC}{name}\n{'_' * IS_MAC}{name}:"

    lines = [".const" if IS_MAC else '.section .note.GNU-stack,""\n.section .rodata', ".balign 8"]
    lines += [
        label("archive"),
        f'.incbin "{archive}"',
        label("archive_end"),
        f".balign {ALIGNMENT}",
        label("models"),
    ]
    lines += [f'.incbin "{path}"\n.balign {ALIGNMENT}' for path in models.values()]
    assembly.write_text("\n".join([*lines, ".byte 0\n"]), encoding="utf-8")
    sources = [ROOT / "build/launcher.c", assembly, chain.prefix / "lib/libzstd.a"]
    flags = ["-O2", "-Wall", f'-DVERSION="{version}"', f"-I{chain.prefix / 'include'}", "-pthread"]
    chain.run(chain.environment["CC"], *flags, *([] if IS_MAC else ["-s"]), *sources, "-o", target)
    archive.unlink()


def _entry(chain: toolchain.Toolchain, folder: Path, path: Path) -> bytes:
    """A link has the size 0, and its target for content."""
    name = os.fsencode(path.relative_to(folder))
    assert len(name) < 240
    if path.is_symlink():
        size, packed = 0, os.fsencode(path.readlink()) + b"\0"
    elif size := path.stat().st_size:
        packed = _compressed(chain, path, "-6" if size > LARGE else "-19")
    else:
        packed = b""
    return ENTRY.pack(size, len(packed), name) + packed + bytes(-len(packed) % 8)


def _compressed(chain: toolchain.Toolchain, path: Path, level: str) -> bytes:
    with path.open("rb") as content:
        kept = WORK / "compressed" / hashlib.file_digest(content, "sha256").hexdigest()
    if not kept.exists():  # most files are the same in every build
        kept.parent.mkdir(exist_ok=True)
        packed = subprocess.check_output([chain.prefix / "bin/zstd", "-q", "-c", level, path])
        partial = kept.with_suffix(f".{id(packed)}")
        partial.write_bytes(packed)
        partial.replace(kept)
    return kept.read_bytes()
