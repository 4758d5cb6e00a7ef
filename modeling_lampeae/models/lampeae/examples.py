"""What the joint reader learns from: real events, wrong ones, and segments of text with lists of types."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ...data.corpus import Corpus
from ...data.records import Event, Record, make_span, offsets
from ...data.schema import EventType, name_key
from ...text.windows import Passage
from ...text.words import Span
from ..processor import ExtractorProcessor, Features
from .prompts import type_prompt
from .segments import FIRST_TYPE, SEGMENT_INPUTS, gold_triggers, labelled, segments, within_limit

# Segments that share a list of types have about this many subwords, and the list has at least this many types.
_GROUP_TOKENS, _GROUP_TYPES = 500, 24
# With `vary_prompts`, how often a prompt keeps its descriptions, loses an empty role, or gains another type's role.
_TYPE_DESCRIBED, _ROLES_DESCRIBED, _ROLE_DROPPED, _ROLE_ADDED = 0.45, 0.25, 0.15, 0.25
# With fewer role names than this, another type's role might well fit the event, and would be taught as empty.
_MANY_ROLES = 200
# A corpus with few types borrows wrong ones from here, so that a model does not learn that every type fits.
_FEW_TYPES = 8
_OTHER_TYPES = (
    *("birth", "wedding", "funeral", "concert", "harvest", "eruption", "shipwreck", "meal", "lesson", "prayer"),
    *("race", "surgery", "translation", "repair", "apology", "sleep", "dance", "hunt", "snowfall", "quarrel"),
)


class Examples:
    """Makes a corpus's training rows, the same ones for the same seed.

    Args:
        processor: one with the corpus's schema and span convention.
    """

    def __init__(self, processor: ExtractorProcessor, corpus: Corpus, seed: int) -> None:
        self.processor, self.corpus, self.schema = processor, corpus, processor.schema
        self.random = random.Random(f"{seed}-{corpus.name}")
        self.types = list(self.schema.types)
        if len(self.types) < _FEW_TYPES:
            self.types += [EventType(name, {}) for name in _OTHER_TYPES if self.schema.find(name) is None]
        self.roles = sorted({role for event_type in self.schema.types for role in event_type.slots})
        self.events = [(index, event) for index, record in enumerate(corpus.records) for event in record["events"]]
        # The types that each word triggers somewhere in the corpus.
        self.senses: dict[str, dict[str, EventType]] = defaultdict(dict)
        for _, event in self.events:
            found = self.schema.resolve(event["type"])
            self.senses[event["trigger"]["text"].lower()][found.name] = found
        self._passages: dict[int, Passage] = {}

    def event_rows(self) -> list[Features]:
        """Return a row for each event that the corpus's weight draws, and then those of the negative examples."""
        corpus = self.corpus
        # Without negative examples, a corpus would only teach that every candidate is an event.
        verdict = 1 if self._negatives else -100
        rows = [self._row(index, event, verdict) for index, event in self._draw(self.events, corpus.weight)]
        for index, event in self._draw(self.events, corpus.weight * self._negatives):
            wrong = self._wrong_event(index, event)
            if wrong is not None:
                rows.append(self._row(index, *wrong))
        return rows

    def segment_groups(self) -> list[Features]:
        """Return the corpus's labelled segments, in groups that each have their own list of types."""
        if not self.processor.config.finds_triggers or not self.corpus.trigger_weight:
            return []
        found: list[Features] = []
        names = [event_type.name for event_type in self.types]
        for text, triggers in gold_triggers(self.corpus.records, self.schema, names).items():
            passage = self.processor.passage({"id": "", "text": text})
            found += labelled(passage, segments(passage, *self.processor.edge_tokens), triggers)
        if "triggers" in self.corpus.unlabelled:
            found = [_only_at_triggers(segment) for segment in found if segment["segment_targets"]]
        found = self._draw(within_limit(found, len(self.events), self.random), self.corpus.trigger_weight)
        # A small corpus still gets several groups, so that most batches have one.
        size = min(_GROUP_TOKENS, sum(len(segment["segment_ids"]) for segment in found) / 8)
        groups: list[list[Features]] = []
        filled = math.inf
        for segment in sorted(found, key=lambda segment: len(segment["segment_ids"]) // 4):
            if filled >= size:
                groups.append([])
                filled = 0
            groups[-1].append(segment)
            filled += len(segment["segment_ids"])
        return [self._with_types(group) for group in groups]

    @cached_property
    def _negatives(self) -> float:
        return self.corpus.negatives if self.processor.config.finds_triggers else 0

    def _draw[T](self, items: Sequence[T], times: float) -> list[T]:
        """Return each item `times` times. A fraction is a sample."""
        return [*items] * int(times) + self.random.sample(items, round(len(items) * (times % 1)))

    def _passage(self, index: int) -> Passage:
        if index not in self._passages:
            self._passages[index] = self.processor.passage(self.corpus.records[index])
        return self._passages[index]

    def _row(self, index: int, event: Event, verdict: int, event_type: EventType | None = None) -> Features:
        processor, unlabelled = self.processor, self.corpus.unlabelled
        filled = {name_key(argument["role"]) for argument in event["arguments"]}
        shown = self._varied(event_type or self.schema.resolve(event["type"]), filled)
        passage = self._passage(index)
        instance = processor.instance(self.corpus.records[index]["text"], passage, event, shown, labels=True)
        (row,) = processor.featurize([processor.completer(passage)(instance)])
        reached = {role for role, _, _ in instance.labels or ()}

        def is_scored(role: int) -> bool:
            if role < 0 or verdict == 0 or "arguments" in unlabelled:
                return False
            # A role whose gold is out of reach is not empty either.
            return role in reached or ("roles" not in unlabelled and name_key(shown.roles[role]) not in filled)

        row["scored_slots"] = list(map(is_scored, row["slot_roles"]))
        row["event_targets"] = [verdict, row["event_targets"][1]]
        return row

    def _varied(self, event_type: EventType, filled: set[str]) -> EventType:
        """Return the type as one of many users might write it."""
        if not self.corpus.vary_prompts:
            return event_type
        chance = self.random.random
        slots = {
            role: n for role, n in event_type.slots.items() if name_key(role) in filled or chance() > _ROLE_DROPPED
        }
        if len(self.roles) >= _MANY_ROLES and chance() < _ROLE_ADDED:
            taken = {word for role in event_type.slots for word in role.lower().split()}
            other = self.random.choice(self.roles)
            if event_type.role_index(other) is None and taken.isdisjoint(other.lower().split()):
                slots[other] = 1
        described = event_type.role_descriptions.items() if chance() < _ROLES_DESCRIBED else ()
        return replace(
            event_type,
            slots=slots,
            description=event_type.description if chance() < _TYPE_DESCRIBED else None,
            role_descriptions={role: text for role, text in described if chance() < 0.7},
        )

    def _wrong_event(self, index: int, event: Event) -> tuple[Event, int, EventType] | None:
        """Return an event that a record does not have, but which is like its `event`, as arguments for `_row`."""
        record = self.corpus.records[index]
        own, span = self.schema.resolve(event["type"]), offsets(event["trigger"])
        kinds: list[list[tuple[Span, EventType]]] = [
            [(span, other) for other in self.senses[event["trigger"]["text"].lower()].values()],
            [(span, self.random.choice(self.types))],
            [(offsets(other["trigger"]), own) for other in self._nearby(record, span)],
        ]
        if "triggers" not in self.corpus.unlabelled:
            kinds += self._unlabelled_words(index, span, own)
        for kind in self.random.sample(kinds, len(kinds)):
            for place, event_type in self.random.sample(kind, len(kind)):
                if all(self.schema.resolve(e["type"]) is not event_type for e in self._nearby(record, place, 0)):
                    wrong = {"type": event_type.name, "trigger": make_span(record["text"], *place), "arguments": []}
                    # A type without roles would give a borrowed one away.
                    return wrong, 0, replace(event_type, slots=event_type.slots or own.slots)
        return None

    def _unlabelled_words(self, index: int, span: Span, own: EventType) -> Iterator[list[tuple[Span, EventType]]]:
        """Yield the words near `span` as the triggers that they are elsewhere, and as triggers of its `own` type."""
        passage, record = self._passage(index), self.corpus.records[index]
        middle = passage.find(span).start
        words = [word for word in passage.units[max(middle - 30, 0) : middle + 30] if not self._nearby(record, word, 0)]
        spellings = {word: record["text"][slice(*word)] for word in words}
        yield [(word, other) for word in words for other in self.senses.get(spellings[word].lower(), {}).values()]
        yield [(word, own) for word in words if len(spellings[word]) > 3 and spellings[word].islower()]

    @staticmethod
    def _nearby(record: Record, span: Span, characters: int = 150) -> list[Event]:
        start, end = span[0] - characters, span[1] + characters
        return [e for e in record["events"] if e["trigger"]["start"] < end and start < e["trigger"]["end"]]

    def _with_types(self, group: list[Features]) -> Features:
        """List a group's own types among some others, and number its labels by that list."""
        marks = {mark for segment in group for _, mark in segment["segment_targets"]}
        listed = dict.fromkeys(sorted(mark - FIRST_TYPE for mark in marks if mark >= FIRST_TYPE))
        wanted = max(_GROUP_TYPES, len(listed) + 4)
        for other in self.random.sample(range(len(self.types)), min(wanted, len(self.types))):
            if len(listed) < wanted:
                listed[other] = None
        numbers = {FIRST_TYPE + column: FIRST_TYPE + place for place, column in enumerate(listed)}
        features = {name: [segment[name] for segment in group] for name in SEGMENT_INPUTS}
        features["segment_targets"] = [
            [(p, numbers.get(m, m)) for p, m in labels] for labels in features["segment_targets"]
        ]
        prompts = [type_prompt(self._varied(self.types[column], set()), self.processor) for column in listed]
        return {
            **features,
            "type_ids": [p["segment_ids"] for p in prompts],
            "type_mask": [p["segment_mask"] for p in prompts],
        }


def _only_at_triggers(segment: Features) -> Features:
    """Score only the words that start a labelled trigger, since any other might be an unlabelled one."""
    starts = {position for position, mark in segment["segment_targets"] if mark >= FIRST_TYPE}
    return {**segment, "segment_mask": [m if p in starts else min(m, 1) for p, m in enumerate(segment["segment_mask"])]}


def attach(groups: list[Features], rows: Sequence[Features], seed: int) -> None:
    """Give each group of segments to an event's row, so that a loss is still a mean over rows."""
    hosts = random.Random(seed).sample(rows, len(rows))
    for row in hosts:
        row.update({name: [] for name in (*SEGMENT_INPUTS, "type_ids", "type_mask")})
    for index, group in enumerate(groups if hosts else ()):
        row = hosts[index % len(hosts)]
        # Where groups outnumber rows, a row has several, and one list of types that serves them all.
        types = {
            tuple(ids): mask
            for part in (row, group)
            for ids, mask in zip(part["type_ids"], part["type_mask"], strict=True)
        }
        places = {ids: FIRST_TYPE + place for place, ids in enumerate(types)}
        numbers = {FIRST_TYPE + column: places[tuple(ids)] for column, ids in enumerate(group["type_ids"])}
        row["segment_ids"] += group["segment_ids"]
        row["segment_mask"] += group["segment_mask"]
        row["segment_targets"] += [[(p, numbers.get(m, m)) for p, m in labels] for labels in group["segment_targets"]]
        row.update(type_ids=list(map(list, types)), type_mask=list(types.values()))
