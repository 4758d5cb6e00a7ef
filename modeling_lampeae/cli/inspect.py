"""Show a file's counts, its schema, and the gold that a model could not reach."""

import argparse
import json
import os
import sys
from collections import Counter
from typing import Any

from ..data.errors import LampeaeError
from ..data.output_files import output_file
from ..data.records import Event, Record, offsets
from ..data.schema import Schema, name_key
from ..formats import check_entries
from ..formats.annotation.label_studio import labelling_config
from ..formats.annotation.standoff import ATTRIBUTES, FRAGMENTS, is_event, spans
from ..formats.schema_files import draft_schema, read_schema
from .common import Faults
from .inputs import add_input_options, source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file in any supported format")
    schema = parser.add_mutually_exclusive_group()
    schema.add_argument("--model", help="use this model's schema and limits: a folder, a Hub id, or 'bundled'")
    schema.add_argument("--schema", metavar="FILE", help="start from this schema, as `train --schema` would")
    parser.add_argument("--backbone", help="without --model, whose subwords the limits count; as for `train`")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    draft = parser.add_mutually_exclusive_group()
    draft.add_argument("--draft-schema", metavar="FILE", help="write the data's schema to a new YAML file, to edit")
    draft.add_argument(
        "--draft-label-studio", metavar="FILE", help="write a Label Studio labelling config for the data to a new file"
    )
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    faults, draft = Faults(), args.draft_schema or args.draft_label_studio
    if draft and args.model is not None:
        args.parser.error("a draft is made from the data, so it takes no --model")
    if draft and draft != "-" and os.path.isfile(draft):
        raise LampeaeError(f"{draft} exists, and a draft never replaces a file; choose another name")
    entries = check_entries(source(args).scan(), mark=True)
    records = [record for place, record in entries if faults.note(place, record)]
    gold = [{**r, "events": [e for e in r["events"] if "arguments" in e]} for r in records if "events" in r]
    report = _counts(records)
    if draft:
        _write_draft(args, records, draft)
    elif any(record["events"] for record in gold):
        report.update(_reach(args, gold))
    if draft != "-":
        print(json.dumps(report) if args.json else _text(report))
    return faults.status("they are not counted")


def _write_draft(args: argparse.Namespace, records: list[Record], path: str) -> None:
    # An unlabelled event still has a type.
    typed = [{**r, "events": [{"arguments": [], **event} for event in r.get("events", ())]} for r in records]
    stored = read_schema(args.schema, typed) if args.schema else {}
    if not stored and not any(record["events"] for record in typed):
        raise LampeaeError(f"{args.file} has no event to make a draft from")
    with output_file(path) as stream:
        if args.draft_schema:
            stream.write(draft_schema(stored, typed))
        else:
            stream.write(labelling_config(records, Schema.from_dict(stored, typed)))
    if path != "-":
        print(f"Wrote {path}", file=sys.stderr)


def _counts(records: list[Record]) -> dict[str, Any]:
    events = [(index, event) for index, record in enumerate(records) for event in record.get("events", ())]
    arguments = [[(name_key(a["role"]), offsets(a)) for a in event.get("arguments", ())] for _, event in events]
    triggers = Counter((index, offsets(event["trigger"]), name_key(event["type"])) for index, event in events)
    return {
        "records": len(records),
        "documents": len({record.get("doc_id", record["id"]) for record in records}),
        "repeated_ids": len(records) - len({record["id"] for record in records}),
        "events": len(events),
        "arguments": sum(map(len, arguments)),
        "duplicate_arguments": sum(len(listed) - len(set(listed)) for listed in arguments),
        "events_sharing_trigger_and_type": sum(count for count in triggers.values() if count > 1),
        "factuality": dict(Counter(str(event["factuality"]) for _, event in events if event.get("factuality"))),
        "unlabelled_records": sum("events" not in record for record in records),
        "unlabelled_events": sum("arguments" not in event for _, event in events),
        **_annotation_counts([(event, records[index]["events"]) for index, event in events]),
    }


def _annotation_counts(events: list[tuple[Event, list[Event]]]) -> dict[str, Any]:
    """Count what annotation tools mark and models do not predict. Each event comes with those of its record."""
    arguments = [(argument, others) for event, others in events for argument in event.get("arguments", ())]
    marked = [part[ATTRIBUTES] for part, _ in events + arguments if isinstance(part.get(ATTRIBUTES), dict)]
    attributes = Counter(k if v is True else f"{k}={v}" for given in marked for k, v in given.items() if v)
    return {
        "discontinuous_spans": sum(bool(span.get(FRAGMENTS)) for event, _ in events for span in spans(event)),
        "events_as_arguments": sum(is_event(argument, others) for argument, others in arguments),
        "attributes": dict(attributes.most_common()),
    }


def _reach(args: argparse.Namespace, gold: list[Record]) -> dict[str, Any]:
    """Return the schema and limits that training would derive, or a model's, and the gold beyond them."""
    from ..training.limits import GoldSurvey

    slots = True
    if args.model is not None:
        from ..inference.loading import load_processor

        processor = load_processor(args.model)
        schema, survey = processor.schema, GoldSurvey(gold, processor.tokenizer, processor.config.reads_as_written)
        limits = {"window": processor.config.window, "max_span": processor.config.max_span}
        slots = processor.config.has_slots
    else:
        from transformers import AutoConfig, AutoTokenizer

        from ..hub.download import BACKBONE, load_base
        from ..models.lampeae.config import LampeaeConfig

        schema = Schema.from_dict(read_schema(args.schema, gold) if args.schema else {}, gold)
        name = args.backbone or LampeaeConfig.backbone_for(record["text"] for record in gold)
        survey = GoldSurvey(gold, load_base(AutoTokenizer, BACKBONE, name))
        limits = survey.limits(LampeaeConfig(backbone=load_base(AutoConfig, BACKBONE, name), window=1).widest_window)
    lost = survey.unreachable(schema, limits["window"], limits["max_span"], slots)
    return {**limits, "out_of_reach": dict(lost), "schema": schema.to_dict()}


def _text(report: dict[str, Any]) -> str:
    lines = [f"{name.replace('_', ' ')}: {value}" for name, value in report.items() if isinstance(value, int)]
    lines += [f"{name} events: {count}" for name, count in report["factuality"].items()]
    lines.append(f"attributes, which are not predicted: {sum(report['attributes'].values())}")
    lines += [f"  {count} {name}" for name, count in report["attributes"].items()]
    if "schema" in report:
        lines.append(f"arguments out of reach: {sum(report['out_of_reach'].values())}")
        lines += [f"  {count} {cause}" for cause, count in report["out_of_reach"].items()]
        lines.append(f"event types: {len(report['schema'])}")
        for name, entry in report["schema"].items():
            roles = (role if slots == 1 else f"{role} x{slots}" for role, slots in entry["slots"].items())
            lines.append(f"  {name}: {', '.join(roles)}")
    return "\n".join(lines)
