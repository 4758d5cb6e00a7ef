import copy
import itertools
import json
import random
import sys
from statistics import median_low
from xml.etree import ElementTree

import pytest
from support import DIE, RECORDS, record, run_python, write_jsonl

from modeling_lampeae import LampeaeError, analyze, compare, load, score
from modeling_lampeae.evaluation.scoring import judged

PROTOCOLS = ["strict", "paie", "textee", "overlap"]
COUNTS = ("gold", "predicted", "correct")


def counts(entry):
    return tuple(entry[name] for name in COUNTS)


def at_word(first, last=None):
    return {"start": 2 * first, "end": 2 * (first if last is None else last) + 1}


def lettered(name, *arguments, **fields):
    """A record of 40 words with its trigger first. An argument is its role, its word, and other fields."""
    listed = [{"role": role, **at_word(word), **(more[0] if more else {})} for role, word, *more in arguments]
    event = {"type": "T", "trigger": at_word(0), "arguments": listed}
    return {"id": str(name), "text": "a " * 40, "events": [event], **fields}


def random_records(generator, invent=False):
    def argument():
        first = generator.choice([3, 4, 5, 14, 15])
        place = at_word(first, first + generator.randrange(2))
        return {"role": generator.choice("RrS"), **place, "score": generator.randrange(21) / 20}

    def event():
        strings = [{"role": "R", "text": "b", "score": 0.4}] * generator.randrange(3) * invent
        arguments = [argument() for _ in range(generator.randrange(6))]
        trigger = at_word(generator.choice([0, 0, 2]))
        return {"type": generator.choice("TtU"), "trigger": trigger, "arguments": arguments, "not_in_passage": strings}

    return [{**lettered(i), "events": [event() for _ in range(4)]} for i in range(6)]


def filtered(records, threshold):
    kept = copy.deepcopy(records)
    for event, name in itertools.product((e for r in kept for e in r["events"]), ("arguments", "not_in_passage")):
        event[name] = [item for item in event[name] if item["score"] > threshold]
    return kept


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("seed", range(5))
def test_every_part_adds_up_to_the_score(seed, protocol):
    generator = random.Random(seed)
    predicted, gold = random_records(generator, invent=True), random_records(generator)
    report = analyze(predicted, gold, protocol, threshold=0.3)
    headline = score(filtered(predicted, 0.3), gold, protocol, heads=False)["arg_c"]
    for name in ("by_role", "by_type", "by_distance"):
        assert tuple(map(sum, zip(*map(counts, report[name].values()), strict=True))) == counts(headline)
        assert all(
            row["recall"] <= 1 and (protocol == "paie" or row["precision"] <= 1) for row in report[name].values()
        )
    assert len(report["by_role"]) == len(report["by_type"]) == 2
    errors = report["errors"]
    paired = headline["correct"] + errors["wrong_role"] + errors["wrong_span"]
    assert paired + errors["missing"] == headline["gold"]
    right = round(sum(row["count"] * (row["accuracy"] or 0) for row in report["calibration"]["bins"]))
    assert right == headline["correct"] or protocol == "paie"
    assert paired - headline["correct"] + right + errors["extra"] == headline["predicted"]
    assert report["intervals"]["arg_c"]["f1"] == pytest.approx(headline["f1"])
    for row in report["sweep"]["thresholds"][::4]:
        expected = score(filtered(predicted, row["threshold"]), gold, protocol, heads=False)["arg_c"]
        assert counts(row) == counts(expected)


def test_each_kind_of_error():
    gold = lettered(0, ("Right", 1), ("Role", 2), ("Span", 3), ("Missing", 4), ("Missing", 5))
    predicted = lettered(0, ("Right", 1), ("Span", 2), ("Span", 9), *(("Extra", word) for word in (6, 7, 8)))
    assert analyze([predicted], [gold])["errors"] == {"missing": 2, "extra": 3, "wrong_span": 1, "wrong_role": 1}


def test_bands_of_distance_and_their_gates():
    gates = {0: 0.1, 4: 0.3, 5: 0.5, 14: 0.7, 15: 0.9}
    gold = lettered(0, *(("R", word, {"gate": gate}) for word, gate in gates.items()))
    report = analyze([gold], [gold])
    assert [row["gold"] for row in report["by_distance"].values()] == [2, 2, 1]
    assert [row["mean"] for row in report["gate_by_distance"].values()] == pytest.approx([0.2, 0.6, 0.9])
    own_words = {**gold, "words": [[0, 1], [2, 29], [30, 31]]}
    assert [row["gold"] for row in analyze([gold], [own_words])["by_distance"].values()] == [5, 0, 0]
    gold["events"][0]["trigger"] = at_word(19, 20)
    assert [row["gold"] for row in analyze([gold], [gold])["by_distance"].values()] == [1, 2, 2]


