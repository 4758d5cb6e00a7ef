"""The published columns and their Arrow types. This is remote code too, so it loads without pyarrow."""

import json
from importlib import import_module
from typing import Any

from ..data.records import FACTUALITY, OTHER_FIELDS

_SPAN = {"start": "int32", "end": "int32", "text": "string", "score": "float64", OTHER_FIELDS: "string"}
_EVENT = {
    "type": "string",
    "trigger": _SPAN,
    "arguments": [{"role": "string", **_SPAN}],
    "factuality": "string",
    "error": "string",
    OTHER_FIELDS: "string",
}
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("id", "doc_id", "language", "text"), "string"),
    "words": [["int32"]],
    "events": [_EVENT],
    "error": "string",
    OTHER_FIELDS: "string",
}


def arrow_type(shape: Any) -> Any:
    """Return the Arrow type of `COLUMNS`, or of a part of it."""
    pyarrow = import_module("pyarrow")
    if isinstance(shape, dict):
        return pyarrow.struct({name: arrow_type(inner) for name, inner in shape.items()})
    return pyarrow.list_(arrow_type(shape[0])) if isinstance(shape, list) else pyarrow.type_for_alias(shape)


def to_array(values: list[Any], column: str) -> Any:
    """Return one field of checked records as an Arrow array, whose type does not depend on the values."""
    shape = COLUMNS[column]
    return import_module("pyarrow").array([to_row(value, shape) for value in values], arrow_type(shape))


def to_row(value: Any, shape: Any = COLUMNS) -> Any:
    """Return a checked record with every one of the `COLUMNS`, and its other fields as JSON."""
    if value is None or isinstance(shape, str):
        return value
    if isinstance(shape, list):
        return [to_row(item, shape[0]) for item in value]
    # What failed may have any shape, so its fields travel as JSON too.
    columns = shape.keys() & {"id", "error"} if value.get("error") is not None else shape.keys()
    if value.get("factuality") not in (None, *FACTUALITY):
        # This is a user's own field of that name.
        columns = columns - {"factuality"}
    others = {name: item for name, item in value.items() if name not in columns}
    row = {name: to_row(value.get(name), inner) if name in columns else None for name, inner in shape.items()}
    return {**row, OTHER_FIELDS: json.dumps(others, default=str) if others else None}
