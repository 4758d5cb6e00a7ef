"""LoRA training on a CPU, where passes over memory cost as much as the matrix products."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from peft.tuners import lora
from torch import Tensor, nn

from ..models.packed_products import PackedLinear, can_pack


@contextmanager
def packed_layers(backbone: nn.Module, dtype: torch.dtype) -> Iterator[None]:
    """Multiply each frozen linear layer through oneDNN in `dtype`, and add plain LoRA to its output in place.

    Under autocast, torch would convert the frozen weights in every pass, and peft the activations in every layer.
    """
    changed = []
    for name, layer in backbone.named_modules() if can_pack(dtype) else ():
        adapter = _plain_adapter(layer)
        frozen = isinstance(layer, nn.Linear) and not layer.weight.requires_grad and not name.endswith("base_layer")
        if (adapter or frozen) and layer.bias is not None and not layer.bias.requires_grad:
            layer.forward = partial(_forward, layer.forward, PackedLinear(layer, dtype), adapter)
            changed.append(layer)
    try:
        yield
    finally:
        for layer in changed:
            del layer.forward


def _plain_adapter(layer: nn.Module) -> tuple[Tensor, Tensor, float] | None:
    """Return the two matrices and the scale of a layer's LoRA, unless it has dropout or is a variant such as DoRA."""
    if not isinstance(layer, lora.Linear) or layer.lora_variant or len(layer.active_adapters) != 1 or layer.merged:
        return None
    (name,) = layer.active_adapters
    if not isinstance(layer.lora_dropout[name], nn.Identity) or layer.lora_bias[name]:
        return None
    return layer.lora_A[name].weight, layer.lora_B[name].weight, layer.scaling[name]


def _forward(
    usual: Callable[[Tensor], Tensor],
    frozen: PackedLinear,
    adapter: tuple[Tensor, Tensor, float] | None,
    inputs: Tensor,
) -> Tensor:
    if torch.is_autocast_enabled("cpu") != (frozen.dtype != torch.float32):
        return usual(inputs)
    rows = inputs.flatten(0, -2).to(frozen.dtype)
    outputs = frozen(rows)
    if adapter is not None:
        down, up, scale = adapter
        outputs.addmm_(rows @ down.T, up.T.to(frozen.dtype), alpha=scale)
    return outputs.unflatten(0, inputs.shape[:-1])
