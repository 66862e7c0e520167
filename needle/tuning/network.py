"""Granite's forward pass over a packed tree of tokens, with LoRA on every linear layer."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from needle.model import base
from needle.tuning.frozen import AdaptedProduct, FloatProduct, IntegerProduct, has_fast_integers
from needle.tuning.packing import Pack

RANK = 16  # for each original matrix; alpha is twice the rank
SCALE = 2.0
QUERY_BLOCK = 128
CANDIDATES = 24
GROUPS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "expand": ("shared_mlp.input_linear",),
    "contract": ("shared_mlp.output_linear",),
}


class Adapted(nn.Module):
    """Matrices that read the same input, stacked, under one low-rank update."""

    def __init__(self, weights: dict[str, Tensor], integers: bool) -> None:
        super().__init__()
        self.rows = {name: len(weight) for name, weight in weights.items()}
        weight = torch.cat(list(weights.values()))
        product = IntegerProduct if integers else FloatProduct
        self._forth, self._back = product(weight), product(weight.T)
        width = weight.shape[1]
        self.down = nn.Parameter(((torch.rand(RANK, width) * 2 - 1) / width**0.5).to(weight.device))
        self.up = nn.Parameter(torch.zeros(len(weight), RANK, device=weight.device))

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = AdaptedProduct.apply(rows, self.down, self.up * SCALE, self._forth, self._back)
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
    def load_adapter(self, path: Path) -> None:
        tensors = safetensors.torch.load_file(path)
        for module in self._modules_adapted():
            module.up.copy_(torch.cat([tensors[f"{name}.up"] for name in module.rows]).float() / SCALE)
            module.down.copy_(tensors[f"{next(iter(module.rows))}.down"])

    def _modules_adapted(self) -> list[Adapted]:
        return [module for module in self.modules() if isinstance(module, Adapted)]


class Network(Adaptable):
    def __init__(self, device: torch.device, exact: bool = False) -> None:
        super().__init__()
        folder = base.fetch()
        self._config: dict[str, Any] = base.read_json(folder / "config.json")
        weights = {name: torch.from_numpy(array).to(device) for name, array in base.weights(folder)}
        integers = has_fast_integers(device) and not exact
        self._embedding = weights["model.embed_tokens.weight"]
        self._head = (IntegerProduct if integers else FloatProduct)(self._embedding)
        self._norms = {name: weight for name, weight in weights.items() if weight.ndim == 1}
        self.adapted = nn.ModuleDict()
        for layer in range(self._config["num_hidden_layers"]):
            for group, parts in GROUPS.items():
                names = [f"model.layers.{layer}.{part}.weight" for part in parts]
                self.adapted[f"{group}{layer}"] = Adapted(
                    {name: weights.pop(name) for name in names}, integers
                )

    def loss(self, pack: Pack) -> Tensor:
        """The summed cross-entropy of the pack's answers.

        The softmax runs over the likeliest tokens only. They hold nearly all of its mass, and the
        gradient then skips the output head, which is the largest matrix.
        """
        nodes, targets = torch.tensor(pack.predictions, device=self._embedding.device).T
        hidden = self._hidden(pack, nodes)
        with torch.no_grad():
            likeliest = [self._head(rows).topk(CANDIDATES).indices.flatten() for rows in hidden.split(128)]
            candidates = torch.cat([targets, *likeliest]).unique()
        logits = hidden @ self._embedding[candidates].T
        return functional.cross_entropy(
            logits, torch.searchsorted(candidates, targets.contiguous()), reduction="sum"
        )

    def _hidden(self, pack: Pack, nodes: Tensor) -> Tensor:
        config, device = self._config, self._embedding.device
        state = self._embedding[torch.tensor(pack.tokens, device=device)] * config["embedding_multiplier"]
        attention = TreeAttention(pack, config, device)
        for layer in range(config["num_hidden_layers"]):
            prefix = f"model.layers.{layer}"
            mixed = attention(self.adapted[f"qkv{layer}"](self._norm(state, f"{prefix}.input_layernorm")))
            if layer == config["num_hidden_layers"] - 1:
                state, mixed = state[nodes], mixed[nodes]
            state = state.add(self.adapted[f"out{layer}"](mixed), alpha=config["residual_multiplier"])
            normal = self._norm(state, f"{prefix}.post_attention_layernorm")
            gate, value = self.adapted[f"expand{layer}"](normal).chunk(2, dim=1)
            update = self.adapted[f"contract{layer}"](functional.silu(gate) * value)
            state = state.add(update, alpha=config["residual_multiplier"])
        scaled: Tensor = self._norm(state, "model.norm") / config["logits_scaling"]
        return scaled

    def _norm(self, state: Tensor, name: str) -> Tensor:
        mean_square = torch.linalg.vector_norm(state, dim=1, keepdim=True).square() / state.shape[1]
        normal: Tensor = state * torch.rsqrt(mean_square + self._config["rms_norm_eps"])
        return normal * self._norms[f"{name}.weight"]


class TreeAttention:
    """Attention in blocks of queries, each over just the keys that some query in it can see."""

    def __init__(self, pack: Pack, config: dict[str, Any], device: torch.device) -> None:
        self._heads, self._kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self._width, self._scale = config["hidden_size"] // self._heads, config["attention_multiplier"]
        rates = config["rope_theta"] ** -(torch.arange(0, self._width, 2) / self._width)
        angles = (torch.tensor(pack.positions)[:, None] * rates).to(device)[:, None]
        self._cos, self._sin = angles.cos(), angles.sin()
        sees = np.eye(len(pack.tokens), dtype=bool)
        for node, parent in enumerate(pack.parents):
            if parent >= 0:
                sees[node] |= sees[parent]
        self._blocks: list[tuple[Tensor, Tensor]] = []
        for rows in torch.from_numpy(sees).to(device).split(QUERY_BLOCK):
            keys = rows.any(0).nonzero().flatten()
            mask = torch.where(rows[:, keys], 0.0, -torch.inf)
            self._blocks.append((keys, mask.repeat_interleave(self._heads // self._kv_heads, dim=0)))

    def __call__(self, qkv: Tensor) -> Tensor:
        count, groups, width = len(qkv), self._kv_heads, self._width
        turning, values = qkv.view(count, -1, width).split([self._heads + groups, groups], dim=1)
        first, second = turning.chunk(2, dim=2)
        turned = torch.cat(
            [first * self._cos - second * self._sin, second * self._cos + first * self._sin], dim=2
        )
        queries, keys = turned.split([self._heads, groups], dim=1)
        pairs = torch.stack([keys, values], dim=1)
        outputs = []
        for block, (visible, mask) in zip(queries.split(QUERY_BLOCK), self._blocks, strict=True):
            # The heads that share keys are laid out as extra queries.
            rows = block.reshape(len(block), groups, -1, width).transpose(0, 1).reshape(1, groups, -1, width)
            key, value = pairs.index_select(0, visible).permute(1, 2, 0, 3).split(1)
            mixed = functional.scaled_dot_product_attention(rows, key, value, mask, scale=self._scale)
            outputs.append(mixed.reshape(groups, len(block), -1).transpose(0, 1).reshape(len(block), -1))
        return torch.cat(outputs)
