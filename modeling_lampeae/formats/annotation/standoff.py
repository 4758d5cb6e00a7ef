"""Stand-off annotation, as brat and Label Studio share it: how offsets are counted, and what a tool cannot hold."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import FACTUALITY, Event, Record, make_span, offsets
from ...text.words import Span

# On a discontinuous span, whose start and end take in all of its parts: the offsets of each part.
FRAGMENTS = "fragments"
# On an event or argument: `{"Negation": true, "Tense": "Past"}`.
ATTRIBUTES = "attributes"
# On an argument that is an event: that event's position in the record.
EVENT = "event"
ENTITY_TYPE = "entity_type"
NOTE = "note"
# The attribute that tells an event whose arguments nobody has marked from one that has none.
UNLABELLED = "Arguments_unlabelled"
# The label that marks a text as having no event, in a tool where a text with no marks is one that nobody has seen.
NO_EVENT = "No_event"

_SHOWN_BY_ALL = ("type", "trigger", "arguments", "role", "start", "end", "text", ATTRIBUTES)
# What a tool may have counted twice: a character of two UTF-16 units, or a line end that has since lost its CR.
_WIDE = (re.compile("[\U00010000-\U0010ffff]"), re.compile("(?<!\r)\n"))


@dataclass(frozen=True)
class Quote:
    """A span as a tool gives it: the offsets of its parts, and the text that it says they hold, if any."""

    parts: Sequence[Span]
    text: str


@dataclass(frozen=True)
class Counting:
    """A text, and a way to count offsets in it.

    Attributes:
        skipped: 1 if the offsets count a byte-order mark that stood before the text.
        wide: where characters that count twice stand, as the offsets count.
    """

    text: str
    skipped: int = 0
    wide: Sequence[int] = ()

    @classmethod
    def fitting(cls, text: str, quotes: Collection[Quote], had_bom: bool = False) -> Counting:
        """Return the counting under which most of `quotes` hold their text. In a tie, it is the tools' own.

        A file can gain a byte-order mark, or gain or lose CRs, after it was annotated. Old releases count UTF-16 units.
        """
        return max(cls.ways(text, had_bom), key=lambda counting: sum(map(counting._holds, quotes)))

    @classmethod
    def ways(cls, text: str, had_bom: bool = False) -> Iterator[Counting]:
        """Yield each way in which a tool may have counted `text`, starting with code points."""
        for version, skipped in product(dict.fromkeys([text, text.replace("\r\n", "\n")]), (1, 0)[not had_bom :]):
            yield cls(version, skipped)
            for pattern in _WIDE:
                if wide := [match.start() + index for index, match in enumerate(pattern.finditer(version))]:
                    yield cls(version, skipped, wide)

    def parts(self, quote: Quote) -> list[Span]:
        """Return the code points of each part of `quote`, in order, or raise if they do not hold its text."""
        parts = [(self._index(start), self._index(end)) for start, end in quote.parts]
        shown = ";".join(f"{start}:{end}" for start, end in quote.parts)
        if not all(0 <= start <= end <= len(self.text) for start, end in parts):
            raise LampeaeError(f"offsets {shown} are out of range for a text of {len(self.text)} characters")
        found = " ".join(self.text[start:end] for start, end in parts)
        if quote.text.strip() and _squash(found) != _squash(quote.text):
            raise LampeaeError(
                f"its text is {quote.text[:60]!r}, but offsets {shown} hold {found[:60]!r}; "
                "was the document changed after it was annotated?"
            )
        return sorted(parts)

    def _holds(self, quote: Quote) -> bool:
        try:
            return bool(self.parts(quote))
        except LampeaeError:
            return False

    def _index(self, offset: int) -> int:
        offset = max(offset - self.skipped, 0) if offset >= 0 else offset
        return offset - bisect_left(self.wide, offset)


def span_over(text: str, parts: Sequence[Span]) -> dict[str, Any]:
    """Return the span from the first of `parts` to the last, with its fragments if there are several.

    A double click selects the space after a word, so each part loses the white space at its edges.
    """
    kept = [(start, end) for start, end in (trimmed(text, *part) for part in parts) if start < end]
    if not kept:
        raise LampeaeError(f"offsets {parts[0][0]}:{parts[-1][1]} hold no text")
    span = make_span(text, kept[0][0], max(end for _, end in kept))
    return {**span, FRAGMENTS: [list(part) for part in kept]} if len(kept) > 1 else span


def trimmed(text: str, start: int, end: int) -> Span:
    """Return the offsets of a span without the white space at its edges."""
    return end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())


def spans(event: Event) -> list[dict[str, Any]]:
    """Return an event's trigger and arguments."""
    return [event["trigger"], *event.get("arguments", ())]


