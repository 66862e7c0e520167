"""The embedding model's forward pass, with LoRA on every linear layer."""

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from needle.model import base, embedder
from needle.tuning.frozen import fastest_product
from needle.tuning.network import Adaptable, Adapted

PASS_TOKENS = 512
GROUPS = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "expand": ("intermediate.dense",),
    "contract": ("output.dense",),
}


class Bert(Adaptable):
    def __init__(self) -> None:
        super().__init__()
        folder, product = embedder.fetch(), fastest_product(torch.device("cpu"), allows_halves=False)
        self._config = base.read_json(folder / "config.json")
        self._weights = weights = safetensors.torch.load_file(folder / "model.safetensors")
        self.adapted, self._biases = nn.ModuleDict(), {}
        for layer in range(self._config["num_hidden_layers"]):
            for group, parts in GROUPS.items():
                names = [f"encoder.layer.{layer}.{part}" for part in parts]
                matrices = {f"{name}.weight": weights[f"{name}.weight"] for name in names}
                self.adapted[f"{group}{layer}"] = Adapted(matrices, product)
                self._biases[f"{group}{layer}"] = torch.cat([weights[f"{name}.bias"] for name in names])

    def forward(self, texts: list[list[int]]) -> Tensor:
        """A unit vector for each text. Texts of a like length share a pass, so that little is padding."""
        order = sorted(range(len(texts)), key=lambda number: len(texts[number]))
        passes: list[list[list[int]]] = [[]]
        for number in order:
            if (len(passes[-1]) + 1) * len(texts[number]) > PASS_TOKENS:
                passes.append([])
            passes[-1].append(texts[number])
        return torch.cat([self._embed(rows) for rows in passes])[torch.tensor(order).argsort()]

    def _embed(self, texts: list[list[int]]) -> Tensor:
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(text) for text in texts], True, -1)
        is_text, (count, length) = tokens >= 0, tokens.shape
        words, places, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        state = self._norm(words[tokens] + places[:length] + types[0], "embeddings").flatten(0, 1)
        for layer in range(self._config["num_hidden_layers"]):
            qkv = self._linear(f"qkv{layer}", state)
            query, key, value = qkv.view(count, length, 3, self._config["num_attention_heads"], -1).permute(
                2, 0, 3, 1, 4
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, is_text[:, None, None])
            state = state + self._linear(f"out{layer}", mixed.transpose(1, 2).reshape(state.shape))
            state = self._norm(state, f"encoder.layer.{layer}.attention.output")
            inner = functional.gelu(self._linear(f"expand{layer}", state))
            state = self._norm(
                state + self._linear(f"contract{layer}", inner), f"encoder.layer.{layer}.output"
            )
        return functional.normalize((state.view(count, length, -1) * is_text[..., None]).sum(1))

    def _linear(self, name: str, rows: Tensor) -> Tensor:
        product: Tensor = self.adapted[name](rows) + self._biases[name]
        return product

    def _norm(self, state: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(state, state.shape[-1:], weight, bias, self._config["layer_norm_eps"])
