"""The corpora that a recipe lists, read from their files."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from ..data.corpus import Corpus
from ..data.errors import LampeaeError, at
from ..data.schema import Schema
from ..formats import Source, read_gold
from ..formats.schema_files import read_schema

_KEYS = {"file", *(field.name for field in fields(Corpus))} - {"records", "name"}


def read_corpora(entries: Any, folder: str) -> list[Corpus]:
    """Read a recipe's `corpora`, whose files and schemas lie in `folder`."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "file" in entry for entry in entries):
        raise LampeaeError("corpora must be a list, in which each entry has a 'file'")
    corpora = []
    for entry in entries:
        settings = dict(entry)
        file, schema = Path(folder, str(settings.pop("file"))), settings.pop("schema", None)
        records = read_gold(Source(str(file)))
        stored = {} if schema is None else read_schema(Path(folder, str(schema)), records)
        with at(f"corpus {file.name}"):
            if unknown := entry.keys() - _KEYS:
                raise LampeaeError(f"unknown key {min(map(str, unknown))!r}; the keys are {', '.join(sorted(_KEYS))}")
            corpora.append(Corpus(records, file.name, Schema.from_dict(stored, records), **settings))
    return corpora
