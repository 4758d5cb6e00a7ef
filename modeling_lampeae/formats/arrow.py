"""Records as a `datasets.Dataset`: its features, and the files of a dataset's folder or Hub repository."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from datasets import Dataset, Features, load_dataset, load_dataset_builder
from huggingface_hub import snapshot_download
from pyarrow import ArrowException, Table, concat_tables, schema
from pyarrow.parquet import ParquetWriter

from ..data.errors import LampeaeError, fetching
from ..data.records import Record, check_records
from .arrow_rows import COLUMNS, arrow_type, to_row
from .folders import has_card, is_about, listing, named_splits, report_unread

_GROUP_ROWS = 256
FEATURES = Features.from_arrow_schema(schema(arrow_type(COLUMNS)))
_SCHEMA = FEATURES.arrow_schema


def to_dataset(records: Iterable[Record]) -> Dataset:
    """Return `records` as a dataset with the columns of `FEATURES`. No field is lost."""
    rows = [to_row(record) for record in check_records(records)]
    return Dataset.from_dict({name: [row[name] for row in rows] for name in FEATURES}, features=FEATURES)


def to_table(record: Record) -> Table:
    """Return a checked or marked record as a table of one row."""
    try:
        return Table.from_pylist([to_row(record)], _SCHEMA)
    except (ArrowException, UnicodeError, OverflowError) as error:
        raise LampeaeError(f"a field does not fit its column ({error})") from None


def write_parquet(tables: Iterable[Table], file: Any) -> None:
    """Write what `to_table` made as one file."""
    with ParquetWriter(file, _SCHEMA) as writer:
        for group in batched(tables, _GROUP_ROWS, strict=False):
            writer.write_table(concat_tables(group).combine_chunks())


def open_dataset(name: str) -> Mapping[str, Sequence[str]]:
    """Return the local files of each split of a folder or a Hub dataset. No stale copy can be served."""
    return _resolve(name)[1]


def split_files(name: str, wanted: Sequence[str], only: bool) -> tuple[str, Sequence[str]]:
    """Return the first of the `wanted` splits that the dataset has, and its files.

    With `only`, a dataset of one split gives that split, whatever it is called.
    """
    folder, splits = _resolve(name)
    split = next(
        (split for split in (*wanted, *(splits if only and len(splits) == 1 else ())) if split in splits), None
    )
    if split is None:
        raise LampeaeError(f"{name} has no split {wanted[0]!r}; its splits are: {', '.join(splits)}")
    used = {file for files in splits.values() for file in files}
    unread = [file for file in listing(folder) if os.path.join(folder, file) not in used and not is_about(file)]
    report_unread(name, unread, "since they belong to no split of the dataset")
    return split, splits[split]


def dataset_rows(name: str, split: str) -> Iterator[tuple[str, Any]]:
    """Yield the place and row of each record of a split, as `datasets` reads it."""
    with fetching("the dataset", name):
        for number, row in enumerate(load_dataset(os.path.abspath(_resolve(name)[0]), split=split, streaming=True), 1):
            yield f"{name}[{split}]:{number}", row


def _resolve(name: str) -> tuple[str, dict[str, list[str]]]:
    """Return a dataset's local folder, and the files of each split."""
    if os.path.isdir(name) and not has_card(name):
        names = listing(name)
        # `datasets` would also take missile-test.jsonl for a part of the test split.
        if (splits := named_splits(names)) and not any(file.endswith(".arrow") for file in names):
            return name, {split: [os.path.join(name, file) for file in files] for split, files in splits.items()}
    with fetching("the dataset", name):
        folder = name if os.path.isdir(name) else snapshot_download(name, repo_type="dataset")
        root = os.path.realpath(folder)
        found = load_dataset_builder(root).config.data_files
    return folder, {
        str(split): [os.path.join(folder, os.path.relpath(file, root)) for file in files]
        for split, files in found.items()
    }
