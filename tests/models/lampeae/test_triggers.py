"""Finding triggers: segments, the head, the detector, its scores, and the data that can teach it."""

import json
import random

import pytest
import torch
from support import DIE, RECORDS, SELL, awkward_text, event, from_jsonl, record, spans_of, write_jsonl
from transformers import Trainer, TrainingArguments

from modeling_lampeae import ArgumentExtractionPipeline, LampeaeError, load, new_model, score
from modeling_lampeae.data.records import MAX_CHARACTERS, without_events
from modeling_lampeae.models.lampeae import segments
from modeling_lampeae.models.lampeae.detection import Detector
from modeling_lampeae.models.lampeae.triggers import trigger_loss
from modeling_lampeae.training.splits import hold_out

GOLD = [
    *RECORDS,
    record("g", "A cook passed away in Brest.", (DIE, "passed away", ("Victim", "cook"))),
    record("h", "The mare was slaughtered.", (DIE, "slaughtered", ("Victim", "mare")), (SELL, "slaughtered")),
]
PLAIN = [without_events(gold) for gold in GOLD]


def triggers_of(found):
    return [(e["trigger"]["start"], e["trigger"]["end"], e["type"]) for e in found["events"]]


@pytest.fixture(scope="module")
def finder(build, tmp_path_factory):
    """The folder of a tiny model that a plain Trainer has fitted to GOLD."""
    model, processor = build(GOLD, anchors="static")
    folder = tmp_path_factory.mktemp("finder")
    settings = TrainingArguments(folder, max_steps=120, learning_rate=0.01, save_strategy="no", use_cpu=True)
    Trainer(model, settings, train_dataset=processor.encode(GOLD), data_collator=processor.collate).train()
    ArgumentExtractionPipeline(model, processor, device="cpu").save_pretrained(folder)
    return folder


def test_it_finds_triggers_of_several_words_and_types_and_then_their_arguments(finder):
    extractor = load(finder)
    found = extractor(PLAIN)
    assert [triggers_of(r) for r in found] == [sorted(triggers_of(r)) for r in GOLD]
    assert all(0.3 < e["trigger"]["score"] <= 1 for r in found for e in r["events"])
    assert {entry["f1"] for entry in score(found, GOLD, heads=False).values()} == {1}
    assert spans_of(extractor(PLAIN, batch_size=1)) == spans_of(found)
    assert extractor(GOLD[0]["text"])["events"][0]["trigger"]["text"] == "killed"
    assert [r["events"] for r in extractor(["", " \r\n"])] == [[], []]
    assert load(finder, trigger_threshold=1.0)(PLAIN[0])["events"] == []


def test_given_events_are_kept_and_records_keep_their_order(finder):
    mixed = [{**GOLD[0], "events": []}, PLAIN[1], {"id": "bad"}, {**GOLD[2], "events": GOLD[2]["events"][:1]}, PLAIN[5]]
    found = load(finder)(mixed, errors="mark")
    assert [(r["id"], len(r.get("events", "err"))) for r in found] == [
        ("a", 0),
        ("b", 1),
        ("bad", 3),
        ("c", 1),
        ("f", 1),
    ]


def test_every_unit_is_scored_once_with_context(build):
    _, processor = build(anchors="static")
    generator = random.Random(0)
    for pieces in (0, 1, 5, 40, 41, 300, 900):
        passage = processor.passage({"id": "0", "text": awkward_text(generator, pieces)})
        windows = list(segments.segments(passage, *processor.edge_tokens))
        assert [unit for segment in windows for unit in segment.core] == list(range(len(passage.units)))
        for segment in windows:
            assert [segment.ids[position] for position in segment.positions] == [
                passage.ids[unit][0] for unit in segment.core
            ]
            assert segment.positions[0] > 1 or segment.core.start == 0
            assert len(segment.ids) <= segments.CORE + 2 * segments.MARGIN + 18


def test_no_trigger_is_lost_or_doubled_at_a_seam(build):
    model, processor = build(anchors="static")
    killed, near = (processor.tokenizer.encode(word, add_special_tokens=False)[0] for word in (" killed", " near"))

    def by_word(segment_ids, segment_mask):
        return torch.stack([segment_ids == killed, segment_ids < 0, segment_ids == near], -1) * 20.0 - 10

    model.trigger_outputs = by_word
    generator = random.Random(0)
    parts = [generator.choices(["killed near", "killed", "the", "sailors", "😀"], k=n) for n in (1, 60, 200, 3000)]
    records = [{"id": str(index), "text": " ".join(words)} for index, words in enumerate(parts)]
    for found, words in zip(Detector(model, processor, processor.schema)(records, 7), parts, strict=True):
        assert [e["trigger"]["text"] for e in found["events"]] == [word for word in words if "killed" in word]
        assert len(set(triggers_of(found))) == len(found["events"])


