"""PAIE's prompt files as schemas. A line is `Type:prompt`, and each mention of a role in the prompt is one slot."""

import csv
import os
import re
from typing import Any

from ...data.errors import LampeaeError
from ...data.schema import Schema, name_key
from ..streams import BOM, read_text


def read_prompts(path: str | os.PathLike[str], data: Schema) -> dict[str, Any]:
    """Return the schema in a prompt file. The file does not say which words are roles, so the `data` does."""
    lines = read_text(path).removeprefix(BOM).splitlines()
    every_role = sorted({role for event_type in data.types for role in event_type.roles})
    stored: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        # A spreadsheet that has saved the file quotes its cells and pads short rows with commas.
        line = ",".join(next(csv.reader([line]), [])).strip().rstrip(", ")
        if not line:
            continue
        match = re.fullmatch(r"([^\s:]+)\s*:\s*([^:{}]+)", line)
        if match is None:
            raise LampeaeError(f"{path}:{number}: expected `Type:prompt`, with one colon and no braces")
        name, prompt = match.groups()
        known = data.find(name)
        name = known.name if known else name
        if name in stored:
            raise LampeaeError(f"{path}:{number}: {name!r} is given twice")
        stored[name] = _entry(prompt, known.roles if known and known.roles else every_role)
    if not any(entry["roles"] for entry in stored.values()):
        raise LampeaeError(f"{path}: no prompt names a role of the data")
    return stored


def _entry(prompt: str, roles: list[str]) -> dict[str, Any]:
    pattern = r"(?<![\w-])(" + "|".join(map(re.escape, sorted(roles, key=len, reverse=True))) + r")(?![\w-])"
    # Case tells a role from the plain word, unless file and data disagree about it throughout.
    mention = re.compile(pattern, 0 if re.search(pattern, prompt) else re.IGNORECASE)
    names = {name_key(role): role for role in roles}
    found = [names[name_key(word)] for word in mention.findall(prompt)]
    return {"roles": list(dict.fromkeys(found)), "prompt": mention.sub(r"{\1}", prompt)}
