import copy
import itertools
import json
import random
from functools import partial

import pytest
from support import DIE, RECORDS, ROOT, record, write_jsonl

from modeling_lampeae import LampeaeError, load_metric, read, score, to_dataset
from modeling_lampeae.evaluation.scoring import heads

PROTOCOLS = ["strict", "paie", "textee"]


def counts(entry):
    return entry["gold"], entry["predicted"], entry["correct"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("corpus", ["rams", "wikievents"])
def test_counts_equal_those_of_the_published_scorers(shared, parser, corpus, protocol):
    expected = json.loads((shared / "scoring/expected.json").read_text())[corpus][protocol]
    found = score(*(read(shared / f"scoring/{corpus}.{side}.jsonl") for side in ("predicted", "gold")), protocol)
    assert {name: counts(entry) for name, entry in found.items()} == {n: counts(e) for n, e in expected.items()}
    assert all(found[name]["f1"] == pytest.approx(expected[name]["f1"], abs=1e-6) for name in expected)


def random_records(generator):
    def item():
        start = generator.randrange(0, 8, 2)
        return {"start": start, "end": start + 1}

    def event():
        arguments = [{"role": generator.choice("RS"), **item()} for _ in range(generator.randrange(4))]
        return {"type": generator.choice("TU"), "trigger": {"start": 0, "end": 1}, "arguments": arguments}

    return [{"id": str(i), "text": "a b c d", "events": [event() for _ in range(3)]} for i in range(4)]


@pytest.mark.parametrize("seed", range(20))
def test_strict_equals_a_literal_matching(seed):
    generator = random.Random(seed)
    predicted, gold = random_records(generator), random_records(generator)

    def items(records):
        return [
            (r["id"], e["type"], *argument)
            for r in records
            for e in r["events"]
            for argument in {(a["role"], a["start"]) for a in e["arguments"]}
        ]

    left = items(gold)
    for item in items(predicted):
        if item in left:
            left.remove(item)
    expected = len(items(gold)), len(items(predicted)), len(items(gold)) - len(left)
    assert counts(score(predicted[::-1], gold, heads=False)["arg_c"]) == expected


@pytest.mark.parametrize("protocol", ["strict", "textee"])
@pytest.mark.parametrize("seed", range(5))
def test_gold_is_perfect_and_swapping_sides_swaps_precision_and_recall(seed, protocol):
    generator = random.Random(seed)
    one, other = random_records(generator), random_records(generator)
    assert all(entry["f1"] == 1 for entry in score(one, one, protocol, heads=False).values())
    forth, back = (score(*sides, protocol, heads=False)["arg_c"] for sides in ((one, other), (other, one)))
    assert (forth["precision"], forth["recall"]) == (back["recall"], back["precision"])


@pytest.mark.parametrize("seed", range(40))
def test_overlap_finds_the_largest_matching(seed):
    generator = random.Random(seed)
    sides = [sorted({tuple(sorted(generator.sample(range(9), 2))) for _ in range(4)}) for _ in range(2)]
    predicted, gold = (
        {"text": "a" * 8, "events": [{"type": "T", "trigger": {"start": 0, "end": 1}, "arguments": arguments}]}
        for arguments in ([{"role": "R", "start": start, "end": end} for start, end in side] for side in sides)
    )
    best = max(
        sum(
            other is not None and one[0] < other[1] and other[0] < one[1]
            for one, other in zip(sides[0], order, strict=False)
        )
        for order in itertools.permutations([*sides[1], *[None] * (4 - len(sides[1]))])
    )
    assert counts(score([predicted], [gold], "overlap")["arg_c"]) == (len(sides[1]), len(sides[0]), best)
    gold["events"][0]["arguments"] = [{**argument, "role": "S"} for argument in gold["events"][0]["arguments"]]
    assert [entry["correct"] for entry in score([predicted], [gold], "overlap").values()] == [best, 0]


@pytest.mark.parametrize("protocol", [*PROTOCOLS, "overlap"])
def test_strings_that_are_not_in_the_passage_are_wrong(cli, tmp_path, protocol):
    predicted = copy.deepcopy(RECORDS[:1])
    predicted[0]["events"][0]["not_in_passage"] = [{"role": role, "text": "marins"} for role in ("Victim", "Place")]
    scores = score(predicted, RECORDS[:1], protocol, heads=False)
    assert [(*counts(e), e["not_in_passage"]) for e in scores.values()] == [(2, 3, 2, 1), (2, 4, 2, 2)]
    files = write_jsonl(tmp_path / "gold", RECORDS[:1]), "--predictions", write_jsonl(tmp_path / "found", predicted)
    assert "not in the passage, counted as wrong: 2" in cli("evaluate", *files, "--protocol", protocol)[1]


def test_scores_by_language(cli, tmp_path):
    gold = [
        {**r, "language": language} for r, language in zip(RECORDS, ["PT", "pt", "en", "en", "en", None], strict=True)
    ]
    found = score(RECORDS[1:], gold)["arg_c"]["by_language"]
    assert {name: counts(entry) for name, entry in found.items()} == {
        "en": (4, 4, 4),
        "pt": (4, 2, 2),
        "und": (2, 2, 2),
    }
    files = write_jsonl(tmp_path / "gold", gold), "--predictions", write_jsonl(tmp_path / "found", RECORDS[1:])
    assert ["pt", "100.0", "50.0", "66.7", "4", "2", "2"] in map(str.split, cli("evaluate", *files)[1].splitlines())


def test_what_is_missing_or_failed_counts_as_missed_and_is_reported(caplog):
    predicted = copy.deepcopy(RECORDS[1:])
    predicted[0] = {"id": "b", "error": "broken"}
    predicted[1]["events"][0] = {"trigger": 3, "error": "broken"}
    assert counts(score(predicted, RECORDS, heads=False)["arg_c"]) == (10, 4, 4)
    assert "2 of 6 gold records have no prediction" in caplog.text


def test_names_match_whatever_their_case():
    predicted = record("a", RECORDS[0]["text"], ("life:die:unspecified", "killed", ("VICTIM", "sailors")))
    assert counts(score([predicted], RECORDS[:1], heads=False)["arg_c"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("predicted", "gold", "message"),
    [
        (RECORDS[:1] * 2, RECORDS, "repeated"),
        (RECORDS, RECORDS * 2, "repeated"),
        (RECORDS, RECORDS[1:], "no record with this id"),
        ([{"id": "a", "text": "other"}], RECORDS, "text differs"),
        ([], [{"text": "a"}], "unlabelled"),
    ],
)
def test_records_that_cannot_be_paired(predicted, gold, message):
    with pytest.raises(LampeaeError, match=message):
        score(predicted, gold)


def test_head_c_forgives_a_modifier(parser):
    text = "A storm killed the two old sailors."
    predicted, gold = (record("a", text, (DIE, "killed", ("Victim", p))) for p in ("the two old sailors", "sailors"))
    scores = score([predicted], [gold])
    assert (scores["arg_c"]["f1"], scores["head_c"]["f1"]) == (0, 1)


def test_a_long_record_is_parsed_only_where_heads_are_needed(parser, monkeypatch):
    sentence = "A storm killed the two old sailors. "
    # The second argument lies across the border of two pieces.
    text, starts = sentence * 2000, [len(sentence) * n for n in (0, 62, 1999)]

    def with_victims(offset):
        arguments = [{"role": "Victim", "start": start + offset, "end": start + 34} for start in starts]
        return {"text": text, "events": [{"type": DIE, "trigger": {"start": 8, "end": 14}, "arguments": arguments}]}

    sizes, parse = [], type(heads._parser()).__call__
    monkeypatch.setattr(type(heads._parser()), "__call__", lambda nlp, doc: sizes.append(len(doc)) or parse(nlp, doc))
    scores = score([with_victims(15)], [with_victims(27)])
    assert (scores["arg_c"]["correct"], scores["head_c"]["correct"]) == (0, 3)
    assert sizes == [600, 600]


def test_head_c_is_left_out_without_a_parser_for_the_language(monkeypatch, caplog):
    assert "head_c" not in score(RECORDS, [{**r, "language": "pt"} for r in RECORDS])
    monkeypatch.setattr(heads, "PARSER", "no_such_model")
    assert list(score(RECORDS, RECORDS)) == ["arg_i", "arg_c"]
    assert "spacy download" in caplog.text


@pytest.mark.parametrize("source", ["package", "folder"])
def test_the_evaluate_metric_returns_what_score_returns(extractor, tmp_path, source):
    import evaluate

    load = load_metric if source == "package" else partial(evaluate.load, str(ROOT / "metrics/argument_extraction"))
    metric = load(cache_dir=str(tmp_path))
    predicted = extractor([{**RECORDS[0], "events": [{"type": "Nope"}]}, *RECORDS[2:]], errors="mark")
    for protocol in PROTOCOLS:
        found = metric.compute(predictions=predicted, references=to_dataset(RECORDS), protocol=protocol)
        assert found == score(predicted, RECORDS, protocol)
    assert 0 < found["arg_c"]["f1"] < 1
    metric.add(prediction=predicted[0], reference=RECORDS[0])
    metric.add_batch(predictions=predicted[1:], references=RECORDS[1:])
    assert metric.compute() == score(predicted, RECORDS)
    negated = [r | {"events": [event | {"factuality": "negated"} for event in r["events"]]} for r in RECORDS]
    assert metric.compute(predictions=negated, references=negated, heads=False)["not_asserted"]["correct"] == 6


def test_a_fault_after_a_failed_event_is_named_by_its_own_place():
    predicted = {**RECORDS[0], "events": [{"trigger": 3, "error": "broken"}, {"type": DIE}]}
    with pytest.raises(LampeaeError, match="event 1: it has no 'trigger'"):
        score([predicted], RECORDS)
