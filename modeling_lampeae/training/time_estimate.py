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
    seconds = []
    with torch.random.fork_rng(devices=[args.device] if args.device.type == "cuda" else []):
        for start in range(0, min(len(order), _BATCHES * size), size):
            began = time.perf_counter()
            batch = trainer.data_collator([rows[index] for index in order[start : start + size]])
            with trainer.accelerator.autocast():
                loss = trainer.model.train()(**{name: value.to(args.device) for name, value in batch.items()}).loss
            loss.backward()
            # Reading the loss waits for a GPU to finish.
            loss.item()
            seconds.append(time.perf_counter() - began)
    trainer.model.zero_grad()
    timed = seconds[1:] or seconds
    return steps * sum(timed) / len(timed)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds, -1), 10):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
