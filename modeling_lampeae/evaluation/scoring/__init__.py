"""Scores of arguments, triggers and factuality, micro-averaged against the untouched gold."""

from collections.abc import Iterable

from ...data.records import Record
from .alignment import align, index_gold
from .record_counts import Evaluation, Scores


def score(
    predicted: Iterable[Record],
    gold: Iterable[Record],
    protocol: str = "strict",
    heads: bool = True,
    triggers: bool | None = None,
) -> Scores:
    """Score predicted records against the gold records with the same ids.

    Args:
        protocol: "strict", "paie", "textee" or "overlap".
        heads: whether to give Head-C, which needs spaCy's English parser.
        triggers: whether to give `trig_i` and `trig_c` too. By default, unless the triggers are the gold's, as given.

    Returns:
        For `arg_i`, `arg_c` and `head_c`: `precision`, `recall`, `f1`, `gold`, `predicted` and `correct`. Each also
        has `by_language` if the gold names a language, and `not_in_passage` for predictions from free decoding.
        If both sides have factuality, `not_asserted` and `factuality` score it on the events that match.
    """
    golds = index_gold(gold)
    return Evaluation(align(predicted, golds), golds.values(), protocol, heads, triggers).scores()


def judged(predicted: Iterable[Record], gold: Iterable[Record]) -> list[tuple[float, bool]]:
    """Return `Evaluation.verdicts` under the strict protocol."""
    golds = index_gold(gold)
    return Evaluation(align(predicted, golds), golds.values(), "strict", heads=False, triggers=False).verdicts()
