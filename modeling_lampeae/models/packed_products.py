"""Matrix products with weights that do not change, laid out once as oneDNN reads them fastest.

torch would convert and rearrange the weights in every call. On AMD's CPUs its usual float32 product is also slower
than oneDNN's, by up to half.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

# The number of rows that the layout is chosen for. Any other number works with it too.
_ROWS = 1024
# In a narrower backbone, converting and packing cost more than they save.
WIDE = 256


def has_native_bfloat16() -> bool:
    """Whether the CPU multiplies in bfloat16. Emulating it is several times slower than float32."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def can_pack(dtype: torch.dtype) -> bool:
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and has_native_bfloat16())


class PackedLinear:
    """Computes what a linear layer does, in `dtype`. Gradients reach its input, but not its weights."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        self.source, self.dtype = layer.weight.detach(), dtype
        self.weight = _packed(self.source, dtype)
        self.bias = None if layer.bias is None else layer.bias.detach().to(dtype)

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.dtype)
        return _Product.apply(inputs, self) if inputs.requires_grad else multiply(inputs, self.weight, self.bias)

    @cached_property
    def transposed(self) -> Tensor:
        return _packed(self.source.T, self.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, layer: PackedLinear) -> Tensor:
        ctx.layer = layer
        return multiply(inputs, layer.weight, layer.bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return multiply(gradients[0], ctx.layer.transposed, None), None


def _packed(weight: Tensor, dtype: torch.dtype) -> Tensor:
    weight = weight.to(dtype).contiguous()
    # In float32 a packed copy would gain little, and double the memory.
    return weight if dtype == torch.float32 else torch.ops.mkldnn._reorder_linear_weight(weight, _ROWS)


def multiply(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
