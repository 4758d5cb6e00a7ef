"""Scores, analyses and comparisons as text."""

from collections.abc import Iterable, Mapping, Sequence

from ..data.records import NOT_IN_PASSAGE
from ..evaluation.analysis.report import DISTANCES, METRICS, Report, printable
from ..evaluation.scoring import Scores

_RATIOS, _COUNTS = ("precision", "recall", "f1"), ("gold", "predicted", "correct")


def score_table(scores: Scores, protocol: str, generative: bool) -> str:
    rows: list[tuple[str, Mapping[str, float]]] = []
    for name, entry in scores.items():
        rows.append((METRICS[name], entry))
        rows += [(f"  {label}", own) for label, own in entry.get("by_class", {}).items()]
        rows += [(f"  {ascii(code)[1:-1]}", own) for code, own in entry.get("by_language", {}).items()]
    table = _counts(protocol, rows)
    if "arg_c" in scores and (generative or NOT_IN_PASSAGE in scores["arg_c"]):
        table += f"\nGenerated strings not in the passage, counted as wrong: {scores['arg_c'].get(NOT_IN_PASSAGE, 0)}"
    return table


def analysis_tables(report: Report, complete: bool) -> list[str]:
    """Return a table for each part. `complete` is whether the sweep saw every candidate."""
    fields = ("f1", "low", "high")
    intervals = [(METRICS[n], *(_percent(row[f]) for f in fields)) for n, row in _metrics(report["intervals"])]
    tables = [
        _table(("95% interval", *fields), intervals) + "\n" + _resampled(report["intervals"]),
        _counts("Arg-C by role", report["by_role"].items()),
        _counts("Arg-C by type", report["by_type"].items()),
        _counts("Arg-C by distance", ((DISTANCES[name], row) for name, row in report["by_distance"].items())),
        _table(("Errors", "count"), ((name.replace("_", " "), str(n)) for name, n in report["errors"].items())),
    ]
    if "gate_by_distance" in report:
        gates = [
            (DISTANCES[n], _decimal(row["mean"]), str(row["count"])) for n, row in report["gate_by_distance"].items()
        ]
        tables.append(_table(("Gate by distance", "mean", "predicted"), gates))
    if "sweep" in report:
        sweep = report["sweep"]
        table = _counts("Arg-C by threshold", ((f"{row['threshold']:.2f}", row) for row in sweep["thresholds"]))
        if not complete:
            table += f"\nThe sweep can only go up from the file's lowest score, {sweep['lowest_score']:g}"
        tables += [table, _reliability(report["calibration"])]
    return tables


def comparison_table(comparison: Report, other: str) -> str:
    rows = [
        (
            METRICS[name],
            *(_percent(row[field]) for field in ("a", "b")),
            *(_percent(row[field], "+") for field in ("difference", "low", "high")),
            _decimal(row["p_value"], 4),
        )
        for name, row in _metrics(comparison)
    ]
    table = _table(("Paired test", "f1", "other", "difference", "low", "high", "p"), rows)
    return f"{table}\nThe other is {printable(other)}. {_resampled(comparison)}"


def _reliability(calibration: Report) -> str:
    rows = [
        (f"{row['low']:.1f} to {row['high']:.1f}", _decimal(row["score"]), _decimal(row["accuracy"]), str(row["count"]))
        for row in calibration["bins"]
        if row["count"]
    ]
    table = _table(("Reliability", "score", "accuracy", "predicted"), rows)
    return f"{table}\nExpected calibration error: {_decimal(calibration['ece'])}"


def _metrics(table: Report) -> list[tuple[str, Report]]:
    return [(name, row) for name, row in table.items() if name in METRICS]


def _resampled(table: Report) -> str:
    return f"Documents: {table['documents']}, resampled {table['resamples']} times"


def _percent(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{100 * value:{sign}.1f}"


def _decimal(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _counts(title: str, rows: Iterable[tuple[str, Mapping[str, float]]]) -> str:
    cells = [(printable(n), *(_percent(row[r]) for r in _RATIOS), *(str(row[c]) for c in _COUNTS)) for n, row in rows]
    return _table((title, *_RATIOS, *_COUNTS), cells)


def _table(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rows = [header, *body]
    width = max(len(row[0]) for row in rows)
    return "\n".join(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows)
