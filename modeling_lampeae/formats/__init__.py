"""Files to records and back. `source` picks the reader, and `writers` the writer."""

import os
from collections.abc import Iterable, Iterator

from ..data.errors import LampeaeError, at, check_mode
from ..data.records import (
    Record,
    check_gold,
    check_prediction,
    check_record,
    failed_record,
    labels_only_factuality,
    problems,
)
from .source import Entry, Source

__all__ = ["Entry", "Source", "check_entries", "read", "read_gold", "read_predictions"]

_SHOWN_PROBLEMS = 20


def read(
    path: str | os.PathLike[str],
    *,
    split: str | None = None,
    errors: str = "raise",
    original_text: bool = False,
    format: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Record]:
    """Yield the checked records of a file in any supported format, of a folder, or of a dataset's Hub id.

    Args:
        split: of a dataset. By default "test", or the only one.
        errors: "raise", or "mark" to give a bad record or event an `error` field and go on.
        original_text: for corpora that keep the text as it was written beside its tokens, use that text.
        format: "json", "text", "csv", "tsv", "xlsx" or "parquet". By default the extension's, or else "json".
        text_column: the column or field that holds the text, if it is not named "text".
        id_column: likewise for the id.
    """
    check_mode(errors)
    source = Source(
        path, split, original_text, format=format, text_column=text_column, id_column=id_column, encoding=encoding
    )
    return (record for _, record in check_entries(source.scan(), mark=errors == "mark"))


def check_entries(entries: Iterable[Entry], mark: bool) -> Iterator[tuple[str, Record]]:
    """Yield each entry's place and checked record."""
    for position, (place, raw) in enumerate(entries):
        try:
            record = check_record(raw, position, mark=mark)
        except LampeaeError as error:
            if not mark:
                raise LampeaeError(f"{place}: {error}") from None
            record = failed_record(raw, position, error)
        yield place, record


def read_gold(source: Source, scoring: bool = False) -> list[Record]:
    """Return labelled records, or raise one error that lists every fault. For `scoring`, factuality alone will do."""
    entries = list(check_entries(source.scan(), mark=True))
    arguments = not (scoring and labels_only_factuality(record for _, record in entries))
    for record in (record for _, record in entries if not problems(record)):
        try:
            check_gold(record, arguments)
        except LampeaeError as error:
            record["error"] = str(error)
    faults = [f"{place}: {problem}" for place, record in entries for problem in problems(record)]
    first: dict[str, str] = {}
    for place, record in entries:
        if first.setdefault(record["id"], place) != place and not problems(record):
            faults.append(f"{place}: the id {record['id']!r} is repeated; it is first used at {first[record['id']]}")
    if len(faults) > _SHOWN_PROBLEMS:
        faults[_SHOWN_PROBLEMS:] = [f"and {len(faults) - _SHOWN_PROBLEMS} more; `lampeae inspect` lists them all"]
    if faults and source.is_sheet and any("so it is unlabelled" in fault for fault in faults):
        faults.append("A sheet of examples needs the columns text, type and trigger, and a column for each role")
    if faults:
        raise LampeaeError("\n".join(faults))
    return [record for _, record in entries]


def read_predictions(path: str | os.PathLike[str]) -> list[Record]:
    """Return a file's predicted records, among which may be some that extraction marked as failed."""
    records = []
    for position, (place, raw) in enumerate(Source(path).scan()):
        with at(place):
            records.append(check_prediction(raw, position))
    return records
