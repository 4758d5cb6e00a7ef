"""The formats that records are written in, and which of them an output's name asks for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..data.errors import LampeaeError
from ..data.output_files import output_bytes, output_file
from ..data.records import Record
from .annotation import brat, label_studio
from .annotation.standoff import showable
from .corpora.tokenised import Tokenised
from .file_names import TABLE_FORMATS, check_supported, format_of, split_name
from .jsonl import to_line
from .recognition import CORPUS_FORMATS
from .tables.delimited import write_delimited
from .tables.writing import LAYOUTS, Layout, sheet_rows

# Formats that a program will expect to find in a file with their extension.
_BY_EXTENSION = (*TABLE_FORMATS, "parquet")


class Writer(NamedTuple):
    """How to write one format.

    Attributes:
        save: takes the items, the output (None or "-" is standard output), and the files that it may not be.
        items: turns a record into what `save` takes, or raises `LampeaeError` if the format cannot hold it.
        holds_errors: whether the format has a place for a record that was marked as failed.
    """

    save: Callable[[Iterable[Any], str | None, Sequence[str]], None]
    items: Callable[[Record], list[Any]] = lambda record: [record]
    holds_errors: bool = True


def output_format(path: str | None, wanted: str | None) -> str:
    """Return the name in `WRITERS` of the format that was asked for, or else that the extension names."""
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


def _lines(items: Iterable[Any], path: str | None, inputs: Sequence[str]) -> None:
    with output_file(path, *inputs) as stream:
        stream.writelines(map(to_line, items))


def _array(items: Iterable[Any], path: str | None, inputs: Sequence[str]) -> None:
    with output_file(path, *inputs) as stream:
        before = "[\n"
        for item in items:
            stream.write(before + to_line(item).rstrip())
            before = ",\n"
        stream.write("\n]\n" if before == ",\n" else "[]\n")


def _table(name: str, layout: Layout, rows: Iterable[Any], path: str | None, inputs: Sequence[str]) -> None:
    if name == "xlsx":
        # openpyxl is slow to import.
        from .tables.workbook import write_workbook

        with output_bytes(path, *inputs) as file:
            write_workbook(sheet_rows(rows, layout), file)
    else:
        with output_file(path, *inputs) as stream:
            write_delimited(sheet_rows(rows, layout), stream, "\t" if name == "tsv" else ",")


def table_writer(name: str, rows: str) -> Writer:
    """Return the writer of one of `TABLE_FORMATS`, with a row for each "argument" or "event"."""
    return Writer(partial(_table, name, LAYOUTS[rows]), LAYOUTS[rows].rows)


def _parquet_row(record: Record) -> list[Any]:
    # datasets is slow to import.
    from .arrow import to_table

    return [to_table(record)]


def _parquet(tables: Iterable[Any], path: str | None, inputs: Sequence[str]) -> None:
    from .arrow import write_parquet

    with output_bytes(path, *inputs) as file:
        write_parquet(tables, file)


def _brat(records: Iterable[Record], path: str | None, inputs: Sequence[str]) -> None:
    if path is None or path == "-":
        raise LampeaeError("brat is written as a folder: pass --output FOLDER")
    # It refuses a folder that holds anything, so no input can be written over.
    brat.write(records, path)


def _corpus_writer(corpus: Any) -> Writer:
    return Writer(_lines, lambda record: list(corpus.write(Tokenised.from_record(record))), holds_errors=False)


WRITERS = {
    "records": Writer(_lines),
    "json": Writer(_array),
    **{name: table_writer(name, "argument") for name in TABLE_FORMATS},
    "parquet": Writer(_parquet, _parquet_row),
    "brat": Writer(_brat, lambda record: [showable(record)], holds_errors=False),
    "label-studio": Writer(_array, lambda record: [label_studio.write(record)], holds_errors=False),
    **{name: _corpus_writer(corpus) for name, corpus in CORPUS_FORMATS.items()},
}
