"""Chooses a token among those that the grammar allows. Nothing is left to chance."""

import re

from needle.backends.interface import TopK
from needle.backends.vocabulary import Pieces
from needle.decoding.generation import Choice

DOMINANT = 0.9  # a token this likely is only checked against the grammar, which is quicker than a mask
PUNCTUATION = re.compile(rb'["\])},;\n]+')


def choose(top: TopK, pieces: Pieces, offset: int) -> tuple[int, Choice]:
    tokens, shares, best = top.tokens, top.shares, 0
    if shares[0] < 0.5 and PUNCTUATION.fullmatch(pieces[tokens[0]]):
        rivals = {
            pieces[tokens[index]]: index for index, share in enumerate(shares) if share >= shares[0] / 50
        }
        best = rivals[likeliest_by_byte({piece: shares[index] for piece, index in rivals.items()})]
    return tokens[best], Choice(offset, shares[best], shares[best] * top.allowed)


def likeliest_by_byte(shares: dict[bytes, float]) -> bytes:
    """Picks a token one byte at a time.

    A token such as `"],` makes several choices at once. The ways of closing a list would otherwise
    split their votes, and lose to the one way of going on.
    """
    position = 0
    while len(shares) > 1:
        groups: dict[bytes, dict[bytes, float]] = {}
        for piece, share in shares.items():
            groups.setdefault(piece[position : position + 1], {})[piece] = share
        shares, position = max(groups.values(), key=lambda group: sum(group.values())), position + 1
    return next(iter(shares))
