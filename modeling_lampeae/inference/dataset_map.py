"""The rows and batches that `map` of `datasets` passes to the pipeline, and the columns that it gets back."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..data.records import OTHER_FIELDS, RECORD_FIELDS, Record
from ..formats.arrow_rows import to_array
from .tables import field_names, has_text, to_record


def from_dataset(inputs: Any, caller: str) -> bool:
    """Whether `inputs` is a row or batch of a `Dataset`, whose `map` writes the results to an Arrow file.

    Args:
        caller: the module that called the pipeline. Nothing else tells a formatted or streamed row from a record.
    """
    lazy = type(inputs).__name__ in ("LazyRow", "LazyBatch")
    return lazy or (isinstance(inputs, Mapping) and caller == "datasets.arrow_dataset")


def wants_columns(inputs: Any, caller: str) -> bool:
    """Whether `inputs` is a row or batch of any kind of dataset, or another dict of columns."""
    if not isinstance(inputs, Mapping):
        return False
    return from_dataset(inputs, caller) or caller == "datasets.iterable_dataset" or _is_batch(inputs)


def map_columns(
    run: Callable[[list[Record]], Iterable[Record]], inputs: Mapping[str, Any], *, mark: bool, typed: bool
) -> dict[str, Any]:
    """Extract from a row or batch, and return the columns of a record. `map` keeps or removes the others.

    Args:
        mark: add an `error` column, even if nothing failed here.
        typed: give the new columns their Arrow types, which `map` would otherwise guess from the first rows.
    """
    batched = _is_batch(inputs)
    given = {
        name: inputs[column] if batched else [inputs[column]]
        for column, name in zip(inputs, field_names(inputs), strict=True)
        if name in (*RECORD_FIELDS, OTHER_FIELDS)
    }
    rows = [to_record(dict(zip(given, cells, strict=True))) for cells in zip(*given.values(), strict=True)]
    results = list(run(rows))
    # No id is made up, since a row's position in its dataset is not known here.
    columns = {name: [row[name] for row in rows] for name in given if name != OTHER_FIELDS}
    columns["text"] = [result.get("text", row["text"]) for row, result in zip(rows, results, strict=True)]
    columns["events"] = [None if "error" in result else result["events"] for result in results]
    if mark or "error" in given:
        columns["error"] = [result.get("error") for result in results]
    plain = columns if batched else {name: values[0] for name, values in columns.items()}
    if not typed:
        return plain
    arrays = {name: to_array(columns[name], name) for name in ("events", "error") if name in columns}
    return TypedColumns(plain, arrays, inputs)


def _is_batch(inputs: Mapping[str, Any]) -> bool:
    if type(inputs).__name__ in ("LazyRow", "LazyBatch"):
        return type(inputs).__name__ == "LazyBatch"
    return has_text(inputs) and all(map(_is_list, inputs.values())) and len(set(map(len, inputs.values()))) == 1


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


class TypedColumns(dict[str, Any]):
    """A dict that reads as plain Python, but holds Arrow arrays for `map`, which copies it with `{**columns}`.

    The `LazyDict` of `datasets` can do that too, but `remove_columns` would take the new events out of it.
    """

    def __init__(self, plain: dict[str, Any], arrays: dict[str, Any], inputs: Mapping[str, Any]) -> None:
        super().__init__(plain | arrays)
        self._plain, self._arrays, self._inputs = plain, arrays, inputs

    def _read(self, name: str) -> Any:
        value = super().__getitem__(name)
        return self._plain[name] if name in self._arrays and value is self._arrays[name] else value

    def __getitem__(self, name: str) -> Any:
        if not super().__contains__(name):
            return self._inputs[name]
        # The caller may edit what it is given, so that takes the array's place.
        self[name] = self._read(name)
        return self._read(name)

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) and self._read(name) is not None

    def copy(self) -> dict[str, Any]:
        return {name: self._read(name) for name in self}

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def pop(self, name: str, *default: Any) -> Any:
        value = self.copy().pop(name, *default)
        super().pop(name, None)
        return value

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)

    get: Any = Mapping.get
    __eq__: Any = Mapping.__eq__
    __ne__: Any = object.__ne__
