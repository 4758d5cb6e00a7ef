"""Gives records without `events` their triggers."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from ..data.errors import LampeaeError
from ..data.records import Event, Record, make_span
from ..data.schema import Schema
from ..models.lampeae.trigger_windows import Scan, collate_scans
from ..models.model import evaluating
from ..text.windows import Passage

logger = logging.getLogger(__name__)

# A chunk ends at this many scans or records.
_CHUNK = 256


@dataclass
class _Text:
    """A record that waits for its triggers.

    Attributes:
        starts: the unit, type's index and score of each start above the threshold.
        joined: the units that would continue a trigger in the unit before.
    """

    record: Record
    passage: Passage
    starts: list[tuple[int, int, float]] = field(default_factory=list)
    joined: set[int] = field(default_factory=set)


class Detector:
    """A model with a trigger head, and its processor.

    Args:
        schema: that of the model which will find the arguments. Other types are not sought.
    """

    def __init__(self, model: Any, processor: Any, schema: Schema | None = None) -> None:
        self.model, self.processor, self.config = model, processor, processor.config
        if not self.config.finds_triggers:
            raise LampeaeError("the model named for triggers has no trigger head")
        known = [(schema or processor.schema).find(name) for name in self.config.trigger_types]
        self.types = {column: found.name for column, found in enumerate(known) if found is not None}
        lacking = [name for column, name in enumerate(self.config.trigger_types) if column not in self.types]
        if not self.types:
            raise LampeaeError("the model named for triggers shares no event type with the one for arguments")
        if lacking:
            logger.warning("The model for arguments lacks these types, so they are not sought: %s", ", ".join(lacking))

    def __call__(self, records: Iterable[Record], batch_size: int) -> Iterator[Record]:
        """Yield the checked `records` in order. Each without `events` or `error` gets events without arguments."""
        chunk: list[Record] = []
        texts: list[_Text] = []
        scans: list[tuple[_Text, Scan]] = []

        def finish() -> Iterator[Record]:
            self._score(scans, batch_size)
            for text in texts:
                text.record["events"] = self._events(text)
            yield from chunk
            for waiting in (chunk, texts, scans):
                waiting.clear()

        for record in records:
            chunk.append(record)
            if "events" not in record and "error" not in record:
                text = _Text(record, self.processor.passage(record))
                texts.append(text)
                scans += ((text, scan) for scan in self.processor.scans(text.passage))
            if not texts or max(len(scans), len(chunk)) >= _CHUNK:
                yield from finish()
        yield from finish()

    def _score(self, scans: list[tuple[_Text, Scan]], batch_size: int) -> None:
        scans.sort(key=lambda pair: len(pair[1].ids))
        for start in range(0, len(scans), batch_size):
            rows = scans[start : start + batch_size]
            batch = collate_scans([scan.features() for _, scan in rows], self.processor.tokenizer.pad_token_id)
            with evaluating(self.model):
                logits = self.model.trigger_logits(**{k: v.to(self.model.device) for k, v in batch.items()})
            for (text, scan), row in zip(rows, torch.sigmoid(logits).cpu(), strict=True):
                scores, first = row[scan.positions], scan.core.start
                found = (scores[:, :-1] > self.config.trigger_threshold).nonzero().tolist()
                text.starts += ((first + i, column, scores[i, column].item()) for i, column in found)
                text.joined.update(first + i for (i,) in (scores[:, -1] > 0.5).nonzero().tolist())

    def _events(self, text: _Text) -> list[Event]:
        events, passage = [], text.passage
        # The unit after each type's latest trigger.
        free: dict[str, int] = {}
        for first, column, score in sorted(text.starts):
            name = self.types.get(column)
            if name is None or first < free.get(name, 0):
                continue
            stop = first + 1
            while stop in text.joined and passage.tokens(first, stop + 1) <= self.config.max_span:
                stop += 1
            free[name] = stop
            span = make_span(text.record["text"], passage.units[first][0], passage.units[stop - 1][1])
            events.append({"type": name, "trigger": {**span, "score": round(score, 4)}})
        return events
