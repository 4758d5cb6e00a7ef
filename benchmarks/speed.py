"""Times lampeae beside PAIE's architecture on WikiEvents, records in to records out and per epoch of training.

    LAMPEAE_SHARED=DIR python benchmarks/speed.py

Each measurement has a process of its own, one after the other, so that its peak memory is its own too. Both sides use
the same code and batching. PAIE finds no triggers, so neither side seeks or learns them. The baseline has torch's own
float32 arithmetic, and the job "forward" checks that it is no slower than a stock BartModel. "paie-float32" and
"paie-half" have our arithmetic, so a ratio to them shows what the model alone gains.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

import torch
import yaml
from transformers import BartModel

import modeling_lampeae as lampeae

# On WikiEvents test this window holds as many subwords, on average, as PAIE's 250 words.
PAIE = {"anchors": "static", "token_states": "decoder", "window": 150, "lora_rank": 0}
BASELINES = {"paie": None, "paie-float32": "float32", "paie-half": "auto"}
OURS = {
    "bundled": {"spans": "head"},
    "bundled-float32": {"spans": "head", "dtype": "float32"},
    "bundled-int8": {"spans": "head", "backend": "onnx"},
    "llm": {"model": "wikievents", "prior": "llm"},
    "distilled": {"model": "wikievents"},
    "distilled-int8": {"model": "wikievents", "backend": "onnx"},
}
# They differ, so that no cache answers. The median leaves out the first, which warms up.
SENTENCES = [f"A missile <t>killed</t> {count} civilians in Mosul." for count in range(2, 23)]
RECIPE = Path(__file__).resolve().parents[1] / "examples" / "recipes" / "wikievents.yaml"


def count_events(records: list[Any]) -> int:
    return sum(len(record["events"]) for record in records)


def untrained(corpus: Path, device: str, dtype: str | None) -> Any:
    """Return PAIE's architecture with an untrained head, which costs the same as a trained one."""
    model, processor = lampeae.new_model(lampeae.read(corpus / "train.jsonl"), find_triggers=False, **PAIE)
    extractor = lampeae.ArgumentExtractionPipeline(model, processor, device=device, dtype=dtype)
    if dtype is None:
        model.compute_dtype = None
    return extractor


def seconds(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def time_extraction(system: str, corpus: Path, args: argparse.Namespace) -> dict[str, float]:
    test = list(lampeae.read(corpus / "test.jsonl"))[:: args.test_every]
    if system in OURS:
        # The bundled model is given the bare types and roles of the training file.
        types = lampeae.Schema.from_records(lampeae.read(corpus / "train.jsonl"))
        schema = None if "model" in OURS[system] else types
        extractor = lampeae.load(device=args.device, schema=schema, **OURS[system])
    else:
        extractor = untrained(corpus, args.device, BASELINES[system])
    sentence = median(seconds(extractor, text, event_type="Life.Die") for text in SENTENCES)
    start = time.perf_counter()
    found = extractor(test, errors="mark")
    spent = time.perf_counter() - start
    done = [{**record, "events": [e for e in record["events"] if "error" not in e]} for record in found]
    return {
        "events_per_second": count_events(done) / spent,
        "sentence_ms": 1000 * sentence,
        "subwords": mean(len(instance.window.ids) for instance in extractor.processor.prepare_all(done, labels=False)),
        **({"arg_c": 100 * lampeae.score(found, test, heads=False)["arg_c"]["f1"]} if system in OURS else {}),
    }


@torch.no_grad()
def time_forward(system: str, corpus: Path, args: argparse.Namespace) -> dict[str, float]:
    """Time the baseline's `forward`, or a stock BartModel that reads the text, then the text and the prompt again."""
    extractor = untrained(corpus, args.device, None)
    model, processor = extractor.model.eval(), extractor.processor
    rows = processor.encode(lampeae.read(corpus / "dev.jsonl"), labels=False)[::10][:32]
    batches = [processor.collate(rows[start : start + 16]).to(args.device) for start in range(0, len(rows), 16)]
    stock = BartModel.from_pretrained(model.config.backbone_name, dtype=torch.float32).to(args.device).eval()

    def run_stock(input_ids: Any, attention_mask: Any, prompt_ids: Any, **rest: Any) -> None:
        text = stock(input_ids, attention_mask, use_cache=False)
        encoded = (text.encoder_last_hidden_state,)
        stock(attention_mask=attention_mask, decoder_input_ids=prompt_ids, encoder_outputs=encoded, use_cache=False)

    run = model if system == "paie" else run_stock
    run(**processor.collate(rows[:1]).to(args.device))
    return {"events_per_second": len(rows) / sum(seconds(run, **batch) for batch in batches)}


def time_training(system: str, corpus: Path, args: argparse.Namespace) -> dict[str, float]:
    train = list(lampeae.read(corpus / "train.jsonl"))
    # Whole documents from all through the corpus, so that events share blocks as they do in a full run.
    sample = train[:: args.every]
    model, processor = lampeae.new_model(
        train, find_triggers=False, **({"anchors": "dynamic"} if system == "lampeae" else PAIE)
    )
    with tempfile.TemporaryDirectory() as folder:
        settings = lampeae.LampeaeTrainingArguments(
            folder,
            prior_cache=folder,
            num_train_epochs=1,
            save_strategy="no",
            disable_tqdm=True,
            bf16=args.precision == "bfloat16",
            use_cpu=args.device == "cpu",
        )
        start = time.perf_counter()
        trainer = lampeae.LampeaeTrainer(model, settings, processing_class=processor, train_dataset=sample)
        once = time.perf_counter() - start
        epoch = trainer.train().metrics["train_runtime"]
    epochs = yaml.safe_load(RECIPE.read_text())["num_train_epochs"]
    events = count_events(sample)
    return {"events_per_second": events / (epoch + once / epochs), "events": events, "epoch": epoch, "once": once}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--skip", nargs="+", default=[], metavar="SYSTEM", help="leave these systems out")
    parser.add_argument("--precision", choices=["float32", "bfloat16"], default="float32", help="of training")
    parser.add_argument("--every", type=int, default=20, help="train on every Nth document")
    parser.add_argument("--test-every", type=int, default=1, help="extract from every Nth document")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if "LAMPEAE_SHARED" not in os.environ:
        print("Skipped: set LAMPEAE_SHARED to a folder that holds corpora/wikievents")
        return
    if args.one:
        result = JOBS[args.jobs[0]][0](args.one, Path(os.environ["LAMPEAE_SHARED"], "corpora", "wikievents"), args)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps({**result, "peak_gb": peak / 1e9}))
        return
    for job in args.jobs:
        baseline = None
        for system in JOBS[job][1]:
            if system in args.skip or (system.endswith("int8") and args.device != "cpu"):
                continue
            command = [sys.executable, *sys.argv, "--jobs", job, "--one", system]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            result = json.loads(output.splitlines()[-1])
            baseline = baseline or result["events_per_second"]
            result["ratio"] = result["events_per_second"] / baseline
            print(job, system, *(f"{name}={value:.2f}" for name, value in result.items()), flush=True)


# Each job's first system is its baseline.
JOBS = {
    "extraction": (time_extraction, (*BASELINES, *OURS)),
    "forward": (time_forward, ("paie", "stock")),
    "training": (time_training, ("paie", "lampeae")),
}

if __name__ == "__main__":
    main()
