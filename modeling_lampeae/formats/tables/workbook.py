"""Excel's .xlsx workbooks, through openpyxl."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from ...data.errors import LampeaeError
from .columns import HEADER_ROWS, Table, column_key, find_header

logger = logging.getLogger(__name__)

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
# What XML cannot hold or would change, and the start of what would be taken for an escape.
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# What a spreadsheet makes of a typed 007, 1,500, $28.50 or 5%.
_NUMBER_FORMAT = re.compile(r"([$£€¥]?)(#,##)?(0+)(?:\.(0+))?(%?)")

Rows = Iterator[tuple[int, list[str] | LampeaeError]]


def workbook_tables(file: IO[bytes], name: str, text_column: str | None) -> Iterator[Table]:
    """Yield the table of each visible sheet that has a column of texts. Any other sheet is named in a warning."""
    with _reading(name), warnings.catch_warnings():
        # openpyxl warns of the styles and extensions that it does not keep.
        warnings.simplefilter("ignore")
        # One view has the results of formulas, and the other shows which formulas have none.
        values, formulas = (load_workbook(file, read_only=True, data_only=only) for only in (True, False))
    found: list[tuple[Any, Table]] = []
    unread: list[tuple[Any, Table]] = []
    for sheet in values.worksheets:
        place = f"{name}[{sheet.title}]" if len(values.worksheets) > 1 else name
        rows = _rows(name, sheet, formulas[sheet.title])
        if head := list(islice(rows, HEADER_ROWS)):
            table = _table(place, head, rows, text_column)
            has_text = column_key(text_column or "text") in map(column_key, table.header)
            (found if has_text and sheet.sheet_state == "visible" else unread).append((sheet, table))
    if not found:
        # Reading this one gives the error that lists its columns.
        found = [unread.pop(0)] if unread and unread[0][0].sheet_state == "visible" else []
    if unread:
        titles = ", ".join(repr(sheet.title) for sheet, _ in unread)
        logger.warning("%s: these sheets are hidden or have no column of texts, so they are not read: %s", name, titles)
    yield from (table for _, table in found)


def write_workbook(rows: Iterable[list[Any]], file: IO[bytes]) -> None:
    """Write a header and rows as one sheet, in which every string is text."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Events")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        escaped = _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(escaped) > _MAX_CHARACTERS:
            raise LampeaeError("a text has too many control characters for a workbook's cell; write CSV instead")
        made = WriteOnlyCell(sheet, escaped or None)
        # openpyxl would take "=1" for a formula. The format also keeps what a person types here as text.
        made.data_type, made.number_format = "s" if escaped else "n", "@"
        return made

    try:
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS or len(row) > _MAX_COLUMNS:
                raise LampeaeError(f"a sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns; write CSV instead")
            sheet.append([cell(value) for value in row])
    finally:
        # Saving is also what removes openpyxl's temporary file.
        book.save(file)


def _table(place: str, head: list[tuple[int, Any]], rest: Rows, text_column: str | None) -> Table:
    readable = [cells if isinstance(cells, list) else [""] for _, cells in head]
    index, _ = find_header([[cells] for cells in readable], text_column)
    width = max(map(len, readable[index:]))

    def padded(cells: Any) -> Any:
        if isinstance(cells, list) and len(cells) > width:
            return LampeaeError(f"the row has a cell in column {len(cells)}, which has no name")
        return cells + [""] * (width - len(cells)) if isinstance(cells, list) else cells

    rows = ((f"{place}:{number}", padded(cells)) for number, cells in chain(head[index + 1 :], rest))
    return Table(f"{place}:{head[index][0]}", padded(readable[index]), rows, has_title=index > 0, has_guards=False)


def _rows(name: str, values: Any, formulas: Any) -> Rows:
    """Yield the number and cells of each row that is not blank, up to its last filled cell."""
    with _reading(name):
        # Some programs store a wrong size, which would cut the sheet short.
        values.reset_dimensions()
        formulas.reset_dimensions()
        for number, (row, written) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
            pairs = zip(row, written, strict=True)
            if unknown := [
                f.coordinate for v, f in pairs if f.data_type == "f" and v.value is None and v.data_type == "n"
            ]:
                yield (
                    number,
                    LampeaeError(f"{unknown[0]} is a formula with no stored result; open the file and save it"),
                )
                continue
            cells = list(map(_shown, row))
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, cells


def _shown(cell: Any) -> str:
    """Return a cell as the text that a person sees in it."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) not in (int, float):
        return "" if value is None else unescape(str(value))
    match = _NUMBER_FORMAT.fullmatch(re.sub(r'_.|["\\ ]', "", cell.number_format.partition(";")[0]))
    if match is None:
        return f"{value:.15g}"
    currency, commas, digits, decimals, percent = match.groups("")
    return f"{currency}{value * (100 if percent else 1):0{len(digits)}{commas and ','}.{len(decimals)}f}{percent}"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A damaged file can fail anywhere in zipfile, the XML parser or openpyxl.
        raise LampeaeError(f"{name}: the file is not an .xlsx workbook, or is damaged or locked ({error})") from None
