"""Events of other corpora, with one argument grown into a list. The corpora have few lists of over two items."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

from editing import Corpus, Json, alone_in_role, covered, moved, overlap, spans
from kinds import kind_of
from naming import own_type
from phrases import parse, tokens
from spacy.tokens import Doc

RECORDS_PER_SOURCE, MOST_ITEMS = 2000, 8
_ENDINGS = (" and ", " and ", " and ", ", and ", " or ")


def _listable(event: Json, doc: Doc) -> Iterator[tuple[Json, str]]:
    """Yield each short noun phrase that is its role's only argument, with the kind of thing that it is."""
    for argument in event["arguments"]:
        span = tokens(doc, argument)
        root = span.root
        alone = alone_in_role(event, argument)
        apart = sum(overlap(other, argument) for other in spans(event)) == 1
        whole = len(span) == len(list(root.subtree)) <= 4 and not any(word.is_punct for word in span)
        kind = ["place"] if root.ent_type_ == "GPE" else kind_of(root)
        if alone and apart and whole and kind and root.dep_ in ("nsubj", "nsubjpass", "dobj", "pobj"):
            yield argument, kind[0]


def _with_list(text: str, event: Json, argument: Json, others: list[str], rng: random.Random) -> Json:
    """Return a record in which `others` follow the `argument`, in the same role."""
    end, added, items = argument["end"], "", []
    for joint, item in zip([*[", "] * (len(others) - 1), rng.choice(_ENDINGS)], others, strict=True):
        added += joint + item
        items.append({"role": argument["role"], "start": end + len(added) - len(item), "end": end + len(added)})
    shifted = moved(event, [offset + len(added) * (offset > end) for offset in range(len(text) + 1)])
    return {"text": text[:end] + added + text[end:], "events": [{**shifted, "arguments": shifted["arguments"] + items}]}


def corpus(sources: Iterable[Corpus]) -> Corpus:
    """Return a record for each event that could be given a list, with a type of its own."""
    rng, candidates, pools = random.Random("lists"), [], defaultdict(dict)
    for records, types in sources:
        drawn = rng.sample(records, min(len(records), RECORDS_PER_SOURCE))
        for record, doc in zip(drawn, parse(drawn), strict=True):
            for event in record["events"]:
                if found := list(_listable(event, doc)):
                    candidates.append((record, event, types[event["type"]], *rng.choice(found)))
                # A phrase that opens a sentence would bring its capital along.
                for argument, kind in found:
                    if not tokens(doc, argument)[0].is_sent_start:
                        pools[kind][covered(record, argument)] = None
    made, schema = [], {}
    for record, event, entry, argument, kind in candidates:
        pool = [item for item in pools[kind] if item not in record["text"]]
        if len(pool) >= MOST_ITEMS:
            name = own_type(event, schema)
            schema[name] = entry
            others = rng.sample(pool, rng.randint(1, MOST_ITEMS - 1))
            made.append(_with_list(record["text"], {**event, "type": name}, argument, others, rng))
    return made, schema
