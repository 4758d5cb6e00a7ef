"""Copies a model and its base models into one folder that needs no network."""

import os
import shutil
from pathlib import Path
from typing import cast

from transformers import PreTrainedModel, ProcessorMixin

from ..data.errors import fetching
from ..data.output_files import staged
from .card import model_card
from .download import GATHERED_PRIOR, local_folder, model_files
from .interfaces import ModelConfig, PriorConfig


def gather(model: PreTrainedModel, processor: ProcessorMixin, output: str | os.PathLike[str], card: str | None) -> None:
    """Write a merged model to `output`, with its LLM in `prior/` and its bare backbone in `backbone/`.

    Args:
        card: the model's README so far, whose owner's additions are kept.
    """
    config: ModelConfig = model.config
    with staged(output) as folder:
        if config.uses_prior:
            copy_model(cast(PriorConfig, config).prior_source, folder / GATHERED_PRIOR)
        gathered = Path(config.name_or_path, "backbone")
        if config.name_or_path and gathered.is_dir():
            copy_model((str(gathered), None), folder / "backbone")
        elif config.backbone_name is not None:
            copy_model((config.backbone_name, config.backbone_revision), folder / "backbone")
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        (folder / "README.md").write_text(model_card(config, existing=card), encoding="utf-8")


def copy_model(source: tuple[str, str | None], target: Path) -> None:
    """Copy the files that transformers needs from a folder or Hub id at a revision, as real files and not links."""
    with fetching("the base model", source[0]):
        files = model_files(local_folder(*source))
    target.mkdir(parents=True)
    for file in files:
        shutil.copyfile(file, target / file.name)