def is_event(argument: Mapping[str, Any], events: Sequence[Event]) -> bool:
    """Return whether an argument is the trigger of the event that it names."""
    position = argument.get(EVENT)
    known = type(position) is int and 0 <= position < len(events)
    return known and offsets(events[argument[EVENT]]["trigger"]) == offsets(argument)


def attributes_to_show(part: Mapping[str, Any]) -> dict[str, Any]:
    """Return the attributes of an event or argument. An event's also say its factuality, and if it is unlabelled."""
    shown = dict(part.get(ATTRIBUTES) or {})
    if "trigger" in part:
        shown |= {"factuality": part["factuality"]} if _has_factuality(part) else {}
        shown |= {UNLABELLED: True} if "arguments" not in part else {}
    return {name: value for name, value in shown.items() if value}


def take_fields_from_attributes(event: Event) -> None:
    """Undo `attributes_to_show`. An event is labelled once it has an argument."""
    attributes = event.get(ATTRIBUTES, {})
    for name, value in list(attributes.items()):
        # Other corpora have an attribute of this name with values of their own, which stays an attribute.
        if name.lower() == "factuality" and str(value).lower() in FACTUALITY:
            event["factuality"] = attributes.pop(name).lower()
    if attributes.pop(UNLABELLED, None) and not event["arguments"]:
        del event["arguments"]
    if not attributes:
        event.pop(ATTRIBUTES, None)


def showable(record: Record) -> Record:
    """Return a checked record, unless its fragments or attributes are not what the tools can show."""
    for index, event in enumerate(record.get("events", ())):
        for part in (event, *event.get("arguments", ())):
            given = part.get(ATTRIBUTES) or {}
            if not isinstance(given, Mapping) or not all(isinstance(v, bool | str | None) for v in given.values()):
                raise LampeaeError(f"event {index}: {ATTRIBUTES!r} must map names to true, false or a string")
        if not all(_fragments_fit(span) for span in spans(event) if span.get(FRAGMENTS)):
            raise LampeaeError(f"event {index}: {FRAGMENTS!r} must be [start, end] pairs that run from start to end")
    return record


def unshown(record: Record, shown: Collection[str] = ()) -> dict[str, Any]:
    """Return the fields of events and spans, such as scores, that a tool has no place for."""
    kept = {}
    for key, part in _parts(record):
        hidden = part.keys() - {*_SHOWN_BY_ALL, *shown, *(("factuality",) if _has_factuality(part) else ())}
        kept[key] = {name: value for name, value in part.items() if name in hidden}
    return {key: fields for key, fields in kept.items() if fields}


def restore(record: Record, kept: Mapping[str, Any]) -> Record:
    """Give the fields from `unshown` back to the events and spans whose label and offsets have not changed."""
    for key, part in _parts(record):
        for name, value in kept.get(key, {}).items():
            # Events move up when one is deleted.
            if name != EVENT or "role" not in part or is_event({**part, name: value}, record["events"]):
                part.setdefault(name, value)
    return record


def _parts(record: Record) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each event and span, under a key that outlasts changes to the others."""
    seen: Counter[str] = Counter()

    def key(label: str, span: dict[str, Any]) -> str:
        start, end = (span["start"] + edge for edge in trimmed(span["text"], 0, len(span["text"])))
        name = f"{label} {start}:{end}"
        seen[name] += 1
        return f"{name} #{seen[name]}"

    for event in record.get("events", ()):
        name = key(event["type"], event["trigger"])
        yield name, event
        yield f"{name} trigger", event["trigger"]
        for argument in event.get("arguments", ()):
            yield key(f"{name} {argument['role']}", argument), argument


def _has_factuality(part: Mapping[str, Any]) -> bool:
    """A field of this name with another value is the user's own, and is kept as other fields are."""
    return "trigger" in part and part.get("factuality") in FACTUALITY


def _fragments_fit(span: dict[str, Any]) -> bool:
    try:
        edges = [edge for start, end in span[FRAGMENTS] for edge in (start, end)]
    except TypeError, ValueError:
        return False
    whole = all(isinstance(edge, int) for edge in edges)
    return whole and (edges[0], edges[-1]) == offsets(span) and all(a <= b for a, b in pairwise(edges))


def _squash(text: str) -> str:
    """Editors and tools trim white space, and Label Studio quotes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())
