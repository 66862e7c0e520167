"""Who may use the server: a web page must not, and beyond loopback only with the key."""

import base64
import contextlib
import functools
import hmac
import ipaddress
import re

from starlette.requests import Request

from needle.config import Settings
from needle.errors import Refusal


@functools.lru_cache(8)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_source(request: Request, settings: Settings) -> None:
    host = request.headers.get("host", "localhost")
    # A page can reach us under its own name by pointing that name at loopback. A key stops it anyway.
    if not settings.api_key and not is_loopback(re.sub(r":\d*$", "", host).strip("[]")):
        raise Refusal("forbidden", "The Host header does not name this machine; use 127.0.0.1 or localhost.")
    origin = request.headers.get("origin")
    if origin is not None and origin != f"http://{host}" and origin.lower() not in settings.allow_origins:
        raise Refusal("forbidden", "Requests from this Origin are refused; name it with --allow-origin.")


def check_key(request: Request, settings: Settings) -> None:
    if settings.api_key and request.scope["path"] != "/health":
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        given = key.strip().encode("latin-1")
        if scheme.lower() == "basic":  # how a browser sends it: as the password, under any name
            with contextlib.suppress(ValueError):
                scheme, given = "bearer", base64.b64decode(given).partition(b":")[2]
        if scheme.lower() != "bearer" or not hmac.compare_digest(given, settings.api_key.encode()):
            raise Refusal("unauthorized", "Send the server's key as `Authorization: Bearer KEY`.")
