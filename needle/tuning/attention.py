"""Attention over a packed tree of tokens."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from needle.tuning.frozen import fused, relative, squared_sizes, weighty
from needle.tuning.packing import Pack

QUERY_BLOCK = 64
KEY_BLOCK = 128

Block = tuple[Tensor, Tensor]  # the keys that some query of a block can see, and a mask for each query


class TreeAttention:
    """Attention in blocks of queries, each over just the keys that some query in it can see."""

    def __init__(
        self, pack: Pack, config: dict[str, Any], device: torch.device, precision: torch.dtype
    ) -> None:
        self._heads, self._kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self._width, self._scale = config["hidden_size"] // self._heads, config["attention_multiplier"]
        rates = config["rope_theta"] ** -(torch.arange(0, self._width, 2) / self._width)
        angles = (torch.tensor(pack.positions)[:, None] * rates).to(device)[:, None]
        self._cos, self._sin = angles.cos(), angles.sin()
        sees = np.eye(len(pack.tokens), dtype=bool)
        for node, parent in enumerate(pack.parents):
            if parent >= 0:
                sees[node] |= sees[parent]
        self._blocks: list[Block] = []
        for rows in torch.from_numpy(sees).to(device).split(QUERY_BLOCK):
            keys = weighty(rows.any(0).float(), KEY_BLOCK).sort().values
            mask = torch.where(rows[:, keys], 0.0, -torch.inf).to(precision)
            self._blocks.append((keys, mask.repeat_interleave(self._heads // self._kv_heads, dim=0)))

    def __call__(self, qkv: Tensor) -> Tensor:
        count, groups, width = len(qkv), self._kv_heads, self._width
        turning, values = qkv.view(count, -1, width).split([self._heads + groups, groups], dim=1)
        queries, keys = _turned(turning, self._cos, self._sin).split([self._heads, groups], dim=1)
        # The heads that share keys are laid out as extra queries.
        rows = (queries * self._scale).view(count, groups, -1, width).transpose(0, 1).flatten(1, 2)
        mixed: Tensor = BlockAttention.apply(rows, torch.stack([keys, values], dim=1), self._blocks)
        return mixed.view(groups, count, -1).transpose(0, 1).flatten(1)


@fused
def _turned(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = heads.chunk(2, dim=2)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=2).to(heads.dtype)


class BlockAttention(torch.autograd.Function):
    """Plain products, since torch's own attention gains nothing from bfloat16 on most processors.

    The weights would fill the memory, so the backward pass works them out again.
    """

    @staticmethod
    def forward(ctx: Any, rows: Tensor, pairs: Tensor, blocks: list[Block]) -> Tensor:
        ctx.save_for_backward(rows, pairs)
        ctx.blocks, sizes = blocks, [len(mask) for _, mask in blocks]
        precision, mixed = blocks[0][1].dtype, []
        given, rows, pairs = rows.dtype, rows.to(precision), pairs.to(precision)
        for queries, (visible, mask) in zip(rows.split(sizes, 1), blocks, strict=True):
            keys, values = _gather(pairs, visible)
            mixed.append(_weights(queries @ keys.mT, mask) @ values)
        return torch.cat(mixed, 1).to(given)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        given, precision = gradient.dtype, ctx.blocks[0][1].dtype
        rows, pairs, gradient = (each.to(precision) for each in (*ctx.saved_tensors, gradient))
        to_rows, to_pairs = torch.zeros_like(rows), torch.zeros_like(pairs, dtype=torch.float32)
        sizes, start = relative(squared_sizes(gradient.transpose(0, 1).flatten(1))), 0
        for visible, mask in ctx.blocks:
            kept = weighty(sizes[start : start + len(mask)], 32)
            places, start = kept + start, start + len(mask)
            if not len(kept):
                continue
            keys, values = _gather(pairs, visible)
            queries, to_mixed = rows.index_select(1, places), gradient.index_select(1, places)
            weights = _weights(queries @ keys.mT, mask.index_select(0, kept))
            to_scores = torch._softmax_backward_data(to_mixed @ values.mT, weights, 2, weights.dtype)
            to_rows.index_copy_(1, places, to_scores @ keys)
            to_both = torch.stack([queries.mT @ to_scores, to_mixed.mT @ weights])
            to_pairs.index_add_(0, visible, to_both.permute(3, 0, 1, 2).contiguous().float())
        return to_rows.to(given), to_pairs.to(given), None


@fused
def _weights(scores: Tensor, mask: Tensor) -> Tensor:
    return (scores + mask).softmax(2)


def _gather(pairs: Tensor, visible: Tensor) -> Tensor:
    """Those tokens' keys and values, each as [group, token, width]."""
    return pairs.index_select(0, visible).permute(1, 2, 0, 3).contiguous()
