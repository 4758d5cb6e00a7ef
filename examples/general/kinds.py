"""Events of other corpora, with roles named after the kind of thing that fills them.

Linguists name a role by what it does, as in "thing sold". Users as often name it by what it is, as in "vehicle" or
"number of cars", and list many roles that one sentence leaves empty.
"""

import random
from collections.abc import Iterable

from editing import Corpus, Json, alone_in_role, overlap
from naming import CIRCUMSTANCES, own_type, table
from phrases import DATES, parse, tokens
from spacy.tokens import Span, Token

from modeling_lampeae.data.schema import name_key

MOST_ROLES = 13
_NAMES = table("kind_names.yaml")
_KINDS = {noun: names.split(", ") for names, nouns in _NAMES["nouns"].items() for noun in nouns.split()}
_ALL_KINDS = [names.split(", ") for names in _NAMES["nouns"]]
_FORMS = ("{}",) * 16 + ("{} involved", "affected {}", "type of {}", "{} name")
_COUNTS = ("number of {}",) * 4 + ("{} count", "total {}", "how many {}")
_COUNTED = ("people", "items", "units", "participants", "cases", "members")
_ADVERBIAL = {name for names, _ in CIRCUMSTANCES.values() for name in names} | {"duration", "period"}


def kind_of(word: Token) -> list[str]:
    """Return the names of the kind of thing that a noun is, if it is known."""
    if word.ent_type_ in DATES:
        return []
    common = _KINDS.get(word.lemma_.lower(), [])
    is_sum = word.ent_type_ in ("MONEY", "PERCENT", "QUANTITY")
    return _NAMES["entities"].get(word.ent_type_, common) if is_sum or word.pos_ == "PROPN" else common


def _offsets(span: Span) -> Json:
    return {"start": span.start_char, "end": span.end_char}


class Renaming:
    """One event while its roles are renamed, split and added to."""

    def __init__(self, event: Json, roles: Iterable[str], text: Span, rng: random.Random) -> None:
        self.event, self.roles, self.text, self.rng = event, list(roles), text, rng
        self.arguments = [dict(argument) for argument in event["arguments"]]
        self.changes = 0
        for argument in list(self.arguments):
            if alone_in_role(event, argument) and argument["role"].lower() not in _ADVERBIAL:
                self._change(argument)
        self._add_empty_roles()

    def _change(self, argument: Json) -> None:
        span, chance = tokens(self.text.doc, argument), self.rng.random
        chunks = [chunk for chunk in span.noun_chunks if span.start <= chunk.start and chunk.end <= span.end]
        head = next((chunk for chunk in chunks if chunk.root == span.root), None)
        kind = self._only_kind(span.root)
        if kind and chance() < 0.75:
            self._rename(argument, self.rng.choice(_FORMS).format(self.rng.choice(kind)))
        elif span.root.pos_ == "NOUN" and span.root.is_alpha and not span.root.ent_type_ and chance() < 0.12:
            self._rename(argument, span.root.lemma_.lower())
        # "A fault in the engine" has two things that a schema may ask for.
        for chunk in chunks:
            inner = self._only_kind(chunk.root)
            if chunk != head and inner and chunk.root.dep_ in ("pobj", "dobj") and chance() < 0.7:
                added = self._add(self.rng.choice(inner), chunk)
                if added and head is not None and head.end <= chunk.start:
                    argument["end"] = min(argument["end"], head.end_char)
        for child in span.root.lefts if head is not None else ():
            modifier = self.text.doc[child.left_edge.i : child.i + 1]
            if child.dep_ == "nummod" and span.root.tag_ == "NNS" and not kind_of(child) and chance() < 0.8:
                if child.ent_type_ not in DATES:
                    self._add(self._count(span.root), modifier)
            elif child.dep_ in ("compound", "poss") and (inner := self._only_kind(child)) and chance() < 0.5:
                in_one_name = child.ent_iob_ != "O" and span.root.ent_iob_ == "I"
                if not in_one_name:
                    self._add(self.rng.choice(inner), modifier)

    def _only_kind(self, word: Token) -> list[str]:
        """Return a word's kind, unless another thing in the event's arguments is of that kind too."""
        kind = kind_of(word)
        spans = (tokens(word.doc, argument) for argument in self.event["arguments"])
        others = (other for span in spans for other in span if other != word and other.head != word)
        return [] if any(set(kind) & set(kind_of(other)) for other in others) else kind

    def _count(self, noun: Token) -> str:
        general = self.rng.choice(kind_of(noun) or [noun.lemma_.lower()])
        return self.rng.choice(_COUNTS).format(self.rng.choice([noun.lower_, general]))

    def _is_new(self, name: str) -> bool:
        return name_key(name) not in map(name_key, self.roles)

    def _rename(self, argument: Json, name: str) -> None:
        if self._is_new(name):
            self.roles[self.roles.index(argument["role"])] = argument["role"] = name
            self.changes += 1

    def _add(self, name: str, filler: Span) -> bool:
        fits = self._is_new(name) and not overlap(_offsets(filler), self.event["trigger"])
        if fits:
            self.roles.append(name)
            self.arguments.append({"role": name, **_offsets(filler)})
            self.changes += 1
        return fits

    def _add_empty_roles(self) -> None:
        """Add kinds of which the text has nothing, and a count where it has no number."""
        present = {name for word in self.text for name in (*kind_of(word), word.lemma_.lower())}
        absent = [kind for kind in self.rng.sample(_ALL_KINDS, 8) if present.isdisjoint(kind)]
        names = [self.rng.choice(_FORMS).format(self.rng.choice(kind)) for kind in absent]
        names = names[: self.rng.choice([0, 1, 1, 2, 3, 6])]
        if not any(word.ent_type_ in ("CARDINAL", "QUANTITY") for word in self.text) and self.rng.random() < 0.2:
            plurals = [word.lower_ for word in self.text if word.tag_ == "NNS" and word.is_alpha]
            names.append(self.rng.choice(_COUNTS).format(self.rng.choice(plurals or _COUNTED)))
        for name in names:
            if self._is_new(name) and len(self.roles) < MOST_ROLES:
                self.roles.append(name)


def corpus(sources: Iterable[Corpus]) -> Corpus:
    """Return the events of `sources` in which something could be renamed, each with a type of its own."""
    rng, found, schema = random.Random("kinds"), [], {}
    for records, types in sources:
        for record, doc in zip(records, parse(records), strict=True):
            events = []
            for event in record["events"]:
                entry = types[event["type"]]
                renamed = Renaming(event, entry["roles"], doc[:], rng)
                if renamed.changes:
                    name = own_type(event, schema)
                    schema[name] = {**entry, "roles": {role: entry["roles"].get(role) for role in renamed.roles}}
                    events.append({**event, "type": name, "arguments": renamed.arguments})
            if events:
                found.append({**record, "events": events})
    return found, schema
