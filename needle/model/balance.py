"""Rescales a layer's columns by an importance matrix, before it is quantised.

A column that is driven hard is made larger, so that it is rounded more finely, and whatever feeds it
is made smaller by as much. Unrounded, the network computes what it did before.
"""

from typing import Any

import numpy as np

from needle.model.base import Array
from needle.model.catalogue import BALANCE_FLOOR, BALANCE_STRENGTH


def balance(name: str, weight: Array, importance: dict[str, Any], config: dict[str, Any]) -> None:
    """Rescales the weight of that name in place. `importance` has each column's usual size."""
    *layer, kind, _ = name.replace("self_attn.", "").replace("shared_mlp.", "").split(".")
    if "layers" not in layer:
        return
    attention, mixed, feed, inner = (
        np.maximum(importance[".".join([*layer, part, "weight"])].astype(np.float32), BALANCE_FLOOR)
        ** BALANCE_STRENGTH
        for part in (
            "self_attn.q_proj",
            "self_attn.o_proj",
            "shared_mlp.input_linear",
            "shared_mlp.output_linear",
        )
    )
    # Several heads read each value, so they must share its scale.
    groups, heads = config["num_key_value_heads"], config["num_attention_heads"]
    values = mixed.reshape(groups, heads // groups, -1).mean(1, keepdims=True)
    match kind:
        case "input_layernorm":
            weight /= attention
        case "q_proj" | "k_proj":
            weight *= attention
        case "v_proj":
            weight *= attention / values.reshape(-1, 1)
        case "o_proj":
            weight *= values.repeat(heads // groups, 1).flatten()
        case "post_attention_layernorm":
            weight /= feed
        case "input_linear":
            weight *= feed
            weight[len(inner) :] /= inner[:, None]  # the half that the gate multiplies
        case "output_linear":
            weight *= inner


def error_costs(name: str, importance: dict[str, Any]) -> list[float]:
    """How much a squared error counts in each column of a balanced matrix."""
    sizes = importance[name.replace("k_proj", "q_proj").replace("v_proj", "q_proj")].astype(np.float32)
    costs: list[float] = (np.maximum(sizes, BALANCE_FLOOR) ** (2 - 2 * BALANCE_STRENGTH)).tolist()
    return costs
