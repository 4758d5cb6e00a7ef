"""A text whose events count tokens: what the corpus formats have in common."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from ...data.errors import LampeaeError
from ...data.records import Record, as_offset, check_gold, make_span, offsets
from ...text.words import Span, covering, split_words


class Mention(NamedTuple):
    """A trigger with its type, or an argument with its role. The end is exclusive."""

    start: int
    end: int
    label: str


@dataclass
class Tokenised:
    """One line of a corpus.

    Attributes:
        events: each trigger with its arguments. None if the line is unlabelled.
        fields: the record's `id`, `doc_id` and `language`, where known.
        text: the text as it was written, where known.
    """

    tokens: list[str]
    events: list[tuple[Mention, list[Mention]]] | None
    fields: dict[str, Any] = field(default_factory=dict)
    text: str | None = None

    def to_record(self, original_text: bool = False) -> Record:
        """Return the record, whose text is the tokens joined by spaces, or else the original."""
        if not isinstance(self.tokens, list):
            raise LampeaeError("its tokens must be a list")
        if original_text:
            text, words = self._aligned()
        else:
            text = " ".join(self.tokens)
            ends = accumulate(len(token) + 1 for token in self.tokens)
            words = [[end - 1 - len(token), end - 1] for token, end in zip(self.tokens, ends, strict=True)]

        def span(mention: Mention) -> dict[str, Any]:
            start, end = as_offset(mention.start, "start"), as_offset(mention.end, "end")
            if not 0 <= start < end <= len(words):
                raise LampeaeError(
                    f"{mention.label!r} at tokens {start} to {end - 1} is out of range for {len(words)} tokens"
                )
            return make_span(text, words[start][0], words[end - 1][1])

        record = {**self.fields, "text": text, "words": words}
        if self.events is not None:
            record["events"] = [
                {"type": t.label, "trigger": span(t), "arguments": [{"role": a.label, **span(a)} for a in arguments]}
                for t, arguments in self.events
            ]
        return record

    def _aligned(self) -> tuple[str, list[list[int]]]:
        if not isinstance(self.text, str):
            raise LampeaeError("the line does not hold the original text")
        words, position = [], 0
        for index, token in enumerate(self.tokens):
            start = self.text.find(token, position)
            if start < 0 or split_words(self.text[position:start]):
                raise LampeaeError(f"token {index}, {token!r}, is not next in the original text at offset {position}")
            position = start + len(token)
            words.append([start, position])
        return self.text, words

    @classmethod
    def from_record(cls, record: Record) -> Tokenised:
        """Tokenise a labelled record by its own words, cut further wherever a span starts or ends inside one."""
        text, events = record["text"], check_gold(record)["events"]
        spans = [offsets(span) for event in events for span in (event["trigger"], *event["arguments"])]
        cuts = sorted({edge for span in spans for edge in span})
        words: list[Span] = []
        for start, end in record.get("words") or split_words(text):
            words += pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])

        def mention(span: dict[str, Any], label: str) -> Mention:
            found = covering(words, *offsets(span))
            if not found:
                raise LampeaeError(f"{label!r} at {span['start']}:{span['end']} holds no word")
            return Mention(found.start, found.stop, label)

        return cls(
            [text[start:end] for start, end in words],
            [(mention(e["trigger"], e["type"]), [mention(a, a["role"]) for a in e["arguments"]]) for e in events],
            {name: record[name] for name in ("id", "doc_id", "language") if name in record},
            text,
        )
