"""CSV and TSV: finding the header and the separator, reading the rows, and writing them so that none is a formula."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from ...data.errors import LampeaeError, at
from ...data.records import MAX_CHARACTERS
from ..streams import BOM, Line, TextStream
from .columns import HEADER_ROWS, Table, find_header

logger = logging.getLogger(__name__)

# Room for the longest text, with its quotes doubled, and other cells.
MAX_ROW = 4 * MAX_CHARACTERS
_SEPARATORS = ",;\t|"
# A table of one column has no separator, so its commas are text. No decoded line holds this character.
_NO_SEPARATOR = "\udfff"
# A text that already starts with apostrophes is guarded too, so that the guard can be taken off again.
_FORMULA = re.compile(r"'*([\t\r\0]|\s*[-=+@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def delimited_table(stream: TextStream, text_column: str | None, tabs: bool) -> Table:
    """Return the table in a file. With `tabs`, a header of one column is still taken for TSV."""
    # The module's limit is global, and far below a long document.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    lines = stream.lines(stream.pieces(), MAX_ROW)
    head = list(islice(lines, HEADER_ROWS))
    splits = [[next(csv.reader([line], delimiter=s, skipinitialspace=True)) for s in _SEPARATORS] for _, line in head]
    index, way = find_header(splits, text_column)
    (number, line), separator = head[index], _SEPARATORS[way]
    if len(splits[index][way]) == 1:
        separator = "\t" if tabs else _NO_SEPARATOR
    # Spaces after a separator are skipped only if the header has them, as in `id, text`.
    dialect = {"delimiter": separator, "skipinitialspace": 0 < line.count(separator) == line.count(separator + " ")}
    with at(f"{stream.name}:{number}"):
        header = next(csv.reader([stream.check(line)], **dialect))  # type: ignore[arg-type]

    def checked(cells: list[str]) -> list[str] | LampeaeError:
        try:
            stream.check(" ".join(cells))
        except LampeaeError as error:
            return error
        if len(cells) != len(header):
            return LampeaeError(
                f"the row has {len(cells)} cells and the header has {len(header)}; put a cell that holds the "
                "separator or a line break in quotes"
            )
        return cells

    rows = _rows(stream.name, chain(head[index + 1 :], lines), dialect, len(header))
    filled = ((f"{stream.name}:{first}", checked(cells)) for first, cells in rows if "".join(cells).strip())
    return Table(f"{stream.name}:{number}", header, filled, has_title=index > 0)


def write_delimited(rows: Iterable[list[Any]], stream: IO[str], separator: str) -> None:
    """Write a header and rows as CSV or TSV."""
    writer = csv.writer(stream, delimiter=separator)
    for number, row in enumerate(rows):
        # Without the mark, Excel reads UTF-8 as the system's code page.
        stream.write("" if number else BOM)
        writer.writerow(guarded(str(cell)) for cell in row)


def guarded(cell: str) -> str:
    """Put a `'` in front of a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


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
