"""Event argument extraction on Hugging Face. Names are imported on first use, so reading and scoring need no torch."""

from importlib import import_module
from typing import Any

from .startup import collection_paused

__version__ = "0.1.0"

_MODULES = {
    "ArgumentExtractionPipeline": "inference.registry",
    "Corpus": "data.corpus",
    "FEATURES": "formats.arrow",
    "LampeaeConfig": "inference.registry",
    "LampeaeError": "data.errors",
    "LampeaeForArgumentExtraction": "inference.registry",
    "LampeaeProcessor": "inference.registry",
    "LampeaeTrainer": "training.trainer",
    "LampeaeTrainingArguments": "training.arguments",
    "ModelArguments": "training.arguments",
    "Schema": "data.schema",
    "XGearConfig": "inference.registry",
    "XGearForArgumentExtraction": "inference.registry",
    "XGearProcessor": "inference.registry",
    "add_lora": "models.adapters",
    "analyze": "evaluation.analysis.report",
    "check_output": "training.output_folder",
    "compare": "evaluation.analysis.report",
    "load": "inference.loading",
    "load_metric": "evaluation.metric",
    "new_model": "training.new_model",
    "read": "formats",
    "score": "evaluation.scoring",
    "to_dataframe": "formats.tables.writing",
    "to_dataset": "formats.arrow",
    "view": "viewer",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with collection_paused():
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
