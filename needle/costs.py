"""What tools will cost, estimated from their text. It needs no model."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from needle import limits
from needle.notation.descriptions import describe
from needle.tools.place import show
from needle.tools.toolset import ToolSet

if TYPE_CHECKING:  # it brings libraries that the worker does without
    from needle.config import Settings

# About one token each: most of a word, up to three digits, a character of another script, or some marks.
TOKEN = re.compile(r"[A-Z]?[a-z]{1,10}|[A-Z]{1,4}|\d{1,3}|[^\x00-\x7f]|[!-/:-@\[-`{-~]{1,3}\n?|\n")
TOKEN_BYTES = 28_672
TOKEN_SECONDS = 0.004  # in the kernel on one core, at the start of a prompt
DOUBLING_DEPTH = 1500  # there, a token with this many before it costs twice as much
LARGE_TOOL_TOKENS, SLOW_SECONDS = 1000, 30


@dataclass(frozen=True)
class Cost:
    """Of evaluating the tools once, with needle's own model on one core."""

    tokens: int
    megabytes: int
    seconds: int


def token_work(start: int, end: int, doubling_depth: int = DOUBLING_DEPTH) -> float:
    """Of the tokens between two positions, with a prompt's first token as the unit."""
    return (end - start) * (1 + (start + end) / 2 / doubling_depth)


def is_catalogue(count: int, share_of_context: Callable[[], float]) -> bool:
    """Whether so many tools are better shortlisted, even if they would all fit."""
    if limits.TOOLS_IN_PROMPT < count <= limits.SHORT_TOOLS_IN_PROMPT:
        return 100 * share_of_context() > limits.SHORT_TOOLS_PERCENT
    return count > limits.TOOLS_IN_PROMPT


def assess(tools: ToolSet, settings: "Settings") -> tuple[Cost, str, list[str]]:
    """The cost, a sentence that states it, and warnings about it."""
    sizes = {name: len(TOKEN.findall(describe(tool))) for name, tool in tools.tools.items()}
    context, cache_limit = settings.context, settings.cache_limit
    tokens, system = sum(sizes.values()), len(TOKEN.findall(settings.system))
    is_large = is_catalogue(len(sizes), lambda: tokens / context) or (len(sizes) > 1 and tokens > context)
    tokens += 0 if is_large else system
    work = sum(token_work(0, size) for size in (sizes.values() if is_large else [tokens]))
    cost = Cost(tokens, math.ceil(tokens * TOKEN_BYTES / 2**20), math.ceil(work * TOKEN_SECONDS))
    when = "in spare time, each request getting a shortlist" if is_large else "at the first launch"
    counted = "the tools and system text" if system and not is_large else "the tools"
    sentence = (
        f"{counted} take about {cost.tokens:,} tokens "
        f"and {cost.megabytes:,} MiB of cache; one core evaluates them in about {cost.seconds:,} s, {when}"
    )
    warnings = [
        f"{show(name)} takes about {size:,} tokens, "
        + (f"more than --context {context:,}" if size > context else "which slows every request that sees it")
        + "; shorten its descriptions and enums"
        for name, size in sizes.items()
        if size > min(context, LARGE_TOOL_TOKENS)
    ]
    if (needed := system if is_large else tokens) > context:
        warnings.append(f"every prompt takes about {needed:,} tokens, so it cannot start; raise --context")
    elif not is_large and cost.seconds > SLOW_SECONDS:
        warnings.append(
            f"the first launch takes about {cost.seconds:,} s of one core; shorter tools start sooner"
        )
    if cost.megabytes * 2**20 > cache_limit:
        warnings.append(
            f"the tools take about {cost.megabytes:,} MiB once evaluated, more than --cache-limit "
            f"{cache_limit // 2**20:,}; those that do not fit are evaluated again when they are needed"
        )
    return cost, sentence, warnings
