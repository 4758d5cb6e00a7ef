"""Measures the peak memory of `lampeae extract` at 1,000 and at 10,000 distinct short records.

python benchmarks/memory.py [--sizes N ...] [--plain] [options of extract, such as --model M --backend onnx]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
CAUSES = ("missile", "storm", "fire", "gunman", "car bomb", "landslide")
VICTIMS = ("civilians", "soldiers", "sailors", "farm workers", "police officers")
ENDINGS = ("", " on Monday", ", officials said", " late last night, according to a report by the local hospital")


def records(count: int, plain: bool) -> Iterator[dict[str, Any]]:
    """Each has two new names, so that any cache of words, texts or ids keeps growing."""
    generator = random.Random(0)
    for number in range(count):
        town, region = ("".join(generator.choices(SYLLABLES, k=4)).title() for _ in range(2))
        cause, victims, ending = map(generator.choice, (CAUSES, VICTIMS, ENDINGS))
        text = f"A {cause} killed {generator.randint(2, 99)} {victims} in {town}, near {region}{ending}."
        events = {} if plain else {"events": [{"type": "Life.Die", "trigger": {"text": "killed"}}]}
        yield {"id": f"r{number}", "text": text, **events}


def peak_bytes(count: int, plain: bool, options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        with source.open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records(count, plain))
        command = [sys.executable, "-m", "modeling_lampeae", "extract", str(source), "--output", str(output), *options]
        process = subprocess.Popen(command)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"extract ended with status {process.returncode}")
        with output.open("rb") as file:
            if sum(1 for _ in file) != count:
                sys.exit("extract did not write one line for each record")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], metavar="N", help="records in each run")
    parser.add_argument("--plain", action="store_true", help="give no triggers, so that they have to be found")
    args, options = parser.parse_known_args()
    # A first run may download or export the model, which would raise its peak alone.
    peak_bytes(1, args.plain, options)
    peaks = []
    for count in args.sizes:
        start = time.perf_counter()
        peaks.append(peak_bytes(count, args.plain, options))
        print(f"{count:,} records: peak {peaks[-1] / 2**20:,.0f} MiB, {time.perf_counter() - start:.0f} s", flush=True)
    print(f"The last peak differs from the first by {peaks[-1] / peaks[0] - 1:+.1%}")


if __name__ == "__main__":
    main()
