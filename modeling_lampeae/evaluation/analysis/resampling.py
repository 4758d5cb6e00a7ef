"""Intervals and tests that take whole documents as the unit, since a document's events are not independent."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..scoring.record_counts import Evaluation

logger = logging.getLogger(__name__)

_PERCENTILES = (2.5, 97.5)


def intervals(evaluation: Evaluation, resamples: int, seed: int) -> dict[str, Any]:
    """Return each metric's F1, with its 95% percentile bootstrap interval."""
    names = list(evaluation.counts)
    counts = _by_document(evaluation, names)
    columns: dict[str, Any] = {"f1": _f1(counts.sum(0))}
    if _enough(counts):
        columns["low"], columns["high"] = np.percentile(_f1(_bootstrap(counts, resamples, seed)), _PERCENTILES, axis=0)
    return _table(names, columns, ("f1", "low", "high"), documents=len(counts), resamples=resamples, seed=seed)


def paired_test(a: Evaluation, b: Evaluation, resamples: int, seed: int) -> dict[str, Any]:
    """Return each difference in F1, its interval by paired bootstrap, and its p-value by paired permutation."""
    names = [name for name in a.counts if name in b.counts]
    counts = np.stack([_by_document(side, names) for side in (a, b)], 1)
    totals = counts.sum(0)
    columns: dict[str, Any] = {"a": _f1(totals[0]), "b": _f1(totals[1]), "difference": _difference(totals)}
    if _enough(counts):
        differences = _difference(_bootstrap(counts, resamples, seed))
        columns["low"], columns["high"] = np.percentile(differences, _PERCENTILES, axis=0)
        generator, swap = np.random.default_rng(seed), counts[:, ::-1] - counts
        moved = np.stack([np.tensordot(generator.integers(2, size=len(counts)), swap, 1) for _ in range(resamples)])
        # A tie counts as a difference at least as large. The margin allows for rounding errors.
        hits = (abs(_difference(totals + moved)) >= abs(columns["difference"]) - 1e-12).sum(0)
        columns["p_value"] = (hits + 1) / (resamples + 1)
    fields = ("a", "b", "difference", "low", "high", "p_value")
    return _table(names, columns, fields, documents=len(counts), resamples=resamples, seed=seed)


def _by_document(evaluation: Evaluation, names: Sequence[str]) -> np.ndarray:
    """Return (documents, metrics, 2): the numerator and denominator of F1. The records' order has no effect."""
    keys = [str(record.get("doc_id", record["id"])) for record in evaluation.gold]
    rows = {key: row for row, key in enumerate(sorted(set(keys)))}
    counts = np.zeros((len(rows), len(names), 2))
    for column, name in enumerate(names if keys else ()):
        terms = [(2 * own.correct, own.gold + own.predicted) for own in evaluation.counts[name]]
        np.add.at(counts[:, column], [rows[key] for key in keys], terms)
    return counts


def _enough(counts: np.ndarray) -> bool:
    if len(counts) < 2:
        logger.warning("Intervals and p-values are left out: they need two documents, and the gold has %d", len(counts))
    return len(counts) >= 2


def _f1(counts: np.ndarray) -> np.ndarray:
    return counts[..., 0] / np.maximum(counts[..., 1], 1)


def _difference(counts: np.ndarray) -> np.ndarray:
    """From (..., 2 systems, metrics, 2) to (..., metrics)."""
    scores = _f1(counts)
    return scores[..., 0, :] - scores[..., 1, :]


def _bootstrap(counts: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """From (documents, ...) to (resamples, ...): the totals of documents drawn with replacement."""
    generator, size = np.random.default_rng(seed), len(counts)
    weights = (np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(resamples))
    return np.stack([np.tensordot(weight, counts, 1) for weight in weights])


def _table(names: Sequence[str], columns: dict[str, Any], fields: Sequence[str], **settings: int) -> dict[str, Any]:
    rows = {
        name: {field: float(columns[field][index]) if field in columns else None for field in fields}
        for index, name in enumerate(names)
    }
    return {**settings, **rows}