def test_the_higher_of_two_duplicates_is_the_one_judged_right():
    predicted = lettered(0, ("R", 1, {"score": 0.2}), ("R", 1, {"score": 0.6}), ("R", 2, {"score": 0.7}), ("S", 3))
    predicted["events"] += lettered(0, ("R", 1, {"score": 0.9}))["events"]
    assert sorted(judged([predicted], [lettered(0, ("R", 1))])) == [(0.6, False), (0.7, False), (0.9, True)]


def test_calibration_and_the_reach_of_the_sweep():
    scores = {1: 1.0, 2: 0.92, 3: 0.6, 4: 0.52}
    predicted = lettered(0, *(("R", word, {"score": value}) for word, value in scores.items()))
    report = analyze([predicted], [lettered(0, ("R", 1), ("R", 3), ("R", 4))])
    assert [row["count"] for row in report["calibration"]["bins"]] == [0, 0, 0, 0, 0, 2, 0, 0, 0, 2]
    assert report["calibration"]["ece"] == pytest.approx((abs(0.96 - 0.5) + abs(0.56 - 1)) / 2)
    assert (report["sweep"]["lowest_score"], report["sweep"]["thresholds"][0]["threshold"]) == (0.52, 0.55)


@pytest.mark.parametrize("value", ["high", 3.5, float("nan")])
def test_scores_that_are_no_probabilities_are_named(caplog, value):
    report = analyze([lettered("x", ("R", 1, {"score": value}))], [lettered("x", ("R", 1))])
    assert "sweep" not in report and "calibration" not in report and report["by_role"]["R"]["f1"] == 1
    assert f"record 'x' the argument 'a' has {value!r}" in caplog.text


def test_intervals_resample_documents():
    gold = [lettered(i, ("R", 1)) for i in range(400)]
    predicted = [lettered(i, ("R", 1 if i < 200 else 2)) for i in range(400)]
    found = analyze(predicted, gold)["intervals"]
    # F1 is here a binomial share, with a standard error of 0.025.
    assert found["arg_c"] == pytest.approx({"f1": 0.5, "low": 0.451, "high": 0.549}, abs=0.006)
    assert analyze(predicted, gold[::-1])["intervals"] == found
    two = analyze(predicted, [{**r, "doc_id": str(int(r["id"]) < 200)} for r in gold])["intervals"]
    assert (two["documents"], two["arg_c"]) == (2, {"f1": 0.5, "low": 0, "high": 1})


@pytest.mark.parametrize("gold", [[], RECORDS[:1]])
def test_too_few_documents_give_no_interval(gold, caplog):
    assert analyze(gold, gold)["intervals"]["arg_c"]["low"] is None
    assert compare(gold, gold, gold)["arg_c"]["p_value"] is None
    assert "need two documents" in caplog.text


@pytest.mark.parametrize("seed", range(3))
def test_the_p_value_is_that_of_trying_every_swap(seed):
    generator = random.Random(seed)
    a, b, gold = (random_records(generator) for _ in range(3))

    def difference(swaps):
        sides = zip(*((y, x) if swap else (x, y) for x, y, swap in zip(a, b, swaps, strict=True)), strict=True)
        one, other = (score(side, gold, heads=False, triggers=False)["arg_c"]["f1"] for side in sides)
        return one - other

    # Swapping the rest instead only changes the sign.
    differences = [difference((0, *swaps)) for swaps in itertools.product((0, 1), repeat=5)]
    found, back = (compare(*sides, gold, resamples=20000)["arg_c"] for sides in ((a, b), (b, a)))
    assert found["difference"] == pytest.approx(differences[0])
    exact = sum(abs(d) >= abs(differences[0]) - 1e-12 for d in differences) / 32
    assert found["p_value"] == back["p_value"] == pytest.approx(exact, abs=0.015)
    assert (found["low"], found["high"]) == pytest.approx((-back["high"], -back["low"]))
    same = compare(a, a, gold)["arg_c"]
    assert [same[name] for name in ("difference", "low", "high", "p_value")] == [0, 0, 0, 1]


