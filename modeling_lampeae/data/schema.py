"""Event types, their roles and slots, and the prompts made from them."""

import difflib
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ..text.words import split_words
from .errors import LampeaeError, at
from .records import Event, Record, offsets

# A role gets enough slots for this share of the events that fill it, up to the cap.
SLOT_COVERAGE = 0.95
MAX_DERIVED_SLOTS = 4
MAX_SLOTS = 64

_LEVELS = re.compile(r"[.:]")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_VAGUE = ("unspecified", "na")
_OPTIONAL = ("prompt", "description", "role_descriptions")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return what two spellings of one type or role have in common: `Life:Die` and `life.die` match."""
    return re.sub(r"[\s.:_/-]", "", unicodedata.normalize("NFKC", name)).casefold() or name


def name_words(name: str) -> str:
    """Return a name as lower-case words: `PlaceOfEmployment` gives `place of employment`."""
    words = [name[start:end].lower() for start, end in split_words(name)]
    return " ".join([word for word in words if word[0].isalnum()] or words) or "argument"


def _informative_words(name: str) -> str:
    levels = _LEVELS.split(name)
    kept = [name_words(level) for level in levels[len(levels) > 2 :] if name_key(level) not in _VAGUE]
    return " ".join(dict.fromkeys(kept)) or name_words(name)


def percentile(values: Sequence[int], share: float) -> int:
    """Return the least of `values` that at least `share` of them do not exceed, or 0 if there are none."""
    return sorted(values)[math.ceil(share * len(values)) - 1] if values else 0


@dataclass(frozen=True)
class EventType:
    """One type of a schema.

    Attributes:
        slots: each role's number of slots, in the order of the prompt.
        prompt: the schema's own prompt, with `{Role}` once per slot. If absent, one is generated.
        description: what the type means, in a few words. Only the joint reader reads descriptions.
    """

    name: str
    slots: Mapping[str, int]
    prompt: str | None = None
    description: str | None = None
    role_descriptions: Mapping[str, str] = field(default_factory=dict)

    @property
    def roles(self) -> list[str]:
        return list(self.slots)

    @property
    def words(self) -> str:
        """The informative levels of the name, as words: `Life.Die.Unspecified` gives `die`."""
        return _informative_words(self.name)

    @property
    def topic(self) -> str:
        """The `words` without the number of a word sense, as in PropBank's `fire.02`."""
        return _informative_words(re.sub(r"(?<=\D)\.\d+$", "", self.name))

    def role_index(self, role: str) -> int | None:
        """Return the position of `role`, however it is spelt, or None."""
        key = name_key(role)
        return next((index for index, name in enumerate(self.slots) if name_key(name) == key), None)

    def prompt_parts(self) -> list[tuple[str, int | None]]:
        """Return the prompt as (text, role index) parts. A part with an index is one slot of that role."""
        parts: list[tuple[str, int | None]] = []
        if self.prompt is not None:
            for position, part in enumerate(_PLACEHOLDER.split(self.prompt)):
                parts.append((name_words(part), self.role_index(part)) if position % 2 else (part, None))
            return parts
        parts.append((self.words + ":", None))
        for index, (role, count) in enumerate(self.slots.items()):
            for slot in range(count):
                if index or slot:
                    parts.append(("and" if slot else ",", None))
                parts.append((name_words(role), index))
        return parts


