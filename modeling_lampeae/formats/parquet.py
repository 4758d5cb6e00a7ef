"""One Parquet file: records in the published columns, a corpus's fields, or a flat table."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.errors import LampeaeError
from .recognition import is_structured
from .streams import open_seekable, shown
from .tables.columns import Table

# Batches are small, since one row may hold a whole book.
_BATCH_ROWS = 32

Rows = Iterator[tuple[str, Any]]


def parquet_records(path: str, as_objects: Callable[[Rows], Rows], as_table: Callable[[Table], Rows]) -> Rows:
    """Yield "file:row" and the record of each row, from `as_table` for a flat table and otherwise from `as_objects`."""
    name = shown(path)
    with open_seekable(path) as file:
        try:
            table = pq.ParquetFile(file)
            names = table.schema_arrow.names
            rows = (_without_nan(row) for batch in table.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
            placed = ((f"{name}:{number}", row) for number, row in enumerate(rows, 1))
            if is_structured(dict.fromkeys(names)):
                yield from as_objects(placed)
            else:
                cells = ((place, [row[column] for column in names]) for place, row in placed)
                yield from as_table(Table(name, names, cells, has_guards=False))
        except (pa.ArrowException, OSError) as error:
            raise LampeaeError(f"{name}: the file is not Parquet, or is damaged ({str(error).strip()})") from None


def _without_nan(value: Any) -> Any:
    """pandas writes a missing value as NaN."""
    if isinstance(value, dict):
        return {name: _without_nan(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and math.isnan(value) else value
