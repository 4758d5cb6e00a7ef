import json

import pytest
from support import RECORDS, write_jsonl

from modeling_lampeae import LampeaeError, analyze, compare, score

A, N, H = "asserted", "negated", "hypothetical"


def labelled(*labels, length=2, kind="T", **fields):
    """One record with an event for each label. None leaves the factuality out."""
    events = [
        {"type": kind, "trigger": {"start": 3 * n, "end": 3 * n + length}, **fields}
        | ({"factuality": label} if label else {})
        for n, label in enumerate(labels)
    ]
    return [{"id": "x", "text": "ab " * 8, "events": events}]


def counts(entry):
    return entry["gold"], entry["predicted"], entry["correct"]


def test_both_metrics_count_the_matched_events_that_the_gold_labels():
    gold = labelled(A, A, N, H, H, None, N, arguments=[])
    scores = score(labelled(A, N, H, H, None, N, arguments=[]), gold, heads=False)
    assert counts(scores["not_asserted"]) == (3, 3, 2)
    assert counts(scores["factuality"]) == (5, 4, 2)
    by_class = {name: counts(entry) for name, entry in scores["factuality"]["by_class"].items()}
    assert by_class == {A: (2, 1, 1), N: (1, 1, 0), H: (2, 2, 1)}


@pytest.mark.parametrize(
    ("protocol", "changes", "matched"),
    [
        ("strict", {"kind": "t"}, 2),
        ("strict", {"length": 1}, 0),
        ("overlap", {"length": 1}, 2),
        ("overlap", {"kind": "U"}, 0),
    ],
)
def test_events_match_as_the_protocol_says(protocol, changes, matched):
    assert counts(score(labelled(A, N, **changes), labelled(A, N), protocol)["factuality"]) == (matched,) * 3


@pytest.mark.parametrize("protocol", ["strict", "paie", "textee", "overlap"])
def test_events_that_share_a_trigger_are_paired_in_order(protocol):
    gold = labelled(N)
    gold[0]["events"] += labelled(A)[0]["events"] + labelled(H, length=1)[0]["events"]
    assert counts(score(gold, gold, protocol)["factuality"]) == (3, 3, 3)


def test_it_is_scored_only_if_both_sides_have_it():
    judged, silent = labelled(N, arguments=[]), labelled(None, arguments=[])
    assert list(score(judged, silent, heads=False)) == list(score(silent, judged, heads=False)) == ["arg_i", "arg_c"]


def test_gold_without_arguments_is_scored_for_factuality_alone(cli, tmp_path):
    gold, predicted = labelled(A, N, None), labelled(N, N, A, arguments=[{"role": "R", "start": 0, "end": 1}])
    scores = score(predicted, gold)
    assert list(scores) == ["not_asserted", "factuality"]
    assert compare(predicted, gold, gold)["factuality"]["difference"] == -0.5
    files = write_jsonl(tmp_path / "gold", gold), "--predictions", write_jsonl(tmp_path / "found", predicted)
    assert json.loads(cli("evaluate", *files, "--json")[1]) == scores
    rows = [" ".join(line.split()) for line in cli("evaluate", *files)[1].splitlines()]
    assert {"Not asserted 50.0 100.0 66.7 1 2 1", "Factuality 50.0 50.0 50.0 2 2 1", "asserted 0.0 0.0 0.0 1 0 0"} < {
        *rows
    }
    with pytest.raises(LampeaeError, match="the gold has no arguments"):
        analyze(predicted, gold)
    with pytest.raises(LampeaeError, match="nothing can be scored"):
        score(labelled(None, None, None), gold)


def test_gold_that_has_arguments_on_only_some_events_is_refused(cli, tmp_path):
    gold = labelled(A, N)
    gold[0]["events"][0]["arguments"] = []
    with pytest.raises(LampeaeError, match="gold record 'x': event 1: it has no 'arguments'"):
        score(gold, gold)
    file = write_jsonl(tmp_path / "gold", gold)
    assert f"{file}:1: event 1: it has no 'arguments'" in cli("evaluate", file, "--predictions", file)[2]


@pytest.mark.parametrize("side", ["predicted", "gold"])
def test_an_unknown_value_names_its_record(side):
    with pytest.raises(LampeaeError, match=f"{side} record 'x': event 1: .*'maybe'"):
        score(**{"predicted": labelled(A, A), "gold": labelled(A, A), side: labelled(A, "maybe")})


def test_a_model_that_does_not_judge_factuality_gets_no_credit_for_the_golds(cli, trained, tmp_path):
    gold = [r | {"events": [event | {"factuality": N} for event in r["events"]]} for r in RECORDS]
    output = cli("evaluate", write_jsonl(tmp_path / "gold", gold), "--model", trained, "--no-heads", "--json")[1]
    assert list(json.loads(output)) == ["arg_i", "arg_c"]
