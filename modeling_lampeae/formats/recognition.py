"""Recognising the format of a JSON object, or a row like one, from its fields."""

from collections.abc import Callable
from typing import Any

from ..data.errors import LampeaeError, at
from .annotation import doccano, label_studio
from .corpora import event_lists, fewfc, oneie, rams, wikievents_pt
from .corpora.tokenised import Tokenised
from .tables.columns import free_name

# Each format's test and reader, in the order tried: wikievents_pt has OneIE's field, and RAMS has those of DyGIE++.
_READERS: dict[str, tuple[Callable[[Any], bool], Callable[[Any], Any]]] = {
    "fewfc": ({"content", "events"}.issubset, fewfc.read),
    "wikievents_pt": (wikievents_pt.matches, wikievents_pt.read),
    "rams": ({"evt_triggers"}.issubset, rams.read),
    "oneie": ({"event_mentions"}.issubset, oneie.read),
    "dygie": ({"doc_key", "sentences"}.issubset, event_lists.read_dygie),
    "eeqa": ({"sentence", "event"}.issubset, event_lists.read_eeqa),
    "label-studio": (label_studio.matches, label_studio.read),
    "doccano": (doccano.matches, doccano.read),
}


def is_structured(line: dict[str, Any]) -> bool:
    """Whether these are the fields of a record with events, or of another known format, and not of a flat table."""
    return "events" in line or any(matches(line) for matches, _ in _READERS.values())


def to_record(line: Any, original_text: bool) -> Any:
    """Return the unchecked record for an object in any known format."""
    if not isinstance(line, dict):
        raise LampeaeError(f"a record must be a JSON object, not a {type(line).__name__}")
    if "text" in line and "events" in line:
        return line
    for name, (matches, read) in _READERS.items():
        if matches(line):
            with at(f"read as {name}"):
                try:
                    found = read(line)
                    return found.to_record(original_text) if isinstance(found, Tokenised) else found
                except KeyError as error:
                    raise LampeaeError(f"the field {error} is missing") from None
                except LampeaeError:
                    raise
                except (TypeError, ValueError, IndexError, AttributeError) as error:
                    raise LampeaeError(f"a field has the wrong shape ({error})") from None
    return line


def renamed(record: Any, field: str, name: str | None) -> Any:
    """Return `record` with its field `name` as `field`. What was there before is kept under a numbered name."""
    if name is None or name == field:
        return record
    if name not in record:
        raise LampeaeError(f"it has no field {name!r}; its fields are {', '.join(map(repr, record))}")
    names = {field: free_name(field, record), name: field}
    return {names.get(key, key): value for key, value in record.items()}
