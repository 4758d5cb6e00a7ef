"""How long a training run will take, measured on a few of its batches."""

import math
import time
from collections.abc import Sequence

import torch
from transformers import Trainer

from ..models.processor import Features

# The first is not timed, since it warms up.
_BATCHES = 4


def expected_seconds(trainer: Trainer, rows: Sequence[Features], order: Sequence[int]) -> float:
    """Time the forward and backward pass of the first batches in `order`. No weight or random state changes."""
    args, size = trainer.args, trainer.args.train_batch_size
    steps = args.max_steps * args.gradient_accumulation_steps
    if steps <= 0:
        steps = math.ceil(args.num_train_epochs * len(order) / (size * args.world_size))
    timings = []
    with torch.random.fork_rng(devices=[args.device] if args.device.type == "cuda" else []):
        for start in range(0, min(len(order), _BATCHES * size), size):
            began = time.perf_counter()
            chosen = [rows[index] for index in order[start : start + size]]
            batch = trainer.data_collator(chosen)
            with trainer.accelerator.autocast():
                loss = trainer.model.train()(**{name: value.to(args.device) for name, value in batch.items()}).loss
            loss.backward()
            # Reading the loss waits for a GPU to finish.
            loss.item()
            timings.append((time.perf_counter() - began, sum(map(_tokens, chosen))))
    trainer.model.zero_grad()
    seconds, tokens = map(sum, zip(*(timings[1:] or timings), strict=True))
    # Batches differ several times over in size, so the few that were timed only give the time for a token.
    return seconds / tokens * steps * size * sum(map(_tokens, rows)) / len(rows)


def _tokens(row: Features) -> int:
    apart = (*row.get("segment_ids", ()), *row.get("type_ids", ()), row.get("prompt_ids", ()))
    return len(row["input_ids"]) + sum(map(len, apart))


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds, -1), 10):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