def test_the_loss_equals_a_literal_reference(build):
    model, processor = build(GOLD, anchors="static")
    padded = processor(GOLD[-2:])
    batch = {name: padded[name][padded["segment_mask"].any(-1)] for name in segments.SEGMENT_INPUTS}
    logits = torch.randn(*batch["segment_ids"].shape, 3, generator=torch.Generator().manual_seed(0))
    expected = 0
    for ids, row in zip(batch["segment_ids"].tolist(), logits.sigmoid(), strict=True):
        for gold in GOLD[-2:]:
            passage = processor.passage(gold)
            (segment,) = segments.segments(passage, *processor.edge_tokens)
            if ids[: len(segment.ids)] != segment.ids:
                continue
            spans = {e["type"]: passage.find((e["trigger"]["start"], e["trigger"]["end"])) for e in gold["events"]}
            for unit, chances in enumerate(row[segment.positions]):
                for name, chance in zip(model.config.trigger_types, chances, strict=False):
                    expected -= (chance if name in spans and spans[name].start == unit else 1 - chance).log()
                if unit - 1 in spans[DIE]:
                    expected -= (chances[-1] if unit in spans[DIE] else 1 - chances[-1]).log()
    torch.testing.assert_close(trigger_loss(logits, batch["segment_mask"], batch["segment_targets"]), expected)


def test_records_of_one_text_pool_their_triggers(build):
    _, processor = build(anchors="static")
    apart = [{**RECORDS[2], "id": str(i), "events": [e]} for i, e in enumerate(RECORDS[2]["events"])]
    torch.testing.assert_close(processor(apart)["segment_targets"], processor(RECORDS[2])["segment_targets"])


def test_rare_events_bound_the_segments_and_keep_their_triggers(build, caplog):
    _, processor = build(anchors="static")
    (row,) = processor.encode([record("x", "the cook " * 2000 + "died", (DIE, "died"))])
    assert len(row["segment_ids"]) == segments.MAX_SEGMENTS_PER_EVENT and any(row["segment_targets"])
    assert "Events are rare" in caplog.text


def test_one_event_a_record_teaches_no_detector(build, caplog):
    single = [r for r in RECORDS if len(r["events"]) == 1]
    extractor = ArgumentExtractionPipeline(*build(single, anchors="static"), device="cpu")
    assert not extractor.finds_triggers and "--find_triggers true" in caplog.text
    assert "segment_ids" not in extractor.processor(single)
    with pytest.raises(LampeaeError, match="triggers=MODEL"):
        extractor("A storm killed two sailors.")
    assert build(single, anchors="static", find_triggers=True)[0].config.trigger_types == [DIE, SELL]
    assert not build(anchors="static", find_triggers=False)[0].config.finds_triggers


def test_fine_tuning_keeps_what_the_head_knows_of_shared_types(finder):
    more = [GOLD[0], GOLD[4], record("r", "It rained.", ("Flood", "rained"))]
    tuned = ArgumentExtractionPipeline(*new_model(more, model=str(finder), lora_rank=0), device="cpu")
    assert tuned.model.config.trigger_types == ["Flood", DIE]
    assert triggers_of(tuned(PLAIN[2])) == triggers_of(GOLD[2])[1:]
    assert not new_model(more, model=str(finder), find_triggers=False)[0].config.finds_triggers


def test_xgear_takes_its_triggers_from_another_model(build, finder, cli, tmp_path, caplog):
    xgear = {"architecture": "xgear", "prior": None}
    folder = tmp_path / "xgear"
    ArgumentExtractionPipeline(*build(RECORDS[:2], **xgear), device="cpu").save_pretrained(folder)
    found = load(folder, triggers=finder)(PLAIN[2])
    assert triggers_of(found) == triggers_of(GOLD[2])[1:] and "arguments" in found["events"][0]
    assert f"not sought: {SELL}" in caplog.text
    flags = ["extract", "--text", GOLD[0]["text"], "--model", folder]
    assert triggers_of(*from_jsonl(cli(*flags, "--triggers", finder)[1])) == triggers_of(GOLD[0])
    assert from_jsonl(cli(*flags, "--triggers", finder, "--trigger-threshold", 1)[1])[0]["events"] == []
    assert "--triggers MODEL" in cli(*flags)[2]
    with pytest.raises(LampeaeError, match="no trigger head"):
        load(finder, triggers=folder)
    with pytest.raises(LampeaeError, match="no trigger head"):
        build(**xgear, find_triggers=True)


