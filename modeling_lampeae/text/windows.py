"""The passage around a trigger, and the one place where character, word and token offsets are converted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from .as_written import spell_as_written
from .words import Span, covering, has_clitics, spell, split_words

MARKER = " **"
# A model sees only the start of a freakishly long word. Spans still cover all of it.
MAX_WORD_CHARACTERS = 64
MAX_WORD_TOKENS = 16
_MAX_CACHED_WORDS = 100_000
# A private-use character, which joins with nothing.
_SHIELD = "\ue000"


class WordTokenizer:
    """Tokenises word by word and remembers the result. No word can become a special token."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._cache: dict[str, tuple[list[int], list[int]]] = {}
        # SentencePiece puts a space before every input. A word that has none goes behind a shield, which takes it.
        bare, spaced = (tokenizer.encode(word, add_special_tokens=False) for word in ("a", " a"))
        self._shield = _SHIELD if bare == spaced else ""

    @cached_property
    def separator(self) -> list[int]:
        """The ids that stand between the two parts of a pair, such as a question and its passage."""
        pair = self.tokenizer("a", "a", return_special_tokens_mask=True)
        inner = zip(pair["input_ids"][1:-1], pair["special_tokens_mask"][1:-1], strict=True)
        return [token for token, special in inner if special]

    @cached_property
    def line_break(self) -> list[int]:
        """The id of a line break. Where the vocabulary has none, the separator stands in."""
        return (self.tokenizer.encode("\n", add_special_tokens=False) or self.separator)[:1]

    def __call__(self, words: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        """Return each spelt word's token ids, and the character of the word at which each token starts."""
        if len(self._cache) > _MAX_CACHED_WORDS:
            self._cache = {}
        cache = self._cache
        new = list(set(words).difference(cache))
        if new:
            texts = [("" if word.startswith(" ") else self._shield) + word[:MAX_WORD_CHARACTERS] for word in new]
            encoded = self.tokenizer(
                texts, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
            )
            for word, ids, spans in zip(new, encoded["input_ids"], encoded["offset_mapping"], strict=True):
                spaced = word.startswith(" ")
                skipped = 0 if spaced or not self._shield else sum(end <= 1 for _, end in spans)
                kept = slice(skipped, skipped + MAX_WORD_TOKENS)
                starts = [max(start - (spaced or len(self._shield)), 0) for start, _ in spans[kept]]
                # A normaliser can erase a word; it still needs a position.
                cache[word] = (ids[kept], starts) if starts else ([self.tokenizer.unk_token_id or 0], [0])
        return [cache[word] for word in words]

    def ids(self, words: Sequence[str]) -> list[int]:
        """Return the token ids of the spelt `words`, end to end."""
        return [token for ids, _ in self(words) for token in ids]


@dataclass(frozen=True)
class Window:
    """The tokens around one trigger, between those that open and close the input.

    Attributes:
        units: the character offsets of each stretch that a span may start or end with.
        first: each unit's first position in `ids`.
        last: each unit's last position in `ids`.
        trigger: the positions of the markers around the trigger.
    """

    ids: list[int]
    units: list[Span]
    first: list[int]
    last: list[int]
    trigger: Span

    def to_tokens(self, start: int, end: int) -> Span:
        """Return the first and last position of the units that overlap the characters `start:end`."""
        found = covering(self.units, start, end)
        return self.first[found[0]], self.last[found[-1]]

    def tokens(self, first: int, last: int) -> list[int]:
        """Return the ids of the span from position `first` to position `last`, without any trigger marker."""
        units = range(bisect_left(self.first, first), bisect_right(self.last, last))
        return [token for unit in units for token in self.ids[self.first[unit] : self.last[unit] + 1]]

    def to_characters(self, first: int, last: int) -> Span:
        """Return the character offsets of the span from position `first` to position `last`."""
        return self.units[self.first.index(first)][0], self.units[self.last.index(last)][1]


class Passage:
    """A text cut into units: words, or subwords in scripts that attach clitics."""

    def __init__(self, text: str, tokenizer: WordTokenizer, as_written: bool = False) -> None:
        self.words = split_words(text)
        if as_written:
            self.spelt, line_starts = spell_as_written(text, self.words)
        else:
            self.spelt, line_starts = spell(text[start:end] for start, end in self.words), set()
        self.marker = tokenizer.ids([MARKER])
        self.units: list[Span] = []
        self.ids: list[list[int]] = []
        for (start, end), (ids, starts) in zip(self.words, tokenizer(self.spelt), strict=True):
            if len(ids) > 1 and has_clitics(text[start]):
                self._add_subwords(start, end, ids, starts)
            else:
                self.units.append((start, end))
                self.ids.append(ids)
        # The tokens that stand before a unit and are part of no span's edge.
        self._gaps = {self.find((start, start + 1)).start: tokenizer.line_break for start in line_starts}
        lengths = (len(ids) + len(self._gaps.get(unit, ())) for unit, ids in enumerate(self.ids))
        self._before = [0, *accumulate(lengths)]

    def _add_subwords(self, start: int, end: int, ids: list[int], starts: list[int]) -> None:
        # Tokens that are bytes of one character start at the same offset and stay together.
        cuts = [0, *(i for i in range(1, len(ids)) if starts[i - 1] < starts[i] < end - start)]
        edges = [start, *(start + starts[cut] for cut in cuts[1:]), end]
        self.units += pairwise(edges)
        self.ids += (ids[cut:following] for cut, following in pairwise([*cuts, len(ids)]))

    def find(self, span: Span) -> range:
        """Return the units that `span` touches, which widens a span that is off a boundary."""
        return covering(self.units, *span)

    def tokens(self, first: int, stop: int) -> int:
        """Count the tokens of the units from `first` up to `stop`."""
        return self._before[stop] - self._before[first]

    def reach(self, trigger: range, units: range) -> int:
        """Return how many tokens a window needs on each side of `trigger` to hold `units`."""
        return max(self.tokens(units.start, trigger.start), self.tokens(trigger.stop, units.stop), 0)

    def length(self, trigger: range, units: range) -> int:
        """Return how many positions `units` take in a window, with any trigger marker among them."""
        markers = sum(units.start < edge < units.stop for edge in (trigger.start, trigger.stop))
        return self.tokens(units.start, units.stop) + markers * len(self.marker)

    def window(self, trigger: range, width: int, opening: Sequence[int], closing: int, marked: bool = True) -> Window:
        """Return the `trigger` with up to `width` tokens on each side, between the given token ids."""
        ids, first, last = [*opening], [], []
        marker = self.marker if marked else []
        start, stop = trigger.start, trigger.stop
        while start > 0 and self.tokens(start - 1, trigger.start) <= width:
            start -= 1
        while stop < len(self.units) and self.tokens(trigger.stop, stop + 1) <= width:
            stop += 1
        for unit in range(start, stop):
            ids += self._gaps.get(unit, ())
            if unit == trigger.start:
                ids += marker
            first.append(len(ids))
            ids += self.ids[unit]
            last.append(len(ids) - 1)
            if unit == trigger[-1]:
                ids += marker
        markers = first[trigger.start - start] - 1, last[trigger[-1] - start] + 1
        return Window([*ids, closing], self.units[start:stop], first, last, markers)


def position_mask(length: int, positions: Iterable[int]) -> list[bool]:
    """Return a mask that is true at `positions`."""
    allowed = set(positions)
    return [position in allowed for position in range(length)]
