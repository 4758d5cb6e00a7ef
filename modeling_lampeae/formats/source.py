"""Where records come from, and which reader takes them."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..data.errors import LampeaeError, at
from . import folders
from .annotation import brat, label_studio
from .file_names import FILE_FORMATS, TABLE_FORMATS, check_supported, format_of, split_name
from .jsonl import json_values
from .recognition import renamed, to_record
from .streams import STDIN, open_seekable, open_text, shown
from .tables.columns import Table
from .tables.delimited import delimited_table
from .tables.reading import table_records

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_NAME = re.compile(r"\.[A-Za-z]+$")


class Entry(NamedTuple):
    """An unchecked record, or the reason why there is none, and where it stands."""

    place: str
    raw: Any


@dataclass(frozen=True)
class Source:
    """Where records come from: a file, "-" for standard input, a folder, or a dataset's Hub id.

    Attributes:
        usual_splits: those to try, in order, where `split` is not given.
        gold: read the role columns of a sheet as arguments, which extraction has no use for.

    The other attributes are as for `read`.
    """

    path: str | os.PathLike[str]
    split: str | None = None
    original_text: bool = False
    usual_splits: tuple[str, ...] = ("test",)
    format: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    encoding: str = "utf-8"
    gold: bool = True

    def __post_init__(self) -> None:
        if self.format not in (None, *FILE_FORMATS):
            raise LampeaeError(f"format must be one of {', '.join(FILE_FORMATS)}, not {self.format!r}")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise LampeaeError(f"{self.encoding!r} is no encoding; some are utf-8, utf-16, cp1252, gb18030") from None

    @property
    def is_dataset(self) -> bool:
        return self._kind == "dataset"

    @property
    def is_sheet(self) -> bool:
        return (self.format or format_of(self._name)) in TABLE_FORMATS

    def files(self) -> list[str]:
        """Return the local files that reading may open, so that none is written over."""
        if not os.path.isdir(self._name):
            stem = os.path.splitext(self._name)[0]
            beside = (stem + case(suffix) for suffix in brat.SUFFIXES for case in (str.lower, str.upper))
            return [self._name, *(beside if self._kind == "brat" else ())]
        names = self._listing if self.is_dataset else folders.members(self._listing, self._kind)
        return [os.path.join(self._name, name) for name in names]

    def scan(self) -> Iterator[Entry]:
        """Yield an entry for every text, row, item or line that is not blank."""
        if self.split and not self.is_dataset:
            raise LampeaeError(f"{self.path} is not a dataset's folder or Hub id, so it has no splits")
        is_text = self._kind == "texts" or format_of(self._name) == "text"
        if is_text and self.format is None and (self.text_column or self.id_column):
            raise LampeaeError(
                f"{self.path} is read as plain text, which has no columns; for a table pass --format csv"
            )
        empty = True
        for place, raw in getattr(self, f"_{self._kind}")():
            empty = False
            yield Entry(place, raw)
        if empty:
            raise LampeaeError(f"{shown(self._name)}: it holds no record")

    @property
    def _name(self) -> str:
        return os.fspath(self.path)

    @cached_property
    def _listing(self) -> list[str]:
        return folders.listing(self._name)

    @cached_property
    def _kind(self) -> str:
        """One of "file", "texts", "data", "brat" and "dataset". The method of that name, after a `_`, reads it."""
        name = self._name
        # With a format, the user asks for the texts of a brat folder and not for their annotations.
        if self.format is None and brat.matches(name):
            return "brat"
        if os.path.isdir(name):
            return "dataset" if self.split else folders.folder_kind(name, self._listing)
        # A mistyped file name must not be sent to the Hub.
        on_hub = _HUB_ID.fullmatch(name) and not _FILE_NAME.search(name) and not os.path.exists(os.path.dirname(name))
        return "dataset" if on_hub else "file"

    def _file(self, text_id: str | None = None) -> Iterator[tuple[str, Any]]:
        name, kind = self._name, self.format or format_of(self._name) or "json"
        if not self.format:
            check_supported(name)
        if kind == "parquet":
            # pyarrow and openpyxl are slow to import.
            from .parquet import parquet_records

            yield from parquet_records(name, self._objects, self._table)
            return
        if kind == "xlsx":
            from .tables.workbook import workbook_tables

            with open_seekable(name) as file:
                for table in workbook_tables(file, shown(name), self.text_column):
                    yield from self._table(table)
            return
        with open_text(name, self.encoding) as stream:
            if kind == "json":
                yield from self._objects(json_values(stream))
            elif kind == "text":
                text_id = text_id or (None if name == STDIN else split_name(os.path.basename(name))[0])
                yield stream.name, {"id": text_id, "text": stream.plain_text(certain=bool(self.format))}
            else:
                yield from self._table(delimited_table(stream, self.text_column, tabs=kind == "tsv"))

    def _table(self, table: Table) -> Iterator[tuple[str, Any]]:
        return table_records(table, self.text_column, self.id_column, self.gold)

    def _objects(self, values: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        for place, value in values:
            with at(place):
                label_studio.refuse_minimal(value)
            try:
                if not isinstance(value, Exception):
                    named = isinstance(value, dict) and self.text_column in value
                    value = value if named else to_record(value, self.original_text)
                    value = renamed(renamed(value, "text", self.text_column), "id", self.id_column)
            except LampeaeError as error:
                value = error
            yield place, value

    def _members(self, expected: str) -> list[str]:
        names = folders.members(self._listing, self._kind)
        folders.report_unread(self._name, {*self._listing} - {*names}, f"since they are hidden or are not {expected}")
        if not names:
            raise LampeaeError(
                f"{self.path}: the folder holds no .txt, .ann, .csv, .tsv, .xlsx, .json, .jsonl or .parquet"
            )
        return names

    def _texts(self) -> Iterator[tuple[str, Any]]:
        if self.format not in (None, "text"):
            raise LampeaeError(f"{self.path} is a folder of texts, so it cannot be read as {self.format}")
        for name in self._members(".txt files"):
            path = os.path.join(self._name, name)
            try:
                yield from replace(self, path=path)._file(split_name(name)[0])
            except LampeaeError as error:
                yield path, LampeaeError(str(error).removeprefix(path).partition(": ")[2])
            except OSError as error:
                yield path, LampeaeError(error.strerror)

    def _brat(self) -> Iterator[tuple[str, Any]]:
        if os.path.isdir(self._name):
            self._members("brat's files")
        return brat.scan(self._name, self.encoding)

    def _data(self) -> Iterator[tuple[str, Any]]:
        for name in self._members("tables, JSON or Parquet"):
            yield from replace(self, path=os.path.join(self._name, name))._file()

    def _dataset(self) -> Iterator[tuple[str, Any]]:
        # datasets is slow to import, and files do not need it.
        from .arrow import dataset_rows, split_files

        split, files = split_files(self._name, (self.split,) if self.split else self.usual_splits, only=not self.split)
        if not all(map(format_of, files)):
            yield from self._objects(dataset_rows(self._name, split))
            return
        # The readers of datasets would turn the cell "007" into 7, and drop fields that the first rows lack.
        for path in files:
            yield from replace(self, path=path, split=None)._file()
