"""Schema files, in our own form or as a corpus's ontology."""

import os
from pathlib import Path
from typing import Any

import yaml

from ..data.errors import at
from ..data.mappings import read_mapping
from ..data.records import Record
from ..data.schema import Schema
from .corpora.ontologies import from_kairos, is_kairos, is_rams, read_prompts, read_rams

_DRAFT = """\
# Each event type with its roles. In place of the list, a type may have:
#   description: someone sells something
#   roles: [Seller, Goods]                        or with descriptions, {Seller: who sells, Goods: null}
#   slots: {Goods: 2}                             the most arguments of a role in one event
#   prompt: "{Seller} sold {Goods} and {Goods}"   or a wording of your own, with one {Role} for each slot
"""


def read_schema(path: str | os.PathLike[str], gold: list[Record] | None = None) -> dict[str, Any]:
    """Return the checked content of a schema, an ontology or a PAIE prompt file for `gold`, for `Schema.from_dict`."""
    gold = gold or []
    if is_rams(path):
        stored = read_rams(path, gold)
    elif Path(path).suffix.lower() == ".csv":
        stored = read_prompts(path, Schema.from_records(gold))
    else:
        stored = read_mapping(path)
    with at(str(path)):
        stored = from_kairos(stored, gold) if is_kairos(stored) else stored
        Schema.from_dict(stored)
    return stored


def draft_schema(stored: dict[str, Any], gold: list[Record]) -> str:
    """Return, as YAML to edit, the schema `stored` with the types and roles that only `gold` has."""
    entries: dict[str, Any] = {}
    for name, entry in Schema.from_dict(stored, gold).to_dict().items():
        # Slots that are left unsaid are counted again when there is more data.
        given = stored[name].get("slots") or {} if isinstance(stored.get(name), dict) else {}
        slots = {role: count for role, count in entry.pop("slots").items() if count > 1 or role in given}
        entry |= {"slots": slots} if slots and "prompt" not in entry else {}
        if described := entry.pop("role_descriptions", None):
            entry["roles"] = {role: described.get(role) for role in entry["roles"]}
        entries[name] = entry if len(entry) > 1 or described else entry["roles"]
    return _DRAFT + yaml.safe_dump(entries, allow_unicode=True, default_flow_style=None, sort_keys=False, width=120)
