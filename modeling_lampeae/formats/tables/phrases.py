"""Finding in a text the phrases that a person has typed in a cell."""

import re
from collections.abc import Sequence
from functools import cached_property

from ...data.errors import LampeaeError
from ...text.words import Span, has_clitics, occurrences, word_boundaries

SEPARATORS = (";", "|", "\n")
_DASHES = ("-", "--", "\u2013", "\u2014")
_NOTHING = ("n/a", "na", "none", "null")
_QUOTES = {mark: f"[{marks}]" for marks in ("'\u2018\u2019", '"\u201c\u201d') for mark in marks}
_SHOWN = 20


class Phrases:
    """The phrases of one text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, list[Span]] = {}

    def is_blank(self, cell: str) -> bool:
        """Whether a cell is empty, or is a way of writing that there is nothing."""
        cell = cell.strip()
        return not cell or cell in _DASHES or (cell.lower() in _NOTHING and not self.places(cell))

    def holds(self, cell: str) -> bool:
        """Whether the text has any of a cell's phrases."""
        return not self.is_blank(cell) and any(map(self.places, self._split(cell)))

    def spans(self, cell: str, starts: Sequence[int], column: str) -> list[Span]:
        """Return where each of a cell's phrases stands.

        Args:
            starts: where the phrases are said to start. They go stale when a cell is corrected, so any that do not fit
                are ignored.
            column: the name of the column that gives `starts`, for messages.
        """
        for parts in ([cell], *(cell.split(separator) for separator in SEPARATORS)):
            phrases = [part.strip() for part in parts]
            complete = len(phrases) == len(starts) and all(phrases)
            if complete and all(map(self.text.startswith, phrases, starts, strict=True)):
                return [(start, start + len(phrase)) for phrase, start in zip(phrases, starts, strict=True)]
        return [] if self.is_blank(cell) else [self._span(phrase, starts, column) for phrase in self._split(cell)]

    def places(self, phrase: str) -> list[Span]:
        """Return where `phrase` stands as whole words: as it is written, or else in any case, spacing and quotes."""
        if len("".join(phrase.split())) > len(self.text):
            return []
        if phrase not in self._found:
            loose = r"\s+".join("".join(_QUOTES.get(c) or re.escape(c) for c in word) for word in phrase.split())
            self._found[phrase] = [span for span in occurrences(self.text, phrase) if self._is_whole(*span)] or [
                match.span() for match in re.finditer(f"(?i){loose}", self.text) if self._is_whole(*match.span())
            ]
        return self._found[phrase]

    def _split(self, cell: str) -> list[str]:
        parts = [cell] if self.places(cell.strip()) else re.split("|".join(map(re.escape, SEPARATORS)), cell)
        return [part.strip() for part in parts if part.strip()]

    def _span(self, phrase: str, starts: Sequence[int], column: str) -> Span:
        places = self.places(phrase)
        if not places:
            raise LampeaeError(
                f"{phrase[:60]!r} is not in the text as whole words; copy it from the text, and put a semicolon "
                "between two phrases"
            )
        chosen = places if len(places) == 1 else [place for place in places if place[0] in starts]
        if len(chosen) != 1:
            listed = ", ".join(str(start) for start, _ in places[:_SHOWN]) + (", ..." if len(places) > _SHOWN else "")
            raise LampeaeError(
                f"{phrase[:60]!r} occurs {len(places)} times, at {listed}; "
                f"put the right one in a column named {column!r}"
            )
        return chosen[0]

    def _is_whole(self, start: int, end: int) -> bool:
        starts, ends = self._boundaries
        # In a script that attaches particles, an argument may be a part of a word.
        return start < end and ((start in starts and end in ends) or has_clitics(self.text[start]))

    @cached_property
    def _boundaries(self) -> tuple[set[int], set[int]]:
        return word_boundaries(self.text)
