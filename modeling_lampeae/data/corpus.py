"""One of several corpora that a model is trained on together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from .errors import LampeaeError
from .records import Record, check_gold_records
from .schema import Schema

SPANS = ("phrase", "head")
UNLABELLED = ("triggers", "roles", "arguments")


@dataclass(frozen=True)
class Corpus:
    """Gold records, with what the joint reader must know to learn from them.

    Attributes:
        schema: the corpus's types and roles. By default the model's.
        weight: how often each event is shown in an epoch. A fraction is a sample.
        trigger_weight: the same for each segment of the text, from which the trigger head learns.
        negatives: for each event that is shown, how many are shown with a wrong type or trigger.
        spans: whether arguments are marked as a "phrase" or by their "head". By default the model's setting.
        unlabelled: what may be missing: other "triggers" of the text, an event's other "roles", or all "arguments".
        vary_prompts: whether descriptions and empty roles are left out of prompts at random.
    """

    records: list[Record]
    name: str = "Training"
    schema: Schema | None = None
    weight: float = 1.0
    trigger_weight: float = 1.0
    negatives: float = 0.5
    spans: str | None = None
    unlabelled: Collection[str] = ()
    vary_prompts: bool = False

    def __post_init__(self) -> None:
        for name in ("weight", "trigger_weight", "negatives"):
            if not isinstance(getattr(self, name), int | float) or not 0 <= getattr(self, name) <= 100:
                raise LampeaeError(f"{name} must be a number from 0 to 100, not {getattr(self, name)!r}")
        if self.spans not in (None, *SPANS):
            raise LampeaeError(f"spans must be 'phrase' or 'head', not {self.spans!r}")
        if not isinstance(self.unlabelled, list | tuple) or any(name not in UNLABELLED for name in self.unlabelled):
            raise LampeaeError(f"unlabelled must be a list of some of {', '.join(UNLABELLED)}, not {self.unlabelled!r}")


def as_corpora(data: Iterable[Record] | Iterable[Corpus]) -> list[Corpus]:
    """Return checked corpora, from corpora or from the gold records of one."""
    items = [data] if isinstance(data, dict) else list(data)
    corpora = [item for item in items if isinstance(item, Corpus)]
    return [replace(corpus, records=check_gold_records(corpus.records)) for corpus in corpora] or [
        Corpus(check_gold_records(items))
    ]
