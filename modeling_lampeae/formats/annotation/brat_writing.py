"""Records as the files of a brat collection."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from string import ascii_lowercase
from typing import Any

from ...data.records import FACTUALITY, Event, Record, offsets
from ...text.words import Span
from ..streams import BOM
from .brat_reading import BREAKS, NOTES, PLAIN_ENTITY, SCORES
from .standoff import ENTITY_TYPE, EVENT, FRAGMENTS, NO_EVENT, NOTE, attributes_to_show, is_event

# Fields of events and spans that brat has a place for, beside those that every tool has.
SHOWN = (FRAGMENTS, EVENT, ENTITY_TYPE, NOTE)
_MAX_NAME = 80
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


class Names:
    """Gives out names that brat and every file system can hold, and that differ in more than case.

    Attributes:
        originals: the name that each one stands for.
    """

    def __init__(self, kind: str, *reserved: str, last_digit: bool = True) -> None:
        self.originals: dict[str, str] = {}
        self._kind, self._last_digit = kind, last_digit
        self._taken = {name.lower() for name in reserved}
        self._endings: dict[str, Iterator[str]] = defaultdict(_endings)
        self._given: dict[tuple[str, str], str] = {}

    def new(self, original: str) -> str:
        """Return a name like `original` that has not been given before."""
        plain = "".join(c for c in unicodedata.normalize("NFKD", original) if not unicodedata.combining(c))
        # visual.conf lists types and roles together, so a name that loses its letters is prefixed with its kind.
        plain = plain if plain.isascii() else f"{self._kind}_{plain}"
        base = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")[:_MAX_NAME] or self._kind
        if _DEVICE.fullmatch(base) or (base[-1].isdigit() and not self._last_digit):
            base += "_"
        name = next(base + end for end in self._endings[base.lower()] if (base + end).lower() not in self._taken)
        self._taken.add(name.lower())
        self.originals[name] = original
        return name

    def of(self, original: str, group: str = "") -> str:
        """Return the one name for `original` in `group`."""
        if (group, original) not in self._given:
            self._given[group, original] = self.new(original)
        return self._given[group, original]


class Collection:
    """Writes each record's files, and then the settings that they need between them."""

    def __init__(self) -> None:
        # brat reads digits at the end of a role as a count of its repeats.
        self.names = {
            "types": Names("type", PLAIN_ENTITY, NO_EVENT),
            "roles": Names("role", last_digit=False),
            "attributes": Names("attribute"),
            "values": Names("value"),
        }
        self.entities = {PLAIN_ENTITY, NO_EVENT}
        self.roles: dict[str, set[str]] = {}
        self.values: dict[str, set[str]] = {}

    def files(self, record: Record) -> tuple[str, str]:
        """Return the content of a record's .txt and .ann."""
        # A reader takes one byte-order mark off, and brat counts it.
        lead = BOM if record["text"].startswith(BOM) else ""
        return lead + record["text"], _text(_Annotations(self, record, len(lead)).lines)

    def renamed(self) -> dict[str, dict[str, str]]:
        """Return, for each kind of name, those that had to change and what they stand for."""
        return {kind: {k: v for k, v in names.originals.items() if k != v} for kind, names in self.names.items()}

    def annotation_conf(self) -> str:
        """Return what brat lets people mark: all that the records have, with any role repeated and any overlap."""
        events = [f"{name}\t" + ", ".join(f"{r}*:<ANY>" for r in sorted(roles)) for name, roles in self.roles.items()]
        attributes = [
            f"{name}\tArg:<EVENT>|<ENTITY>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for name, values in self.values.items()
        ]
        sections = {
            "entities": self.entities,
            "relations": ["<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"],
            "events": map(str.strip, events),
            "attributes": attributes,
        }
        return "\n".join(_text([f"[{name}]", *sorted(lines)]) for name, lines in sections.items())

    def visual_conf(self) -> str:
        """Return the labels that brat shows: each name as the records spell it."""
        labels = {name: label for names in self.renamed().values() for name, label in names.items()}
        lines = [f"{name} | {_one_line(label.replace('|', '/'))}" for name, label in sorted(labels.items())]
        return _text(["[labels]", *lines, "", "[drawing]"])


