"""What can stand in for a value that the text lacks: its default, null, an empty list, or nothing at all."""

from collections.abc import Collection
from typing import Any

from needle.notation.syntax import ArgumentPath
from needle.tools.shapes import Shape

Gaps = dict[ArgumentPath, Any]  # the stand-in for each place; `...` leaves it out


def for_argument(path: ArgumentPath, root: Shape, found: Collection[ArgumentPath], was_asked: bool) -> Gaps:
    """In a call that acts, a value gives way if the schema can spare it and nobody asked for it.

    Without a value that the user did mean, the call might do more than was asked.
    """
    place = path[:-1] if isinstance(path[-1], int) else path  # a list goes as a whole
    if was_asked or isinstance(place[-1], int) or any(other[: len(place)] == place for other in found):
        return {}
    return {} if place[-1] in shape_at(root, place[:-1]).required else {place: ...}


def for_record(path: ArgumentPath, root: Shape, found: Collection[ArgumentPath]) -> Gaps:
    """In an extraction, the smallest part around `path` that the schema can do without.

    `found` are the values that the text does have. A list keeps an item that holds one of them, since
    a shorter list would pass for the whole.
    """
    for place in (path[:length] for length in range(len(path), 1, -1)):
        key, parent = place[-1], shape_at(root, place[:-1])
        if isinstance(key, int):
            if not any(other[: len(place)] == place for other in found):
                return {place: ...}
        elif key not in parent.required:
            return {place: ...}
        elif place == path and parent.child(key).items:
            return {place: []}
    return {}


def filled(value: Any, shape: Shape, path: ArgumentPath, gaps: Gaps) -> Any:
    """`value` with its stand-ins, and without what is marked as missing."""
    if isinstance(value, list):
        items = (gaps.get((*path, key), item) for key, item in enumerate(value))
        return [
            filled(item, shape.child(key), (*path, key), gaps)
            for key, item in enumerate(items)
            if item is not ...
        ]
    if not isinstance(value, dict):
        return value
    members = value | {place[-1]: stand_in for place, stand_in in gaps.items() if place[:-1] == path}
    kept = {
        key: filled(item, shape.child(key), (*path, key), gaps)
        for key, item in members.items()
        if item is not ...
    }
    return kept | {key: value for key, value in shape.stand_ins.items() if key not in kept}


def shape_at(root: Shape, path: ArgumentPath) -> Shape:
    for key in path[1:]:
        root = root.child(key)
    return root
