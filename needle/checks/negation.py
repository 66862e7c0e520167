"""Catches a plain prohibition that a model other than needle's answered with a call."""

import re

from needle.checks.grounding import fold, spelled_out, words_in
from needle.protocol import Call
from needle.tools.toolset import Tool

# One clause only: after a comma or a "but" there may well be something that is wanted.
PROHIBITION = re.compile(
    r"(?:(?:please|hey|ok|okay|no|actually|just|and)\W+)*"
    r"(?P<cue>do not|never|no need to)\s+(?:(?:ever|you)\s+)?(?P<verb>\w+)"
    r"(?:(?!\b(?:but|and|then|instead|just|only|until|unless|without)\b| - )[^,;:.!?\n–—])*"
    r"(?:,? (?:please|thanks))?[.!\s]*"
)
DONT = re.compile(r"\bdon['’]?t\b")
SWITCHED_OFF = {"off", "false", "never", "none", "disabled"}


def forbids(request: str, call: Call, tool: Tool) -> bool:
    """Whether the request is "don't VERB …", and that verb is just what the call does."""
    match = PROHIBITION.fullmatch(_spell_out(request).strip()) if len(request) < 300 else None
    if not match:
        return False
    name = spelled_out(tool.name).split()
    purpose = words_in(_spell_out(tool.description.partition(". ")[0]))
    values = words_in(_spell_out(" ".join(map(str, call["arguments"].values()))))
    if f"{match['cue']} {match['verb']}" in " ".join(name + purpose + values):
        return False  # the words are a title, a message, or the name of a feature
    switches_off = any(str(value).lower() in SWITCHED_OFF for value in call["arguments"].values())
    if switches_off and not {"on", "off"} & set(words_in(match[0])):
        return False  # the call is how the thing is prevented
    return match["verb"] in name[:1] + purpose[:1] + values


def _spell_out(text: str) -> str:
    return DONT.sub("do not", fold(text))