class Schema:
    """The event types that a model extracts."""

    def __init__(self, types: Iterable[EventType]) -> None:
        self.types = list(types)
        _refuse_repeats("type", [event_type.name for event_type in self.types])
        self._exact = {name_key(event_type.name): event_type for event_type in self.types}
        self._under: dict[str, list[EventType]] = defaultdict(list)
        for event_type in self.types:
            levels = _LEVELS.split(event_type.name)
            for depth in range(1, len(levels)):
                self._under[name_key(".".join(levels[:depth]))].append(event_type)

    def find(self, name: str) -> EventType | None:
        """Return the type that `name` means, which may leave off trailing levels, or None."""
        key = name_key(name)
        if key in self._exact:
            return self._exact[key]
        fits = self._under.get(key, [])
        if len(fits) > 1:
            fits = [fit for fit in fits if name_key(_LEVELS.split(fit.name)[-1]) in _VAGUE]
        return fits[0] if len(fits) == 1 else None

    def resolve(self, name: str) -> EventType:
        """Return the type that `name` means, or raise an error that names the nearest ones."""
        found = self.find(name)
        if found is not None:
            return found
        key = name_key(name)[:200]
        near = [other for other in self._exact if key in other][:8]
        near = near or difflib.get_close_matches(key, self._exact, n=3, cutoff=0)
        names = ", ".join(self._exact[other].name for other in near)
        raise LampeaeError(f"unknown event type {name!r}; the nearest in the model's schema are: {names}")

    def respell(self, records: Iterable[Record]) -> list[Record]:
        """Return gold with each type that the schema knows named in full, as a found trigger's is."""

        def renamed(event: Event) -> Event:
            found = self.find(event["type"])
            return {**event, "type": found.name} if found else event

        return [{**record, "events": list(map(renamed, record["events"]))} for record in records]

    def to_dict(self) -> dict[str, Any]:
        """Return the stored form. Roles are a list, since configs are saved with sorted keys."""
        return {
            event_type.name: {
                "roles": event_type.roles,
                "slots": dict(event_type.slots),
                **{name: value for name in _OPTIONAL if (value := getattr(event_type, name))},
            }
            for event_type in self.types
        }

    @classmethod
    def from_dict(cls, stored: Any, records: Iterable[Record] = ()) -> Schema:
        """Read `{type: [role, ...]}` or `{type: {description, roles, slots, prompt}}`.

        Types and roles that only the gold `records` have are added, and slots that are not given are counted there.
        """
        if not isinstance(stored, Mapping):
            raise LampeaeError("a schema must map each event type to its roles")
        given = {}
        for name, entry in stored.items():
            with at(f"type {name!r}"):
                given[name] = _read_entry(name, entry)
        known = cls(given.values())

        spelling: dict[str, str] = {}
        fillers: dict[str, dict[str, list[int]]] = {name: {} for name in given}
        for event in (event for record in records for event in record["events"]):
            found = known.find(event["type"])
            name = found.name if found else spelling.setdefault(name_key(event["type"]), event["type"])
            roles = fillers.setdefault(name, {})
            names = {name_key(role): role for role in [*roles, *(found.slots if found else ())]}
            spans = {(names.setdefault(name_key(a["role"]), a["role"]), offsets(a)) for a in event["arguments"]}
            for role, count in Counter(role for role, _ in spans).items():
                roles.setdefault(role, []).append(count)

        types = []
        for name, counts in sorted(fillers.items()):
            entry = given.get(name) or EventType(name, {})
            slots, prompt = entry.slots, entry.prompt
            added = sorted(counts.keys() - slots.keys(), key=lambda role: (-len(counts[role]), role))
            slots = {
                role: slots.get(role) or min(percentile(counts.get(role, [1]), SLOT_COVERAGE), MAX_DERIVED_SLOTS)
                for role in [*slots, *added]
            }
            if prompt is not None:
                prompt += "".join(f", {{{role}}}" * slots[role] for role in added)
            types.append(replace(entry, slots=slots, prompt=prompt))
        return cls(types)

    @classmethod
    def from_records(cls, records: Iterable[Record]) -> Schema:
        """Derive a schema from checked gold records."""
        return cls.from_dict({}, records)


def _refuse_repeats(what: str, names: Sequence[str]) -> None:
    seen: dict[str, int] = {}
    for index, name in enumerate(names):
        first = seen.setdefault(name_key(name), index)
        if first != index:
            raise LampeaeError(f"{names[first]!r} and {name!r} name the same {what}")


def _read_roles(roles: Any) -> list[tuple[Any, Any]]:
    """Return each role with its description, from a list of names, a mapping, or a list of both."""
    if roles is None or isinstance(roles, Mapping):
        return list((roles or {}).items())
    if not isinstance(roles, list | tuple):
        raise LampeaeError(f"give its roles as a list, such as [Buyer, Price], not {roles!r}")
    return [pair for role in roles for pair in (role.items() if isinstance(role, Mapping) else [(role, None)])]


def _description(text: Any) -> str | None:
    if not isinstance(text, str | None):
        raise LampeaeError(f"a description must be text, not {text!r}; in YAML, put quotes around it")
    return " ".join((text or "").split()) or None


def _read_entry(name: Any, entry: Any) -> EventType:
    """Return one type of a schema, with 0 slots where they are not given."""
    entry = (
        {str(key).lower(): value for key, value in entry.items()} if isinstance(entry, Mapping) else {"roles": entry}
    )
    unknown = entry.keys() - {"roles", "slots", *_OPTIONAL}
    if unknown:
        raise LampeaeError(f"unknown key {min(unknown)!r}; the keys are 'description', 'roles', 'slots' and 'prompt'")
    listed, counts, prompt = _read_roles(entry.get("roles")), entry.get("slots") or {}, entry.get("prompt")
    roles = [role for role, _ in listed]
    for label in (name, *roles):
        if not isinstance(label, str) or not label.strip():
            raise LampeaeError(f"{label!r} is not a name; in YAML, put quotes around it")
    _refuse_repeats("role", roles)
    if not isinstance(counts, Mapping) or not isinstance(prompt, str | None):
        raise LampeaeError("'slots' must map roles to numbers, and 'prompt' must be a string")
    if prompt is not None:
        counts = Counter(_PLACEHOLDER.findall(prompt))
    slots = dict.fromkeys(roles, 0)
    names = {name_key(role): role for role in roles}
    for role, count in counts.items():
        if name_key(str(role)) not in names:
            raise LampeaeError(f"{role!r} is not one of its roles")
        if not isinstance(count, int) or not 1 <= count <= MAX_SLOTS:
            raise LampeaeError(f"role {role!r} needs between 1 and {MAX_SLOTS} slots, not {count!r}")
        slots[names[name_key(role)]] += count
    if prompt is not None and 0 in slots.values():
        raise LampeaeError(f"its prompt has no {{{min(slots, key=slots.__getitem__)}}}")
    described = {role: _description(text) for role, text in [*listed, *_read_roles(entry.get("role_descriptions"))]}
    descriptions = {role: text for role, text in described.items() if text and role in slots}
    return EventType(name, slots, prompt, _description(entry.get("description")), descriptions)
