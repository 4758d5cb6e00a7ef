"""Which pretrained models can be a backbone, how much they read, and how they are built and loaded."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, MODEL_MAPPING, AutoModel, PreTrainedConfig, PreTrainedModel
from transformers.utils import logging

from ..data.errors import LampeaeError
from ..hub.download import BACKBONE, load_base

# Encoders whose layers take a key-value cache, which lets them serve as their own decoder.
ENCODERS = ("roberta", "xlm-roberta", "camembert")
# These have relative positions and so no hard limit. mT5 was pretrained on this many.
_T5_FAMILY, _T5_POSITIONS = ("t5", "mt5"), 1024


def positions(backbone: PreTrainedConfig) -> int:
    """Return how many tokens a backbone reads at once, given its config. Refuse a model that cannot be one."""
    if backbone.model_type in ENCODERS:
        return backbone.max_position_embeddings - backbone.pad_token_id - 1
    if backbone.model_type in _T5_FAMILY:
        return _T5_POSITIONS
    if backbone.is_encoder_decoder and hasattr(backbone, "max_position_embeddings"):
        return backbone.max_position_embeddings
    if type(backbone) in MODEL_FOR_MASKED_LM_MAPPING and hasattr(backbone, "max_position_embeddings"):
        # Some encoders, like RoBERTa, keep their first two positions for padding.
        return backbone.max_position_embeddings - 2
    raise LampeaeError(
        "the backbone must be of the BART, T5 or RoBERTa family (mBART, mT5 and XLM-R too), or for the joint reader "
        f"any encoder like BERT, not a {backbone.model_type!r} model"
    )


def check_decodes(backbone: PreTrainedConfig) -> None:
    """Refuse a backbone that has no decoder and cannot serve as its own."""
    if not backbone.is_encoder_decoder and backbone.model_type not in ENCODERS:
        raise LampeaeError(
            f"a {backbone.model_type!r} backbone works only with LAMPEAE's joint reader: set reader to 'joint'"
        )


def build_backbone(config: PreTrainedConfig) -> PreTrainedModel:
    """Return the backbone of one of our configs, with random weights."""
    backbone = config.build_backbone_config()
    return AutoModel.from_config(backbone, attn_implementation=config._attn_implementation, **_options(backbone))


def load_backbone(config: PreTrainedConfig) -> PreTrainedModel:
    """Return the backbone of one of our configs, with its pretrained weights."""
    model, missing = load_pretrained(AutoModel, config, **_options(config.build_backbone_config()))
    if missing:
        raise LampeaeError(f"the backbone {config.backbone_name!r} lacks the weight {min(missing)}")
    return model


def load_pretrained(auto_class: Any, config: PreTrainedConfig, **options: Any) -> tuple[PreTrainedModel, set[str]]:
    """Load the backbone's checkpoint as `auto_class`. Return the model, and the weights that the checkpoint lacks."""
    source = (BACKBONE, config.backbone_name, config.backbone_revision)
    options.update(config=config.build_backbone_config(), dtype=torch.float32, output_loading_info=True)
    # A checkpoint's unused heads are no news.
    with _errors_only():
        model, report = load_base(auto_class, *source, **options)
    return model, set(report["missing_keys"])


def _options(backbone: PreTrainedConfig) -> dict[str, Any]:
    has_pooler = "add_pooling_layer" in inspect.signature(MODEL_MAPPING[type(backbone)].__init__).parameters
    return {"add_pooling_layer": False} if has_pooler else {}


@contextmanager
def _errors_only() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
