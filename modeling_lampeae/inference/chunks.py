"""Cuts a run's input into chunks: the unit that is extracted, sent to a worker, and saved."""

import threading
import time
from collections.abc import Iterator, Mapping
from queue import Empty, Queue
from typing import TYPE_CHECKING, Any, NamedTuple

from ..data.errors import LampeaeError
from ..data.records import Record, failed_record
from ..formats import Entry

if TYPE_CHECKING:
    from .pipeline import ArgumentExtractionPipeline

# A chunk ends at the first of these. They depend on the input alone, so that one process, a resumed run and a pool of
# workers form the same batches, and agree to the last digit.
RECORDS = 256
CHARACTERS = 100_000
# The seconds for which a chunk from a pipe waits for further entries.
_PATIENCE = 0.2
_READ_AHEAD = 16


class Chunk(NamedTuple):
    """Consecutive entries, and the position in the input of the first."""

    first: int
    entries: list[Entry]


class Chunks:
    """Iterates over the chunks of `entries`, which start at position `first`.

    Args:
        live: the entries come from a pipe, so a pause ends a chunk too.

    Attributes:
        failure: the error that ended the reading. It is for the caller to raise, once the earlier entries are done.
    """

    def __init__(self, entries: Iterator[Entry], first: int = 0, live: bool = False) -> None:
        self.entries, self.first, self.live = entries, first, live
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Chunk]:
        chunk, size = Chunk(self.first, []), 0
        try:
            for entry in _with_pauses(self.entries) if self.live else self.entries:
                if entry is not None:
                    chunk.entries.append(entry)
                    size += len(text_of(entry.raw) or "")
                if chunk.entries and (entry is None or len(chunk.entries) >= RECORDS or size >= CHARACTERS):
                    yield chunk
                    chunk, size = Chunk(chunk.first + len(chunk.entries), []), 0
        except (LampeaeError, OSError) as error:
            self.failure = error
        if chunk.entries:
            yield chunk


def extract_chunk(extractor: ArgumentExtractionPipeline, chunk: Chunk, **options: Any) -> list[Record]:
    """Return the chunk's records, with their faults marked."""
    raws = [entry.raw for entry in chunk.entries]
    records = list(extractor(raws, errors="mark", **options))
    # The pipeline numbers the records of each call from 0.
    for index, (raw, record) in enumerate(zip(raws, records, strict=True)):
        if record["id"] == str(index):
            record["id"] = id_of(raw, chunk.first + index)
    return records


def id_of(raw: Any, position: int) -> str:
    """Return the id that an unchecked record will have."""
    return failed_record(raw, position, LampeaeError())["id"]


def text_of(raw: Any) -> str | None:
    """Return an unchecked record's text, if it has one."""
    text = raw.get("text") if isinstance(raw, Mapping) else raw
    return text if isinstance(text, str) else None


def _with_pauses(entries: Iterator[Entry]) -> Iterator[Entry | None]:
    """Yield the entries, and None whenever one of them has waited long enough."""
    arrived: Queue[Entry | Exception] = Queue(_READ_AHEAD)

    def read() -> None:
        try:
            while True:
                arrived.put(next(entries))
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    # Only time spent waiting for the producer counts, not the model's.
    left: float | None = None
    while True:
        start = time.monotonic()
        try:
            item = arrived.get(timeout=left)
        except Empty:
            left = None
            yield None
            continue
        left = _PATIENCE if left is None else max(left - (time.monotonic() - start), 0)
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        yield item
