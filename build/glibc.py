"""Which glibc the libraries of a Linux build need."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

FLOOR = (2, 17)
VERSION_ENTRY = struct.Struct("<IHHII")  # hash, flags, index, name, next


def needed(folder: Path) -> tuple[int, ...]:
    return max(_number(need.name) for _, elf in _libraries(folder) for _, need, _ in _needs(elf))


def relax(folder: Path) -> None:
    """Drops the demand for a newer glibc from a library that can do without it.

    Rust's standard library refers to newer functions weakly, and falls back where they are absent. But
    the linker records their versions as required, and the loader would refuse the whole library.
    """
    for path, elf in _libraries(folder):
        needs = list(_needs(elf))
        if all(_number(need.name) <= FLOOR for _, need, _ in needs):
            continue
        content, versions = bytearray(path.read_bytes()), elf.get_section_by_name(".gnu.version")
        symbols = list(elf.get_section_by_name(".dynsym").iter_symbols())
        for at, need, oldest in needs:
            users = [
                n for n, entry in enumerate(versions.iter_symbols()) if entry["ndx"] == need["vna_other"]
            ]
            if _number(need.name) > FLOOR and all(symbols[n]["st_info"]["bind"] == "STB_WEAK" for n in users):
                fields = oldest["vna_hash"], 0, need["vna_other"], oldest["vna_name"], need["vna_next"]
                VERSION_ENTRY.pack_into(content, at, *fields)
                for number in users:
                    struct.pack_into("<H", content, versions["sh_offset"] + 2 * number, 1)  # any version
        path.unlink()  # it may be a link into a package cache
        path.write_bytes(content)
        path.chmod(0o755)


def _libraries(folder: Path) -> Iterator[tuple[Path, Any]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink() and (content := path.read_bytes()).startswith(b"\x7fELF"):
            yield path, ELFFile(io.BytesIO(content))


def _needs(elf: Any) -> Iterator[tuple[int, Any, Any]]:
    """Each glibc version that is needed: where it is recorded, and the oldest needed of the same library."""
    if section := elf.get_section_by_name(".gnu.version_r"):
        start = section["sh_offset"]
        for library, entries in section.iter_versions():
            needs, at = list(entries), start + library["vn_aux"]
            for need in needs:
                if need.name.startswith("GLIBC_2."):
                    yield at, need, min(needs, key=lambda other: _number(other.name))
                at += need["vna_next"]
            start += library["vn_next"]


def _number(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name.partition("_")[2].split(".") if part.isdigit())
