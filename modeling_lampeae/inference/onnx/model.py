"""What stands in for a torch model in a pipeline whose backend is ONNX Runtime."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...data.errors import LampeaeError
from ...models.lampeae.model import ArgumentExtractionOutput
from ...models.model import ExtractorModel
from ...models.processor import ExtractorProcessor
from . import cache
from .graph import Graph


class OnnxModel(nn.Module):
    """LAMPEAE's `forward` and `trigger_outputs`, from a checkpoint's exported graphs. It holds no torch weights.

    Only if the cache lacks the export is `load_model` called.
    """

    device = torch.device("cpu")
    dtype = torch.int8
    input_modalities = "text"

    def __init__(
        self, fingerprint: str, processor: ExtractorProcessor, load_model: Callable[[], ExtractorModel]
    ) -> None:
        def write(folder: Path) -> None:
            # The exporter is slow to import.
            from .export import export

            export(load_model(), processor, folder)
            # The traced graphs have reference cycles, which would keep the torch weights in memory.
            gc.collect()

        super().__init__()
        self.config, self.folder = processor.config, cache.entry(fingerprint, processor.config)
        cache.fill(self.folder, write)
        self.graphs = {file.stem: Graph(file) for file in self.folder.glob("*.onnx")}
        self.eval()

    def forward(self, **batch: Tensor) -> ArgumentExtractionOutput:
        """Take the processor's batch. There is no loss, even with labels."""
        return ArgumentExtractionOutput(**self.graphs["forward"](batch))

    def trigger_outputs(self, **batch: Tensor) -> Tensor:
        if "trigger_outputs" not in self.graphs:
            raise LampeaeError("this model has no trigger head")
        return self.graphs["trigger_outputs"](batch)["trigger_outputs"]

    def forget_outdated_fits(self) -> bool:
        return False

    def can_generate(self) -> bool:
        return False

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        raise LampeaeError("the ONNX backend holds no weights to save or publish; load the model with backend='torch'")

    push_to_hub = save_pretrained
