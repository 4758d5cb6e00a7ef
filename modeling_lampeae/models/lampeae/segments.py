"""The overlapping segments of a text in which triggers are sought, and their training labels.

Every word lies in the core of exactly one segment, and is scored there with a margin of context on each side.
Triggers are put together from the scores of the whole text, so none can be lost or doubled at a seam.
"""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ...data.records import Record, offsets
from ...data.schema import Schema
from ...text.windows import Passage
from ...text.words import Span

logger = logging.getLogger(__name__)

# In subwords.
CORE, MARGIN = 96, 16
# The values of `segment_mask`, beside 0 for padding.
CONTEXT, SCORED = 1, 2
# What a label says of a word: it continues a trigger, it follows one, or a trigger of type n - FIRST_TYPE starts there.
CONTINUES, ENDED, FIRST_TYPE = 0, 1, 2
# Bounds a batch's memory where events are rare.
MAX_SEGMENTS_PER_EVENT = 8
SEGMENT_INPUTS = ("segment_ids", "segment_mask", "segment_targets")
# All that an event's row may carry for the trigger head.
INPUTS = (*SEGMENT_INPUTS, "type_ids", "type_mask")


@dataclass(frozen=True)
class Segment:
    """One stretch of a text.

    Attributes:
        core: the text's units that are scored here.
        positions: the first position in `ids` of each of them.
    """

    ids: list[int]
    core: range
    positions: list[int]

    def features(self) -> dict[str, list[Any]]:
        mask = [CONTEXT] * len(self.ids)
        for position in self.positions:
            mask[position] = SCORED
        return {"segment_ids": self.ids, "segment_mask": mask}


def segments(passage: Passage, opening: int, closing: int) -> Iterator[Segment]:
    """Cover a passage with segments of about equal length, each between the two given token ids."""
    count = len(passage.units)
    total = passage.tokens(0, count)
    start = 0
    parts = math.ceil(total / CORE)
    for part in range(1, parts + 1):
        stop = start
        while stop < count and passage.tokens(0, stop) * parts < total * part:
            stop += 1
        core = range(start, stop)
        window = passage.window(core, MARGIN, [opening], closing, marked=False)
        skipped = window.units.index(passage.units[start])
        yield Segment(window.ids, core, window.first[skipped : skipped + len(core)])
        start = stop


def gold_triggers(records: Iterable[Record], schema: Schema, types: Sequence[str]) -> dict[str, set[tuple[Span, int]]]:
    """Return each text's triggers, with the index of their type. Records of one text pool their events."""
    columns = {name: column for column, name in enumerate(types)}
    found: dict[str, set[tuple[Span, int]]] = {}
    for record in records:
        named = ((offsets(event["trigger"]), schema.resolve(event["type"]).name) for event in record["events"])
        found.setdefault(record["text"], set()).update((span, columns[name]) for span, name in named if name in columns)
    return found


def labelled(
    passage: Passage, parts: Iterable[Segment], triggers: Iterable[tuple[Span, int]]
) -> Iterator[dict[str, list[Any]]]:
    """Yield the features of each of a passage's segments, with `segment_targets`."""
    marks: dict[int, set[int]] = defaultdict(set)
    for span, column in triggers:
        units = passage.find(span)
        marks[units.start].add(FIRST_TYPE + column)
        for unit in units[1:]:
            marks[unit].add(CONTINUES)
        marks[units.stop].add(ENDED)
    for segment in parts:
        places = zip(segment.core, segment.positions, strict=True)
        labels = [(position, mark) for unit, position in places for mark in sorted(marks.get(unit, ()))]
        yield {**segment.features(), "segment_targets": labels}


def within_limit(found: list[dict[str, list[Any]]], events: int, generator: random.Random) -> list[dict[str, Any]]:
    """Return the labelled segments in a random order, and no more than so many `events` can carry."""
    kept, limit = generator.sample(found, len(found)), MAX_SEGMENTS_PER_EVENT * events
    if len(kept) <= limit:
        return kept
    logger.warning(
        "Events are rare in this text. The trigger head learns from only %d of its %d segments, which include all "
        "that have a trigger, so it may find too many triggers",
        *(limit, len(kept)),
    )
    return generator.sample(sorted(kept, key=lambda segment: not segment["segment_targets"])[:limit], limit)


def share_out(found: list[dict[str, list[Any]]], rows: Sequence[dict[str, Any]]) -> None:
    """Give each event's row an even share of the labelled segments, so that a loss is still a mean over events."""
    kept = within_limit(found, len(rows), random.Random(0))
    for index, row in enumerate(rows):
        share = kept[index * len(kept) // len(rows) : (index + 1) * len(kept) // len(rows)]
        row.update({name: [segment[name] for segment in share] for name in SEGMENT_INPUTS})


def pad_segments(rows: Sequence[Mapping[str, Any]], padding: Mapping[str, int]) -> dict[str, Tensor]:
    """Pad the segments that the `rows` carry into tensors (rows, segments, n). There may be none."""
    batch = {}
    for name in INPUTS:
        shares = [row.get(name, ()) for row in rows]
        if any(shares):
            width = max(len(values) for share in shares for values in share)
            shape = (len(rows), max(map(len, shares)), width, *([2] if name == "segment_targets" else []))
            batch[name] = torch.full(shape, padding[name])
            for row, share in enumerate(shares):
                for index, values in enumerate(share):
                    if values:
                        batch[name][row, index, : len(values)] = torch.tensor(values)
    return batch
