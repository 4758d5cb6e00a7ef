"""The lines of one document's `.ann` file, or of its `.a1` and `.a2`, as events."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ...data.errors import LampeaeError, at
from ...data.records import Event, Record
from ...text.words import Span
from ..streams import BOM
from .standoff import (
    ATTRIBUTES,
    ENTITY_TYPE,
    EVENT,
    NO_EVENT,
    NOTE,
    Counting,
    Quote,
    span_over,
    take_fields_from_attributes,
)

# brat ends a line of a .ann file at any of these, so it cuts a span in two at them.
BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
# The entity type of an argument that has none.
PLAIN_ENTITY = "Argument"
# The kinds of comment that people write, and that show a model's scores.
NOTES, SCORES = "AnnotatorNotes", "Scores"

# What follows each kind of id, and an example for messages.
_ATTRIBUTE = r"(\S+)\s+(\S+)(?:\s+(.+))?", "Negation E1"
_LINES = {
    "T": (r"(\S+)\s+([0-9]{1,9} +[0-9]{1,9}(?: *; *[0-9]{1,9} +[0-9]{1,9})*)(?:\s(.*))?", "Hire 11 16 hired"),
    "E": (r"(\S+):(\S+)((?:\s+\S+:[^\s:]+)*)", "Hire:T1 Employer:T2"),
    "A": _ATTRIBUTE,
    "M": _ATTRIBUTE,
    "#": (r"(\S+)\s+(\S+)(?:\s(.*))?", f"{NOTES} T1 a note"),
}
_LEFT_OUT = {"R": "relations", "*": "relations", "N": "normalisations"}
_LINE = re.compile(r"([TEAMRN][A-Za-z]*[0-9]\S*|#[A-Za-z]*[0-9]\S*|\*)\s+(.*)")

# A file and the number of a line in it.
Place = tuple[str, int]


def lines(content: str) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank."""
    # In a text with CRLF line ends, brat quotes the CR of a span that runs over a line end.
    ends = r"\r*\n|\r(?=[A-Z#*]\w*\t)" if "\n" in content else r"\r"
    for number, line in enumerate(re.split(ends, content), 1):
        if line := line.lstrip(BOM).strip():
            yield number, line


