"""Which turns of a conversation stay when not all of them can."""

from collections.abc import Callable

from needle.protocol import Turn

CHEAP_CHARACTERS = 1000


def first_kept(turns: list[Turn], fits: Callable[[int], bool]) -> int:
    """The index of the oldest turn to keep. `fits` says whether the turns from an index on would fit.

    Results stay with their request, and the latest request always stays. Dropping a turn means that all
    the later ones are evaluated again, so unless they are very short, half of them go too.
    """
    starts = [index for index, turn in enumerate(turns) if turn.results is None]
    if len(starts) <= 1 or fits(0):
        return 0
    first = next((place for place in range(1, len(starts) - 1) if fits(starts[place])), len(starts) - 1)
    if len(repr(turns[starts[first] :])) <= CHEAP_CHARACTERS:
        return starts[first]
    return starts[first + (len(starts) - first - 1) // 2]
