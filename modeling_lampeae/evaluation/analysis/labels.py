"""The words that tables and plots share."""

import re

from ...data.records import NOT_IN_PASSAGE
from .breakdowns import BANDS

METRICS = {
    "arg_i": "Arg-I",
    "arg_c": "Arg-C",
    "head_c": "Head-C",
    "trig_i": "Trig-I",
    "trig_c": "Trig-C",
    "not_asserted": "Not asserted",
    "factuality": "Factuality",
}
DISTANCES = {
    "short": f"d < {BANDS['medium']}",
    "medium": f"{BANDS['medium']} <= d < {BANDS['long']}",
    "long": f"d >= {BANDS['long']}",
    NOT_IN_PASSAGE: "not in the passage",
}


def printable(name: str) -> str:
    """Escape what in a user's name could move a cursor, reorder a line or break an SVG."""
    return re.sub(r"[^ -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], name)
