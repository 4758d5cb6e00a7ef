"""Label Studio's JSON tasks: a region for each trigger and argument, and a relation between the two.

Offsets count code points, end exclusive. What a region is follows from the name of the `<Labels>` that made it.
"""

import logging
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any
from xml.sax.saxutils import quoteattr

from ...data.errors import LampeaeError, at
from ...data.records import Event, Record, as_offset
from ...data.schema import Schema, name_key, name_words
from .standoff import (
    ATTRIBUTES,
    ENTITY_TYPE,
    EVENT,
    NOTE,
    Counting,
    Quote,
    attributes_to_show,
    check,
    restore,
    settle_unlabelled,
    span_over,
    unshown,
)

logger = logging.getLogger(__name__)

# In a task's data, which Label Studio hands back as it was: the fields that regions have no place for.
KEPT = "lampeae"
TRIGGER, ARGUMENT, ENTITY = "trigger", "argument", "entity"
# Releases before 1.0 say "completions".
_VERSIONS = ("annotations", "completions", "predictions")
# By how a word in the name of a <Labels> starts. "event" is last, for the sake of "event_arguments".
_KINDS = {"trigger": TRIGGER, "arg": ARGUMENT, "role": ARGUMENT, "entit": ENTITY, "event": TRIGGER}


@dataclass
class _Region:
    kind: str | None
    labels: list[str]
    span: dict[str, Any]
    marks: dict[str, Any] = field(default_factory=dict)
    # Where its events stand in the record: a trigger has one for each label.
    events: list[int] = field(default_factory=list)


def matches(task: dict[str, Any]) -> bool:
    is_task = task.keys() <= {"id", "data", "meta"} or any(name in task for name in _VERSIONS)
    return _is_minimal(task) or (is_task and isinstance(task.get("data"), dict))


def read(task: dict[str, Any]) -> Record:
    """Return a task's record, which is unlabelled until an annotation has been submitted."""
    if _is_minimal(task):
        raise LampeaeError("JSON-MIN and CSV exports lose the relations that make up events; export as JSON")
    data = task["data"]
    versions = _versions(task)
    key = _text_key(data, versions)
    fields = {name: value for name, value in data.items() if name not in (key, "events", KEPT)}
    record = {"id": task.get("id"), **fields, "text": data[key]}
    if not versions:
        return record
    name = f"task {task.get('id', record['id'])}"
    with at(name):
        readings = [_read_results(data[key], version["result"], name) for version in versions]
        if any(_gist(reading) != _gist(readings[0]) for reading in readings):
            raise LampeaeError(f"its {len(readings)} annotations differ; keep one, or mark one as the ground truth")
    return restore({**record, **readings[0]}, data.get(KEPT) or {})


def write(record: Record) -> dict[str, Any]:
    """Return a task to import. Its events are a prediction, so they count as labelled only once submitted."""
    check(record)
    data = {name: value for name, value in record.items() if name != "events"}
    if kept := unshown(record, (NOTE,)):
        data[KEPT] = kept
    if "events" not in record:
        return {"data": data}
    results, relations = [], []
    for index, event in enumerate(record["events"]):
        results += _results(f"e{index}", TRIGGER, event["type"], event["trigger"], event)
        for number, argument in enumerate(event.get("arguments", ())):
            results += _results(f"e{index}a{number}", ARGUMENT, argument["role"], argument, argument)
            ends = {"from_id": f"e{index}", "to_id": f"e{index}a{number}"}
            relations.append({"type": "relation", **ends, "direction": "right"})
    return {"data": data, "predictions": [{"model_version": "lampeae", "result": results + relations}]}


