"""One Parquet file: records in the published columns, a corpus's fields, or a flat table."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from gzip import GzipFile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.errors import LampeaeError, at
from .columns import Columns
from .recognition import is_structured
from .streams import open_bytes, shown

# Few, since a row may be a whole book.
_BATCH_ROWS = 32

Rows = Iterator[tuple[str, Any]]


def parquet_records(
    path: str, text_column: str | None, id_column: str | None, as_objects: Callable[[Rows], Rows]
) -> Rows:
    """Yield "file:row" and the record of each row.

    Args:
        as_objects: reads the rows of a file that is not a flat table.
    """
    with open_bytes(path) as file, ExitStack() as stack:
        if isinstance(file, GzipFile) or not file.seekable():
            # Parquet is read from its end.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        with at(shown(path)):
            try:
                table = pq.ParquetFile(file)
                names = table.schema_arrow.names
                rows = (row for batch in table.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
                placed = ((f"{shown(path)}:{number}", row) for number, row in enumerate(rows, 1))
                if is_structured(dict.fromkeys(names)):
                    yield from as_objects(placed)
                else:
                    columns = Columns(names, text_column, id_column)
                    yield from ((place, columns.record([row[name] for name in names])) for place, row in placed)
            except (pa.ArrowException, OSError) as error:
                raise LampeaeError(f"the file is not Parquet, or is damaged ({str(error).strip()})") from None
