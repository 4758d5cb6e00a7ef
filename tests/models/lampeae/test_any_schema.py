"""The joint reader: text as it was written, a schema for each call, triggers of any type, and factuality."""

import json
import random

import pytest
import torch
import yaml
from support import DIE, RECORDS, SELL, awkward_text, from_jsonl, make_backbone, record, spans_of, write_jsonl

from modeling_lampeae import ArgumentExtractionPipeline, Corpus, LampeaeError, Schema, load, new_model, score
from modeling_lampeae.cli import main
from modeling_lampeae.data.records import check_gold_records, without_events
from modeling_lampeae.models.lampeae.detection import _with_neighbours_joined
from modeling_lampeae.models.lampeae.segments import FIRST_TYPE, SCORED

GOODS = ["bread", "rain", "fire", "storm", "mare", "day", "cork"]
DENIED = record("h", "The farmer never died.", (DIE, "died", ("Victim", "farmer")))
GOLD = [
    *({**r, "events": [{**e, "factuality": "asserted"} for e in r["events"]]} for r in RECORDS),
    record("g", f"A cook sold {', '.join(GOODS)}.", (SELL, "sold", *(("Goods", name) for name in GOODS))),
    {**DENIED, "events": [{**DENIED["events"][0], "factuality": "Negated"}]},
]
PLAIN = list(map(without_events, GOLD))
OWN = {DIE: ["Victim", "Place"], SELL: ["Goods", "Seller"]}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return make_backbone(tmp_path_factory.mktemp("roberta"), "roberta")


@pytest.fixture(scope="module")
def untrained(encoder):
    return new_model(GOLD, reader="joint", backbone=encoder, lora_rank=0)


@pytest.fixture(scope="module")
def folder(encoder, tmp_path_factory):
    """A tiny model that `lampeae train` has fitted to a mixture of GOLD in each span convention."""
    folder = tmp_path_factory.mktemp("joint")
    write_jsonl(folder / "gold.jsonl", GOLD)
    corpora = [{"file": "gold.jsonl", "weight": 4, "spans": spans} for spans in ("phrase", "head")]
    recipe = {"reader": "joint", "backbone": encoder, "lora_rank": 0, "learning_rate": 0.004, "corpora": corpora}
    recipe |= {"max_steps": 300, "save_strategy": "no", "bf16": False, "spans": "phrase", "license": "mit"}
    for name, content in (("recipe", recipe), ("schema", OWN)):
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content))
    files = ["--recipe", folder / "recipe.yaml", "--schema", folder / "schema.yaml", "--output", folder / "model"]
    assert main(["train", "--train", *map(str, [folder, *files])]) == 0
    return folder / "model"


@pytest.fixture(scope="module")
def joint(folder):
    return load(folder, device="cpu")


def read_as(processor, text, trigger):
    (row,) = processor.encode([record("x", text, (SELL, trigger))], labels=False)
    return processor.tokenizer.decode(row["input_ids"])


def test_it_finds_events_with_many_fillers_and_their_factuality(joint):
    found = joint(PLAIN)
    scores = score(found, GOLD, heads=False)
    assert {name: scores[name]["f1"] for name in ("trig_c", "arg_c", "not_asserted")} == dict.fromkeys(
        ("trig_c", "arg_c", "not_asserted"), 1
    )
    assert [argument["text"] for argument in found[6]["events"][0]["arguments"]] == GOODS
    assert spans_of(joint(PLAIN[::-1], batch_size=1)[::-1]) == spans_of(found) == spans_of(joint(GOLD))
    assert [r["events"] for r in joint(["", " \r\n"])] == [[], []]


def test_neighbouring_triggers_of_one_type_are_one_event():
    text = "They laid off staff, quit, left."
    parts = [("End", "laid", ("Who", "They")), ("End", "off", ("Who", "staff")), ("Job", "staff")]
    events = record("x", text, *parts, ("End", "quit"), ("End", "left"))["events"]
    for number, event in enumerate(events):
        event["trigger"]["score"] = 0.5 + number / 10
    joined = _with_neighbours_joined(events, text)
    assert [event["trigger"]["text"] for event in joined] == ["laid off", "staff", "quit", "left"]
    assert (joined[0]["trigger"]["score"], joined[0]["arguments"][0]["text"]) == (0.6, "staff")


