"""Reads which libraries a Mach-O file loads."""

import struct
from collections.abc import Iterator

THIN, UNIVERSAL = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
HEADER = struct.Struct("<16xI12x")  # how many load commands follow
COMMAND = struct.Struct("<II")  # kind, size
SLICE = struct.Struct(">8xII4x")  # offset, size
# LC_LOAD_DYLIB, LC_REEXPORT_DYLIB and LC_LOAD_UPWARD_DYLIB. A weakly linked library may be absent.
LOADS = (0xC, 0x8000001F, 0x80000023)


def needed(content: bytes) -> Iterator[str]:
    """The install names that any of its architectures needs; none if it is not Mach-O."""
    if content.startswith(UNIVERSAL):
        (slices,) = struct.unpack_from(">I", content, 4)
        for offset, size in SLICE.iter_unpack(content[8 : 8 + slices * SLICE.size]):
            yield from needed(content[offset : offset + size])
    elif content.startswith(THIN):
        (commands,), at = HEADER.unpack_from(content), HEADER.size
        for _ in range(commands):
            kind, size = COMMAND.unpack_from(content, at)
            if kind in LOADS:
                (name_at,) = struct.unpack_from("<I", content, at + COMMAND.size)
                yield content[at + name_at : at + size].partition(b"\0")[0].decode()
            at += size
