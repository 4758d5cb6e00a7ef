"""Event argument extraction on Hugging Face. Names are imported on first use, so reading and scoring need no torch."""

from importlib import import_module
from typing import Any

from .startup import collection_paused

__version__ = "0.1.0"

_MODULES = {
    "ArgumentExtractionPipeline": "auto",
    "FEATURES": "formats.arrow",
    "LampeaeConfig": "auto",
    "LampeaeError": "core.errors",
    "LampeaeForArgumentExtraction": "auto",
    "LampeaeProcessor": "auto",
    "LampeaeTrainer": "training.trainer",
    "LampeaeTrainingArguments": "training.arguments",
    "ModelArguments": "training.arguments",
    "Schema": "core.schema",
    "XGearConfig": "auto",
    "XGearForArgumentExtraction": "auto",
    "XGearProcessor": "auto",
    "add_lora": "adapters",
    "analyze": "analysis",
    "check_output": "training.output",
    "compare": "analysis",
    "load": "loading",
    "new_model": "training.setup",
    "read": "formats",
    "score": "scoring",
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
