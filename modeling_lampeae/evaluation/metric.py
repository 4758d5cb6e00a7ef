"""`score` as a metric of the `evaluate` library."""

import json
from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

from .scoring import score

_DESCRIPTION = "Scores of event arguments, triggers and factuality, micro-averaged."
_INPUTS = f"`predictions` are predicted records, and `references` are the gold. {score.__doc__}"


class ArgumentExtraction(evaluate.Metric):
    """Stores each batch as JSON, since Arrow columns cannot hold marked errors or two sides of unequal length."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string"))),
        )

    def add_batch(self, *, predictions: Iterable[Any], references: Iterable[Any]) -> None:
        """Add predicted and gold records."""
        found, wanted = ([json.dumps(list(side), default=_plain)] for side in (predictions, references))
        super().add_batch(predictions=found, references=wanted)

    def add(self, *, prediction: Any, reference: Any) -> None:
        """Add one predicted and one gold record."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        found, wanted = (
            [record for batch in side for record in json.loads(batch)] for side in (predictions, references)
        )
        return score(found, wanted, **options)


def load_metric(**options: Any) -> ArgumentExtraction:
    """Return the metric, as `evaluate.load` would. `options` are its own, such as `keep_in_memory`.

    Example:
        load_metric().compute(predictions=predicted, references=gold)["arg_c"]["f1"]
    """
    return ArgumentExtraction(**options)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
