"""The span clean-up and the schema in examples/general."""

from pathlib import Path

import pytest
import yaml
from editing import covered, detokenise, join

from modeling_lampeae.data.schema import Schema

ROOT = Path(__file__).parents[1]


def span_of(text, phrase):
    return {"start": text.index(phrase), "end": text.index(phrase) + len(phrase)}


def record_of(text, trigger, argument):
    return {"text": text, "events": [{"trigger": span_of(text, trigger), "arguments": [span_of(text, argument)]}]}


def test_a_list_keeps_every_span_on_its_text(parser):
    import lists

    towns = ["Cork", "Oslo", "Rome", "Paris", "Lima", "Berlin", "Madrid", "Vienna", "Tokyo", "Lisbon", "Dublin"]
    records = [record_of(f"A shop in {town} closed today.", "closed", town) for town in towns]
    for event in (record["events"][0] for record in records):
        event["type"], event["arguments"][0]["role"] = "closure", "place"
    made, schema = lists.corpus([(records, {"closure": {"roles": {"place": None}}})])
    assert len(made) == len(schema) > 5
    for record in made:
        (event,) = record["events"]
        assert covered(record, event["trigger"]) == "closed"
        assert len(event["arguments"]) > 1 and {covered(record, a) for a in event["arguments"]} <= set(towns)


def test_a_role_is_renamed_after_the_kind_of_its_argument(parser):
    import kinds

    record = record_of("The dealer sold three trucks.", "sold", "three trucks")
    record["events"][0]["type"], record["events"][0]["arguments"][0]["role"] = "sale", "thing sold"
    made, schema = kinds.corpus([([record] * 20, {"sale": {"roles": {"thing sold": None}}})])
    events = [event for record in made for event in record["events"]]
    pairs = {(a["role"], covered(record, a)) for event in events for a in event["arguments"]}
    assert {("vehicle", "three trucks"), ("number of trucks", "three")} <= pairs
    assert all(a["role"] in schema[event["type"]]["roles"] for event in events for a in event["arguments"])


@pytest.fixture
def phrases(parser):
    import phrases

    return phrases


@pytest.mark.parametrize(
    ("text", "labelled", "expected"),
    [
        ("The mill was bought by a rival.", "by a rival.", ["a rival"]),
        ("The mill hired at least 40 weavers.", "at least 40 weavers", ["at least 40 weavers"]),
        ("The mill hired about 1,500 weavers.", "about 1,500 weavers", ["about 1,500 weavers"]),
        ("The mill closed after the flood.", "after the flood", ["after the flood"]),
        ("She sold apples, pears and nuts.", "apples, pears and nuts", ["apples", "pears", "nuts"]),
        ("She works for Johnson & Johnson.", "for Johnson & Johnson", ["Johnson & Johnson"]),
        ("They cut oil and gas prices.", "oil and gas prices", ["oil and gas prices"]),
        ("Talks between farmers and buyers failed.", "between farmers and buyers", ["farmers and buyers"]),
        ("John Miller, 34, was hired.", "John Miller, 34,", ["John Miller"]),
        ("They thanked the baker, who had stayed late.", "the baker, who had stayed late", ["the baker"]),
        ("The bakery's closure was sudden.", "The bakery's", ["The bakery"]),
    ],
)
def test_an_argument_becomes_bare_phrases(phrases, text, labelled, expected):
    found = phrases.clean(phrases.parser()(text), span_of(text, labelled))
    assert [covered({"text": text}, span) for span in found] == expected


@pytest.mark.parametrize(
    ("text", "trigger", "head", "expected"),
    [
        ("The storm injured at least 1,200 people who were outside.", "injured", "people", "at least 1,200 people"),
        ("Police arrested the owner of the mill.", "arrested", "owner", "the owner of the mill"),
        ("Nurses helped the injured miners.", "injured", "miners", "miners"),
    ],
)
def test_a_head_widens_to_its_phrase_but_not_over_the_trigger(phrases, text, trigger, head, expected):
    [doc] = phrases.parse([{"text": text}])
    assert covered({"text": text}, phrases.widen(doc, span_of(text, head), span_of(text, trigger))) == expected


def test_spans_follow_the_text_when_it_is_detokenised_and_joined():
    text = "`` We did n't sell , '' said Ann 's co - owner -LRB- aged 40 -RRB- ."
    natural = detokenise(record_of(text, "said", "Ann 's co - owner"), hyphens=True)
    assert natural["text"] == "\"We didn't sell,\" said Ann's co-owner (aged 40)."
    passage = join([record_of("Prices rose.", "rose", "Prices"), natural], "\n")
    found = [covered(passage, span) for event in passage["events"] for span in (event["trigger"], *event["arguments"])]
    assert found == ["rose", "Prices", "said", "Ann's co-owner"]


def test_the_schema_keeps_the_roles_and_short_names_of_wikievents():
    entries = yaml.safe_load((ROOT / "examples/general/schema.yaml").read_text(encoding="utf-8"))
    names = yaml.safe_load((ROOT / "examples/general/wikievents_names.yaml").read_text(encoding="utf-8"))
    whole, old = (Schema.from_dict({name: list(entries[name]["roles"]) for name in part}) for part in (entries, names))
    assert len(old.types) == 49
    for name, (_, roles) in names.items():
        assert {*roles, "Time", "Place"} <= set(entries[name]["roles"])
        for short in (name.rsplit(".", 1)[0], name.split(".")[0]):
            assert whole.find(short) == old.find(short)
