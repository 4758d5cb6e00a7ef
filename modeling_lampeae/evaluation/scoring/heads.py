"""The head word of a span, from spaCy's dependency parse."""

import logging
import re
from collections.abc import Collection, Hashable, Iterable
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any

from ...data.records import Record, words_of
from ...text.words import Span, covering

logger = logging.getLogger(__name__)

PARSER = "en_core_web_sm"
# Parsing takes much memory for each word. A record of up to this many is parsed whole, as published scorers do.
_WHOLE = 10_000
# A longer one is parsed only where a head is needed, in pieces of this many words with some context on each side.
_PIECE, _CONTEXT = 500, 100
_ENGLISH = re.compile(r"(en|eng|english)([-_].*)?", re.IGNORECASE)


def can_parse(records: Iterable[Record]) -> bool:
    """Whether there is a parser for `records`. If not, say why."""
    others = {record["language"] for record in records if not _ENGLISH.fullmatch(record.get("language", "en"))}
    if others:
        logger.warning("Head-C is left out: its parser is for English, and some records are in %r", min(others))
        return False
    if find_spec("spacy") is None or find_spec(PARSER) is None:
        logger.warning(
            "Head-C is left out: it needs spaCy. Install it with `pip install spacy && python -m spacy download %s`",
            PARSER,
        )
        return False
    return True


@cache
def _parser() -> Any:
    import spacy

    return spacy.load(PARSER, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner", "senter"])


class HeadFinder:
    """Finds heads in one record. The parser is slow to load and to run, so it runs only if a count depends on it."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._parses: dict[range, list[int]] = {}

    @cached_property
    def _words(self) -> list[Span]:
        return words_of(self._record)

    def _parents(self, piece: range) -> list[int]:
        """Return the parent of each word of `piece`. Both are counted from the start of the piece."""
        from spacy.tokens import Doc

        if piece not in self._parses:
            words = [self._record["text"][start:end] for start, end in self._words[piece.start : piece.stop]]
            self._parses[piece] = [token.head.i for token in _parser()(Doc(_parser().vocab, words=words))]
        return self._parses[piece]

    def position(self, span: Span) -> Span:
        """Return the head's offsets: start at the span's first word, and climb while the parent is inside the span."""
        inside = covering(self._words, *span)
        if len(inside) < 2:
            return self._words[inside.start] if inside else span
        head, piece = inside.start, range(len(self._words))
        if len(piece) > _WHOLE:
            start = head - head % _PIECE
            piece = piece[max(start - _CONTEXT, 0) : start + _PIECE + _CONTEXT]
        parents = self._parents(piece)
        while (parent := piece[parents[head - piece.start]]) != head and parent in inside:
            head = parent
        return self._words[head]

    def labels(self, spans: Collection[Span], as_text: bool) -> dict[Span, Hashable]:
        """Give each span a label that two of them share only if their heads have one position, or one text."""

        def label(word: Span) -> Hashable:
            return self._record["text"][word[0] : word[1]] if as_text else word

        if len(spans) > 1:
            words = [{label(self._words[i]) for i in covering(self._words, *span)} or {label(span)} for span in spans]
            # Spans that share no word cannot share a head.
            if sum(map(len, words)) > len(set().union(*words)):
                return {span: label(self.position(span)) for span in spans}
        return {span: span for span in spans}
