"""Joins page.html with its style and scripts, so that one request loads it all."""

import base64
import functools
import hashlib
import re
from pathlib import Path

FOLDER = Path(__file__).parent
LINKS = {"style": r'<link rel="stylesheet" href="(.+?)">', "script": r'<script src="(.+?)"></script>'}
POLICY = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]


@functools.cache
def assemble() -> tuple[str, str]:
    """The page, and a policy under which only its own scripts and style can run."""
    page, policy = _read("page.html"), [*POLICY]
    for tag, pattern in LINKS.items():
        codes = {link[0]: _read(link[1]) for link in re.finditer(pattern, page)}
        for link, code in codes.items():
            page = page.replace(link, f"<{tag}>{code}</{tag}>")
        policy.append(" ".join([f"{tag}-src", *map(_digest, codes.values())]))
    return page, "; ".join(policy)


def _read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