class Document:
    """A text and its annotations.

    Args:
        annotations: the content of each file of annotations, by its name.
        event_types: the labels that annotation.conf declares as events.
        name: gives the name in a record for a kind ("types", "roles", "attributes", "values") and a name in brat.

    Attributes:
        faults: each broken line's place and error. What does not depend on such a line is kept.
        left_out: counts of the annotations that are no part of an event.
    """

    def __init__(
        self, text: str, annotations: Mapping[str, str], event_types: Collection[str], name: Callable[[str, str], str]
    ) -> None:
        self.faults: list[tuple[Place, LampeaeError]] = []
        self.left_out: Counter[str] = Counter()
        self._name, self._event_types = name, event_types
        self._places: dict[str, Place] = {}
        self._lines: dict[str, dict[str, tuple[str, ...]]] = {kind: {} for kind in _LINES}
        for file, content in annotations.items():
            for number, line in lines(content):
                with self._noting((file, number)):
                    self._parse((file, number), line)
        self._spans: dict[str, dict[str, Any]] = {}
        self.record: Record = {"text": self._read_spans(text)}
        self._marks = self._read_marks()
        events = self._read_events()
        suffixes = {file.rpartition(".")[2].lower() for file in annotations}
        # brat needs an empty .ann to open a text that nobody has seen. BioNLP gives such a text an .a1.
        seen = "a2" in suffixes or ("ann" in suffixes and self._spans)
        # A broken line may have been an event.
        if events or (seen and not self.faults):
            self.record["events"] = events
        self.faults.sort(key=lambda fault: fault[0])

    @contextmanager
    def _noting(self, place: Place) -> Iterator[None]:
        try:
            yield
        except LampeaeError as error:
            self.faults.append((place, error))

    def _parse(self, place: Place, line: str) -> None:
        match = _LINE.fullmatch(line)
        if match is None:
            raise LampeaeError(f"{line[:60]!r} is not an annotation: those start with an id such as T1 or E1")
        key, rest = match.groups()
        if key[0] in _LEFT_OUT:
            self.left_out[_LEFT_OUT[key[0]]] += 1
            return
        if self._places.setdefault(key, place) != place:
            raise LampeaeError(f"the id {key} is repeated; it is first used on line {self._places[key][1]}")
        pattern, example = _LINES[key[0]]
        if (fields := re.fullmatch(pattern, rest)) is None:
            raise LampeaeError(f"{key}: expected something like {example!r}, not {rest[:60]!r}")
        self._lines[key[0]][key] = fields.groups("")

    def _read_spans(self, text: str) -> str:
        """Find each span, and return the text that the offsets count."""
        quotes = {
            key: Quote([(int(start), int(end)) for start, end in map(str.split, parts.split(";"))], quoted)
            for key, (_, parts, quoted) in self._lines["T"].items()
        }
        counting = Counting.fitting(text.removeprefix(BOM), quotes.values(), text.startswith(BOM))
        for key, quote in quotes.items():
            with self._noting(self._places[key]), at(key):
                parts = _rejoin(counting.text, counting.parts(quote))
                # This mark is empty in a blank text.
                self._spans[key] = {} if self._lines["T"][key][0] == NO_EVENT else span_over(counting.text, parts)
        return counting.text

    def _read_marks(self) -> dict[str, dict[str, Any]]:
        """Return the attributes and note of each span and event that has any."""
        marks: dict[str, dict[str, Any]] = {}
        for key, (name, target, value) in {**self._lines["A"], **self._lines["M"], **self._lines["#"]}.items():
            if key[0] == "#" and (name != NOTES or target[0] not in "TE"):
                self.left_out["comments"] += name != SCORES
                continue
            with self._noting(self._places[key]):
                if target not in self._places and target[0] not in _LEFT_OUT:
                    raise LampeaeError(f"{key}: {self._lacks(target)}")
                fields = marks.setdefault(target, {})
                if key[0] == "#":
                    fields[NOTE] = f"{fields.get(NOTE, '')} {value}".strip()
                else:
                    attributes = fields.setdefault(ATTRIBUTES, {})
                    attributes[self._name("attributes", name)] = self._name("values", value) if value else True
        return marks

    def _read_events(self) -> list[Event]:
        events: dict[str, Event] = {}
        used = set()
        for key, (label, trigger, _) in self._lines["E"].items():
            with self._noting(self._places[key]):
                used.add(trigger)
                if not self._spans.get(trigger):
                    raise LampeaeError(f"{key} is left out: its trigger {self._lacks(trigger)}")
                events[key] = {"type": self._name("types", label), "trigger": dict(self._spans[trigger])}
                events[key] |= {"arguments": [], **self._marks_on(trigger, key)}
        positions = {key: position for position, key in enumerate(events)}
        for key, event in events.items():
            for role, _, target in (pair.rpartition(":") for pair in self._lines["E"][key][2].split()):
                with self._noting(self._places[key]):
                    if target in events:
                        span = {**events[target]["trigger"], EVENT: positions[target]}
                    elif self._spans.get(target):
                        label = self._lines["T"][target][0]
                        typed = {} if label == PLAIN_ENTITY else {ENTITY_TYPE: self._name("types", label)}
                        span = {**self._spans[target], **typed, **self._marks_on(target)}
                    else:
                        raise LampeaeError(f"{key} is kept without its {role}: {self._lacks(target)}")
                    used.add(target)
                    event["arguments"].append({"role": self._name("roles", role), **span})
            take_fields_from_attributes(event)
        for key in (key for key, span in self._spans.items() if span and key not in used):
            if (label := self._lines["T"][key][0]) in self._event_types:
                error = LampeaeError(f"{key} is a trigger of {label}, but no line such as `E1 {label}:{key}` uses it")
                self.faults.append((self._places[key], error))
            else:
                self.left_out["spans"] += 1
        return list(events.values())

    def _marks_on(self, *keys: str) -> dict[str, Any]:
        found = [self._marks.get(key, {}) for key in keys]
        attributes = {name: value for marks in found for name, value in marks.get(ATTRIBUTES, {}).items()}
        note = " ".join(marks[NOTE] for marks in found if NOTE in marks)
        return {name: value for name, value in ((ATTRIBUTES, attributes), (NOTE, note)) if value}

    def _lacks(self, key: str) -> str:
        return f"{key}, on line {self._places[key][1]}, is broken" if key in self._places else f"{key} is not defined"


def _rejoin(text: str, parts: list[Span]) -> list[Span]:
    """Undo the cuts that brat makes where a span runs over the end of a line."""
    joined = parts[:1]
    for start, end in parts[1:]:
        first, last = joined[-1]
        gap = text[last:start]
        if start < last or (gap.isspace() and BREAKS.search(gap)):
            joined[-1] = (first, max(end, last))
        else:
            joined.append((start, end))
    return joined
