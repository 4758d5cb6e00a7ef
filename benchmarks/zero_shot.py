"""Scores a model on corpora and schemas that it was not trained on, beside a SQuAD model that is asked about each role.

    LAMPEAE_SHARED=DIR python benchmarks/zero_shot.py [--model MODEL] [JOB ...]

All scores are on dev under the `overlap` protocol, at the model's own thresholds.
"""

import argparse
import json
import os
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import modeling_lampeae as lampeae
from modeling_lampeae.data.records import Record, make_span, without_events
from modeling_lampeae.data.schema import name_words
from modeling_lampeae.formats.schema_files import read_schema

SQUAD = "deepset/roberta-base-squad2"
UNSEEN = ("casie", "crudeoilnews", "m2e2")
# The baseline reads the text once for each role, so it gets a sample of the events, and so does our side of that job.
SAMPLE, CONTEXT_CHARACTERS, LONGEST_ANSWER = 150, 200, 24


def corpus(name: str, every: int = 1) -> tuple[list[Record], dict[str, Any]]:
    """Return every Nth record of a corpus's dev set, and its schema."""
    root = Path(os.environ["LAMPEAE_SHARED"], "corpora")
    if name == "rams":
        gold = list(lampeae.read(root / "rams/dev.jsonlines"))
        return gold[::every], read_schema(root / "rams/event_role_multiplicities.txt")
    gold, file = list(lampeae.read(root / "unseen" / name / "dev.jsonl.gz")), root / "unseen" / name / "schema.json"
    return gold[::every], read_schema(file) if file.exists() else {e["type"]: [] for r in gold for e in r["events"]}


def percentages(predicted: list[Record], gold: list[Record], measure: str) -> dict[str, float]:
    scores = lampeae.score(predicted, gold, "overlap", heads=False, triggers=measure == "trig_c")
    return {part: round(100 * scores[measure][part], 1) for part in ("precision", "recall", "f1")}


def on_given_triggers(extractor: Any, names: tuple[str, ...], measure: str, every: int) -> dict[str, Any]:
    corpora = {name: corpus(name, every) for name in names}
    return {name: percentages(extractor(gold, schema=own), gold, measure) for name, (gold, own) in corpora.items()}


def triggers(extractor: Any, every: int) -> dict[str, Any]:
    corpora = {name: corpus(name, every) for name in UNSEEN}
    found = {name: extractor([*map(without_events, gold)], schema=schema) for name, (gold, schema) in corpora.items()}
    return {name: percentages(found[name], corpora[name][0], "trig_c") for name in UNSEEN}


def sampled(gold: list[Record]) -> list[Record]:
    events = [(record, event) for record in gold for event in record["events"]]
    drawn = enumerate(random.Random(0).sample(events, min(SAMPLE, len(events))))
    return [{"id": str(index), "text": record["text"], "events": [event]} for index, (record, event) in drawn]


@torch.no_grad()
def answers(model: Any, tokenizer: Any, record: Record, roles: list[str], dtype: str) -> Iterator[dict[str, Any]]:
    """Yield the best answer for each role, with its margin over "no answer"."""
    text, trigger = record["text"], record["events"][0]["trigger"]
    offset = max(trigger["start"] - CONTEXT_CHARACTERS, 0)
    context = text[offset : trigger["end"] + CONTEXT_CHARACTERS]
    questions = [f"What is the {name_words(role)} in the {trigger['text']} event?" for role in roles]
    batch = tokenizer(questions, [context] * len(roles), padding=True, return_offsets_mapping=True, return_tensors="pt")
    places = batch.pop("offset_mapping").tolist()
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
        output = model(**batch)
    for row, role in enumerate(roles):
        scores = output.start_logits[row, :, None].float() + output.end_logits[row].float()
        inside = torch.tensor([part == 1 for part in batch.sequence_ids(row)])
        allowed = (inside[:, None] & inside).triu().tril(LONGEST_ANSWER - 1)
        first, last = divmod(int(scores.masked_fill(~allowed, -1e9).argmax()), len(scores))
        span = make_span(text, offset + places[row][first][0], offset + places[row][last][1])
        if span["text"]:
            yield {"role": role, **span, "margin": float(scores[first, last] - scores[0, 0])}


def questions(extractor: Any, dtype: str) -> dict[str, Any]:
    """Score both systems on the same events. The baseline gets the one threshold that is best for it."""
    model, tokenizer = AutoModelForQuestionAnswering.from_pretrained(SQUAD), AutoTokenizer.from_pretrained(SQUAD)
    ours, theirs = {}, {threshold: {} for threshold in range(-8, 9)}
    for name in UNSEEN:
        gold, schema = corpus(name)
        gold, types = sampled(gold), lampeae.Schema.from_dict(schema)
        ours[name] = percentages(extractor(gold, schema=schema), gold, "arg_c")["f1"]
        found = [list(answers(model, tokenizer, r, types.resolve(r["events"][0]["type"]).roles, dtype)) for r in gold]
        for threshold, scores in theirs.items():
            kept = ([answer for answer in event if answer["margin"] > threshold] for event in found)
            predicted = [{**r, "events": [{**r["events"][0], "arguments": a}]} for r, a in zip(gold, kept, strict=True)]
            scores[name] = percentages(predicted, gold, "arg_c")["f1"]
    best = max(theirs, key=lambda threshold: sum(theirs[threshold].values()))
    ratios = {f"ratio at {t}": round(sum(ours.values()) / sum(theirs[t].values()), 2) for t in (0, best)}
    return {"ours": ours, "baseline at 0": theirs[0], f"baseline at {best}": theirs[best], **ratios}


def main() -> None:
    jobs = {
        "arguments": lambda: on_given_triggers(extractor, (*UNSEEN, "rams"), "arg_c", args.every),
        "triggers": lambda: triggers(extractor, args.every),
        "factuality": lambda: on_given_triggers(extractor, ("crudeoilnews", "meantime"), "not_asserted", args.every),
        "questions": lambda: questions(extractor, args.dtype),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(jobs), help=f"some of {', '.join(jobs)}; by default all")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--every", type=int, default=1, help="score every Nth record only")
    args = parser.parse_args()
    extractor = lampeae.load(args.model, device="cpu", dtype=args.dtype)
    for job in args.jobs:
        result = jobs[job]()
        if job in ("arguments", "triggers"):
            result["mean f1"] = round(mean(scores["f1"] for scores in result.values()), 1)
        print(job, json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
