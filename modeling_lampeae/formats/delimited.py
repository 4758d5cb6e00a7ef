"""CSV and TSV: finding the header and the separator, and reading the rows."""

import csv
import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..data.errors import LampeaeError, at
from ..data.records import MAX_CHARACTERS
from .columns import Columns, column_key
from .streams import BOM, Line, TextStream

logger = logging.getLogger(__name__)

# Room for the longest text, with its quotes doubled, and other cells.
MAX_ROW = 4 * MAX_CHARACTERS
_SEPARATORS = ",;\t|"
# A table of one column has no separator, so its commas are text. No decoded line holds this character.
_NO_SEPARATOR = "\udfff"
_HEADER_LINES = 30


def table_records(
    stream: TextStream, text_column: str | None, id_column: str | None, tabs: bool
) -> Iterator[tuple[str, Any]]:
    """Yield "file:line" and the record of each row that is not blank, or the error that the row gives."""
    # The module's limit is global, and far below a long document.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    lines = stream.lines(stream.pieces(), MAX_ROW)
    head = list(islice(lines, _HEADER_LINES))
    index, separator = _find_header(head, column_key(text_column or "text"))
    number, line = head[index]
    if len(_split(line, separator)) == 1:
        separator = "\t" if tabs else _NO_SEPARATOR
    # As in `id, text`. Elsewhere a space belongs to its cell.
    dialect = {"delimiter": separator, "skipinitialspace": 0 < line.count(separator) == line.count(separator + " ")}
    header = next(csv.reader([line], **dialect))  # type: ignore[arg-type]
    with at(f"{stream.name}:{number}"):
        stream.check(line)
        columns = Columns(header, text_column, id_column)
    if index:
        logger.warning("%s:%d: this line is the header; those above it are not read", stream.name, number)
    for number, cells in _rows(stream.name, chain(head[index + 1 :], lines), dialect, len(header)):
        # Files that were joined repeat their header.
        if not "".join(cells).strip() or (len(header) > 1 and [cells[0].removeprefix(BOM), *cells[1:]] == header):
            continue
        try:
            stream.check(separator.replace(_NO_SEPARATOR, "").join(cells))
            if len(cells) != len(header):
                raise LampeaeError(
                    f"the row has {len(cells)} cells and the header has {len(header)}; put a cell that holds the "
                    "separator or a line break in quotes"
                )
            yield f"{stream.name}:{number}", columns.record(cells)
        except LampeaeError as error:
            yield f"{stream.name}:{number}", error


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _find_header(head: list[Line], text_key: str) -> tuple[int, str]:
    """Return which line is the header, and its separator. If none has the text's column, the likeliest one."""
    ranked, widest = [], 0
    for index, (_, line) in enumerate(head):
        above = widest
        for separator in _SEPARATORS:
            keys = [column_key(cell) for cell in _split(line, separator) if cell.strip()]
            known, widest = Columns.known(keys), max(widest, len(keys))
            # A title is narrower than its table. A row in which some cell says "text" is not.
            if len(keys) > above or len(keys) == above == 1 or known > 1 or not index:
                ranked.append(((text_key in keys, known, -index, len(keys)), index, separator))
    return max(ranked, key=lambda entry: entry[0])[1:]


def _rows(name: str, lines: Iterator[Line], dialect: dict[str, Any], width: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells."""
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line[1]

    tabs = dialect["delimiter"] == "\t"
    try:
        for cells in csv.reader(feed(), strict=True, **dialect):
            if tabs and _is_unquoted([line for _, line in taken if line.strip()], cells, width):
                break
            yield taken[0][0], cells
            taken.clear()
    except csv.Error as error:
        if not tabs or taken[0][1].count("\t") >= width:
            raise LampeaeError(
                f"{name}:{taken[0][0]}: a quote in the row that starts here is broken, or a cell is too long ({error}, "
                f'on line {taken[-1][0]}). Put a cell that holds a quote in quotes, and write the quote as ""'
            ) from None
    if taken:
        logger.warning("%s:%d: the file has no quoting, so from this line on its quotes are text", name, taken[0][0])
        yield from ((number, line.rstrip("\r\n").split("\t")) for number, line in chain(taken, lines))


def _is_unquoted(lines: list[str], cells: list[str], width: int) -> bool:
    """Whether quotes in TSV have joined cells or lines that are complete rows without them."""
    joined = len(cells) != width or (len(lines) > 1 and width > 1 and not any('""' in line for line in lines))
    return joined and bool(lines) and all(line.count("\t") == width - 1 for line in lines)
