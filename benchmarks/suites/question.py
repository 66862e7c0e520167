"""A request with its tools and its rule for a right reply, and ways to sample such things."""

import itertools
import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from needle.protocol import Call

SEED = 1
T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    input: str
    tools: list[dict[str, Any]]
    expected: list[Any]  # empty where no call is right
    is_right: Callable[[list[Call]], bool]
    system: str = ""
    kind: str = ""  # a set's score is also given for each kind


def tool(name: str, description: str, /, *required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "parameters": parameters}


def field(kind: str, description: str, **keywords: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **keywords}


def spread(items: list[T], count: int | None) -> list[T]:
    """At most `count` items, evenly spaced."""
    size = min(count or len(items), len(items))
    return [items[index * len(items) // size] for index in range(size)]


def balanced(items: Iterable[T], count: int, key: Callable[[T], Hashable]) -> list[T]:
    """A seeded sample that takes from each value of `key` in turn."""
    shuffled, groups = list(items), dict[Hashable, list[T]]()
    random.Random(SEED).shuffle(shuffled)
    for item in shuffled:
        groups.setdefault(key(item), []).append(item)
    rounds = itertools.zip_longest(*groups.values())
    return [item for turn in rounds for item in turn if item is not None][:count]
