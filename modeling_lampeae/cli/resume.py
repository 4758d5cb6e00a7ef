"""Writes `extract`'s JSON Lines so that `--resume` can finish them, and decides whether it may."""

import argparse
import hashlib
import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .. import __version__
from ..data.errors import LampeaeError
from ..data.output_files import check_not_input, is_replaceable
from ..data.records import Record, problems
from ..data.schema import Schema
from ..formats import Entry
from ..formats.jsonl import json_values, to_line
from ..formats.streams import open_text
from ..formats.writers import output_format
from ..inference.chunks import Chunk, Chunks, id_of, text_of
from ..inference.hashing import file_hash
from ..inference.journal import Journal
from ..startup import collection_paused
from .common import Faults
from .convert import KEPT, located
from .inputs import Inputs

Results = Generator[tuple[Chunk, list[Record]]]

# Only these options may change when a run is resumed. The input files are compared by their content.
_FREE = {"files", "output", "to", "resume", "ray", "workers", "batch_size", "command", "run", "parser", "extra"}


def can_resume(args: argparse.Namespace) -> bool:
    """Whether the output is a regular file of JSON Lines."""
    is_lines = output_format(args.output, args.to) == "records"
    return is_lines and args.text is None and args.output not in (None, "-") and is_replaceable(args.output)


def write_resumably(args: argparse.Namespace, inputs: Inputs, extract: Callable[[Chunks], Results]) -> int:
    """Write, or go on writing, what `extract` makes of the input. Return the exit status."""
    check_not_input(args.output, *inputs.files)
    journal, faults, entries = Journal(args.output), Faults(), inputs.scan()
    if args.resume and journal.target.exists() and not (journal.state.exists() or journal.partial.exists()):
        return _check_complete(args.output, entries)
    with journal.locked():
        if journal.holds_work and not args.resume:
            raise LampeaeError(
                f"{journal.partial} is left from an unfinished run; pass --resume to finish it, or delete it"
            )
        journal.input_hash = _hash_files(inputs, journal)
        if journal.holds_work:
            journal.resume(_settings(args), entries)
            faults.records, faults.bad_records = journal.entries, journal.faulty
            print(f"Resuming {args.output} after {journal.entries} entries", file=sys.stderr)
        else:
            journal.start(_settings(args))
        chunks = Chunks(entries, journal.entries, inputs.live)
        try:
            with closing(extract(chunks)) as results:
                for chunk, records in results:
                    lines = ""
                    for (place, _), record in zip(chunk.entries, records, strict=True):
                        faults.note(place, record)
                        lines += to_line(located(record, place))
                    journal.append(chunk.entries, lines, faults.bad_records)
        except BaseException:
            if chunks.failure:
                journal.allow_repair()
            if journal.entries:
                done = f"{journal.entries} entries are saved in {journal.partial}"
                print(f"{done}; to go on, repeat the command with --resume", file=sys.stderr)
            raise
        journal.finish()
    return faults.status(KEPT)


def fingerprints(args: argparse.Namespace) -> dict[str, str]:
    """Return the fingerprint of each model that the run uses, under the name of its option."""
    with collection_paused():
        from ..inference.loading import fingerprint

    names = ["model"] if args.triggers is None else ["model", "triggers"]
    return {name: fingerprint(getattr(args, name)) for name in names}


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that decide the results, under the names that a message shows."""
    options = {name: value for name, value in vars(args).items() if name not in _FREE}
    hashes = fingerprints(args)
    if args.schema is not None:
        hashes["schema"] = hashlib.sha256(ascii(Schema.from_dict(args.schema).to_dict()).encode()).hexdigest()
    options |= {name: f"sha256:{digest[:16]}" for name, digest in hashes.items()}
    import torch

    # The kind of device decides the precision.
    options["device"] = (args.device or ("cuda" if torch.cuda.is_available() else "cpu")).partition(":")[0]
    return {"lampeae": __version__, **{f"--{name.replace('_', '-')}": value for name, value in options.items()}}


def _hash_files(inputs: Inputs, journal: Journal) -> str | None:
    """Return a hash of the whole input, unless some of it can be read only once or is on the Hub."""
    if inputs.live or not all(os.path.exists(source.path) for source in inputs.sources):
        return None
    digest, own = hashlib.sha256(), {journal.partial.resolve(), journal.state.resolve()}
    for name in inputs.files:
        # A folder's unreadable file is a fault of one entry, which reading reports.
        if os.path.isfile(name) and os.access(name, os.R_OK) and Path(name).resolve() not in own:
            digest.update(file_hash(Path(name)).encode())
    return digest.hexdigest()


def _check_complete(output: str, entries: Iterator[Entry]) -> int:
    """Accept a finished output that has a result for each entry, and leave it as it is."""
    faults = Faults()
    with open_text(output, "utf-8") as stream:
        for position, (entry, line) in enumerate(zip_longest(entries, json_values(stream))):
            if not (entry and line and _is_result(line[1], entry.raw, position)):
                raise LampeaeError(
                    f"cannot resume {output}: no run of it is unfinished, and it does not match the input at "
                    f"{(entry or line)[0]}. To replace it, leave out --resume"
                )
            faults.records += 1
            faults.bad_records += bool(problems(line[1]))
    print(
        f"{output} is already complete: its {faults.records} records have the input's ids and texts. A finished file "
        "does not say which model and options made it; to replace it, leave out --resume",
        file=sys.stderr,
    )
    return faults.status(KEPT)


def _is_result(record: Any, raw: Any, position: int) -> bool:
    if not isinstance(record, dict) or record.get("id") != id_of(raw, position):
        return False
    if "error" in record:
        return True
    events = record.get("events")
    is_done = isinstance(events, list) and all(isinstance(e, dict) and {"arguments", "error"} & {*e} for e in events)
    return is_done and record.get("text") == text_of(raw)