def test_the_command_gives_what_the_functions_give(cli, tmp_path):
    generator = random.Random(0)
    a, b, gold = (random_records(generator) for _ in range(3))
    flags = write_jsonl(tmp_path / "gold", gold), "--predictions", write_jsonl(tmp_path / "a", a), "--no-heads"
    flags += "--analyze", "--compare", write_jsonl(tmp_path / "b", b), "--threshold", 0.5, "--seed", 3
    assert json.loads(cli("evaluate", *flags, "--json")[1]) == {
        **score(filtered(a, 0.5), gold, heads=False),
        "analysis": analyze(a, gold, threshold=0.5, seed=3),
        "comparison": compare(a, b, gold, threshold=0.5, seed=3),
    }
    text = cli("evaluate", *flags)[1]
    assert all(part in text for part in ("by role", "wrong span", "lowest score", "calibration error", "Paired test"))
    status, _, message = cli("evaluate", *flags, "--compare", write_jsonl(tmp_path / "c", RECORDS))
    assert status == 1 and f"{tmp_path / 'c'}: other system's record 'a': the gold has no record" in message


def test_a_model_is_swept_below_its_threshold_and_scored_at_it(cli, build, gold_file, tmp_path):
    # An untrained model's scores vary. One of them is the threshold, which must drop it in both runs.
    for part in build():
        part.save_pretrained(tmp_path)
    threshold = median_low(a["score"] for r in load(tmp_path)(RECORDS) for e in r["events"] for a in e["arguments"])
    flags = "evaluate", gold_file, "--model", tmp_path, "--threshold", threshold, "--no-heads", "--json"
    plain, found = (json.loads(cli(*flags, *more)[1]) for more in ((), ("--analyze",)))
    report = found.pop("analysis")
    assert found == plain
    lowest = report["sweep"]["thresholds"][0]
    assert lowest["threshold"] == 0.01 and lowest["predicted"] > plain["arg_c"]["predicted"] > 0
    assert sum(row["count"] for row in report["gate_by_distance"].values()) == plain["arg_c"]["predicted"]


def test_plots_keep_names_as_text(cli, tmp_path):
    pytest.importorskip("matplotlib")
    gold = [lettered(i, (r"$\nope{$", 1, {"score": 0.9, "gate": 0.5}), ("受害者\x1b<b>", 2)) for i in range(2)]
    file = write_jsonl(tmp_path / "gold", gold)
    flags = "evaluate", file, "--predictions", file, "--compare", file, "--plot"
    status, text, _ = cli(*flags, tmp_path / "plot.svg")
    assert status == 0 and "\x1b" not in text
    assert {r"$\nope{$", r"受害者\x1b<b>", "Reliability"} <= set(
        ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    )
    assert "an .svg plot keeps them" in cli(*flags, tmp_path / "plot.PNG")[2]
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")
    assert cli(*flags, tmp_path / "failed.png", "--compare", tmp_path / "absent")[0] == 1
    assert {path.name for path in tmp_path.iterdir()} == {"gold", "plot.svg", "plot.PNG"}


def test_bad_options_are_refused_before_the_model_is_loaded(cli, gold_file, tmp_path, monkeypatch):
    def refusal(*flags):
        status, _, message = cli("evaluate", gold_file, "--model", tmp_path, *flags)
        assert status == 1
        return message

    assert "must end in .png" in refusal("--plot", tmp_path / "plot.txt")
    assert "at least 100" in refusal("--resamples", 0)
    assert "seed must be" in refusal("--seed", -1)
    assert "absent.jsonl" in refusal("--compare", tmp_path / "absent.jsonl")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in refusal("--plot", tmp_path / "plot.png")
    with pytest.raises(LampeaeError, match="threshold must be from 0 to 1"):
        analyze(RECORDS, RECORDS, threshold=50)


def test_scoring_a_file_imports_only_what_it_needs(parser, tmp_path):
    text = "A storm killed the two old sailors."
    gold, wide = (
        write_jsonl(tmp_path / str(i), [record("a", text, (DIE, "killed", ("Victim", phrase)))])
        for i, phrase in enumerate(("sailors", "the two old sailors"))
    )
    script = (
        "import sys; from modeling_lampeae.cli import main\n"
        "for file in sys.argv[1:]:\n"
        "    main(['evaluate', sys.argv[1], '--predictions', file, '--json'])\n"
        "    print(*sorted({'matplotlib', 'numpy', 'spacy', 'torch', 'transformers'} & sys.modules.keys()))"
    )
    same, at_first, parsed, at_last = run_python("-c", script, gold, wide).stdout.splitlines()
    assert (at_first, at_last) == ("", "numpy spacy")
    assert json.loads(same)["head_c"]["f1"] == json.loads(parsed)["head_c"]["f1"] == 1
