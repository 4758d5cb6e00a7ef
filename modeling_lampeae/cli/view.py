"""Write a web page that shows records, and their errors against gold."""

import argparse

from ..data.errors import at
from ..data.output_files import output_file
from ..data.records import Record
from ..formats import Source
from ..viewer import view
from ..viewer.content import check_shown, mark_unlabelled
from .common import Faults
from .inputs import INPUT_HELP, add_input_options, source, source_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=INPUT_HELP)
    parser.add_argument("--output", metavar="FILE", required=True, help="the HTML page, or - for standard output")
    parser.add_argument(
        "--gold", help="labelled records with the same ids; the options for reading then apply to this file"
    )
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.file == args.gold == "-":
        args.parser.error("FILE and --gold cannot both be standard input")
    # As in `evaluate`, the options describe the gold: predictions are what `extract` wrote.
    shown = source(args) if args.gold is None else Source(args.file)
    labelled = None if args.gold is None else source_for(args, args.gold, args.split)
    faults = Faults()
    with output_file(args.output, *shown.files(), *(labelled.files() if labelled else ())) as stream:
        gold = _read(labelled, faults, gold=True) if labelled else None
        records = _read(shown, faults)
        with at(args.file):
            stream.write(view(records, gold).html)
    return faults.status("the page shows each with its error")


def _read(file: Source, faults: Faults, gold: bool = False) -> list[Record]:
    places, records = [], []
    for position, (place, raw) in enumerate(file.scan()):
        places.append(place)
        records.append(check_shown(raw, position))
    records = mark_unlabelled(records) if gold else records
    for place, record in zip(places, records, strict=True):
        faults.note(place, record)
    return records
