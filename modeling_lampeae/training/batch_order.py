"""The order of the training events."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from torch.utils.data import Sampler

# Sorting within a pool of this many batches saves most padding and leaves the batches well mixed. A large training set
# stays well mixed with larger pools, so it is cut into no more than `_POOLS`.
_POOL_BATCHES, _POOLS = 8, 64


class LengthSampler(Sampler[int]):
    """Shuffles events into batches of similar length, in an order that depends only on seed and epoch.

    `batch_size` is the whole batch of an optimiser step, over all processes and accumulation steps. The last batch is
    filled up with events drawn again, so every way of splitting a batch gives the same mean loss.
    """

    def __init__(self, lengths: Sequence[Any], batch_size: int, seed: int) -> None:
        self.lengths = lengths
        self.batch_size = batch_size
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths) + -len(self.lengths) % self.batch_size

    def __iter__(self) -> Iterator[int]:
        generator = random.Random(f"{self.seed}-{self.epoch}")
        order = generator.sample(range(len(self.lengths)), len(self.lengths))
        order += generator.choices(order, k=len(self) - len(order))
        pool = self.batch_size * max(_POOL_BATCHES, len(order) // self.batch_size // _POOLS)
        for start in range(0, len(order), pool):
            order[start : start + pool] = sorted(order[start : start + pool], key=self.lengths.__getitem__)
        batches = [order[start : start + self.batch_size] for start in range(0, len(order), self.batch_size)]
        generator.shuffle(batches)
        return (index for batch in batches for index in batch)
