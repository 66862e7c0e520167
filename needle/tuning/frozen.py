"""Products with a frozen weight matrix, which are most of the cost of training."""

import warnings
from typing import Any

import torch
from torch import Tensor

BLOCK = 64
# A row's squared size, against that of a large row, below which the backward pass skips it.
NEGLIGIBLE = 0.005

# Each `fused` function can become one loop. That needs a C++ compiler, so it is off until `compile_loops`.
fused = torch.compile(dynamic=True)
torch.compiler.set_stance("force_eager")


def compile_loops() -> None:
    """Takes about a minute of the first step, and speeds up the rest."""
    torch.compiler.set_stance("default")


def _hadamard() -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / BLOCK**0.5


HADAMARD = _hadamard()


class FloatProduct:
    def __init__(self, weight: Tensor) -> None:
        self._weight = weight

    def __call__(self, rows: Tensor) -> Tensor:
        return rows @ self._weight.T


class IntegerProduct:
    """`rows @ weight.T` in 8-bit integers, which x86 CPUs do nearly twice as fast.

    Both sides are first rotated, which leaves the product as it is and spreads out the few huge
    activations that would otherwise use up the integers' range.
    """

    def __init__(self, weight: Tensor) -> None:
        rotated = _rotate(weight.contiguous())
        scales = rotated.abs().amax(1).clamp_min(1e-12) / 127
        torch.backends.quantized.engine = "fbgemm"
        with warnings.catch_warnings(action="ignore"):  # torch announces a successor to these operators
            zeros = torch.zeros(len(weight), dtype=torch.long)
            self._packed = torch.ops.quantized.linear_prepack(
                torch.quantize_per_channel(rotated, scales, zeros, 0, torch.qint8)
            )

    def __call__(self, rows: Tensor) -> Tensor:
        rotated = _rotate(rows)
        scales = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True)).clamp_min(1e-30)
        product: Tensor = torch.ops.quantized.linear_dynamic(rotated.div_(scales), self._packed, True)
        return product.mul_(scales)


class HalfProduct:
    """As `IntegerProduct`, for rows in bfloat16."""

    def __init__(self, weight: Tensor) -> None:
        rotated = _rotate(weight.contiguous())
        self._scales = rotated.abs().amax(1).clamp_min(1e-12) / 127
        self._bytes = (rotated / self._scales[:, None]).round().to(torch.int8).T.contiguous()

    def __call__(self, rows: Tensor) -> Tensor:
        values, scales = _to_bytes(_rotate(rows))
        product: Tensor = _to_halves(torch._int_mm(values, self._bytes), scales, self._scales)
        return product


@fused
def _to_bytes(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).float().clamp_min(1e-30) / 127
    return (rows * scales.reciprocal()).round().to(torch.int8), scales


@fused
def _to_halves(sums: Tensor, row_scales: Tensor, column_scales: Tensor) -> Tensor:
    return (sums * row_scales * column_scales).bfloat16()


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, BLOCK) @ HADAMARD.to(rows.dtype)).view(rows.shape)


Product = FloatProduct | IntegerProduct | HalfProduct


def fastest_product(device: torch.device, allows_halves: bool = True) -> type[Product]:
    if device.type != "cpu" or "fbgemm" not in torch.backends.quantized.supported_engines:
        return FloatProduct
    has_halves = torch.cpu.get_capabilities().get("avx512_bf16")
    return HalfProduct if allows_halves and has_halves else IntegerProduct


def has_fast_halves() -> bool:
    """Without their matrix unit, Intel's processors multiply bfloat16 at half the speed of float32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("amx_bf16")) or "Intel" not in capabilities.get("cpu_name", "")


class AdaptedProduct(torch.autograd.Function):
    """`rows @ (weight + up @ down).T`, with gradients for `rows`, `down` and `up`."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, down: Tensor, up: Tensor, forth: Product, back: Product) -> Tensor:
        low = rows @ down.T
        ctx.save_for_backward(rows, down, up, low)
        ctx.back = back
        return forth(rows).addmm_(low, up.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, down, up, low = ctx.saved_tensors
        # A prompt's first token has huge activations, so it moves the adapter however small its gradient.
        sizes = squared_sizes(gradient)
        kept = weighty(torch.maximum(relative(sizes), relative(sizes * squared_sizes(rows))), 64)
        gradient, to_rows = gradient.index_select(0, kept), None
        low_gradient = gradient @ up
        if ctx.needs_input_grad[0]:
            to_kept = ctx.back(gradient).addmm_(low_gradient, down)
            to_rows = torch.zeros_like(rows).index_copy_(0, kept, to_kept)
        to_down = low_gradient.T @ rows.index_select(0, kept)
        return to_rows, to_down, (low[kept].T @ gradient).T, None, None


@fused
def squared_sizes(rows: Tensor) -> Tensor:
    return rows.float().square().sum(1)


def relative(sizes: Tensor) -> Tensor:
    """Against a large row's."""
    return sizes / sizes.quantile(0.95).clamp_min(1e-30)


def weighty(sizes: Tensor, multiple: int) -> Tensor:
    """The rows that matter. The others belong to answers that are right already, or to idle tools.

    Their number is rounded up, since torch compiles a product anew for each shape that it has not met.
    """
    count = int((sizes >= NEGLIGIBLE).sum())
    return sizes.topk(min(len(sizes), count + -count % multiple), sorted=False).indices
