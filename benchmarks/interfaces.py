"""Times extraction through Python, remote code, the command line and the demo's API, on small and large inputs.

    LAMPEAE_SHARED=DIR python benchmarks/interfaces.py [--model M] [--backend onnx] [--plain] [--records N]

The first three are timed from a cold process to its last record. The API is timed on a running server, on loopback.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from memory import records as short_records

from modeling_lampeae import load, read
from modeling_lampeae.viewer.server import launch
from modeling_lampeae.viewer.service import LIMITS

RUN = "import json, sys; extractor([json.loads(line) for line in open(sys.argv[1], encoding='utf-8')])"
PYTHON = f"import sys; from modeling_lampeae import load; extractor = load(sys.argv[2], backend=sys.argv[3]); {RUN}"
REMOTE = (
    "import sys; sys.modules['modeling_lampeae'] = None; from transformers import pipeline; "
    f"extractor = pipeline(model=sys.argv[2], trust_remote_code=True); {RUN}"
)
INTERFACES = ("python", "remote", "cli", "api")


def inputs(args: argparse.Namespace) -> Iterator[tuple[str, list[Any]]]:
    articles = read(Path(os.environ["LAMPEAE_SHARED"], "corpora/wikievents/dev.jsonl"), original_text=True)
    article = max((a for a in articles if len(a["text"]) <= LIMITS["characters"]), key=lambda a: len(a["text"]))
    yield "one sentence", list(short_records(1, args.plain))
    name = f"an article of {len(article['text']):,} characters and {len(article['events'])} gold events"
    yield name, [{"text": article["text"]} if args.plain else article]
    yield f"{args.records:,} sentences", list(short_records(args.records, args.plain))


def run_process(command: list[str], file: Path, records: list[Any]) -> None:
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    subprocess.run([sys.executable, *command], check=True, capture_output=True)


def post(url: str, records: list[Any]) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for start in range(0, len(records), LIMITS["records"]):
        body = json.dumps(records[start : start + LIMITS["records"]]).encode()
        with direct.open(urllib.request.Request(f"{url}extract", body, {"Content-Type": "application/json"})) as reply:
            reply.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--backend", default="torch")
    parser.add_argument("--plain", action="store_true", help="give no triggers, so that they have to be found")
    parser.add_argument("--records", type=int, default=10_000, help="sentences in the large input")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    args = parser.parse_args()
    if "LAMPEAE_SHARED" not in os.environ:
        print("Skipped: set LAMPEAE_SHARED to a folder that holds corpora/wikievents")
        return
    extractor = load(args.model, backend=args.backend)
    with tempfile.TemporaryDirectory() as folder, closing(launch(extractor)) as demo:
        merged, file = f"{folder}/model", Path(folder, "records.jsonl")
        cli = ["-m", "modeling_lampeae", "extract", str(file), "--model", args.model, "--backend", args.backend]
        runners: dict[str, Callable[[list[Any]], None]] = {
            "python": partial(run_process, ["-c", PYTHON, str(file), args.model, args.backend], file),
            "cli": partial(run_process, cli, file),
            "api": partial(post, demo.local_url),
        }
        # Remote code has only torch.
        if args.backend == "torch" and "remote" in args.interfaces:
            extractor.save_pretrained(merged)
            runners["remote"] = partial(run_process, ["-c", REMOTE, str(file), merged], file)
        runners["api"](list(short_records(2, args.plain))[1:])
        for name, records in inputs(args):
            for interface in (interface for interface in args.interfaces if interface in runners):
                start = time.perf_counter()
                runners[interface](records)
                print(f"{name}, {interface}: {time.perf_counter() - start:.2f} s", flush=True)


if __name__ == "__main__":
    main()
