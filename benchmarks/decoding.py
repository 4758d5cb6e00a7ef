"""Times and scores an X-Gear model's constrained decoding beside `generate` with beam 4 over the whole vocabulary.

    python benchmarks/decoding.py MODEL GOLD

Records in to records out, one after the other, with the same weights, batches and precision.
"""

import argparse
import time
from typing import Any

from stock_generate import Generating

from modeling_lampeae import load, read, score
from modeling_lampeae.inference.extraction import extract


def measure(name: str, model: Any, processor: Any, gold: list[Any]) -> float:
    list(extract(model, processor, [{**record, "events": record["events"][:1]} for record in gold[:2]], errors="mark"))
    start = time.perf_counter()
    found = list(extract(model, processor, gold, errors="mark"))
    rate = sum(len(record["events"]) for record in gold) / (time.perf_counter() - start)
    scores = score(found, gold, heads=False)["arg_c"]
    invented = scores.get("not_in_passage", 0)
    print(f"{name}: {rate:.2f} events/s, Arg-C {100 * scores['f1']:.1f}, {invented} not in the passage", flush=True)
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("gold")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    gold = list(read(args.gold))
    ours = load(args.model, device=args.device, decoding="constrained")
    fast = measure(f"constrained, beam {ours.model.config.beams}", ours.model, ours.processor, gold)
    free = load(args.model, device=args.device, decoding="free")
    slow = measure("generate, beam 4", Generating(free.model), free.processor, gold)
    print(f"{fast / slow:.1f} times the baseline")


if __name__ == "__main__":
    main()
