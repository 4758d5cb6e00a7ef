"""Draws an analysis, and any comparison, as one figure."""

import io
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...data.errors import LampeaeError, require_extra
from .report import DISTANCES, METRICS, Report, printable

logger = logging.getLogger(__name__)

FORMATS = ("png", "svg", "pdf")
_ROWS, _NAME_LENGTH, _COLUMNS = 15, 40, 3
# Names are text, never mathematics; and an SVG leaves them to the reader's fonts, which know more scripts than ours.
_SETTINGS: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "font.size": 9}


def plot_format(path: str) -> str:
    """Return the format that `path` asks for, if it can be drawn."""
    extension = Path(path).suffix[1:].lower()
    if extension not in FORMATS:
        raise LampeaeError(f"{path}: a plot's name must end in {', '.join('.' + name for name in FORMATS)}")
    require_extra("plot", "a plot", "matplotlib")
    return extension


def draw(report: Report, comparison: Report | None, format: str) -> bytes:
    """Return the file's content. No window opens, and pyplot's state is left alone."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    distances = {DISTANCES[name]: row for name, row in report["by_distance"].items()}
    possible: list[tuple[str, Callable[..., None], Report | None]] = [
        (f"F1 ({report['protocol']}), with 95% intervals", _intervals, report["intervals"]),
        ("Errors", _errors, report["errors"]),
        ("Arg-C by distance in words", _breakdown, distances),
        ("Arg-C by role", _breakdown, report["by_role"]),
        ("Arg-C by type", _breakdown, report["by_type"]),
        ("Arg-C by threshold", _sweep, report.get("sweep")),
        ("Reliability", _reliability, report.get("calibration")),
        ("Mean gate by distance in words", _gate, report.get("gate_by_distance")),
        ("F1 less the other system's, with 95% intervals", _differences, comparison),
    ]
    panels = [(title, fill, part) for title, fill, part in possible if part is not None]
    rows, content = -(-len(panels) // _COLUMNS), io.BytesIO()
    with rc_context(_SETTINGS), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure = Figure(figsize=(5.5 * _COLUMNS, 3.8 * rows), layout="constrained")
        for index, (title, fill, part) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, _COLUMNS, index, title=title)
            axes.spines[["top", "right"]].set_visible(False)
            fill(part, axes)
        figure.savefig(content, format=format, dpi=110)
    if format != "svg" and any(str(warning.message).startswith("Glyph") for warning in caught):
        logger.warning("The plot's font lacks characters of some names; an .svg plot keeps them")
    return content.getvalue()


def _bars(axes: Any, names: list[str], values: list[float], labels: list[str]) -> None:
    axes.bar_label(axes.barh(range(len(names)), values), labels, padding=3)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.margins(x=0.15)


def _breakdown(table: Report, axes: Any) -> None:
    shown = list(table.items())[:_ROWS]
    names = [printable(name) for name, _ in shown]
    names = [name if len(name) <= _NAME_LENGTH else name[: _NAME_LENGTH - 1] + "\u2026" for name in names]
    labels = [f"{100 * row['f1']:.1f} ({row['gold']})" for _, row in shown]
    _bars(axes, names, [100 * row["f1"] for _, row in shown], labels)
    cut = f"; the {_ROWS} commonest of {len(table)}" if len(table) > _ROWS else ""
    axes.set(xlim=(0, 120), xticks=range(0, 101, 20), xlabel=f"F1 (gold arguments){cut}")


def _errors(errors: dict[str, int], axes: Any) -> None:
    _bars(axes, [name.replace("_", " ") for name in errors], list(errors.values()), list(map(str, errors.values())))
    axes.set(xlabel="arguments", xlim=(0, None))


def _gate(gates: Report, axes: Any) -> None:
    labels = [f"{row['mean']:.3f} ({row['count']})" if row["count"] else "none" for row in gates.values()]
    _bars(axes, [DISTANCES[name] for name in gates], [row["mean"] or 0 for row in gates.values()], labels)
    axes.set(xlim=(0, 1.2), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="gate (predicted arguments)")


def _intervals(table: Report, axes: Any, field: str = "f1") -> None:
    names = [name for name in METRICS if name in table]
    for place, row in enumerate(table[name] for name in names):
        axes.plot(100 * row[field], place, "o", color="C0")
        if row["low"] is not None:
            axes.hlines(place, 100 * row["low"], 100 * row["high"], color="C0")
        note = f"{100 * row[field]:.1f}" + (f", p = {row['p_value']:.2g}" if row.get("p_value") else "")
        axes.annotate(note, (100 * row[field], place), (0, 6), textcoords="offset points", ha="center")
    axes.set_yticks(range(len(names)), [METRICS[name] for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def _differences(comparison: Report, axes: Any) -> None:
    _intervals(comparison, axes, "difference")
    axes.axvline(0, color="grey", linestyle=":")


def _sweep(sweep: Report, axes: Any) -> None:
    rows = sweep["thresholds"]
    for name, label in (("precision", "precision"), ("recall", "recall"), ("f1", "F1")):
        axes.plot([row["threshold"] for row in rows], [100 * row[name] for row in rows], ".-", label=label)
    axes.set(xlim=(0, 1), ylim=(0, 102), xlabel="threshold")
    axes.legend()


def _reliability(calibration: Report, axes: Any) -> None:
    bins = [row for row in calibration["bins"] if row["count"]]
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot([row["score"] for row in bins], [row["accuracy"] for row in bins], "o-")
    for row in bins:
        axes.annotate(str(row["count"]), (row["score"], row["accuracy"]), (0, 6), textcoords="offset points")
    error = f"; expected calibration error {calibration['ece']:.3f}" if bins else ""
    axes.set(xlabel=f"mean score{error}", ylabel="share correct (arguments in the bin)")
