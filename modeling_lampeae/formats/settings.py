"""YAML and JSON files of settings: recipes and schemas."""

import os
from pathlib import Path
from typing import Any

import yaml

from ..data.errors import LampeaeError, at
from ..data.records import Record
from ..data.schema import Schema
from .corpora.ontologies import from_kairos, is_kairos, is_rams, read_rams
from .corpora.paie_prompts import read_prompts

_DRAFT = """\
# Each event type with its roles. In place of the list, a type may have:
#   roles: [Seller, Goods]
#   slots: {Goods: 2}                             the most arguments of a role in one event
#   prompt: "{Seller} sold {Goods} and {Goods}"   or a wording of your own, with one {Role} for each slot
"""


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the mapping in a YAML or JSON file."""
    content = Path(path).read_bytes()
    try:
        # JSON is YAML, except that it may be indented with tabs.
        value = yaml.load(content.replace(b"\t", b" ") if Path(path).suffix.lower() == ".json" else content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LampeaeError(f"{path}{line}: broken YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise LampeaeError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(value, dict) or not value:
        raise LampeaeError(f"{path}: the file must hold a mapping, with lines such as `name: value`")
    return value


def read_schema(path: str | os.PathLike[str], gold: list[Record]) -> dict[str, Any]:
    """Return the checked content of a schema, an ontology or a PAIE prompt file for `gold`, for `Schema.from_dict`."""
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
        entries[name] = entry if len(entry) > 1 else entry["roles"]
    return _DRAFT + yaml.safe_dump(entries, allow_unicode=True, default_flow_style=None, sort_keys=False, width=120)
