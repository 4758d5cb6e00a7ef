"""Records as a table with a row for each argument or event: a file for spreadsheets, or a DataFrame."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ...data.errors import LampeaeError, at, writing
from ...data.records import Record, check_prediction, describe
from ..jsonl import to_line
from .argument_rows import Key, Row, argument_header, argument_rows
from .columns import MAX_CELL, free_name
from .event_rows import event_header, event_rows

if TYPE_CHECKING:
    from pandas import DataFrame


class Layout(NamedTuple):
    """What a row of a table stands for.

    Attributes:
        rows: returns a record's rows.
        header: names the columns, given the keys of all rows.
        continued: what stands between a column's name and a number, for the rest of a cell that is too long.
    """

    rows: Callable[..., list[Row]]
    header: Callable[..., dict[Key, str]]
    continued: str


LAYOUTS = {
    "argument": Layout(argument_rows, argument_header, "_"),
    "event": Layout(event_rows, event_header, "_continued_"),
}


# The quotes keep `inspect.signature` working, since pandas is imported only in the call.
def to_dataframe(records: Record | Iterable[Record], rows: str = "argument") -> "DataFrame":  # noqa: UP037
    """Return records as a pandas DataFrame, with a row for each "argument" or for each "event".

    Example:
        >>> to_dataframe(extractor(texts), rows="event")[["type", "trigger", "Buyer"]]
    """
    from pandas import DataFrame

    if rows not in LAYOUTS:
        raise LampeaeError(f"rows must be 'argument' or 'event', not {rows!r}")
    found: list[Row] = []
    for position, raw in enumerate([records] if isinstance(records, Mapping) else records):
        with at(describe(raw, position)):
            record = check_prediction(raw, position)
            found += LAYOUTS[rows].rows({**raw, **record} if "error" in record else record, for_file=False)
    names = LAYOUTS[rows].header((key for row in found for key in row), for_file=False)
    return DataFrame([[row.get(key) for key in names] for row in found], columns=list(names.values()))


def sheet_rows(rows: Iterable[Row], layout: Layout) -> Iterator[list[Any]]:
    """Yield the header, and then each row's cells. A cell is a number or a string, and fits in a spreadsheet."""
    lengths: dict[Key, int] = {}
    # The last record may add a column, so the rows wait on disk for their header.
    with writing(tempfile.gettempdir()), tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for row in rows:
            cells = {key: _cell(value) for key, value in row.items()}
            lengths |= {key: max(len(str(cell)), lengths.get(key, 0)) for key, cell in cells.items()}
            print(json.dumps(list(cells.items())), file=waiting)
        names = layout.header(lengths)
        columns = {(key, 0): name for key, name in names.items()}
        for key, name in names.items():
            for number, start in enumerate(range(MAX_CELL, lengths.get(key, 0), MAX_CELL), 2):
                columns[key, start] = free_name(f"{name}{layout.continued}{number}", columns.values())
        yield list(columns.values())
        waiting.seek(0)
        for line in waiting:
            cells = {tuple(key): cell for key, cell in json.loads(line)}
            yield [_part(cells.get(key, ""), start) for key, start in columns]


def _cell(value: Any) -> str | float:
    if isinstance(value, str):
        return value
    written = to_line(value).rstrip()
    # A spreadsheet keeps 15 digits of a whole number.
    is_number = type(value) is float or (type(value) is int and len(written) <= 15)
    return "" if written == "null" else value if is_number else written


def _part(cell: str | float, start: int) -> str | float:
    return cell[start : start + MAX_CELL] if isinstance(cell, str) else "" if start else cell
