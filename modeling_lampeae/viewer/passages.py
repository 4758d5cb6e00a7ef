"""Cuts a long text into passages, each of which fits on a screen with its events."""

from collections.abc import Iterable

import regex

from .marks import Mark

# In characters. A passage ends within _LEEWAY of the earliest place where it may.
_SHORTEST, _LEEWAY = 300, 600
# A passage grows up to this length to keep an event's spans together.
_LONGEST = 10_000
# Places to cut, best first: after a line, a sentence (but not an initial), a word, or any whole character.
_SENTENCE_END = r"(?<!\b\p{Lu} ?)\p{STerm}[\p{Pe}\p{Pf}\"']*\s+|[。\uff01\uff1f]\p{Pe}*"
_CUTS = [regex.compile(cut) for cut in (r"\n\s*", _SENTENCE_END, r"\s+", r"\X")]


def passage_ends(text: str, events: Iterable[Mark] = ()) -> list[int]:
    """Return where each passage ends. None ends between the spans of an event, unless it would grow too long."""
    inside = bytearray(len(text) + 1)
    for event in events:
        spans = [mark for mark in (event, *event["arguments"]) if "start" in mark]
        first, last = min(mark["start"] for mark in spans), max(mark["end"] for mark in spans)
        if last - first <= _LONGEST:
            inside[first + 1 : last] = b"\1" * (last - first - 1)

    ends: list[int] = []
    start = 0
    while True:
        outside = inside.find(0, start + _SHORTEST, start + _LONGEST)
        earliest = max(start + _SHORTEST, outside)
        if earliest + _LEEWAY >= len(text):
            return [*ends, len(text)]
        cuts = (found.end() for cut in _CUTS for found in cut.finditer(text, earliest, earliest + _LEEWAY))
        start = next((end for end in cuts if outside < 0 or not inside[end]), earliest)
        ends.append(start)
