"""LoRA through peft: adding it, merging it, and the small folder that holds an adapter and head alone."""

import copy
from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from torch import nn

from .model import ExtractorModel


def add_lora(model: ExtractorModel, rank: int = 16, alpha: int | None = None, frozen_layers: int = 0) -> PeftModel:
    """Freeze the backbone and put LoRA on each of its linear layers. The head trains in full.

    Args:
        alpha: twice the rank by default.
        frozen_layers: so many of the lowest layers get none, which spares them the backward pass.
    """
    names = {name.rpartition(".")[2] for name, layer in model.backbone.named_modules() if isinstance(layer, nn.Linear)}
    skipped = "".join(rf"(?!.*\.(layers?|block)\.{number}\.)" for number in range(frozen_layers))
    targets = rf"{skipped}backbone\.(.*\.)?({'|'.join(sorted(names))})"
    config = LoraConfig(r=rank, lora_alpha=alpha or 2 * rank, target_modules=targets, modules_to_save=["head"])
    return get_peft_model(model, config)


def plain_copy(model: ExtractorModel | PeftModel, adapter_folder: Path | None = None) -> ExtractorModel:
    """Return a copy on the CPU, free of a trainer's hooks and with any adapter merged in.

    An adapter is first rounded to float16, which is how it is saved in `adapter_folder`. So the merged model and the
    adapter give the same results.
    """
    twin = type(model.get_base_model() if isinstance(model, PeftModel) else model)(copy.deepcopy(model.config))
    if not isinstance(model, PeftModel):
        twin.load_state_dict(model.state_dict())
        return twin.eval()
    twin = get_peft_model(twin, copy.deepcopy(model.active_peft_config))
    twin.load_state_dict(model.state_dict())
    weights = get_peft_model_state_dict(twin, save_embedding_layers=False)
    rounded = {name: weight.half() for name, weight in weights.items()}
    for name, weight in weights.items():
        weight.copy_(rounded[name])
    if adapter_folder is not None:
        settings = twin.active_peft_config
        # With bare BART as its base, AutoModel would open this folder as BART.
        settings.base_model_name_or_path = None
        settings.save_pretrained(str(adapter_folder))
        save_file(rounded, adapter_folder / "adapter_model.safetensors", metadata={"format": "pt"})
    return twin.merge_and_unload().eval()


def load_adapter(folder: Path, base: ExtractorModel) -> ExtractorModel:
    """Merge the adapter in `folder` into `base`, a new model on the backbone that the adapter was trained on."""
    adapted: Any = PeftModel.from_pretrained(base, str(folder), torch_device="cpu")
    return adapted.merge_and_unload().eval()
