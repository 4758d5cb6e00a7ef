"""Half precision for the torch backend."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import torch

from ..data.errors import LampeaeError

DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
# Pretrained in float16 or known to stay within its range. The T5 family overflows it.
_FIT_FLOAT16 = ("bart", "mbart", "roberta", "xlm-roberta", "camembert")


def parse_dtype(dtype: str | torch.dtype) -> torch.dtype:
    found = DTYPES.get(str(dtype).removeprefix("torch."))
    if found is None:
        raise LampeaeError(f"dtype must be one of {', '.join(DTYPES)}, not {dtype!r}")
    return found


def default_dtype(config: Any, device: torch.device) -> torch.dtype:
    """On a GPU, float16 where it is safe, since it has three more bits than bfloat16."""
    if device.type == "cpu" or not torch.amp.is_autocast_available(device.type):
        return torch.float32
    if config.backbone["model_type"] in _FIT_FLOAT16:
        return torch.float16
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def compute_in(model: Any, dtype: torch.dtype) -> None:
    """Have `model` multiply in `dtype` when it extracts.

    This is autocast, which the heads switch off. So norms and sums stay in float32, and so do the weights, which can
    be saved or trained on unharmed.
    """
    for name in ("forward", "trigger_outputs"):
        if dtype != torch.float32 and hasattr(model, name):
            method = getattr(model, name)
            setattr(model, name, update_wrapper(partial(_autocast, model, dtype, method), method))


def _autocast(model: Any, dtype: torch.dtype, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if model.training:
        return method(*args, **kwargs)
    with torch.autocast(model.device.type, dtype):
        return method(*args, **kwargs)
