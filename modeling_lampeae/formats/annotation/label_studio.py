"""Label Studio's JSON tasks: a region for each trigger and argument, and a relation between the two.

Offsets count code points, end exclusive. What a region is follows from the name of the `<Labels>` that made it.
"""

import logging
import re
from collections.abc import Iterable
from typing import Any
from xml.sax.saxutils import quoteattr

from ...data.errors import LampeaeError, at
from ...data.records import FACTUALITY, Record, as_offset
from ...data.schema import Schema, name_key, name_words
from .regions import ARGUMENT, ENTITY, TRIGGER, Region, Relation, events_of
from .standoff import ATTRIBUTES, NOTE, Counting, Quote, attributes_to_show, restore, showable, span_over, unshown

logger = logging.getLogger(__name__)

# In a task's data, which Label Studio hands back as it was: the fields that regions have no place for.
KEPT = "lampeae"
# Releases before 1.0 say "completions".
_VERSIONS = ("annotations", "completions", "predictions")
# A region's kind, by the start of a word in the name of its <Labels>. "event" is last, so "event_arguments" works.
_KINDS = {"trigger": TRIGGER, "arg": ARGUMENT, "role": ARGUMENT, "entit": ENTITY, "event": TRIGGER}
# With valueType="url", a task holds where its text is stored.
_ADDRESS = re.compile(r"/data/(upload|local-files)/.*|(/[\w-]+/|[a-z][\w+-]*://)\S+")
_NO_TRIGGER = (
    "no region is a trigger. Draw a labelled relation from each trigger to its arguments, or name the <Labels> for "
    f"event types ('from_name' in the export) {TRIGGER!r}, and the others {ARGUMENT!r} or {ENTITY!r}"
)


def matches(task: dict[str, Any]) -> bool:
    is_task = task.keys() <= {"id", "data", "meta"} or any(name in task for name in _VERSIONS)
    return is_task and isinstance(task.get("data"), dict)


def refuse_minimal(task: Any) -> None:
    """Refuse an item of a JSON-MIN export. This is a fault of the whole file."""
    if isinstance(task, dict) and {"annotation_id", "annotator", "lead_time"} <= task.keys() and "events" not in task:
        raise LampeaeError("Label Studio's JSON-MIN export loses the relations that make up events; export as JSON")


def read(task: dict[str, Any]) -> Record:
    """Return a task's record, which is unlabelled until an annotation has been submitted."""
    data = task["data"]
    versions = _versions(task)
    key = _text_key(data, versions)
    fields = {name: value for name, value in data.items() if name not in (key, "events", KEPT)}
    record = {"id": task.get("id"), **fields, "text": data[key]}
    name = f"task {task.get('id', record['id'])}"
    with at(name):
        if _ADDRESS.fullmatch(data[key].strip()):
            raise LampeaeError(
                f"the export lacks the text, and has only its address, {data[key][:80]!r}. "
                "Put the text in the task's data"
            )
        if not versions:
            if task.get("drafts"):
                logger.warning("Label Studio %s: its draft was never submitted, so the task is unlabelled", name)
            return record
        readings = [_read_results(data[key], version["result"], name) for version in versions]
        if any(_gist(reading) != _gist(readings[0]) for reading in readings):
            raise LampeaeError(f"its {len(readings)} annotations differ; keep one, or mark one as the ground truth")
    return restore({**record, **readings[0]}, data.get(KEPT) or {})


