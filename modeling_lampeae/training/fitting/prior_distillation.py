"""Fits the distilled prior to the trained bottleneck's output."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...models.lampeae.probes import DynamicProbes, summary
from ...models.lampeae.segments import INPUTS
from ...models.model import ExtractorModel, evaluating
from ...models.processor import ExtractorProcessor
from ..arguments import LampeaeTrainingArguments

# More events would lengthen every run, and improve the fit little.
MAX_EVENTS = 4000
_BATCH_SIZE = 16
# The ridge penalties that are tried, relative to the inputs' mean eigenvalue.
_PENALTIES = (1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 3, 10)


def distil(
    model: ExtractorModel,
    features: Sequence[dict[str, Any]],
    processor: ExtractorProcessor,
    args: LampeaeTrainingArguments,
) -> None:
    """Fit the distilled prior of `model`, if it has one, on training `features` that hold the LLM's vectors."""
    if not (model.config.uses_prior and model.config.distilled_size):
        return
    rows = sorted(features[:: -(-len(features) // MAX_EVENTS)], key=processor.padded_cost)
    summaries, contexts = [], []

    def note(generator: DynamicProbes, inputs: tuple[Any, ...]) -> None:
        encoding, _, prior, *_ = inputs
        summaries.append(summary(encoding).cpu())
        contexts.append(generator.bottleneck(prior).cpu())

    # Under LoRA there are two: the one that is trained, and its original.
    generators: list[Any] = [module for module in model.modules() if isinstance(module, DynamicProbes)]
    hooks = [generator.register_forward_pre_hook(note) for generator in generators]
    try:
        with evaluating(model):
            for start in range(0, len(rows), _BATCH_SIZE):
                batch = processor.collate(rows[start : start + _BATCH_SIZE]).to(args.device)
                model(**{name: value for name, value in batch.items() if name not in ("labels", *INPUTS)})
    finally:
        for hook in hooks:
            hook.remove()
    weights = fit_low_rank(torch.cat(summaries), torch.cat(contexts), model.config.distilled_size)
    for generator in generators:
        generator.student.load_state_dict(weights)
    model.config.distilled = True


def fit_low_rank(inputs: Tensor, targets: Tensor, rank: int) -> dict[str, Tensor]:
    """Fit `inputs @ down @ up + bias` to `targets` by ridge regression, choosing the penalty by cross-validation."""
    inputs, targets = inputs.double(), targets.double()
    x, y = inputs - inputs.mean(0), targets - targets.mean(0)
    values, vectors = torch.linalg.eigh(x.T @ x)
    values, projected = values.clamp(min=0), vectors.T @ (x.T @ y)

    def fit(penalty: float) -> tuple[float, Tensor, Tensor]:
        shrunk = values + penalty * values.mean() + 1e-12
        scaled = projected / shrunk[:, None]
        # The directions in which the predictions vary most.
        up = torch.linalg.eigh(scaled.T @ (values[:, None] * scaled))[1].T[-rank:]
        up = torch.nn.functional.pad(up, (0, 0, 0, rank - len(up)))
        down = vectors @ (scaled @ up.T)
        free = (1 - ((values / shrunk).sum() + 1) / len(x)).clamp(min=1e-6)
        error = (y @ up.T - x @ down).square().sum() / free**2 + (y - y @ up.T @ up).square().sum()
        return float(error), down, up

    _, down, up = min(map(fit, _PENALTIES), key=lambda result: result[0])
    return {"down": down, "up": up, "bias": targets.mean(0) - inputs.mean(0) @ down @ up}
