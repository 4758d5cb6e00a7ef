"""One exported method in ONNX Runtime, run a row at a time."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...models.model import MASKED

# ONNX Runtime reads this as it starts, and otherwise reports to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

# What the second axis of each padded input counts.
AXES = {
    **dict.fromkeys(("input_ids", "attention_mask", "start_mask", "end_mask", "segment_ids", "segment_mask"), "tokens"),
    **dict.fromkeys(("prompt_ids", "prompt_slots"), "prompt"),
    "slot_roles": "slots",
}
_PADDING = dict.fromkeys(("log_odds", "start_logits", "end_logits"), MASKED)
# The first is several times slower than what it replaces. The second is no faster, and hides the int8 products.
_NO_GAIN = ["SkipLayerNormFusion", "DynamicQuantizeMatMulFusion"]


def session_options() -> onnxruntime.SessionOptions:
    """Return the options of a session that computes on its caller's thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The session would otherwise keep a memory plan for every shape that it has met.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return options


class Graph:
    """Takes and returns padded batches, as the torch method does.

    Each row runs alone and without its padding. Rounding to int8 magnifies the least difference in a sum, so only then
    is a row's result the same in every batch. Rows share out torch's threads, which also scales better than sharing
    out each small matrix.
    """

    def __init__(self, file: Path, options: onnxruntime.SessionOptions | None = None) -> None:
        self.session = onnxruntime.InferenceSession(
            file, options or session_options(), ["CPUExecutionProvider"], disabled_optimizers=_NO_GAIN
        )
        self._inputs = [value.name for value in self.session.get_inputs()]
        self._outputs = [value.name for value in self.session.get_outputs()]

    def __call__(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        arrays = [batch[name].numpy() for name in self._inputs]
        rows = [dict(zip(self._inputs, row, strict=True)) for row in zip(*arrays, strict=True)]
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            results = list(pool.map(self._run, rows))
        columns = zip(self._outputs, zip(*results, strict=True), strict=True)
        return {name: _padded(parts, _PADDING.get(name, 0)) for name, parts in columns}

    def _run(self, row: dict[str, np.ndarray]) -> list[np.ndarray]:
        lengths = _lengths(row)
        inputs = {name: (array[: lengths[AXES[name]]] if name in AXES else array)[None] for name, array in row.items()}
        return [output[0] for output in self.session.run(None, inputs)]


def _lengths(row: dict[str, np.ndarray]) -> dict[str, int]:
    if "segment_mask" in row:
        return {"tokens": _end(row["segment_mask"])}
    # The prompt is read from left to right, so nothing after its last slot matters.
    real = {"tokens": row["attention_mask"], "prompt": row["prompt_slots"] >= 0, "slots": row["slot_roles"] >= 0}
    if "prompt_ids" not in row:
        # The joint reader's prompt is part of its one sequence.
        real["prompt"] = real["tokens"]
    return {axis: _end(mask) for axis, mask in real.items()}


def _end(mask: np.ndarray) -> int:
    """The place after the last true entry, and at least 1."""
    return int(np.flatnonzero(mask).max(initial=0)) + 1


def _padded(parts: tuple[np.ndarray, ...], value: float) -> Tensor:
    whole = np.full((len(parts), *np.max([part.shape for part in parts], 0)), value, parts[0].dtype)
    for row, part in enumerate(parts):
        corner: Any = (row, *map(slice, part.shape))
        whole[corner] = part
    return torch.from_numpy(whole)