def test_the_text_reaches_the_model_as_it_was_written(untrained):
    prompt = f"<s> {untrained[1].config.spans} transaction sell: goods? seller?</s></s>"
    text = "He sold 2.5 mg for $1,200\r\n\r\nto us , at 9:30."
    assert read_as(untrained[1], text, "sold") == f"{prompt} He ** sold ** 2.5 mg for $1,200\n to us , at 9:30.</s>"
    text = "BAKER SOLD ALL HIS BREAD, said the UN, EU, US, UK."
    assert "Baker ** Sold ** All His Bread, said the UN, EU, US, UK." in read_as(untrained[1], text, "SOLD")


@pytest.mark.parametrize("seed", range(10))
def test_offsets_survive_any_text(joint, seed):
    generator = random.Random(seed)
    text = f"{awkward_text(generator, 40)} sold {awkward_text(generator, 40)}"
    (found,) = joint([text], threshold=0.0, trigger_threshold=0.001)
    spans = [span for event in found["events"] for span in (event["trigger"], *event["arguments"])]
    assert spans and all(text[s["start"] : s["end"]] == s["text"] == s["text"].strip() for s in spans)


def test_a_schema_holds_for_one_call_and_its_order_changes_nothing(joint, tmp_path):
    roles = {"Buyer": "who pays", "Goods": None, "Seller": None}
    schema = {"Sale": {"description": "goods change hands", "roles": roles}, "Death": ["Victim", "Place"]}
    turned = {name: schema[name] for name in reversed(schema)} | {"Death": ["Place", "Victim"]}
    turned["Sale"] = {**schema["Sale"], "roles": dict(reversed(roles.items()))}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(turned, sort_keys=False))
    usual, options = joint(PLAIN), {"threshold": 0.0, "trigger_threshold": 0.0}
    found = joint(PLAIN, schema=schema, **options)
    assert {event["type"] for r in found for event in r["events"]} & set(schema)
    assert any(event["arguments"] for r in found for event in r["events"])
    assert joint(PLAIN, schema=tmp_path / "mine.yaml", **options) == found
    assert joint(PLAIN, schema={**schema, "Sale": list(roles)}, **options) != found
    assert joint(PLAIN) == usual


def test_a_loaded_schema_is_saved_with_its_descriptions(folder, tmp_path):
    schema = {"Sale": {"description": "goods change hands", "roles": {"Goods": "what is sold"}}}
    load(folder, schema=schema).save_pretrained(tmp_path)
    (sale,) = load(tmp_path).processor.schema.types
    assert (sale.description, sale.role_descriptions) == ("goods change hands", {"Goods": "what is sold"})


def test_types_filter_the_events(joint, folder, cli, tmp_path):
    expected = [{**r, "events": [e for e in r["events"] if e["type"] == DIE]} for r in joint(PLAIN)]
    assert spans_of(joint(PLAIN, types=["life.die"])) == spans_of(expected) != spans_of(joint(PLAIN))
    (tmp_path / "schema.json").write_text(json.dumps(OWN))
    flags = ["--model", folder, "--schema", tmp_path / "schema.json", "--types", "Life.Die", "--spans", "head"]
    status, out, _ = cli("extract", write_jsonl(tmp_path / "in.jsonl", PLAIN), *flags)
    assert status == 0 and spans_of(from_jsonl(out)) == spans_of(expected)


def test_each_type_is_read_once_for_all_texts(folder):
    extractor, rows = load(folder, device="cpu", trigger_threshold=1.0), []
    schema = {f"Type {number}": ["Agent"] for number in range(200)}
    extractor.model.backbone.register_forward_hook(lambda module, inputs, output: rows.append(len(output[0])))
    for _ in range(3):
        extractor(PLAIN, schema=schema)
    assert sum(rows) == len(schema) + 3 * len(PLAIN)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schema": {}}, "no event type"),
        ({"schema": {"Sale": "Buyer, Price"}}, "type 'Sale': give its roles as a list"),
        ({"schema": {"Sale": {"roles": {"Price": 5}}}}, "a description must be text"),
        ({"schema": {"Sale": [f"Role {n}" for n in range(200)]}}, "the prompt of 'Sale' takes .* subwords"),
        ({"types": ["Sael"]}, "unknown event type 'Sael'"),
        ({"spans": "words"}, "'phrase' or 'head'"),
        ({"threshold": 7}, "between 0 and 1"),
    ],
)
def test_bad_options_are_refused_before_any_text_is_read(joint, options, message):
    with pytest.raises(LampeaeError, match=message):
        joint(iter(()), **options)


