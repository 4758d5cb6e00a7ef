"""Turn annotated spans into the phrases that a user expects, with spaCy's parser."""

import itertools
import re
from functools import cache

import spacy
from editing import Json
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

NOMINAL = {"NOUN", "PROPN", "PRON"}
DATES = {"DATE", "TIME"}
_QUANTIFIER = re.compile(
    r"at (least|most)\b|as (many|much|few|little|high|low) as\b"
    r"|(about|around|over|under|up to|close to|between) ([$£€\d]|half|a (dozen|hundred|thousand|million|third)"
    r"|(one|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty)\b)",
    re.IGNORECASE,
)
_TWO_WORD_PREPOSITION = re.compile(r"(because of|due to|according to|thanks to|out of) ", re.IGNORECASE)
# Without these, a phrase would say something else: "after the vote" is not "the vote".
_RELATIVE = {"after", "before", "since", "until", "without", "despite"}
_PAIRS = ("()", "[]", "“”", "‘’", '""')
_MODIFIERS = {"det", "predet", "nummod", "quantmod", "amod", "compound", "nmod", "poss", "advmod"}


@cache
def parser() -> Language:
    return spacy.load("en_core_web_sm")


def parse(records: list[Json]) -> list[Doc]:
    return list(parser().pipe((record["text"] for record in records), batch_size=32))


def tokens(doc: Doc, span: Json) -> Span:
    """Return the tokens that a span of characters touches."""
    found = doc.char_span(span["start"], span["end"], alignment_mode="expand")
    return doc[:1] if found is None or not len(found) else found


def _is_loose(token: Token, span: Span) -> bool:
    """Tell whether a token at the edge of `span` is no part of the phrase."""
    inner = span.text[1:-1]
    if any(token.text in pair and pair.replace(token.text, "", 1) in inner for pair in _PAIRS):
        return False
    if token.is_punct or token.text in ("``", "-LRB-", "-RRB-"):
        return token.text not in "%#@"
    return token.is_space or token.tag_ == "POS" or token.dep_ in ("cc", "preconj")


def _trim(span: Span) -> Span:
    while len(span) > 1 and _is_loose(span[-1], span):
        span = span[:-1]
    while len(span) > 1 and _is_loose(span[0], span):
        span = span[1:]
    return span


def _without_preposition(span: Span) -> Span:
    while len(span) > 1 and not _QUANTIFIER.match(span.text):
        first = span[0]
        if len(span) > 2 and _TWO_WORD_PREPOSITION.match(span.text):
            span = _trim(span[2:])
        elif (
            first.pos_ != "ADP"
            or first.dep_ == "mark"
            or span[1].text == "-"
            or (first.lower_ in _RELATIVE and span[-1].ent_type_ not in DATES)
        ):
            break
        else:
            span = _trim(span[1:])
    return span


def _items(span: Span) -> list[Span]:
    """Split a list of noun phrases into its items."""
    root = span.root
    others = sorted((token for token in root.conjuncts if root.i < token.i < span.end), key=lambda token: token.i)
    if not others or any(token.pos_ not in NOMINAL for token in [root, *others]):
        return [span]
    starts = [span.start, *(token.left_edge.i for token in others), span.end]
    joins = [token for token in span if token.dep_ == "cc"]
    in_name = any(token.ent_iob_ == "I" for token in joins)
    last = {child.dep_ for child in others[-1].lefts}
    is_bare = root.tag_ == "NN" or (root.tag_ == "NNP" and span[0].lower_ == "the" and root.i == span.start + 1)
    shares_head = is_bare and "compound" in last and not last & {"det", "poss", "nummod"}
    if not joins or in_name or shares_head or starts != sorted(set(starts)):
        return [span]
    return [_trim(span.doc[start:end]) for start, end in itertools.pairwise(starts)]


def _without_aside(span: Span) -> Span:
    """Cut an appositive or relative clause that follows a comma."""
    root = span.root
    if root.pos_ not in NOMINAL or root.ent_type_ in DATES:
        return span
    for comma in span.doc[root.i + 1 : span.end - 1]:
        if comma.text == "," and comma.ent_iob_ != "I":
            rest = span.doc[comma.i + 1 : span.end]
            is_address = comma.nbor(-1).ent_type_ in ("GPE", "FAC", "LOC") and rest[0].ent_type_ == "GPE"
            is_aside = rest.root.dep_ in ("appos", "relcl", "acl") or rest[0].tag_[0] == "W" or rest.text.isdigit()
            if (is_aside or rest[0].lower_ == "including") and not is_address:
                return _trim(span.doc[span.start : comma.i])
    return span


def clean(doc: Doc, argument: Json) -> list[Json]:
    """Return an argument as bare phrases, one for each item if it is a list."""
    whole = doc.char_span(argument["start"], argument["end"])
    if whole is None:
        return [argument]
    span = _without_preposition(_trim(whole))
    if span.text in ("to", "of", "for", "with", "at", "from", "by"):
        return []
    items = [span] if whole[0].lower_ == "between" else _items(span)
    return [{**argument, "start": item.start_char, "end": item.end_char} for item in map(_without_aside, items)]


def cleaned(records: list[Json]) -> list[Json]:
    """Return `records` with every argument cleaned."""

    def event_of(doc: Doc, event: Json) -> Json:
        return {**event, "arguments": [phrase for argument in event["arguments"] for phrase in clean(doc, argument)]}

    return [
        {**r, "events": [event_of(doc, e) for e in r["events"]]}
        for r, doc in zip(records, parse(records), strict=False)
    ]


def widen(doc: Doc, argument: Json, trigger: Json) -> Json:
    """Widen a head word to its noun phrase, which never takes in the trigger."""
    head, marked = tokens(doc, argument), tokens(doc, trigger)
    root, start, end = head.root, head.start, head.end
    if root.pos_ not in ("NOUN", "PROPN", "NUM") or root.dep_ in _MODIFIERS:
        return argument

    def is_free(first: int, last: int) -> bool:
        has_comma = any(token.text == "," for token in doc[first:last])
        return (last <= marked.start or marked.end <= first) and last - first <= 8 and not has_comma

    for child in reversed(list(root.lefts)):
        if child.left_edge.i < start and not child.is_punct:
            if child.dep_ not in _MODIFIERS or not is_free(child.left_edge.i, start):
                break
            start = child.left_edge.i
    count = root.head.head
    if root.head.lower_ == "of" and root.head.i == start - 1 == count.i + 1 and count.ent_type_ == "CARDINAL":
        start = count.left_edge.i if is_free(count.left_edge.i, start) else start
    if end < len(doc) and doc[end].lower_ == "of" and doc[end].head == root:
        last = max((child.i + 1 for child in doc[end].rights if child.dep_ == "pobj"), default=end)
        end = last if is_free(end, last) else end
    span = _trim(doc[start:end])
    return {**argument, "start": min(span.start_char, argument["start"]), "end": max(span.end_char, argument["end"])}
