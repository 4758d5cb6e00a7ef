"""The rows of a table as records."""

import logging
import pickle
import tempfile
from collections.abc import Iterator
from typing import Any

from ...data.errors import at, writing
from ..streams import BOM
from .columns import Columns, Table
from .examples import ExampleSheet

logger = logging.getLogger(__name__)

Entries = Iterator[tuple[str, Any]]


def table_records(table: Table, text_column: str | None, id_column: str | None, gold: bool) -> Entries:
    """Yield the place of each record and the record, or the error that a row gives.

    Args:
        gold: read the columns of roles as arguments. Otherwise they pass through, as other columns do.
    """
    with at(table.place):
        columns = Columns(table.header, text_column, id_column)
    if table.has_title:
        logger.warning("%s: this row is the header; those above it are not read", table.place)
    rows = (row for row in table.rows if not _is_header(row[1], table))
    if not columns.has_triggers or not columns.others:
        yield from _plain_records(rows, columns)
        return
    # Which columns are roles shows only at the end, so the rows wait on disk.
    sheet, count = ExampleSheet(table, columns, gold), 0
    with tempfile.TemporaryFile() as waiting:
        for row in rows:
            count += 1
            if not isinstance(row[1], Exception):
                sheet.survey(row[1])
            with writing(tempfile.gettempdir()):
                pickle.dump(row, waiting)
        waiting.seek(0)
        rows = (pickle.load(waiting) for _ in range(count))
        yield from sheet.records(rows) if sheet.find_roles() else _plain_records(rows, columns)


def _is_header(cells: Any, table: Table) -> bool:
    """Files that were joined repeat their header."""
    is_wide = isinstance(cells, list) and len(cells) > 1
    return is_wide and [str(cells[0]).removeprefix(BOM), *cells[1:]] == list(table.header)


def _plain_records(rows: Entries, columns: Columns) -> Entries:
    for place, cells in rows:
        record = cells if isinstance(cells, Exception) else columns.record(cells)
        if isinstance(record, Exception) or not columns.is_textless(place, record):
            yield place, record
