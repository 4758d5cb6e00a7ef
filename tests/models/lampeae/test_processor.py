import random

import pytest
import torch
from support import DIE, RECORDS, awkward_text, record

from modeling_lampeae import LampeaeError, Schema
from modeling_lampeae.data.records import check_records
from modeling_lampeae.text.words import split_words
from modeling_lampeae.training.limits import GoldSurvey


@pytest.fixture(scope="module")
def processor(build):
    return build(anchors="static", window=40, max_span=100)[1]


def decode_labels(processor, gold):
    """Decode an output that selects exactly the labels."""
    batch = processor(gold)
    spans, scores = torch.zeros(*batch["slot_roles"].shape, 2, dtype=torch.long), torch.zeros(batch["slot_roles"].shape)
    for role, first, last in batch["labels"][0].tolist():
        if role >= 0:
            assert batch["start_mask"][0, first] and batch["end_mask"][0, last]
            slot = batch["slot_roles"][0].tolist().index(role)
            spans[0, slot], scores[0, slot] = torch.tensor([first, last]), 1
    return processor.decode({"spans": spans, "log_odds": scores.logit()}, gold)["events"][0]["arguments"]


@pytest.mark.parametrize("seed", range(60))
def test_gold_within_the_limits_comes_back_exactly(processor, seed):
    generator = random.Random(seed)
    text = "a " + awkward_text(generator, 20) + " z"
    words = split_words(text)
    trigger = generator.choice(words)
    first, last = sorted(generator.choices(words, k=2))
    argument = {"role": "Place", "start": first[0], "end": last[1], "text": text[first[0] : last[1]]}
    event = {"type": DIE, "trigger": {"start": trigger[0], "end": trigger[1]}, "arguments": [argument]}
    gold = {"text": text, "events": [event]}
    lost = GoldSurvey(check_records(gold), processor.tokenizer).unreachable(processor.schema, 40, 100)
    assert decode_labels(processor, gold) == ([] if lost else [{**argument, "score": 1}])
    assert not set(processor(gold)["input_ids"][0, 1:-1].tolist()) & set(processor.tokenizer.all_special_ids)


def test_the_window_is_marked_and_limited(build):
    _, processor = build(anchors="static", window=2)
    ids = processor(RECORDS[0])["input_ids"][0]
    assert processor.tokenizer.decode(ids) == "<s> storm ** killed ** two sailors</s>"


def test_gold_off_a_boundary_is_widened(processor):
    gold = record("a", "Rain killed gunmen.", (DIE, "killed", ("Victim", "men")))
    assert [argument["text"] for argument in decode_labels(processor, gold)] == ["gunmen"]


def test_a_span_can_start_inside_a_word_with_clitics(processor):
    gold = record("a", "قتل والرجل", (DIE, "قتل", ("Victim", "الرجل")))
    assert [argument["text"] for argument in decode_labels(processor, gold)] == ["الرجل"]


def test_padding_is_dynamic_and_labels_need_gold(processor):
    batch = processor(RECORDS)
    assert batch["attention_mask"][:, -1].any() and not batch["attention_mask"].all()
    assert "labels" in batch
    assert "labels" not in processor({"text": "x", "events": [{"type": DIE, "trigger": {"text": "x"}}]})


def test_unreachable_gold_is_counted_by_cause(processor, caplog):
    text = "far" + " a" * 50 + " killed one two gunmen  here a a a a a a a a"
    arguments = [("Place", p) for p in ("far", "one", "two", "men", "  ", "here a a a a a a a a")] + [("Odd", "one")]
    gold = [record("a", text, (DIE, "killed", *arguments), ("Other", "killed", ("Place", "one")))]
    assert GoldSurvey(gold, processor.tokenizer).unreachable(Schema.from_records(RECORDS), 40, 8) == {
        "outside the window": 1,
        "beyond their role's slots": 1,
        "off a word boundary": 1,
        "without a word": 1,
        "longer than max_span": 1,
        "in a role that the schema lacks": 1,
        "of a type that the schema lacks": 1,
    }
    processor({**gold[0], "events": gold[0]["events"][:1]})
    assert "3 gold arguments are outside" in caplog.text


def test_limits_follow_the_training_data(build):
    text = "far " * 20 + "a " * 40 + "killed"
    model, processor = build([record("a", text, (DIE, "killed", ("Place", text[:79])))], anchors="static")
    per_word = len(processor.tokenizer.tokenize(" far"))
    assert (model.config.window, model.config.max_span) == (20 * per_word + 40, 20 * per_word)


def test_a_trigger_that_cannot_be_read_is_refused(processor):
    for text, trigger, message in (("a " * 600, "a " * 599, "too long"), ("a  b", "  ", "hold no word")):
        with pytest.raises(LampeaeError, match=message):
            processor(record("a", text, (DIE, trigger)))