def test_evaluate_scores_the_whole_job(finder, cli, tmp_path):
    short = [
        {**r, "events": [{**e, "type": e["type"].removesuffix(".Unspecified")} for e in r["events"]]} for r in GOLD
    ]
    flags = ["evaluate", write_jsonl(tmp_path / "gold.jsonl", short), "--model", finder, "--protocol", "textee"]
    assert set(json.loads(cli(*flags, "--json")[1])) == {"arg_i", "arg_c"}
    scores = json.loads(cli(*flags, "--json", "--find-triggers")[1])
    assert (scores["trig_i"]["correct"], scores["trig_c"]["correct"], scores["arg_c"]["f1"]) == (8, 9, 1)
    assert "Trig-C" in cli(*flags, "--find-triggers")[1]


def test_arguments_count_only_on_a_right_trigger(cli, tmp_path):
    text = RECORDS[2]["text"]
    events = [event(text, DIE, "sold", ("Victim", "farmer")), event(text, DIE, "then died"), RECORDS[2]["events"][1]]
    predicted = {**RECORDS[2], "events": [*events, events[0]]}

    def counts(**options):
        scores = score(predicted, RECORDS[2], heads=False, **options)
        return {name: (entry["gold"], entry["predicted"], entry["correct"]) for name, entry in scores.items()}

    assert counts() == {"arg_i": (4, 4, 2), "arg_c": (4, 4, 2), "trig_i": (2, 3, 2), "trig_c": (2, 3, 1)}
    assert set(counts(triggers=False)) == {"arg_i", "arg_c"}
    predicted["events"] = events[1:2]
    assert (counts()["trig_c"], counts(protocol="overlap")["trig_c"]) == ((2, 1, 0), (2, 1, 1))
    predicted["events"] = []
    assert counts()["trig_c"] == (2, 0, 0)
    predicted["events"] = [RECORDS[2]["events"][0], {"type": DIE, "error": "unknown"}]
    assert "trig_c" not in counts()
    gold, file = write_jsonl(tmp_path / "gold", [RECORDS[2]]), write_jsonl(tmp_path / "found", [predicted])
    assert set(json.loads(cli("evaluate", gold, "--predictions", file, "--protocol", "textee", "--json")[1])) == {
        "arg_i",
        "arg_c",
    }


def test_a_text_past_the_limit_is_refused(finder):
    with pytest.raises(LampeaeError, match="the limit is 5,000,000"):
        load(finder)("x" * (MAX_CHARACTERS + 1))


def many(count, generator):
    texts = (f"Cook {generator.randrange(count)} died." for _ in range(count))
    records = [record(str(i), text, (DIE, "died", ("Victim", "Cook"))) for i, text in enumerate(texts)]
    return [{**r, "doc_id": str(i // 3)} if i % 2 else r for i, r in enumerate(records)]


@pytest.mark.parametrize("seed", range(5))
def test_held_out_documents_share_nothing_with_training(seed):
    records = [*many(300, random.Random(seed)), RECORDS[5]]
    train, dev = hold_out(records, 0.1)
    assert 30 <= len(dev) <= 60 and sorted(r["id"] for r in train + dev) == sorted(r["id"] for r in records)
    for name in ("doc_id", "text"):
        assert not {r[name] for r in train if name in r} & {r.get(name) for r in dev}
    assert RECORDS[5] in train and hold_out(records, 0.1) == (train, dev)


def test_too_little_is_not_split(caplog):
    records = many(200, random.Random(0))
    assert hold_out(records[1:], 0.1) == (records[1:], None) and hold_out(records, 0) == (records, None)
    assert hold_out([{**r, "doc_id": "one"} for r in records], 0.1)[1] is None and "too few" in caplog.text


def test_train_holds_out_a_dev_set_and_scores_triggers_on_it(cli, backbone, tmp_path):
    file = write_jsonl(tmp_path / "gold.jsonl", [*many(200, random.Random(0)), *RECORDS])
    flags = ["--train", file, "--backbone", backbone, "--anchors", "static", "--max_steps", 1, "--find_triggers", True]
    status, output, messages = cli("train", *flags, "--output", tmp_path / "run")
    assert status == 0 and "Holding out" in messages and "eval_trig_c_f1" in json.loads(output)
    assert "Dev Trig-C" in (tmp_path / "run/README.md").read_text()
