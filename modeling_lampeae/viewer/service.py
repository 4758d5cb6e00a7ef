"""Extraction for requests from a network: within limits, and one at a time."""

import threading
from collections.abc import Mapping
from typing import Any

from ..data.errors import LampeaeError

# For one request in all. They keep a CPU from spending minutes on one visitor.
LIMITS = {"characters": 20_000, "events": 200, "records": 100}


class TooLargeError(LampeaeError):
    """A request beyond `LIMITS`."""


class Service:
    """What the demo's page and its API both call."""

    def __init__(self, extractor: Any) -> None:
        self.extractor = extractor
        # Tokenizers and the prior's cache are not made for threads.
        self._lock = threading.Lock()

    def extract(self, request: Any) -> Any:
        """Return a record for a text or a record, or raise. For a list of them, return a list with its faults marked.

        A request with `event_type` has a `text` whose trigger stands between `<t>` and `</t>`.
        """
        _check_size(request if isinstance(request, list) else [request])
        options = {}
        if isinstance(request, list):
            if any(_is_marked(item) for item in request):
                raise LampeaeError("'event_type' goes with one text; in a list, each record gives its own 'events'")
            options["errors"] = "mark"
        elif _is_marked(request):
            if request.keys() != {"text", "event_type"} or not all(isinstance(v, str) for v in request.values()):
                raise LampeaeError("a request with 'event_type' holds two strings: that and 'text'")
            request, options["event_type"] = request["text"], request["event_type"]
        with self._lock:
            return self.extractor(request, **options)


def _is_marked(request: Any) -> bool:
    return isinstance(request, Mapping) and request.get("event_type") is not None


def _check_size(items: list[Any]) -> None:
    records = [item if isinstance(item, Mapping) else {"text": item} for item in items]

    def total(field: str, kind: type[str] | type[list[Any]]) -> int:
        return sum(len(record[field]) for record in records if isinstance(record.get(field), kind))

    sizes = {"characters": total("text", str), "events": total("events", list), "records": len(records)}
    for unit, limit in LIMITS.items():
        if sizes[unit] > limit:
            raise TooLargeError(
                f"the request has {sizes[unit]:,} {unit}, and the limit is {limit:,}; `lampeae extract` takes more"
            )
