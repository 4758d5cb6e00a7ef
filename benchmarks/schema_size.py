"""Times the finding of triggers with 10 and with 200 event types.

    LAMPEAE_SHARED=DIR python benchmarks/schema_size.py [MODEL]

The text is WikiEvents dev, and the types are FrameNet's, by name. A proposal that is confirmed is an event whose
arguments had to be found anyway, so the cost of triggers is the whole time less that of the events that were kept.
"""

import json
import os
import random
import sys
import time
from pathlib import Path

import modeling_lampeae as lampeae

CHARACTERS = 30_000


def main() -> None:
    root = Path(os.environ["LAMPEAE_SHARED"], "corpora")
    text = "\n".join(record["text"] for record in lampeae.read(root / "wikievents/dev.jsonl"))[:CHARACTERS]
    names = random.Random(0).sample(
        sorted(json.loads((root / "general/framenet_examples/schema.json").read_bytes())), 200
    )
    extractor = lampeae.load(sys.argv[1] if len(sys.argv) > 1 else None, device="cpu")

    def timed(given: object, **options: object) -> tuple[float, dict]:
        start = time.perf_counter()
        found = extractor(given, schema=schema, **options)
        return time.perf_counter() - start, found

    for count in (10, 200):
        schema = {name: ["Agent", "Patient", "Place", "Time"] for name in names[:count]}
        first, _ = timed("It rained.")
        whole, found = timed(text)
        arguments, _ = timed(found)
        timed("It rained.", trigger_threshold=1.0)
        proposing, _ = timed(text, trigger_threshold=1.0)
        print(
            f"{count} types: {first:.1f} s once for the types; {len(text.split())} words and {len(found['events'])} "
            f"events in {whole:.1f} s; triggers {whole - arguments:.1f} s, of which proposing {proposing:.1f} s"
        )


if __name__ == "__main__":
    main()
