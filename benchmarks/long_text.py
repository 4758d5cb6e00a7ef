"""Times plain-text extraction from one document of 100 kB and one of 1 MB, made of news among medical text.

LAMPEAE_SHARED=DIR python benchmarks/long_text.py [MODEL [BACKEND]]
"""

import os
import sys
import time
from pathlib import Path

from modeling_lampeae import load, read


def main() -> None:
    if "LAMPEAE_SHARED" not in os.environ:
        print("Skipped: set LAMPEAE_SHARED to a folder that holds corpora/wikievents and corpora/phee")
        return
    folder = Path(os.environ["LAMPEAE_SHARED"], "corpora")
    news, medical = (
        " ".join(record["text"] for record in read(folder / name))
        for name in ("wikievents/dev.jsonl", "phee/train.json")
    )
    # The larger document repeats this one, so both are as dense in events.
    part = (news[:10_000] + " " + medical)[:99_998] + "\n\n"
    extractor = load(sys.argv[1] if len(sys.argv) > 1 else None, backend=sys.argv[2] if len(sys.argv) > 2 else "torch")
    extractor("A missile killed five civilians.")
    for text in (part, part * 10):
        start = time.perf_counter()
        events = extractor(text)["events"]
        seconds = time.perf_counter() - start
        print(f"{len(text):,} characters, {len(events):,} events: {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
