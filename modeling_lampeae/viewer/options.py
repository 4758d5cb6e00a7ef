"""Checks the options of a request, before they reach the extractor."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

import yaml

from ..data.corpus import SPANS
from ..data.errors import LampeaeError
from ..data.mappings import parse_mapping
from .limits import MIN_TRIGGER_THRESHOLD, check_size

OPTIONS = ("schema", "types", "spans", "threshold", "trigger_threshold")
# A schema has a few levels. Parsing thousands would be slow, and end in a RecursionError.
_MAX_DEPTH = 8


def read_options(request: Mapping[str, Any]) -> dict[str, Any]:
    """Return the extractor's keyword arguments. An option that is null, like an empty schema, is left out."""
    given: dict[str, Any] = {**request, "schema": read_schema(request.get("schema"))}
    options = {name: given[name] for name in OPTIONS if given.get(name) is not None}
    types = options.get("types", [""])
    if not (isinstance(types, list) and types and all(isinstance(name, str) for name in types)):
        raise LampeaeError("'types' must be a list of one or more event types")
    check_size(len(types), "event types")
    if options.get("spans", SPANS[0]) not in SPANS:
        raise LampeaeError("'spans' must be 'phrase' or 'head'")
    for name, lowest in (("threshold", 0), ("trigger_threshold", MIN_TRIGGER_THRESHOLD)):
        value = options.get(name, lowest)
        if type(value) not in (int, float) or not lowest <= value <= 1:
            raise LampeaeError(f"{name!r} must be a number from {lowest} to 1")
    return options


def read_schema(schema: Any) -> dict[str, Any] | None:
    """Return a client's schema, given as an object or as YAML text, or None if it is empty.

    The result is never a string, which the extractor would take for the path of a file on the server.
    """
    if isinstance(schema, str):
        check_size(len(schema), "characters of schema")
        schema = _parse(schema)
    elif isinstance(schema, dict):
        check_size(len(json.dumps(schema, ensure_ascii=False, separators=(",", ":"))), "characters of schema")
    elif schema is not None:
        raise LampeaeError(
            "'schema' must be an object that maps each event type to its roles, or the same as YAML text"
        )
    if not schema:
        return None
    check_size(len(schema), "event types")
    for entry in schema.values():
        roles = entry.get("roles") if isinstance(entry, dict) else entry
        check_size(len(roles) if isinstance(roles, list | dict) else 0, "roles in one type")
    return schema


def _parse(text: str) -> dict[str, Any] | None:
    """Parse YAML, after refusing what could make a short text take a long time."""
    depth = 0
    # Broken YAML is reported by `parse_mapping`.
    with contextlib.suppress(yaml.YAMLError):
        empty = True
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            empty = empty and not isinstance(event, yaml.ScalarEvent)
            if isinstance(event, yaml.AliasEvent):
                raise LampeaeError(f"the schema has the YAML alias *{event.anchor}; write out what it stands for")
            if depth > _MAX_DEPTH:
                raise LampeaeError("the schema is nested too deeply; it maps each event type to its roles")
        if empty:
            return None
    return parse_mapping(text, "schema")
