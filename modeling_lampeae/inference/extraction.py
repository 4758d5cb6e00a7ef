"""The one generator that turns records into records. The pipeline, the command line and dev scoring all call it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..data.errors import LampeaeError, check_mode
from ..data.records import Record, check_record, describe, failed_event, failed_record, problems
from ..models.model import ExtractorModel
from ..models.processor import CHUNK_EVENTS, ExtractorProcessor, Instance, TriggerFinder

BATCH_SIZE = 16
# A chunk also ends at this many records, however few events they have.
CHUNK_RECORDS = 256


def extract(
    model: ExtractorModel,
    processor: ExtractorProcessor,
    records: Iterable[Any],
    *,
    errors: str = "raise",
    batch_size: int = BATCH_SIZE,
    progress: Callable[[int], Any] | None = None,
    detector: TriggerFinder | None = None,
) -> Iterator[Record]:
    """Yield a copy of each record with its arguments, in order, reading a chunk ahead.

    Args:
        records: may hold an exception in the place of a record that could not be read.
        errors: "raise", or "mark" to give a bad record or event an `error` field and go on.
        progress: called with the number of events that were just finished.
        detector: finds the triggers of a record without `events`. By default the model itself, if it can.
    """
    check_mode(errors)
    if batch_size < 1:
        raise LampeaeError(f"batch_size must be at least 1, not {batch_size}")
    chunk: list[Record] = []
    instances: list[Instance] = []

    def finish() -> Iterator[Record]:
        for batch, outputs in processor.run(model, instances, batch_size):
            for instance, result in zip(batch, processor.results(outputs, batch), strict=True):
                instance.event.update(result)
            if progress is not None:
                progress(len(batch))
        yield from chunk
        chunk.clear()
        instances.clear()

    if detector is None and processor.config.finds_triggers:
        detector = processor.trigger_finder(model, processor.schema)
    checked: Iterable[Record] = (_check(raw, position) for position, raw in enumerate(records))
    for position, given in enumerate(checked if detector is None else detector(checked, batch_size)):
        record, prepared = _prepare(processor, given, position)
        if progress is not None and _is_finished(record):
            progress(len(record["events"]))
        if errors == "raise" and problems(record):
            yield from finish()
            raise LampeaeError(f"{describe(record, position)}: {problems(record)[0]}")
        chunk.append(record)
        instances += prepared
        if len(instances) >= CHUNK_EVENTS or len(chunk) >= CHUNK_RECORDS:
            yield from finish()
    yield from finish()


def _check(raw: Any, position: int) -> Record:
    """Return a checked copy, with its faults marked."""
    try:
        return check_record({"text": raw} if isinstance(raw, str) else raw, position, mark=True, keep_arguments=False)
    except LampeaeError as error:
        return failed_record(raw, position, error)


def _is_finished(record: Record) -> bool:
    """Whether the detector gave the record its arguments along with its triggers."""
    return "error" not in record and any("arguments" in event for event in record.get("events", ())[:1])


def _prepare(processor: ExtractorProcessor, record: Record, position: int) -> tuple[Record, list[Instance]]:
    """Return the checked record with any further faults marked, and the instances of its good events."""
    if "error" in record or _is_finished(record):
        return record, []
    try:
        results = processor.prepare(record)
    except ValueError as error:
        # As remote code, the processor may raise its own copy of the class.
        if type(error).__name__ != LampeaeError.__name__:
            raise
        return failed_record(record, position, error), []
    for index, result in enumerate(results):
        if isinstance(result, Exception):
            record["events"][index] = failed_event(record["events"][index], result)
    return record, [result for result in results if not isinstance(result, Exception)]
