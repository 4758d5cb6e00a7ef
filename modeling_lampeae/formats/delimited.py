"""CSV and TSV: finding the header and the separator, and splitting rows so that a stray quote costs only its own."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..data.errors import LampeaeError, at
from ..data.records import MAX_CHARACTERS
from .columns import Columns, column_key
from .streams import BOM, TextStream, too_long

logger = logging.getLogger(__name__)

# Room for the longest text, with its quotes doubled, and other cells.
MAX_ROW = 4 * MAX_CHARACTERS
_SEPARATORS = ",;\t|"
# A table of one column has no separator, so its commas are text. No decoded line holds this character.
_NO_SEPARATOR = "\udfff"
_HEADER_LINES = 30

Line = tuple[int, str]


def table_records(
    stream: TextStream, text_column: str | None, id_column: str | None, tabs: bool
) -> Iterator[tuple[str, Any]]:
    """Yield "file:line" and the record of each row that is not blank, or the error that the row gives."""
    # The module's limit is global, and far below a long document.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW))
    lines = stream.lines(MAX_ROW, stream.skip_blank_lines()[0])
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
    for number, cells in _Rows(stream, chain(head[index + 1 :], lines), dialect, len(header)):
        if isinstance(cells, Exception):
            yield f"{stream.name}:{number}", cells
        elif len(header) == 1 or [cells[0].removeprefix(BOM), *cells[1:]] != header:  # Joined files repeat it.
            yield f"{stream.name}:{number}", columns.record(cells)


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


class _Rows:
    """Iterates over each row's first line number, and its cells or its error."""

    def __init__(self, stream: TextStream, lines: Iterator[Line], dialect: dict[str, Any], width: int) -> None:
        self.stream, self.lines, self.dialect, self.width = stream, lines, dialect, width
        # Lines that a stray quote took in, and that are read again as rows of their own.
        self.again: deque[Line] = deque()

    def __iter__(self) -> Iterator[tuple[int, list[str] | LampeaeError]]:
        while first := self.again.popleft() if self.again else next(self.lines, None):
            taken = [first]
            try:
                cells = self._row(taken)
            except LampeaeError as error:
                yield first[0], error
            else:
                if cells:
                    yield first[0], cells

    def _feed(self, taken: list[Line]) -> Iterator[str]:
        yield taken[0][1]
        size = 0
        # A quote that opens among lines already given back would only fail at the same place, in quadratic time.
        while not self.again and size <= MAX_ROW and (line := next(self.lines, None)):
            taken.append(line)
            size += len(line[1])
            yield line[1]

    def _row(self, taken: list[Line]) -> list[str]:
        """Return the cells of the row that starts with the line in `taken`, which gains the rest. A blank has none."""
        try:
            cells = next(csv.reader(self._feed(taken), strict=True, **self.dialect))
            fault = self._swallowed(taken, cells) if len(taken) > 1 else None
        except csv.Error:
            fault = "a quote is not closed at the end of its cell"
            if sum(len(line) for _, line in taken) > MAX_ROW:
                fault += f", or {too_long('the row', MAX_ROW)}"
        if fault:
            self.again.extend(taken[1:])
            del taken[1:]
            cells = self._unquoted(taken[0][1])
            # Many programs write TSV with no quoting at all.
            if self.dialect["delimiter"] != "\t" or len(cells) != self.width:
                raise LampeaeError(f'{fault}; put a cell that holds a quote in quotes, and write the quote as ""')
            logger.warning("%s:%d: %s, so this line's quotes are read as text", self.stream.name, taken[0][0], fault)
        if not any(cell.strip() for cell in cells):
            return []
        self.stream.check("".join(line for _, line in taken))
        if len(cells) != self.width:
            raise LampeaeError(
                f"the row has {len(cells)} cells and the header has {self.width}; put a cell that holds the separator "
                "or a line break in quotes"
            )
        return cells

    def _unquoted(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.dialect["delimiter"])

    def _swallowed(self, taken: list[Line], cells: list[str]) -> str | None:
        """Say why a row of several lines is really several rows, in which two stray quotes have paired up."""
        fault = f"a quote runs on to line {taken[-1][0]}"
        if len(cells) != self.width:
            return f"{fault}, which gives {len(cells)} cells where the header has {self.width}"
        rows = [self._unquoted(line) for _, line in taken if line.strip()]
        if self.width == 1 or any(len(row) != self.width for row in rows):
            return None
        # Doubled quotes, or a second quoted cell, come from a program that knows how to quote.
        if sum(cell.startswith('"') for cell in rows[0]) > 1 or any('""' in line for _, line in taken):
            return None
        # Prose can have the right number of commas by chance, but hardly a column of ids, dates or labels as well.
        alike = any(len(shapes) == 1 and "" not in shapes for shapes in map(_shapes, zip(*rows, strict=True)))
        return f"{fault}, over lines that are rows of their own" if alike or self.dialect["delimiter"] == "\t" else None


def _shapes(cells: tuple[str, ...]) -> set[str]:
    return {re.sub(r"\d+", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", cell))) for cell in cells}
