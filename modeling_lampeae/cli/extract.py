"""Find events and their arguments."""

import argparse
import signal
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain

from tqdm import tqdm

from ..data.records import Record, from_marked_text
from ..formats import Entry
from ..inference.chunks import Chunks, extract_chunk
from .common import Faults, add_model_options, load_extractor, progress_bar
from .convert import add_format_option, check_rows_option, write_output
from .inputs import INPUT_HELP, Inputs, add_input_options
from .ray_options import add_ray_options, check_ray_options, extract_on_ray
from .resume import Results, can_resume, write_resumably
from .terminal import render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=f"{INPUT_HELP}, which is the default")
    parser.add_argument("--text", help="one text; with --type, its trigger stands between <t> and </t>")
    parser.add_argument("--type", help="the event type of the trigger that is marked in --text")
    parser.add_argument("--model", help="a folder or Hub id; by default the bundled model")
    parser.add_argument("--output", metavar="FILE", help="write the records here; by default standard output")
    parser.add_argument("--resume", action="store_true", help="finish the --output of a run that was interrupted")
    add_format_option(parser)
    add_input_options(parser)
    add_model_options(parser)
    add_ray_options(parser)


def run(args: argparse.Namespace) -> int:
    _check_options(args)
    if args.schema is not None:
        from ..formats.schema_files import read_schema

        # It is read once, so that Ray's workers need no file and `--resume` compares what it says.
        args.schema = read_schema(args.schema)
    with _exiting_on_termination():
        if args.text is not None:
            if args.type is not None:
                from_marked_text(args.text, args.type)
            elif "<t>" in args.text:
                print("<t> is read as ordinary text. For it to mark a trigger, give --type", file=sys.stderr)
            return _write(args, Chunks(iter([Entry("--text", args.text)])), [])
        inputs = Inputs(args, args.files or ["-"])
        if can_resume(args):
            return write_resumably(args, inputs, partial(_extract, args))
        return _write(args, Chunks(inputs.scan(), live=inputs.live), inputs.files)


def _check_options(args: argparse.Namespace) -> None:
    check_ray_options(args)
    check_rows_option(args)
    if args.text is not None and args.files:
        args.parser.error("give either FILE or --text")
    if args.text is None and args.type is not None:
        args.parser.error("--type goes with --text; a file names the type of each of its events")
    if args.text is None and not args.files and sys.stdin.isatty():
        args.parser.error("give FILE or --text, or pipe records in")
    if args.resume and not can_resume(args):
        args.parser.error(
            "--resume needs input records and an --output file of JSON Lines, which may be gzipped; "
            "`lampeae convert` turns that into the other formats"
        )


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """Have SIGTERM clean up as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _extract(args: argparse.Namespace, chunks: Chunks) -> Results:
    """Yield each chunk with its records. Nothing starts until the output has been accepted."""
    rest = iter(chunks)
    # Reading one chunk refuses a missing or empty file before the model loads.
    if (first := next(rest, None)) is not None:
        if args.ray is None:
            extractor = load_extractor(args)
            options = {} if args.type is None else {"event_type": args.type}
            with progress_bar() as bar:
                for chunk in chain([first], rest):
                    yield chunk, extract_chunk(extractor, chunk, progress=bar.update, **options)
        else:
            with closing(extract_on_ray(args, chain([first], rest))) as results, progress_bar() as bar:
                for chunk, records in results:
                    bar.update(sum(len(record["events"]) for record in records if "error" not in record))
                    yield chunk, records
    if chunks.failure:
        raise chunks.failure


def _write(args: argparse.Namespace, chunks: Chunks, inputs: list[str]) -> int:
    """Write an output that cannot be resumed, or show the records on a terminal."""
    # While Ray runs, sys.stdout is standard error.
    stdout = sys.stdout

    def placed() -> Generator[tuple[str, Record]]:
        with closing(_extract(args, chunks)) as results:
            for chunk, records in results:
                yield from zip((entry.place for entry in chunk.entries), records, strict=True)
                stdout.flush()

    with closing(placed()) as records:
        if args.to is not None or args.output not in (None, "-") or not stdout.isatty():
            return write_output(args, records, inputs, keep_failed=True)
        faults = Faults()
        for place, record in records:
            faults.note(place, record)
            tqdm.write(render(record), file=stdout)
        return faults.status("they are shown as not extracted")