def labelling_config(records: Iterable[Record], schema: Schema) -> str:
    """Return a labelling config with the labels of `records` as they spell them, and the others of `schema`."""
    values: dict[str, set[str]] = {TRIGGER: set(), ARGUMENT: set(), ATTRIBUTES: set()}
    for task in map(write, records):
        for result in (result for prediction in task.get("predictions", ()) for result in prediction["result"]):
            if result["type"] != "relation":
                values[result["from_name"]].update(result["value"][result["type"]])
    roles = [role for event_type in schema.types for role in event_type.roles]
    for control, names in ((TRIGGER, [event_type.name for event_type in schema.types]), (ARGUMENT, roles)):
        used = set(map(name_key, values[control]))
        values[control].update(name for name in names if name_key(name) not in used)
    lines = []
    for name, labels in values.items():
        tag, more = ("Choice", ' perRegion="true" choice="multiple"') if name == ATTRIBUTES else ("Label", "")
        if labels:
            items = [f"  <{tag} value={quoteattr(label)}/>" for label in sorted(labels)]
            lines += [f'<{tag}s name="{name}" toName="text"{more}>', *items, f"</{tag}s>"]
    return "<View>\n" + "".join(f"  {line}\n" for line in [*lines, '<Text name="text" value="$text"/>']) + "</View>\n"


def _is_minimal(task: dict[str, Any]) -> bool:
    return {"annotation_id", "annotator", "lead_time"} <= task.keys() and "events" not in task


