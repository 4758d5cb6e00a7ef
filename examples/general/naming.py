"""Make short, natural names and descriptions for types and roles."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import yaml
from editing import Json

MAX_ROLES = 9
# Names, then descriptions, of the roles that any event may have.
CIRCUMSTANCES = {
    "time": (["time", "time", "date", "when"], ["when it happens", "the date or time of the event"]),
    "place": (["place", "place", "location", "where"], ["where it happens", "the location of the event"]),
    "cause": (["cause", "reason"], ["why it happens", "what brings it about"]),
    "extent": (["extent", "amount", "degree"], ["how much", "the size or degree of it"]),
    "manner": (["manner", "method", "how"], ["how it is done", "the way in which it happens"]),
    "purpose": (["purpose", "aim"], ["what it is done for", "the intended outcome"]),
    "direction": (["direction"], ["which way it goes"]),
    "goal": (["recipient", "beneficiary"], ["who or what it is meant for"]),
    "companion": (["companion", "partner"], ["who it is done with"]),
}
_DANGLING = re.compile(
    r"(\s+(an?|the|of|to|in|on|at|by|for|with|from|as|and|or|that|which|who|whose|is|are|some|its|their|into"
    r"|under|over|through|about|upon|within|during|between|towards?|in terms|that \w+s))+$"
)
_BOILERPLATE = re.compile(
    r"^(in this frame,?|.{0,40}?\b(frame( element)?|FE|words|LUs)\b.{0,25}?\b(identif|describ|concern|denot|indicat"
    r"|express|cover|refer|deal|contain|involv|mark|ha(?=ve to do)|is (used|defined|concerned|about))\w*"
    r"( to do)?( (with|to|for|as))?( (words|situations|events)( (that|in which|where))?( describe| denote)?)?)\s+",
    re.IGNORECASE,
)
_JARGON = re.compile(r"\b(frame|fe|lus?|np|pp|expressions?|constituent|phrase|marks)\b")
_CLAUSE = re.compile(r",| (?=(?:which|that|who|where|when|by|in order|with|and|or|as|from|for|in|so|because) )")


def table(name: str) -> Json:
    """Return a YAML file of this folder."""
    loaded: Json = yaml.safe_load((Path(__file__).parent / name).read_text(encoding="utf-8"))
    return loaded


def first_words(text: str, limit: int) -> str:
    """Return the first words of `text`, without ending on a word such as "of"."""
    words = text.split()
    return " ".join(words) if len(words) <= limit else _DANGLING.sub("", " ".join(words[:limit]))


def shorten(definition: str | None, limit: int, name: str = "") -> str | None:
    """Return the start of a definition, up to a clause's end and without boilerplate, or None if nothing fits."""
    text = re.split(r"[.;:](?:\s|$|(?=[A-Z]))", re.sub(r"\s*\([^)]*\)?", "", definition or ""))[0]
    text = _BOILERPLATE.sub("", text)
    if name:
        opening = rf"^(the |an? )?({re.escape(name)}|this) (is used for|is|are|identifies|indicates|describes) "
        text = re.sub(opening, "", text, flags=re.IGNORECASE)
    text = " ".join(text.replace("_", " ").lower().split())
    starts = [text[: match.start()] for match in _CLAUSE.finditer(text)] + [text]
    fitting = [start for start in starts if (2 if start == text else 4) <= len(start.split()) <= limit]
    if not fitting or _JARGON.search(fitting[-1]):
        return None
    short = text if fitting[-1] == text else _DANGLING.sub("", fitting[-1]).rstrip(",")
    return None if short.removeprefix("the ") == name.replace("_", " ").lower() else short


def role_counts(records: list[Json]) -> defaultdict[str, Counter[str]]:
    """Count how often each type fills each role."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for event in (event for record in records for event in record["events"]):
        counts[event["type"]].update(argument["role"] for argument in event["arguments"])
    return counts


def used_schema(records: list[Json], source: Json) -> Json:
    """Return the types of `records` with their commonest roles, described briefly from the schema `source`."""
    schema = {}
    for name, counts in role_counts(records).items():
        entry = source.get(name, {})
        roles = {r: shorten(entry.get("roles", {}).get(r), 8, r) for r, _ in counts.most_common(MAX_ROLES)}
        schema[name] = {"description": shorten(entry.get("description"), 12), "roles": roles}
    return schema


def renamed(records: list[Json], names: Callable[[str], tuple[str, dict[str, str]]]) -> list[Json]:
    """Rename types and roles. `names` maps a type to its new name and to its roles' new names."""

    def event_of(event: Json) -> Json:
        name, roles = names(event["type"])
        arguments = [{**a, "role": roles[a["role"]]} for a in event["arguments"] if a["role"] in roles]
        return {**event, "type": name, "arguments": arguments}

    return [{**record, "events": list(map(event_of, record["events"]))} for record in records]


def unnumbered(name: str) -> str:
    return name.rstrip(".0123456789")


def own_type(event: Json, schema: Json) -> str:
    """Return a name that reads as the event's type, with the next number of `schema`."""
    return f"{unnumbered(event['type'])}.{len(schema) + 1}"


def circumstance(role: str, rng: random.Random) -> tuple[str, str]:
    """Return one name and one description for a role such as time."""
    names, descriptions = CIRCUMSTANCES[role]
    return rng.choice(names), rng.choice(descriptions)