def test_other_models_refuse_a_schema_and_name_one_that_takes_it(extractor, trained, untrained):
    for refused in (lambda: extractor("x", schema=OWN), lambda: load(trained, schema=OWN)):
        with pytest.raises(LampeaeError, match="--model bundled"):
            refused()
    with pytest.raises(LampeaeError, match="as its training data did"):
        ArgumentExtractionPipeline(*untrained)("x", spans="phrase")
    assert {event["type"] for r in extractor(PLAIN, types="Life.Die") for event in r["events"]} == {DIE}


def test_it_finds_triggers_for_another_model(trained, folder, extractor):
    assert spans_of(load(trained, triggers=folder)(PLAIN[:6])) == spans_of(extractor(RECORDS))


def test_int8_takes_a_schema_too(folder, joint, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_lampeae.inference.onnx.cache.HF_HOME", tmp_path)
    exported = load(folder, backend="onnx", schema=OWN)
    assert spans_of(exported(PLAIN)) == spans_of(joint(PLAIN))
    assert exported(PLAIN, batch_size=1) == exported(PLAIN)


def test_what_a_corpus_leaves_unlabelled_is_not_taught_as_absent(untrained):
    def rows(**settings):
        return untrained[1].encode_corpora([Corpus(check_gold_records(GOLD[1:2]), negatives=0, **settings)])

    def scored_words(row):
        return sum(mask.count(SCORED) for mask in row["segment_mask"])

    # The roles are Place and Victim, and only the second is filled.
    assert [rows(unlabelled=what)[0]["scored_slots"] for what in ([], ["roles"], ["arguments"])] == [
        [True, True],
        [False, True],
        [False, False],
    ]
    assert (scored_words(rows()[0]), scored_words(rows(unlabelled=["triggers"])[0])) == (8, 1)
    assert len(rows(weight=3)) == 3


def test_negative_examples_are_never_real_events_and_labels_name_their_type(untrained):
    processor, gold = untrained[1], check_gold_records(GOLD)
    rows = processor.encode_corpora([Corpus(gold, negatives=5, trigger_weight=9)])
    real = [row["input_ids"] for row in rows if row["event_targets"][0] == 1]
    wrong = [row for row in rows if row["event_targets"][0] == 0]
    assert len(wrong) > 4 * len(real) and not any(r["input_ids"] in real or any(r["scored_slots"]) for r in wrong)
    named = {
        (ids[position], processor.tokenizer.decode(row["type_ids"][mark - FIRST_TYPE][1:-1]))
        for row in rows
        for ids, targets in zip(row["segment_ids"], row["segment_targets"], strict=True)
        for position, mark in targets
        if mark >= FIRST_TYPE
    }
    senses = {" killed": " die", " died": " die", " sold": " transaction sell"}
    assert named == {(processor.words.ids([word])[0], name) for word, name in senses.items()}


def test_a_mixture_needs_the_joint_reader_and_a_schema(build, encoder):
    mixture = [Corpus(GOLD, schema=Schema.from_records(GOLD))]
    with pytest.raises(LampeaeError, match="schema for the model itself"):
        new_model(mixture, reader="joint", backbone=encoder)
    with pytest.raises(LampeaeError, match="needs an encoder"):
        build(reader="joint")
    with pytest.raises(LampeaeError, match="unlabelled must be a list"):
        Corpus(GOLD, unlabelled=["trigger"])


def test_a_fine_tuned_model_keeps_its_abilities_and_its_licence(folder):
    model, processor = new_model(RECORDS[:1], model=str(folder))
    config = model.config
    assert list(config.schema) == [DIE] and config.license == "mit"
    assert config.finds_triggers and config.judges_factuality and config.learnt_spans == ["head", "phrase"]
    with torch.no_grad():
        assert spans_of(ArgumentExtractionPipeline(model, processor)(PLAIN, schema=OWN, spans="head")) == spans_of(GOLD)
