"""Gives records without `events` their triggers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from typing import Any

import torch
from torch import Tensor

from ...data.errors import LampeaeError
from ...data.records import Event, Record, make_span, offsets
from ...data.schema import Schema, name_key
from ...data.scores import kept_score, to_log_odds
from ...text.windows import Passage
from ..model import ExtractorModel, evaluating
from ..processor import CHUNK_EVENTS, ExtractorProcessor, Features, Instance
from .open_types import match, type_vectors
from .prompts import type_prompt
from .segments import Segment, segments

# A chunk ends at this many segments or records.
_CHUNK = 256
# A word is confirmed with at most this many types, and only with those whose log-odds are so near the best one's.
_RIVALS, _RIVAL_MARGIN = 2, 1.5
# How far, in log-odds, a proposal may be below the threshold and still go on to be confirmed.
_PROPOSAL_MARGIN = 2.5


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

    def __init__(self, model: ExtractorModel, processor: ExtractorProcessor, schema: Schema) -> None:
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

    def _read(self, parts: list[Features]) -> tuple[Tensor, Tensor]:
        """Return the head's outputs for a batch of segments, and its mask."""
        batch = self.processor.pad(parts, ("segment_ids", "segment_mask"))
        with evaluating(self.model):
            outputs = self.model.trigger_outputs(**{name: ids.to(self.model.device) for name, ids in batch.items()})
        return outputs.cpu(), batch["segment_mask"]

    def _score(self, parts: list[tuple[WaitingText, Segment]], batch_size: int) -> None:
        parts.sort(key=lambda pair: len(pair[1].ids))
        for start in range(0, len(parts), batch_size):
            rows = parts[start : start + batch_size]
            batch, _ = self._read([segment.features() for _, segment in rows])
            for (text, segment), row in zip(rows, batch, strict=True):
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
        events = []
        # Where each type's latest trigger ends.
        ends: dict[str, int] = {}
        for first, column, score in sorted(text.starts):
            name, trigger = self.types.get(column), self._trigger(text, first)
            if name is not None and trigger["start"] >= ends.get(name, 0):
                ends[name] = trigger["end"]
                events.append({"type": name, "trigger": {**trigger, "score": round(score, 4)}})
        return events

    def _trigger(self, text: WaitingText, first: int) -> dict[str, Any]:
        """Return the span from the unit `first` over those that continue it."""
        passage, stop = text.passage, first + 1
        while stop in text.joined and passage.tokens(first, stop + 1) <= self.config.max_span:
            stop += 1
        return make_span(text.record["text"], passage.units[first][0], passage.units[stop - 1][1])


class OpenDetector(Detector):
    """Finds the events of any schema. Cached type vectors propose triggers, and the pass for arguments confirms them.

    So its events already have their arguments.
    """

    def _columns(self, schema: Schema) -> dict[int, str]:
        # A type that is not wanted still competes for a trigger, so `types` only filters the results.
        self.wanted = {event_type.name for event_type in schema.types}
        return dict(enumerate(sorted((event_type.name for event_type in self.processor.schema.types), key=name_key)))

    @cached_property
    def _vectors(self) -> Tensor:
        prompts = [type_prompt(self.processor.schema.resolve(name), self.processor) for name in self.types.values()]
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index]["segment_ids"]))
        batches = ([prompts[index] for index in order[start : start + 16]] for start in range(0, len(order), 16))
        return torch.cat([type_vectors(*self._read(batch)) for batch in batches])[torch.tensor(order).argsort()]

    def _starts(self, outputs: Tensor) -> Iterator[tuple[int, int, float]]:
        """Yield the likeliest types of each word that may be a trigger, with their log-odds."""
        logits, columns = match(outputs, self._vectors).topk(min(_RIVALS, len(self.types)))
        floor = to_log_odds(self.config.trigger_threshold) - _PROPOSAL_MARGIN
        for word, rank in ((logits > floor) & (logits > logits[:, :1] - _RIVAL_MARGIN)).nonzero().tolist():
            yield word, int(columns[word, rank]), logits[word, rank].item()

    def _add_events(self, texts: list[WaitingText], batch_size: int) -> None:
        log_odds: dict[int, float] = {}
        candidates = (instance for text in texts for instance in self._candidates(text, log_odds))
        for instances in batched(candidates, CHUNK_EVENTS, strict=False):
            for batch, outputs in self.processor.run(self.model, instances, batch_size):
                results, confirmations = self.processor.results(outputs, batch), outputs["event_log_odds"].tolist()
                for instance, result, confirmation in zip(batch, results, confirmations, strict=True):
                    instance.event.update(result)
                    log_odds[id(instance.event)] = (log_odds[id(instance.event)] + confirmation) / 2
        for text in texts:
            best_first = sorted(text.record["events"], key=lambda event: -log_odds[id(event)])
            kept, taken = [], set[int]()
            for event in best_first:
                score = kept_score(log_odds[id(event)], None, self.config.trigger_threshold)
                characters = range(*offsets(event["trigger"]))
                if score is not None and taken.isdisjoint(characters):
                    taken.update(characters)
                    event["trigger"]["score"] = score
                    kept.append(event)
            wanted = (event for event in kept if event["type"] in self.wanted)
            in_order = sorted(wanted, key=lambda event: offsets(event["trigger"]))
            text.record["events"] = _with_neighbours_joined(in_order, text.record["text"])

    def _candidates(self, text: WaitingText, log_odds: dict[int, float]) -> Iterator[Instance]:
        """Give a text's record an event for each proposal, and note its log-odds. Yield each event's instance."""
        complete = self.processor.completer(text.passage)
        text.record["events"] = []
        for first, column, proposal in sorted(text.starts):
            event_type = self.processor.schema.resolve(self.types[column])
            event = {"type": event_type.name, "trigger": self._trigger(text, first)}
            text.record["events"].append(event)
            log_odds[id(event)] = proposal
            yield complete(self.processor.instance(text.record["text"], text.passage, event, event_type))


def _with_neighbours_joined(events: list[Event], text: str) -> list[Event]:
    """Make one event of neighbouring words of one type, such as "laid" and "off", with the likelier's arguments."""
    joined: list[Event] = []
    for event in events:
        last = joined[-1] if joined and joined[-1]["type"] == event["type"] else None
        if last is not None and text[last["trigger"]["end"] : event["trigger"]["start"]] in (" ", "-"):
            best = max(joined.pop(), event, key=lambda candidate: candidate["trigger"]["score"])
            whole = make_span(text, last["trigger"]["start"], event["trigger"]["end"])
            event = {**best, "trigger": {**best["trigger"], **whole}}
        joined.append(event)
    return joined


DETECTORS = {"fixed": Detector, "open": OpenDetector}
