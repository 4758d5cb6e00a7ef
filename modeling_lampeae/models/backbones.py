"""Which pretrained models can be a backbone, how much they read, and how they are built and loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModel
from transformers.utils import logging

from ..data.errors import LampeaeError
from ..hub.download import BACKBONE, load_base

# Encoders whose layers take a key-value cache, which lets them serve as their own decoder.
ENCODERS = ("roberta", "xlm-roberta", "camembert")
# These have relative positions and so no hard limit. mT5 was pretrained on this many.
_T5_FAMILY, _T5_POSITIONS = ("t5", "mt5"), 1024


def positions(backbone: Any) -> int:
    """Return how many tokens a backbone reads at once, given its config. Refuse a model that cannot be one."""
    if backbone.model_type in ENCODERS:
        return backbone.max_position_embeddings - backbone.pad_token_id - 1
    if backbone.model_type in _T5_FAMILY:
        return _T5_POSITIONS
    if backbone.is_encoder_decoder and hasattr(backbone, "max_position_embeddings"):
        return backbone.max_position_embeddings
    raise LampeaeError(
        f"the backbone must be of the BART, T5 or RoBERTa family (mBART, mT5 and XLM-R too), not a "
        f"{backbone.model_type!r} model"
    )


def build_backbone(config: Any) -> Any:
    """Return the backbone of one of our configs, with random weights."""
    backbone = config.build_backbone_config()
    return AutoModel.from_config(backbone, attn_implementation=config._attn_implementation, **_options(backbone))


def load_backbone(config: Any) -> Any:
    """Return the backbone of one of our configs, with its pretrained weights."""
    model, missing = load_pretrained(AutoModel, config, **_options(config.build_backbone_config()))
    if missing:
        raise LampeaeError(f"the backbone {config.backbone_name!r} lacks the weight {min(missing)}")
    return model


def load_pretrained(auto_class: Any, config: Any, **options: Any) -> tuple[Any, set[str]]:
    """Load the backbone's checkpoint as `auto_class`. Return the model, and the weights that the checkpoint lacks."""
    source = (BACKBONE, config.backbone_name, config.backbone_revision)
    options.update(config=config.build_backbone_config(), dtype=torch.float32, output_loading_info=True)
    # A checkpoint's unused heads are no news.
    with _errors_only():
        model, report = load_base(auto_class, *source, **options)
    return model, set(report["missing_keys"])


def _options(backbone: Any) -> dict[str, Any]:
    return {} if backbone.is_encoder_decoder else {"add_pooling_layer": False}


@contextmanager
def _errors_only() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
