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
    """Finds heads in one record. The parser is slow to load and to run, so that waits until a count depends on it."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @cached_property
    def _words(self) -> list[Span]:
        return words_of(self._record)

    @cached_property
    def _parents(self) -> list[int]:
        from spacy.tokens import Doc

        document = Doc(_parser().vocab, words=[self._record["text"][start:end] for start, end in self._words])
        return [token.head.i for token in _parser()(document)]

    def position(self, span: Span) -> Span:
        """Return the head's offsets: start at the span's first word, and climb while the parent is inside the span."""
        inside = covering(self._words, *span)
        if not inside:
            return span
        head = inside.start
        while len(inside) > 1 and self._parents[head] != head and self._parents[head] in inside:
            head = self._parents[head]
        return self._words[head]

    def labels(self, spans: Collection[Span], as_text: bool) -> dict[Span, Hashable]:
        """Give each span a label that two of them share just if their heads have one position, or one text."""

        def label(word: Span) -> Hashable:
            return self._record["text"][word[0] : word[1]] if as_text else word

        if len(spans) > 1:
            words = [{label(self._words[i]) for i in covering(self._words, *span)} or {label(span)} for span in spans]
            # Spans that share no word cannot share a head.
            if sum(map(len, words)) > len(set().union(*words)):
                return {span: label(self.position(span)) for span in spans}
        return {span: span for span in spans}
