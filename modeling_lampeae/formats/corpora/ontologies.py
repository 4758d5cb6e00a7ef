"""Other projects' files as schemas: the ontologies of RAMS and KAIROS (WikiEvents), and PAIE's prompts."""

import csv
import os
import re
from collections import Counter
from typing import Any

from ...data.errors import LampeaeError, at
from ...data.records import Record
from ...data.schema import Schema, name_key
from ..streams import BOM, read_text

# A type, then each role and how often it can be filled. No line of YAML or of a prompt file looks like that.
_RAMS_LINE = re.compile(r"[^\s,;{]*[^\s,;:{]([\s,;]+[^\s,;:]+[\s,;]+[0-9]{1,9})+")
# "at <arg3> place" would name its role twice.
_ARGUMENT = re.compile(r"<arg(\d+)>(?: place\b)?")


def is_rams(path: str | os.PathLike[str]) -> bool:
    # A pipe can be read only once, and YAML may be in UTF-16.
    plain = os.path.isfile(path) and not os.fspath(path).lower().endswith((".yaml", ".yml", ".json"))
    return plain and bool(_RAMS_LINE.fullmatch(next(iter(_lines(path).values()), "")))


def read_rams(path: str | os.PathLike[str], gold: list[Record]) -> dict[str, Any]:
    """Return the schema in a file such as `event_role_multiplicities.txt`."""
    counts: dict[str, dict[str, int]] = {}
    for number, line in _lines(path).items():
        name, *words = re.split(r"[\s,;]+", line)
        with at(f"{path}:{number}"):
            if words and not _RAMS_LINE.fullmatch(line):
                raise LampeaeError("expected a type, then each role and its number, as in `hire employer 1 employee 2`")
            if name in counts:
                raise LampeaeError(f"{name!r} is given twice")
            Schema.from_dict({name: words[::2]})
        counts[name] = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    with at(str(path)):
        return _entries(counts, gold)


def is_kairos(stored: dict[str, Any]) -> bool:
    return any(isinstance(entry, dict) and "template" in entry and "role_types" in entry for entry in stored.values())


def from_kairos(stored: dict[str, Any], gold: list[Record]) -> dict[str, Any]:
    """Return the schema in the content of a file such as `event_role_KAIROS.json`, which lists a role once per slot."""
    for name, entry in stored.items():
        roles = entry.get("roles") if isinstance(entry, dict) else None
        if not isinstance(roles, list) or not all(isinstance(role, str) for role in roles):
            raise LampeaeError(f"type {name!r}: 'roles' must be a list of names")
    entries = _entries({name: Counter(entry["roles"]) for name, entry in stored.items()}, gold)
    schema = Schema.from_dict(entries, gold)
    for name, entry in stored.items():
        if isinstance(entry.get("template"), str):
            slots = {role: schema.resolve(name).slots[role] for role in entry["roles"]}
            entries[name] = {"roles": list(slots), "prompt": _prompt(entry["template"], entry["roles"], slots)}
    return entries


def _prompt(template: str, roles: list[str], slots: dict[str, int]) -> str:
    """Put the roles in a template's `<argN>`. A role's first mention takes any further slots that it needs."""
    by_number = {str(number): role for number, role in enumerate(roles, 1)}
    mentions = Counter(by_number.get(number) for number in _ARGUMENT.findall(template))
    further = {role: max(count - mentions[role], 0) for role, count in slots.items()}

    def fill(match: re.Match[str]) -> str:
        role = by_number.get(match[1])
        return "something" if role is None else " and ".join([f"{{{role}}}"] * (1 + further.pop(role, 0)))

    prompt = _ARGUMENT.sub(fill, template)
    return prompt + "".join(f", {{{role}}}" * count for role, count in further.items())


def _lines(path: str | os.PathLike[str]) -> dict[int, str]:
    """Return the lines that are neither blank nor comments, by number."""
    lines = (line.strip(" \t,;") for line in read_text(path).removeprefix(BOM).splitlines())
    return {number: line for number, line in enumerate(lines, 1) if line and not line.startswith("#")}


def _entries(counts: dict[str, dict[str, int]], gold: list[Record]) -> dict[str, Any]:
    """Take an ontology's counts as the least number of slots, since its corpus often fills a role more often."""
    derived = Schema.from_dict({name: list(roles) for name, roles in counts.items()}, gold)
    entries = {}
    for name, roles in counts.items():
        slots = {role: count for role, count in roles.items() if count > derived.resolve(name).slots[role]}
        entries[name] = {"roles": list(roles), "slots": slots}
    return entries


def read_prompts(path: str | os.PathLike[str], data: Schema) -> dict[str, Any]:
    """Return the schema in PAIE's lines of `Type:prompt`. They do not say which words are roles, so the `data` does."""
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
        stored[name] = _prompt_entry(prompt, known.roles if known and known.roles else every_role)
    if not any(entry["roles"] for entry in stored.values()):
        raise LampeaeError(f"{path}: no prompt names a role of the data")
    return stored


def _prompt_entry(prompt: str, roles: list[str]) -> dict[str, Any]:
    """Each mention of a role in the prompt is one slot."""
    pattern = r"(?<![\w-])(" + "|".join(map(re.escape, sorted(roles, key=len, reverse=True))) + r")(?![\w-])"
    # Case tells a role from the plain word, unless file and data disagree about it throughout.
    mention = re.compile(pattern, 0 if re.search(pattern, prompt) else re.IGNORECASE)
    names = {name_key(role): role for role in roles}
    found = [names[name_key(word)] for word in mention.findall(prompt)]
    return {"roles": list(dict.fromkeys(found)), "prompt": mention.sub(r"{\1}", prompt)}
