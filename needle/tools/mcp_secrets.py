"""Takes a server's secrets out of what it, or the SDK, has said about a failure."""

import base64
import itertools
import os
import re
from urllib.parse import unquote, urlsplit

from needle.tools.mcp_servers import Server

SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|auth|credential|cookie|header|url|uri|dsn|proxy|_pat\b")


def redact(text: str, server: Server) -> str:
    values = _secrets(server)
    values += map(unquote, list(values))
    pieces = {piece for value in values for piece in (value, *re.split(r"""[\s/?&=:@;,#"']+""", value))}
    # A short piece, such as the 1 of DEBUG=1, counts only as a word of its own.
    patterns = [
        re.escape(piece) if len(piece) > 5 else rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])"
        for piece in sorted(pieces, key=len, reverse=True)
        if any(map(str.isalnum, piece))
    ]
    text = re.sub(r"""(://)(?:[^\s/]*@)?([^\s/?#'"]*)[^\s'"]*""", r"\1\2", text)
    return re.sub("|".join(patterns), "***", text) if patterns else text


def _secrets(server: Server) -> list[str]:
    url = urlsplit(server.url)
    values = [*server.env.values(), *server.headers.values(), *server.substituted, url.path, url.query]
    if "@" in url.netloc:
        login = unquote(f"{url.username}:{url.password or ''}")
        values += [login, base64.b64encode(login.encode(errors="replace")).decode()]
    values += [value for name, value in os.environ.items() if SECRET_NAME.search(name)]
    for before, argument in itertools.pairwise(server.command):
        name, _, value = argument.partition("=")
        if "://" in argument or (before.startswith("-") and SECRET_NAME.search(before)):
            values.append(argument)
        elif SECRET_NAME.search(name):
            values.append(value)
    return values
