"""The formats that records are written in, and which of them an output's name asks for."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any, NamedTuple

from ..data.errors import LampeaeError
from ..data.output_files import output_bytes, output_file
from ..data.records import Record
from .annotation import brat, label_studio
from .annotation.standoff import showable
from .corpora import oneie, rams
from .corpora.event_lists import write_dygie, write_eeqa
from .corpora.tokenised import Tokenised
from .file_names import TABLE_FORMATS, check_supported, format_of, split_name
from .jsonl import to_line
from .tables.delimited import write_delimited
from .tables.writing import Layout, sheet_rows

CORPUS_FORMATS = {"rams": rams.write, "oneie": oneie.write, "dygie": write_dygie, "eeqa": write_eeqa}
OUTPUT_FORMATS = ("records", "json", *TABLE_FORMATS, "parquet", "brat", "label-studio", *CORPUS_FORMATS)
# Formats that a program will expect to find in a file with their extension.
_BY_EXTENSION = (*TABLE_FORMATS, "parquet")


class Writer(NamedTuple):
    """How to write one format.

    Attributes:
        write: takes the items, of which there is at least one, and what `opens` has opened.
        items: turns a record into items, or raises `LampeaeError` if the format cannot hold it.
        opens: takes the output (None or "-" is standard output), and the files that it may not be.
        holds_errors: whether the format has a place for a record that was marked as failed.
    """

    write: Callable[[Iterable[Any], Any], None]
    items: Callable[[Record], Iterable[Any]] = lambda record: [record]
    opens: Callable[..., AbstractContextManager[Any]] = output_file
    holds_errors: bool = True


def output_format(path: str | None, wanted: str | None) -> str:
    """Return the format that was asked for, or else the one that the extension names."""
    path = path or "-"
    check_supported(path)
    named = format_of(path)
    if named in _BY_EXTENSION:
        if wanted not in (None, named):
            raise LampeaeError(f"{path} is named like {named}, not {wanted}; change the extension or --to")
        return named
    extension = split_name(path)[1]
    if wanted is None and extension == ".ann":
        raise LampeaeError("brat is written as a folder: pass --to brat --output FOLDER")
    return wanted or ("json" if extension == ".json" else "records")


def writer_for(name: str, layout: Layout) -> Writer:
    """Return the writer of one of `OUTPUT_FORMATS`. Only tables have a `layout`."""
    if name in ("records", "json"):
        return Writer(_array if name == "json" else _lines)
    if name in ("csv", "tsv"):
        separator = "\t" if name == "tsv" else ","
        return Writer(lambda rows, stream: write_delimited(sheet_rows(rows, layout), stream, separator), layout.rows)
    if name == "xlsx":
        # openpyxl and datasets are slow to import.
        from .tables.workbook import write_workbook

        return Writer(lambda rows, file: write_workbook(sheet_rows(rows, layout), file), layout.rows, output_bytes)
    if name == "parquet":
        from .arrow import to_table, write_parquet

        return Writer(write_parquet, lambda record: [to_table(record)], output_bytes)
    if name == "brat":
        return Writer(brat.write, lambda record: [showable(record)], _brat_folder, holds_errors=False)
    if name == "label-studio":
        return Writer(_array, lambda record: [label_studio.write(record)], holds_errors=False)
    return Writer(_lines, lambda record: CORPUS_FORMATS[name](Tokenised.from_record(record)), holds_errors=False)


def _lines(items: Iterable[Any], stream: IO[str]) -> None:
    stream.writelines(map(to_line, items))


def _array(items: Iterable[Any], stream: IO[str]) -> None:
    for position, item in enumerate(items):
        stream.write((",\n" if position else "[\n") + to_line(item).rstrip())
    stream.write("\n]\n")


def _brat_folder(path: str | None, *inputs: str) -> AbstractContextManager[str]:
    """brat refuses a folder that holds anything, so no input can be written over."""
    if path is None or path == "-":
        raise LampeaeError("brat is written as a folder: pass --output FOLDER")
    return nullcontext(path)
