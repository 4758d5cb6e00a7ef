"""Convert any supported format to records, or records to a table, a corpus's format or an annotation tool's."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tqdm import tqdm

from ..data.errors import LampeaeError
from ..data.records import Record, problems
from ..formats import check_entries
from ..formats.file_names import TABLE_FORMATS
from ..formats.tables.writing import LAYOUTS
from ..formats.writers import CORPUS_FORMATS, OUTPUT_FORMATS, output_format, writer_for
from .common import Faults
from .inputs import INPUT_HELP, add_input_options, source

KEPT = "each is in the output with an 'error' field"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=INPUT_HELP)
    parser.add_argument("--output", metavar="FILE", required=True, help="the new file, or - for standard output")
    add_format_option(parser)
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    check_rows_option(args)
    given = source(args)
    entries = check_entries(given.scan(), mark=True)
    shown = tqdm(entries, "Converting", unit=" records", delay=1, leave=False, disable=None)
    return write_output(args, shown, given.files(), keep_failed=False)


def add_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to",
        choices=OUTPUT_FORMATS,
        type=str.lower,
        metavar="FORMAT",
        help=f"{', '.join(OUTPUT_FORMATS)}; by default what the output's extension names, or else records (JSON Lines)",
    )
    parser.add_argument(
        "--rows",
        choices=LAYOUTS,
        type=str.lower,
        help="of a table: a row per argument, the default, or per event, which can be corrected and trained on",
    )


def check_rows_option(args: argparse.Namespace) -> None:
    """Refuse --rows for an output that is not a table. On standard output, it asks for CSV."""
    if args.rows and args.to is None and args.output in (None, "-"):
        args.to = "csv"
    if args.rows and output_format(args.output, args.to) not in TABLE_FORMATS:
        args.parser.error("--rows is for tables; name an --output that ends in .csv, .tsv or .xlsx")


def write_output(
    args: argparse.Namespace, records: Iterable[tuple[str, Record]], inputs: Sequence[str], keep_failed: bool
) -> int:
    """Write records as the options say, report their faults by place, and return the exit status.

    Args:
        inputs: the files that the output may not be.
        keep_failed: write marked records too, if the format has a place for their errors.
    """
    name = output_format(args.output, args.to)
    writer, faults = writer_for(name, LAYOUTS[args.rows or "argument"]), Faults()
    keep_failed &= writer.holds_errors

    def items() -> Iterator[Any]:
        written = 0
        for place, record in records:
            try:
                found = list(writer.items(located(record, place))) if keep_failed or not problems(record) else []
            except LampeaeError as error:
                record = {"id": record["id"], "error": str(error)}
                found = list(writer.items(located(record, place))) if keep_failed else []
            faults.note(place, record)
            written += len(found)
            yield from found
        if not written:
            raise LampeaeError(f"no record could be written as {name}")

    with writer.opens(args.output, *inputs) as output:
        writer.write(items(), output)
    if name in CORPUS_FORMATS:
        print(f"{name} keeps tokens and events; spacing, scores and other fields are left out", file=sys.stderr)
    return faults.status(KEPT if keep_failed else "they are left out")


def located(record: Record, place: str) -> Record:
    """Put a failed record's place in its error, since a line that could not be read has no id or text to find it by."""
    return {**record, "error": f"{place}: {record['error']}"} if "error" in record else record