class _Annotations:
    """The lines of one record's .ann, whose offsets are `shift` more than the record's."""

    def __init__(self, collection: Collection, record: Record, shift: int) -> None:
        self.lines: list[str] = []
        self._collection, self._names = collection, collection.names
        self._text, self._events, self._shift = record["text"], record.get("events", []), shift
        self._counts: Counter[str] = Counter()
        self._spans: dict[str, str] = {}
        for event in self._events:
            self._event(event)
        if "events" in record and not self._events:
            word = re.search(r"\S{1,20}", self._text)
            start, end = word.span() if word else (0, 0)
            self._span(NO_EVENT, {"start": start, "end": end}, {})

    def _add(self, kind: str, content: str) -> str:
        self._counts[kind] += 1
        self.lines.append(f"{kind}{self._counts[kind]}\t{content}")
        return f"{kind}{self._counts[kind]}"

    def _event(self, event: Event) -> None:
        label = self._names["types"].of(event["type"])
        pairs = [f"{label}:{self._span(label, event['trigger'], {})}"]
        repeats: Counter[str] = Counter()
        for argument in event.get("arguments", ()):
            role = self._names["roles"].of(argument["role"])
            repeats[role] += 1
            pairs.append(f"{role}{repeats[role] if repeats[role] > 1 else ''}:{self._argument(argument)}")
        self._collection.roles.setdefault(label, set()).update(repeats)
        key = self._add("E", " ".join(pairs))
        self._mark(key, event)
        if event.get("factuality") in FACTUALITY:
            # Offer every value, so that a wrong one can be corrected.
            name = self._names["attributes"].of("factuality", "choice")
            self._collection.values[name].update(map(self._names["values"].of, FACTUALITY))
        scored = [("trigger", event["trigger"]), *((a["role"], a) for a in event.get("arguments", ()))]
        scores = [f"{name} {s['score']:.2f}" for name, s in scored if isinstance(s.get("score"), float | int)]
        if scores:
            self._add("#", f"{SCORES} {key}\t{_one_line(', '.join(scores))}")

    def _argument(self, argument: dict[str, Any]) -> str:
        if is_event(argument, self._events):
            return f"E{argument[EVENT] + 1}"
        given = argument.get(ENTITY_TYPE)
        label = self._names["types"].of(str(given), "entity") if given else PLAIN_ENTITY
        self._collection.entities.add(label)
        return self._span(label, argument, argument)

    def _span(self, label: str, span: dict[str, Any], marked: dict[str, Any]) -> str:
        parts = [cut for start, end in span.get(FRAGMENTS) or [offsets(span)] for cut in self._cut(start, end)]
        places = ";".join(f"{start + self._shift} {end + self._shift}" for start, end in parts)
        same = repr((label, places, attributes_to_show(marked), marked.get(NOTE)))
        if same not in self._spans:
            quoted = " ".join(self._text[start:end] for start, end in parts)
            self._spans[same] = self._add("T", f"{label} {places}\t{quoted}")
            self._mark(self._spans[same], marked)
        return self._spans[same]

    def _cut(self, start: int, end: int) -> Iterator[Span]:
        edges = [start, *(edge for match in BREAKS.finditer(self._text, start, end) for edge in match.span()), end]
        return zip(edges[::2], edges[1::2], strict=True)

    def _mark(self, key: str, part: dict[str, Any]) -> None:
        for name, value in attributes_to_show(part).items():
            # In brat an attribute is either a flag or a choice of values, never both.
            name = self._names["attributes"].of(name, "flag" if value is True else "choice")
            values = [] if value is True else [self._names["values"].of(value)]
            self._collection.values.setdefault(name, set()).update(values)
            self._add("A", " ".join([name, key, *values]))
        if part.get(NOTE):
            self._add("#", f"{NOTES} {key}\t{_one_line(str(part[NOTE]))}")


def _endings() -> Iterator[str]:
    """Yield "", "-a", "-b" and so on: letters, since a role must not end in a digit."""
    yield ""
    for length in range(1, _MAX_NAME):
        yield from ("-" + "".join(letters) for letters in product(ascii_lowercase, repeat=length))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _text(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)
