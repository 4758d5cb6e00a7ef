"""The arithmetic that torch extracts with: which precision, and on a CPU whose matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from ..data.errors import LampeaeError
from .packed_products import WIDE, PackedLinear, can_pack, has_native_bfloat16, multiply

DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
# Pretrained in float16 or known to stay within its range. The T5 family overflows it.
_FIT_FLOAT16 = ("bart", "mbart", "roberta", "xlm-roberta", "camembert")
# Each layer's packed copy, with a sample of the weights that it was made from. A saved or copied model has none of it.
_PACKED: WeakKeyDictionary[nn.Linear, tuple[Tensor, PackedLinear]] = WeakKeyDictionary()


def parse_dtype(dtype: str | torch.dtype) -> torch.dtype:
    found = DTYPES.get(str(dtype).removeprefix("torch."))
    if found is None:
        raise LampeaeError(f"dtype must be one of {', '.join(DTYPES)}, not {dtype!r}")
    return found


def default_dtype(config: Any, device: torch.device) -> torch.dtype:
    """Return the fastest precision that is sound for this model on this device."""
    if device.type == "cpu":
        # Format 1 is promised the results that it has always given on a CPU.
        pays = config.format_version > 1 and config.build_backbone_config().hidden_size >= WIDE
        return torch.bfloat16 if pays and has_native_bfloat16() else torch.float32
    if not torch.amp.is_autocast_available(device.type):
        return torch.float32
    # float16 has three more bits than bfloat16.
    if config.backbone["model_type"] in _FIT_FLOAT16:
        return torch.float16
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


@contextmanager
def computing_in(dtype: torch.dtype, backbone: Any) -> Iterator[None]:
    """Have `backbone` multiply in `dtype`. No gradients may be asked for meanwhile.

    This is autocast, which the heads switch off. So norms and sums stay in float32, and so do the weights, which can
    be saved or trained on unharmed.
    """
    fast = backbone.device.type == "cpu" and backbone.dtype == torch.float32 and can_pack(dtype)
    layers = [layer for layer in backbone.modules() if _is_plain(layer)] if fast else []
    for layer in layers:
        vars(layer)["forward"] = partial(_forward, layer, dtype)
    try:
        with torch.autocast(backbone.device.type, dtype) if dtype != torch.float32 else nullcontext():
            yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)


def _is_plain(layer: nn.Module) -> bool:
    """Whether this is a wide linear layer that no other library has changed."""
    return type(layer) is nn.Linear and layer.in_features >= WIDE and "forward" not in vars(layer)


def _forward(layer: nn.Linear, dtype: torch.dtype, inputs: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu") != (dtype != torch.float32):
        # The caller has chosen another precision for this layer.
        return nn.Linear.forward(layer, inputs)
    if dtype == torch.float32:
        return multiply(inputs, layer.weight, layer.bias)
    # An optimiser or a merged adapter can change the weights without a trace in their version counter.
    sample = torch.cat([layer.weight.diagonal(), *([] if layer.bias is None else [layer.bias])])
    if layer not in _PACKED or not torch.equal(sample, _PACKED[layer][0]):
        _PACKED[layer] = sample, PackedLinear(layer, dtype)
    return _PACKED[layer][1](inputs)
