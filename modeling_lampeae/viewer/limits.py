"""How much one request may ask for. The limits keep a CPU from spending minutes on one visitor."""

from ..data.errors import LampeaeError

MAX_BYTES = 1_000_000
LIMITS = {
    "characters": 20_000,
    "events": 200,
    "records": 100,
    "characters of schema": 20_000,
    "event types": 200,
    "roles in one type": 50,
}
# Below this, nearly every word becomes a trigger, and each trigger costs a pass through the model.
MIN_TRIGGER_THRESHOLD = 0.05


class TooLargeError(LampeaeError):
    """A request that is beyond a limit."""


def check_size(size: int, unit: str) -> None:
    """Refuse a request that has more of `unit` than `LIMITS` allows."""
    if size > LIMITS[unit]:
        raise TooLargeError(
            f"the request has {size:,} {unit}, and the limit is {LIMITS[unit]:,}; `lampeae extract` takes more"
        )
