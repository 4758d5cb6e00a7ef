"""The one generator that turns records into records. The pipeline, the command line and dev scoring all call it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..data.errors import LampeaeError, check_mode
from ..data.records import Record, check_record, describe, failed_event, failed_record, problems
from ..models.model import evaluating
from .detection import Detector

BATCH_SIZE = 16
# A chunk ends at the first of these. Larger chunks sort into tighter batches; smaller ones answer sooner.
CHUNK_EVENTS = 256
CHUNK_RECORDS = 256


def extract(
    model: Any,
    processor: Any,
    records: Iterable[Any],
    *,
    errors: str = "raise",
    batch_size: int = BATCH_SIZE,
    progress: Callable[[int], Any] | None = None,
    detector: Detector | None = None,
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
    instances: list[Any] = []

    def finish() -> Iterator[Record]:
        for start in range(0, len(instances), CHUNK_EVENTS):
            _fill(model, processor, instances[start : start + CHUNK_EVENTS], batch_size, progress)
        yield from chunk
        chunk.clear()
        instances.clear()

    if detector is None and processor.config.finds_triggers:
        detector = Detector(model, processor)
    checked: Iterable[Record] = (_check(raw, position) for position, raw in enumerate(records))
    for position, given in enumerate(checked if detector is None else detector(checked, batch_size)):
        record, prepared = _prepare(processor, given, position)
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
    if isinstance(raw, Exception):
        return failed_record(None, position, raw)
    try:
        return check_record({"text": raw} if isinstance(raw, str) else raw, position, mark=True, keep_arguments=False)
    except LampeaeError as error:
        return failed_record(raw, position, error)


def _prepare(processor: Any, record: Record, position: int) -> tuple[Record, list[Any]]:
    """Return the checked record with any further faults marked, and the instances of its good events."""
    if "error" in record:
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


def _fill(
    model: Any, processor: Any, instances: list[Any], batch_size: int, progress: Callable[[int], Any] | None
) -> None:
    """Give each instance's event its arguments, in batches of similar length."""
    processor.use_device(model.device)
    features = processor.featurize(instances)
    order = sorted(range(len(features)), key=lambda i: processor.padded_cost(features[i]))
    with evaluating(model):
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            outputs = model(**processor.collate([features[row] for row in rows]).to(model.device))
            batch = [instances[row] for row in rows]
            for instance, result in zip(batch, processor.results(outputs, batch), strict=True):
                instance.event.update(result)
            if progress is not None:
                progress(len(rows))
