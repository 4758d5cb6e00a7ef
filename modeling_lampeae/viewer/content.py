"""The page's data: each text once, where to cut it into passages, and the offsets of its triggers and arguments."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import (
    MAX_CHARACTERS,
    Record,
    check_gold,
    check_record,
    failed_event,
    failed_record,
    labels_only_factuality,
    problems,
)
from ..evaluation.scoring.alignment import align, index_gold, whole_events
from ..evaluation.scoring.record_counts import Evaluation
from .marks import Mark, Names, mark_events
from .passages import passage_ends

_NO_GOLD = "the gold has no readable record with this id"


def page_content(records: Any, gold: Any = None) -> dict[str, Any]:
    """Return the page's data. With gold, records are paired as scoring pairs them, and come in the gold's order."""
    checked = [check_shown(raw, position) for position, raw in enumerate(_many(records))]
    types, roles = Names(), Names()
    if gold is None:
        metrics = []
        shown = [_shown(record, record, mark_events(_whole(record), None, types, roles)) for record in checked]
    else:
        labelled = mark_unlabelled([check_shown(raw, position) for position, raw in enumerate(_many(gold))])
        golds = index_gold(record for record in labelled if not problems(record))
        bad_gold = [
            {**record, "error": f"in the gold: {found[0]}"} for record in labelled if (found := problems(record))
        ]
        paired, unpaired = _set_aside(checked, golds, bool(bad_gold))
        aligned, by_id = align(paired, golds), {record["id"]: record for record in paired}
        metrics = list(Evaluation(aligned, golds.values(), "strict", heads=False, triggers=None).counts)
        shown = [_shown(record, record, []) for record in bad_gold + unpaired]
        for predicted, wanted in zip(aligned, golds.values(), strict=True):
            events = mark_events(whole_events(predicted), wanted["events"], types, roles, metrics)
            shown.append(_shown(wanted, by_id.get(wanted["id"], {}), events))
    return {
        "compared": gold is not None,
        "metrics": metrics,
        "types": types.spellings,
        "roles": roles.spellings,
        "records": shown,
    }


def check_shown(raw: Any, position: int) -> Record:
    """Check a record and mark its faults. An error that it came with is kept, since it names the first cause."""
    if _failed(raw):
        return failed_record(raw, position, raw["error"])
    try:
        record = check_record(raw, position, mark=True)
    except LampeaeError as error:
        return failed_record(raw, position, error)
    for index, event in enumerate(raw.get("events") or ()):
        if _failed(event):
            record["events"][index] = failed_event(event, event["error"])
    return record


def mark_unlabelled(gold: list[Record]) -> list[Record]:
    """Return checked gold with an error on each record that scoring would refuse for its lack of labels."""
    needs_arguments = not labels_only_factuality(record for record in gold if not problems(record))

    def marked(record: Record) -> Record:
        try:
            return record if problems(record) else check_gold(record, needs_arguments)
        except LampeaeError as error:
            return {**record, "error": str(error)}

    return list(map(marked, gold))


def _set_aside(records: list[Record], golds: dict[str, Record], bad_gold: bool) -> tuple[list[Record], list[Record]]:
    """Return the predictions to pair with the gold, and those that a fault has left without a partner.

    A line that cannot be read has its position for an id, which the gold may lack or another record may have.
    """
    free = golds.keys() - {record["id"] for record in records if "error" not in record}
    paired: list[Record] = []
    unpaired: list[Record] = []
    for record in records:
        if "error" in record:
            (paired if record["id"] in free else unpaired).append(record)
            free.discard(record["id"])
        elif bad_gold and record["id"] not in golds:
            unpaired.append({**record, "error": _NO_GOLD})
        else:
            paired.append(record)
    return paired, unpaired


def _many(records: Any) -> Iterable[Any]:
    if isinstance(records, str) or not isinstance(records, Iterable):
        raise LampeaeError(
            f"expected a record or an iterable of them, not {type(records).__name__}; `read` opens a file"
        )
    return [records] if isinstance(records, Mapping) else records


def _failed(raw: Any) -> bool:
    return isinstance(raw, Mapping) and raw.get("error") is not None


def _whole(record: Record) -> list[Any]:
    return [] if "error" in record else whole_events(record)


def _shown(source: Record, predicted: Record, events: list[Mark]) -> dict[str, Any]:
    """Return one record of the page. `source` gives the text; if it failed, any of its fields may be malformed."""
    text, language = source.get("text"), source.get("language")
    text = text if isinstance(text, str) and len(text) <= MAX_CHARACTERS else ""
    return {
        "id": source["id"],
        "language": language if isinstance(language, str) else "",
        "text": text,
        "ends": passage_ends(text, events),
        "events": events,
        "labelled": "events" in predicted or "error" in predicted,
        "errors": problems(predicted),
    }