def write(record: Record) -> dict[str, Any]:
    """Return a task to import. Its events are a prediction, so they count as labelled only once submitted."""
    data = {name: value for name, value in showable(record).items() if name != "events"}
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
    factualities = {f"factuality={value}" for value in FACTUALITY}
    if factualities & values[ATTRIBUTES]:
        values[ATTRIBUTES] |= factualities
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
    """Return the text that the offsets count, and the events unless the annotation leaves them unknown."""
    if odd := [r["type"] for r in results if r["type"].endswith("labels") and r["type"] != "labels"]:
        raise LampeaeError(f"it has {odd[0]}; only <Labels> on a <Text> can be read")
    text, regions, others = _regions(text, results)
    relations, unread = [], []
    for result in others:
        if result["type"] == "relation":
            source, target = [result["from_id"], result["to_id"]][:: -1 if result.get("direction") == "left" else 1]
            relations.append(Relation(source, target, result.get("labels") or [], result.get("direction") == "bi"))
        elif result["type"] in ("choices", "taxonomy") and result.get("id") in regions:
            if attributes := _attributes(result):
                regions[result["id"]].marks.setdefault(ATTRIBUTES, {}).update(attributes)
        else:
            unread.append(f"the {result['type']} {result.get('from_name')!r}")
    events = events_of(regions, relations, f"Label Studio {name}", _NO_TRIGGER)
    if unread:
        outcome = "left out" if events else "left out, so the task is unlabelled"
        logger.warning("Label Studio %s: not a trigger or an argument, and %s: %s", name, outcome, ", ".join(unread))
    return {"text": text, "events": events} if events or not unread else {"text": text}


def _regions(text: str, results: list[dict[str, Any]]) -> tuple[str, dict[str, Region], list[dict[str, Any]]]:
    """Return the text that the offsets count, its regions by id, and the results that are not regions."""
    with_labels = {result.get("id") for result in results if result["type"] == "labels"} - {None}
    labelled: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for result in results:
        # A <Taxonomy> either marks spans itself, or is chosen for a span that <Labels> marked.
        marks = result["type"] == "taxonomy" and "start" in result["value"] and result.get("id") not in with_labels
        (labelled if marks or result["type"] == "labels" else others).append(result)
    quotes = [
        Quote([(as_offset(value["start"], "start"), as_offset(value["end"], "end"))], value.get("text") or "")
        for value in (result["value"] for result in labelled)
    ]
    counting = Counting.fitting(text, quotes)
    regions: dict[str, Region] = {}
    for position, (result, quote) in enumerate(zip(labelled, quotes, strict=True)):
        key = result.get("id", str(position))
        with at(f"region {key}"):
            words = " " + name_words(result["from_name"])
            kind = next((kind for start, kind in _KINDS.items() if f" {start}" in words), None)
            if not _values(result):
                raise LampeaeError("it has no label")
            if key in regions:
                raise LampeaeError("it has labels from two <Labels>; make a region for each")
            regions[key] = Region(kind, _values(result), span_over(counting.text, counting.parts(quote)))
        if result.get("score") is not None:
            regions[key].span["score"] = result["score"]
        if notes := (result.get("meta") or {}).get("text"):
            regions[key].marks[NOTE] = notes if isinstance(notes, str) else " ".join(notes)
    return counting.text, regions, others


def _values(result: dict[str, Any]) -> list[str]:
    """Return a result's labels or choices. The levels of a taxonomy are joined, as in `Personnel.Hire`."""
    values = result["value"][result["type"]]
    if not isinstance(values, list):
        raise LampeaeError(f"its {result['type']} must be a list")
    return [".".join(path) for path in values] if result["type"] == "taxonomy" else values


def _attributes(result: dict[str, Any]) -> dict[str, Any]:
    choices = _values(result)
    if result["from_name"] != ATTRIBUTES:
        return {result["from_name"]: ", ".join(choices)} if choices else {}
    if sum(choice.startswith("factuality=") for choice in choices) > 1:
        raise LampeaeError(f"region {result['id']} has more than one factuality; keep one")
    return {name: value or True for name, _, value in (choice.partition("=") for choice in choices)}


def _gist(reading: Record) -> list[Any]:
    """Return the labels, offsets and attributes on which two annotations must agree, whatever their order."""

    def gist(label: str, span: dict[str, Any], part: dict[str, Any]) -> str:
        return repr((label, span["start"], span["end"], sorted(attributes_to_show(part).items())))

    return sorted(
        (gist(e["type"], e["trigger"], e), sorted(gist(a["role"], a, a) for a in e.get("arguments", ())))
        for e in reading.get("events", ())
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
