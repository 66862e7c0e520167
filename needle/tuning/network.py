"""Granite's forward pass over a packed tree of tokens, with LoRA on every linear layer."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from needle.model import base
from needle.tuning.attention import TreeAttention
from needle.tuning.frozen import (
    AdaptedProduct,
    FloatProduct,
    HalfProduct,
    Product,
    fastest_product,
    fused,
    has_fast_halves,
)
from needle.tuning.packing import Pack

RANK = 16  # for each original matrix; alpha is twice the rank
SCALE = 2.0
CANDIDATES = 24
GROUPS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "expand": ("shared_mlp.input_linear",),
    "contract": ("shared_mlp.output_linear",),
}


class Adapted(nn.Module):
    """Matrices that read the same input, stacked, under one low-rank update."""

    def __init__(self, weights: dict[str, Tensor], product: type[Product]) -> None:
        super().__init__()
        self.rows = {name: len(weight) for name, weight in weights.items()}
        weight = torch.cat(list(weights.values()))
        self._forth, self._back = product(weight), product(weight.T)
        width = weight.shape[1]
        self.down = nn.Parameter(((torch.rand(RANK, width) * 2 - 1) / width**0.5).to(weight.device))
        self.up = nn.Parameter(torch.zeros(len(weight), RANK, device=weight.device))

    def forward(self, rows: Tensor) -> Tensor:
        down, up = self.down.to(rows.dtype), (self.up * SCALE).to(rows.dtype)
        result: Tensor = AdaptedProduct.apply(rows, down, up, self._forth, self._back)
        return result


class Adaptable(nn.Module):
    """A network whose trained part is its `Adapted` modules."""

    def save_adapter(self, path: Path) -> None:
        """Writes `NAME.up` and `NAME.down` for each base matrix; their product is added to it."""
        tensors: dict[str, Tensor] = {}
        for module in self._modules_adapted():
            ups = (module.up * SCALE).split(list(module.rows.values()))
            for name, up in zip(module.rows, ups, strict=True):
                tensors[f"{name}.up"], tensors[f"{name}.down"] = up, module.down
        safetensors.torch.save_file(
            {name: t.detach().cpu().half().contiguous() for name, t in tensors.items()}, path
        )

    @torch.no_grad()
    def load_adapter(self, path: Path, share: float = 1.0) -> None:
        tensors = safetensors.torch.load_file(path)
        for module in self._modules_adapted():
            module.up.copy_(
                torch.cat([tensors[f"{name}.up"] for name in module.rows]).float() * share / SCALE
            )
            module.down.copy_(tensors[f"{next(iter(module.rows))}.down"])

    def _modules_adapted(self) -> list[Adapted]:
        return [module for module in self.modules() if isinstance(module, Adapted)]


class Network(Adaptable):
    def __init__(self, device: torch.device, exact: bool = False) -> None:
        super().__init__()
        folder = base.fetch()
        self._config: dict[str, Any] = base.read_json(folder / "config.json")
        weights = {name: torch.from_numpy(array).to(device) for name, array in base.weights(folder)}
        product = FloatProduct if exact else fastest_product(device)
        self._precision = torch.bfloat16 if product is HalfProduct else torch.float32
        self._embedding = weights["model.embed_tokens.weight"]
        self._head = product(self._embedding)
        self._norms = {name: weight for name, weight in weights.items() if weight.ndim == 1}
        self.adapted = nn.ModuleDict()
        for layer in range(self._config["num_hidden_layers"]):
            for group, parts in GROUPS.items():
                names = [f"model.layers.{layer}.{part}.weight" for part in parts]
                self.adapted[f"{group}{layer}"] = Adapted(
                    {name: weights.pop(name) for name in names}, product
                )

    def loss(self, pack: Pack) -> Tensor:
        """The summed cross-entropy of the pack's answers.

        The softmax runs over the likeliest tokens only. They hold nearly all of its mass, and the
        gradient then skips the output head, which is the largest matrix.
        """
        nodes, targets = torch.tensor(pack.predictions, device=self._embedding.device).T
        hidden = self._hidden(pack, nodes)
        with torch.no_grad():
            blocks = hidden.to(self._precision).split(128)
            likeliest = [self._head(rows).topk(CANDIDATES).indices.flatten() for rows in blocks]
            candidates = torch.cat([targets, *likeliest]).unique()
        logits = hidden @ self._embedding[candidates].T
        return functional.cross_entropy(
            logits, torch.searchsorted(candidates, targets.contiguous()), reduction="sum"
        )

    def _hidden(self, pack: Pack, nodes: Tensor) -> Tensor:
        config, device = self._config, self._embedding.device
        state = self._embedding[torch.tensor(pack.tokens, device=device)] * config["embedding_multiplier"]
        attention = TreeAttention(
            pack, config, device, self._precision if has_fast_halves() else torch.float32
        )
        for layer in range(config["num_hidden_layers"]):
            prefix = f"model.layers.{layer}"
            mixed = attention(self.adapted[f"qkv{layer}"](self._norm(state, f"{prefix}.input_layernorm")))
            if layer == config["num_hidden_layers"] - 1:
                state, mixed = state[nodes], mixed[nodes]
            state = state.add(self.adapted[f"out{layer}"](mixed), alpha=config["residual_multiplier"])
            normal = self._norm(state, f"{prefix}.post_attention_layernorm")
            update = self.adapted[f"contract{layer}"](_gated(self.adapted[f"expand{layer}"](normal)))
            state = state.add(update, alpha=config["residual_multiplier"])
        scaled: Tensor = self._norm(state, "model.norm").float() / config["logits_scaling"]
        return scaled

    def _norm(self, state: Tensor, name: str) -> Tensor:
        weight = self._norms[f"{name}.weight"]
        normal: Tensor = _normalised(state, weight, self._config["rms_norm_eps"], self._precision)
        return normal


@fused
def _normalised(state: Tensor, weight: Tensor, epsilon: float, precision: torch.dtype) -> Tensor:
    mean_square = torch.linalg.vector_norm(state, dim=1, keepdim=True).square() / state.shape[1]
    return (state * torch.rsqrt(mean_square + epsilon) * weight).to(precision)


@fused
def _gated(expanded: Tensor) -> Tensor:
    gate, value = expanded.chunk(2, dim=1)
    return functional.silu(gate) * value
