"""Times the commands that need no model: their start, and how they grow with the input.

LAMPEAE_SHARED=DIR python benchmarks/commands.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from modeling_lampeae import read

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "dev.jsonl"
LAMPEAE = ("-m", "modeling_lampeae")


def seconds(*command: object, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times)


def write(path: Path, records: list[dict]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def with_wider_spans(record: dict) -> dict:
    """Make each argument start at the text's start, so that Head-C has to parse."""

    def widened(event: dict) -> dict:
        return {**event, "arguments": [{"role": a["role"], "start": 0, "end": a["end"]} for a in event["arguments"]]}

    return {**record, "events": list(map(widened, record["events"]))}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wider = write(folder / "wider.jsonl", list(map(with_wider_spans, read(EXAMPLE))))
        reference = seconds("-c", "from transformers import BartModel", repeats=3)
        print(f"importing transformers' BartModel: {reference:.2f} s")
        for title, command in {
            "--help": ["--help"],
            "convert": ["convert", EXAMPLE, "--output", folder / "out.jsonl"],
            "evaluate, nothing to parse": ["evaluate", EXAMPLE, "--predictions", EXAMPLE],
            "evaluate, parsing for Head-C": ["evaluate", EXAMPLE, "--predictions", wider],
        }.items():
            spent = seconds(*LAMPEAE, *command, repeats=3)
            print(f"{title}: {spent:.2f} s, {spent / reference:.0%} of that", flush=True)
        if "LAMPEAE_SHARED" not in os.environ:
            print("The rest is skipped: set LAMPEAE_SHARED to a folder that holds corpora/phee")
            return
        sentences = [
            r for r in read(Path(os.environ["LAMPEAE_SHARED"], "corpora/phee/dev.json")) if len(r["events"]) == 1
        ]
        for count in (10_000, 100_000):
            records = [{**record, "id": str(number)} for number, record in enumerate(islice(cycle(sentences), count))]
            file = write(folder / "large.jsonl", records)
            converting = seconds(*LAMPEAE, "convert", file, "--output", folder / "out.jsonl")
            scoring = seconds(*LAMPEAE, "evaluate", file, "--predictions", file, "--no-heads")
            print(f"{count:,} events: convert {converting:.1f} s, evaluate {scoring:.1f} s", flush=True)


if __name__ == "__main__":
    main()