def _versions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the annotations that count. Predictions do only in a file to import, which has no list of annotations."""
    listed = next((task[name] for name in _VERSIONS if name in task), None)
    submitted = [item for item in listed or () if not item.get("was_cancelled") and not item.get("skipped")]
    return [item for item in submitted if item.get("ground_truth")] or submitted


def _text_key(data: dict[str, Any], versions: list[dict[str, Any]]) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str) and name not in ("id", "doc_id")]
    shown = [result.get("to_name") for version in versions for result in version["result"]]
    for name in ("text", *shown, *(name for name in strings if name.strip().lower() == "text" or len(strings) == 1)):
        if name in strings:
            return name
    raise LampeaeError(f"the task's data has no 'text'; rename the field that holds it ({', '.join(strings)})")


def _read_results(text: str, results: list[dict[str, Any]], name: str) -> Record:
    text, regions = _regions(text, results)
    events: list[Event] = []
    for region in regions.values():
        for label in region.labels if region.kind == TRIGGER else ():
            region.events.append(len(events))
            events.append({"type": label, "trigger": dict(region.span), "arguments": [], **deepcopy(region.marks)})
    if not events and any(region.kind is None for region in regions.values()):
        raise LampeaeError(
            "no region is a trigger. The name of the <Labels> for event types, 'from_name' in the export, must be "
            f"{TRIGGER!r}, and that of the others {ARGUMENT!r} or {ENTITY!r}"
        )
    loose = {key for key, region in regions.items() if region.kind != TRIGGER}
    others = 0
    for relation in (result for result in results if result["type"] == "relation"):
        keys = [relation["from_id"], relation["to_id"]][:: -1 if relation.get("direction") == "left" else 1]
        with at(f"the relation from {keys[0]} to {keys[1]}"):
            if not all(key in regions for key in keys):
                raise LampeaeError("one of its ends is not a labelled region")
            # Only between two triggers does the arrow matter.
            trigger, other = sorted((regions[key] for key in keys), key=lambda region: region.kind != TRIGGER)
            if trigger.kind != TRIGGER:
                others += 1
                continue
            for position in trigger.events:
                events[position]["arguments"] += _arguments(relation, other)
            loose -= set(keys)
    if loose or others:
        logger.warning(
            "Label Studio %s: left out, as tied to no trigger: %d regions, %d relations", name, len(loose), others
        )
    for event in events:
        settle_unlabelled(event)
    return {"text": text, "events": events}


def _regions(text: str, results: list[dict[str, Any]]) -> tuple[str, dict[str, _Region]]:
    """Return the text that the offsets count, and its regions by id."""
    labelled = [result for result in results if result["type"].endswith("labels")]
    if odd := [result["type"] for result in labelled if result["type"] != "labels"]:
        raise LampeaeError(f"it has {odd[0]}; only <Labels> on a <Text> can be read")
    quotes = [
        Quote([(as_offset(value["start"], "start"), as_offset(value["end"], "end"))], value.get("text") or "")
        for value in (result["value"] for result in labelled)
    ]
    counting = Counting.fitting(text, quotes)
    regions: dict[str, _Region] = {}
    for position, (result, quote) in enumerate(zip(labelled, quotes, strict=True)):
        key = result.get("id", str(position))
        with at(f"region {key}"):
            words = " " + name_words(result["from_name"])
            kind = next((kind for start, kind in _KINDS.items() if f" {start}" in words), None)
            if not result["value"]["labels"]:
                raise LampeaeError("it has no label")
            if key in regions:
                raise LampeaeError("it has labels from two <Labels>; make a region for each")
            regions[key] = _Region(kind, result["value"]["labels"], span_over(counting.text, counting.parts(quote)))
        if result.get("score") is not None:
            regions[key].span["score"] = result["score"]
        if notes := (result.get("meta") or {}).get("text"):
            regions[key].marks[NOTE] = notes if isinstance(notes, str) else " ".join(notes)
    for result in results:
        if result["type"] == "choices" and result.get("id") in regions and result["value"]["choices"]:
            regions[result["id"]].marks.setdefault(ATTRIBUTES, {}).update(_attributes(result))
    return counting.text, regions


def _attributes(result: dict[str, Any]) -> dict[str, Any]:
    choices = result["value"]["choices"]
    if result["from_name"] != ATTRIBUTES:
        return {result["from_name"]: ", ".join(choices)}
    return {name: value or True for name, _, value in (choice.partition("=") for choice in choices)}


def _arguments(relation: dict[str, Any], region: _Region) -> list[dict[str, Any]]:
    """Return an argument for each role of a relation: its own labels, or else those of the region."""
    roles = relation.get("labels") or (region.labels if region.kind == ARGUMENT else None)
    if not roles:
        raise LampeaeError(f"it has no label to give {region.span['text']!r} a role")
    if region.kind == TRIGGER and relation.get("direction") == "bi":
        raise LampeaeError("it points both ways; point it from the event to the one that is its argument")
    if region.kind == TRIGGER:
        return [{"role": role, **region.span, EVENT: position} for role in roles for position in region.events]
    typed = {} if region.kind == ARGUMENT else {ENTITY_TYPE: region.labels[0]}
    return [{"role": role, **region.span, **typed, **deepcopy(region.marks)} for role in roles]


def _gist(reading: Record) -> list[Any]:
    """Return what two people must agree on, in no order."""

    def gist(label: str, span: dict[str, Any], part: dict[str, Any]) -> str:
        return repr((label, span["start"], span["end"], sorted(part.get(ATTRIBUTES, {}).items())))

    return sorted(
        (gist(e["type"], e["trigger"], e), sorted(gist(a["role"], a, a) for a in e.get("arguments", ())))
        for e in reading["events"]
    )


def _results(key: str, control: str, label: str, span: dict[str, Any], part: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a region, and the choices made on it."""

    def result(control: str, kind: str, values: list[str]) -> dict[str, Any]:
        value = {"start": span["start"], "end": span["end"], "text": span["text"], kind: values}
        return {"id": key, "from_name": control, "to_name": "text", "type": kind, "value": value}

    score = {"score": span["score"]} if isinstance(span.get("score"), float | int) else {}
    choices = [name if value is True else f"{name}={value}" for name, value in attributes_to_show(part).items()]
    note = {"meta": {"text": [str(part[NOTE])]}} if part.get(NOTE) else {}
    region = {**result(control, "labels", [label]), **score, **note}
    return [region, result(ATTRIBUTES, "choices", choices)] if choices else [region]
