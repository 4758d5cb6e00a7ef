"""Scans: the overlapping windows in which triggers are sought, and their training targets.

Every unit of a text lies in the core of exactly one scan, and is scored there with a margin of context on each side.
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
from torch.nn.utils.rnn import pad_sequence

from ...data.records import Record, offsets
from ...data.schema import Schema
from ...text.windows import Passage
from ...text.words import Span

logger = logging.getLogger(__name__)

# In subwords.
CORE, MARGIN = 96, 16
# The values of `scan_mask`, beside 0 for padding.
CONTEXT, SCORED = 1, 2
# Bounds a batch's memory where events are rare.
MAX_SCANS_PER_EVENT = 8
INPUTS = ("scan_ids", "scan_mask", "scan_targets")


@dataclass(frozen=True)
class Scan:
    """One window of a text.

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
        return {"scan_ids": self.ids, "scan_mask": mask}


def scans(passage: Passage, opening: int, closing: int) -> Iterator[Scan]:
    """Cover a passage with scans of about equal length, each between the two given token ids."""
    count = len(passage.units)
    total = passage.tokens(0, count)
    start = 0
    parts = math.ceil(total / CORE)
    for part in range(1, parts + 1):
        stop = start
        while stop < count and passage.tokens(0, stop) * parts < total * part:
            stop += 1
        core = range(start, stop)
        window = passage.window(core, MARGIN, opening, closing, marked=False)
        skipped = window.units.index(passage.units[start])
        yield Scan(window.ids, core, window.first[skipped : skipped + len(core)])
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
    passage: Passage, windows: Iterable[Scan], triggers: Iterable[tuple[Span, int]], types: int
) -> Iterator[dict[str, list[Any]]]:
    """Yield the features of each scan, with `scan_targets`: the (position, column) pairs that `trigger_loss` takes."""
    columns: dict[int, set[int]] = defaultdict(set)
    for span, column in triggers:
        units = passage.find(span)
        columns[units.start].add(column)
        for unit in units[1:]:
            columns[unit].add(types)
        columns[units.stop].add(types + 1)
    for scan in windows:
        places = zip(scan.core, scan.positions, strict=True)
        targets = [(position, column) for unit, position in places for column in sorted(columns.get(unit, ()))]
        yield {**scan.features(), "scan_targets": targets}


def share_out(labelled_scans: list[dict[str, list[Any]]], rows: Sequence[dict[str, Any]]) -> None:
    """Give each event's row an even share of the scans, so that a loss is still a mean over events."""
    generator = random.Random(0)
    kept = generator.sample(labelled_scans, len(labelled_scans))
    limit = MAX_SCANS_PER_EVENT * len(rows)
    if len(kept) > limit:
        logger.warning(
            "Events are rare in this text: the trigger head learns from %d of its %d windows, all with a trigger "
            "among them, and may find too many",
            *(limit, len(kept)),
        )
        kept = generator.sample(sorted(kept, key=lambda scan: not scan["scan_targets"])[:limit], limit)
    for index, row in enumerate(rows):
        share = kept[index * len(kept) // len(rows) : (index + 1) * len(kept) // len(rows)]
        row.update({name: [scan[name] for scan in share] for name in INPUTS})


def collate_scans(features: Sequence[Mapping[str, Any]], pad: int) -> dict[str, Tensor]:
    """Pad the features of some scans. There may be none."""
    if not features:
        return {}
    batch = {
        name: pad_sequence([torch.as_tensor(scan[name]) for scan in features], True, padding)
        for name, padding in (("scan_ids", pad), ("scan_mask", 0))
    }
    if "scan_targets" in features[0]:
        # One row of padding keeps the shape of a scan without a trigger.
        targets = [torch.as_tensor([*scan["scan_targets"], (-100, -100)]) for scan in features]
        batch["scan_targets"] = pad_sequence(targets, True, -100)
    return batch
