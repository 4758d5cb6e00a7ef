"""What the commands share: options, the report of bad input, and loading a model."""

import argparse
import sys
from typing import Any

from tqdm import tqdm

from ..data.records import Record, problems
from ..startup import collection_paused


class Faults:
    """Prints each fault of the input as it is met, and a summary at the end."""

    def __init__(self) -> None:
        self.records = 0
        self.bad_records = 0

    def note(self, place: str, record: Record) -> bool:
        """Count a record, and report what it was marked with. Return whether it is whole."""
        found = problems(record)
        self.records += 1
        self.bad_records += bool(found)
        for problem in found:
            tqdm.write(f"{place}: {problem}", file=sys.stderr)
        return not found

    def status(self, consequence: str) -> int:
        """Print the summary, if there was a fault, and return the exit status."""
        if self.bad_records:
            print(f"{self.bad_records} of {self.records} entries had a fault; {consequence}", file=sys.stderr)
        return int(self.bad_records > 0)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--schema", metavar="FILE", help="the event types and roles to look for, in YAML or JSON")
    parser.add_argument("--types", metavar="A,B", help="look only for these types of the schema")
    parser.add_argument("--spans", choices=["phrase", "head"], type=str.lower, help="default: the model's own choice")
    parser.add_argument(
        "--backend", choices=["torch", "onnx"], default="torch", type=str.lower, help="onnx is int8, and fast on a CPU"
    )
    parser.add_argument("--device", help="such as cpu or cuda:0; by default a GPU if there is one")
    parser.add_argument("--dtype", choices=["float32", "float16", "bfloat16"], help="default: half precision if native")
    parser.add_argument("--batch-size", type=int, metavar="N", help="events per forward pass")
    parser.add_argument("--window", type=int, metavar="N", help="subwords read on each side of the trigger")
    parser.add_argument("--max-span", type=int, metavar="N", help="subwords in the longest argument")
    parser.add_argument("--threshold", type=float, metavar="T", help="the score above which a span is kept")
    parser.add_argument("--prior", choices=["distilled", "llm"], type=str.lower, help="default: the model's own choice")
    parser.add_argument("--output-gate", action="store_true", default=None, help="give each argument its slot's gate")
    parser.add_argument("--triggers", metavar="MODEL", help="another model to find the triggers, such as 'bundled'")
    parser.add_argument("--trigger-threshold", type=float, metavar="T", help="the score above which a trigger is kept")
    parser.add_argument("--decoding", choices=["constrained", "free"], type=str.lower, help="of an X-Gear model")
    parser.add_argument("--beams", type=int, metavar="N", help="hypotheses that X-Gear's search keeps; 1 is greedy")


def load_extractor(args: argparse.Namespace) -> Any:
    """Load the model that the options name."""
    with collection_paused():
        from ..inference.loading import ADJUSTABLE, load

    quiet_loading()
    settings = {name: getattr(args, name) for name in ADJUSTABLE if getattr(args, name) is not None}
    options = {
        name: getattr(args, name)
        for name in ("backend", "device", "dtype", "batch_size", "triggers", "schema", "types")
    }
    return load(args.model, **options, **settings)


def quiet_loading() -> None:
    """Hide transformers' bars for reading and writing weights. Downloads keep theirs."""
    from transformers.utils import logging

    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))


def progress_bar(total: int | None = None) -> Any:
    """Return a bar that counts events on a terminal, once the work has taken a moment."""
    return tqdm(total=total, desc="Extracting", unit=" events", delay=1, leave=False, disable=None, file=sys.stderr)
