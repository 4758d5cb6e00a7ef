"""Gives records without `events` their triggers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ...data.errors import LampeaeError
from ...data.records import Event, Record, make_span
from ...data.schema import Schema
from ...text.windows import Passage
from ..model import evaluating
from ..processor import ExtractorProcessor
from .segments import Segment, segments

# A chunk ends at this many segments or records.
_CHUNK = 256


@dataclass
class WaitingText:
    """A record that waits for its triggers.

    Attributes:
        starts: the unit, the type's index and the score of each place where a trigger may start.
        joined: the units that would continue a trigger in the unit before.
    """

    record: Record
    passage: Passage
    starts: list[tuple[int, int, float]] = field(default_factory=list)
    joined: set[int] = field(default_factory=set)


class Detector:
    """Finds triggers with a head that has an output for each type.

    Args:
        schema: the types to look for. The head's other types are left out.
    """

    def __init__(self, model: nn.Module, processor: ExtractorProcessor, schema: Schema) -> None:
        self.model, self.processor, self.config = model, processor, processor.config
        self.types = self._columns(schema)

    def __call__(self, records: Iterable[Record], batch_size: int) -> Iterator[Record]:
        """Yield the checked `records` in order. Each without `events` or `error` gets its events."""
        chunk: list[Record] = []
        texts: list[WaitingText] = []
        parts: list[tuple[WaitingText, Segment]] = []

        def finish() -> Iterator[Record]:
            self._score(parts, batch_size)
            self._add_events(texts, batch_size)
            yield from chunk
            for waiting in (chunk, texts, parts):
                waiting.clear()

        for record in records:
            chunk.append(record)
            if "events" not in record and "error" not in record:
                text = WaitingText(record, self.processor.passage(record))
                texts.append(text)
                parts += ((text, segment) for segment in segments(text.passage, *self.processor.edge_tokens))
            if not texts or max(len(parts), len(chunk)) >= _CHUNK:
                yield from finish()
        yield from finish()

    def _columns(self, schema: Schema) -> dict[int, str]:
        """Return the type that each of the head's outputs stands for, spelt as in `schema`."""
        known = [schema.find(name) for name in self.config.trigger_types]
        if not any(known):
            raise LampeaeError("the model for triggers has learnt none of the event types that are sought")
        return {column: found.name for column, found in enumerate(known) if found is not None}

    def _read(self, parts: list[Segment]) -> tuple[Tensor, Tensor]:
        """Return the head's outputs for a batch of segments, and its mask."""
        batch = self.processor.pad([segment.features() for segment in parts], ("segment_ids", "segment_mask"))
        with evaluating(self.model):
            outputs = self.model.trigger_outputs(**{name: ids.to(self.model.device) for name, ids in batch.items()})
        return outputs.cpu(), batch["segment_mask"]

    def _score(self, parts: list[tuple[WaitingText, Segment]], batch_size: int) -> None:
        parts.sort(key=lambda pair: len(pair[1].ids))
        for start in range(0, len(parts), batch_size):
            rows = parts[start : start + batch_size]
            for (text, segment), row in zip(rows, self._read([segment for _, segment in rows])[0], strict=True):
                outputs, first = row[segment.positions], segment.core.start
                text.starts += ((first + i, column, score) for i, column, score in self._starts(outputs))
                text.joined.update(first + i for (i,) in (outputs[:, -1] > 0).nonzero().tolist())

    def _starts(self, outputs: Tensor) -> Iterator[tuple[int, int, float]]:
        """Yield the word, the type's index and the score of each start among the `outputs` (words, n)."""
        scores = torch.sigmoid(outputs[:, :-1])
        for word, column in (scores > self.config.trigger_threshold).nonzero().tolist():
            yield word, column, scores[word, column].item()

    def _add_events(self, texts: list[WaitingText], batch_size: int) -> None:
        for text in texts:
            text.record["events"] = self._events(text)

    def _events(self, text: WaitingText) -> list[Event]:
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
