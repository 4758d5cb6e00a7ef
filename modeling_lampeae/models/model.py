"""What the model of every architecture does: start from a backbone, load, save and publish."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import torch
from torch import nn
from transformers import AutoConfig, PreTrainedModel, PreTrainedTokenizerBase

from ..data.errors import LampeaeError
from ..data.schema import Schema
from ..hub.card import write_card
from ..hub.download import BACKBONE, load_base, pin_revision
from ..hub.push import push, push_saved
from ..hub.remote_code import export_code
from .backbones import build_backbone, load_backbone
from .config import ExtractorConfig
from .precision import computing_in

# The logit of what cannot be chosen. It is finite, so that sums and products with it never give NaN.
MASKED = -1e9


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Run a model without dropout or gradients and in its `compute_dtype`, and leave it in the mode that it was in."""
    was_training, dtype = model.training, getattr(model, "compute_dtype", None)
    # Switching visits every layer, which is too slow to do for nothing in each batch.
    if was_training:
        model.eval()
    try:
        with torch.no_grad(), nullcontext() if dtype is None else computing_in(dtype, model.backbone):
            yield
    finally:
        if was_training:
            model.train()


class ExtractorModel(PreTrainedModel):
    """A `backbone`, and in a subclass a `head`: one module for all new layers, so that LoRA can train it by name."""

    config: ExtractorConfig
    supports_gradient_checkpointing = True
    # The loss is already a mean over events; Trainer must not rescale it.
    accepts_loss_kwargs = False
    # What a pipeline multiplies in. With None it leaves the arithmetic to torch, as a direct call always does.
    compute_dtype: torch.dtype | None = torch.float32

    def __init__(self, config: ExtractorConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        config.check()
        self.backbone = backbone or build_backbone(config)
        # A set, because the replicas that DataParallel makes share it with this model.
        self._outdated: set[str] = set()

    @classmethod
    def from_backbone(cls, name: str | os.PathLike[str], revision: str | None = None, **settings: Any) -> Self:
        """Start from a pretrained model and a new head, and pin the revision.

        Args:
            settings: fields of the config.
        """
        name, revision = pin_revision(name, revision)
        backbone = load_base(AutoConfig, BACKBONE, name, revision)
        config = cls.config_class(backbone=backbone, backbone_name=name, backbone_revision=revision, **settings)
        return cls.on_backbone(config)

    @classmethod
    def on_backbone(cls, config: ExtractorConfig) -> Self:
        """Put a new head on the pretrained backbone that `config` names."""
        return cls(config, load_backbone(config)).train()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a saved model. Refuse one that lacks weights, which would otherwise be left random."""
        wants_report = kwargs.pop("output_loading_info", False)
        model, report = super().from_pretrained(
            pretrained_model_name_or_path, *args, output_loading_info=True, **kwargs
        )
        if report["missing_keys"]:
            raise LampeaeError(
                f"{pretrained_model_name_or_path} is not a complete {model.config.title} checkpoint: it lacks "
                f"{min(report['missing_keys'])}. To start from a bare backbone, use from_backbone"
            )
        return (model, report) if wants_report else model

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, push_to_hub: bool = False, **kwargs: Any
    ) -> None:
        """Save weights, config, remote code and a card."""
        self.forget_outdated_fits()
        if kwargs.get("is_main_process", True):
            export_code(save_directory, self.config.model_type, self.config.class_prefix)
            write_card(self.config, save_directory)
        super().save_pretrained(save_directory, *args, **kwargs)
        if push_to_hub:
            push_saved(self, save_directory, kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Publish weights, config, remote code and a card. The processor's `push_to_hub` completes the repository."""
        self.forget_outdated_fits()
        return push([self], repo_id, **options)

    def set_schema(self, schema: Schema, tokenizer: PreTrainedTokenizerBase) -> None:
        """Change the schema, before fine-tuning on it. A processor must be made anew afterwards."""
        self.config.schema = schema.to_dict()

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def note_training(self, labels: torch.Tensor | None, read_llm: bool = False) -> None:
        """Remember a training step, whichever trainer takes it, for `forget_outdated_fits`."""
        if self.training and labels is not None:
            self._outdated.update(["scores", "distilled prior"] if read_llm else ["scores"])

    def forget_outdated_fits(self) -> bool:
        """If the weights have been trained, drop what the config says of the earlier ones. Return whether they have.

        The distilled prior stays valid if training used it in place of the LLM.
        """
        if not self._outdated:
            return False
        self.config.provenance = None
        self.config.forget_fits(keep_distilled="distilled prior" not in self._outdated)
        self._outdated.clear()
        return True
