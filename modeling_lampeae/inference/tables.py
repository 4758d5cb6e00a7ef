"""Records from the tables of pandas, pyarrow and polars. This is remote code too, so it imports none of them."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import Record

_ANY_CASE = ("id", "doc_id", "language", "text", "events")


def from_table(inputs: Any) -> Any:
    """Return a list of records for a table or a pandas column, a record for a pandas row, and all else as it is."""
    pandas, kind = sys.modules.get("pandas"), type(inputs)
    if pandas and isinstance(inputs, pandas.DataFrame):
        return _records(inputs.columns, inputs.to_numpy(object), inputs.index)
    if pandas and isinstance(inputs, pandas.Series):
        if _is_row(inputs):
            return _records(inputs.index, [inputs], [inputs.name])[0]
        items = [item if isinstance(item, Mapping) else {"text": item} for item in inputs]
        return list(map(to_record, items, _ids(inputs.index), strict=True))
    if hasattr(kind, "to_pylist") and hasattr(kind, "column_names"):
        return _records(inputs.column_names, (row.values() for row in inputs.to_pylist()), range(len(inputs)))
    if hasattr(kind, "iter_rows") and hasattr(kind, "columns"):
        return _records(inputs.columns, inputs.iter_rows(), range(len(inputs)))
    if isinstance(inputs, Mapping) and hasattr(kind, "column_names"):
        raise LampeaeError(
            f"this {kind.__name__} holds several splits; pass one of them: {', '.join(map(str, inputs))}"
        )
    if hasattr(kind, "columns"):
        # Iterating over such a table often gives the names of its columns.
        raise LampeaeError(f"cannot read the {kind.__name__} of {kind.__module__}; convert it to a pandas DataFrame")
    return inputs


def field_names(columns: Iterable[Any]) -> list[Any]:
    """Return the field that each column fills: its own name, or ours if only the letter case differs."""
    given = list(columns)
    names = [_key(name) if _key(name) in _ANY_CASE and _key(name) not in given else name for name in given]
    if "text" not in names:
        raise LampeaeError(f"there is no 'text' column; rename the one that holds the texts. The columns are {given}")
    if len(set(names)) < len(names):
        raise LampeaeError(f"several columns are named {max(names, key=names.count)!r}; rename all but one")
    return names


def has_text(columns: Iterable[Any]) -> bool:
    """Whether a column is named `text`, in any letter case."""
    return "text" in map(_key, columns)


def to_record(cells: Mapping[Any, Any], label: Any = None) -> Record:
    """Return a row in plain Python, with None for a missing cell. Its `label` is its id if it has no other."""
    record = _plain(cells)
    if record.get("id") is None and label is not None:
        record["id"] = str(label)
    for name in ("id", "doc_id"):
        # One missing cell makes pandas hold a column of integers as floats.
        if isinstance(record.get(name), float) and record[name].is_integer():
            record[name] = int(record[name])
    return record


def _records(columns: Iterable[Any], rows: Iterable[Iterable[Any]], index: Any) -> list[Record]:
    names = field_names(columns)
    if "events" not in names and {"type", "trigger"} <= set(map(_key, names)):
        raise LampeaeError(
            "the columns 'type' and 'trigger' are read only from a file. Save the table and pass read(path), or drop "
            "them to have the triggers found"
        )
    return [to_record(dict(zip(names, row, strict=True)), label) for row, label in zip(rows, _ids(index), strict=True)]


def _ids(index: Any) -> Any:
    return index if len(set(index)) == len(index) else range(len(index))


def _is_row(series: Any) -> bool:
    """Whether a Series is labelled by the names of columns, as `apply(axis=1)` passes it."""
    if not all(isinstance(label, str) for label in series.index) or series.empty or _key(series.name) == "text":
        return False
    # A column is named by a string, and if it is labelled by strings, then mostly by those of a named index.
    is_column = series.name is None or (isinstance(series.name, str) and series.index.name is not None)
    return has_text(series.index) or not is_column


def _key(name: Any) -> str:
    return str(name).strip().lower()


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    pandas = sys.modules.get("pandas")
    return None if pandas and pandas.isna(value) is True else value
