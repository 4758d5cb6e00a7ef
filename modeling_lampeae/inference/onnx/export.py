"""Exports a model's own methods to int8 graphs, and refuses a graph that disagrees with torch."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx_ir as ir
import torch
from onnxscript.optimizer import optimize_ir
from torch import Tensor, nn

from ...data.errors import LampeaeError
from ...models.model import MASKED, ExtractorModel, evaluating
from ...models.processor import ExtractorProcessor
from .graph import AXES, Graph, onnxruntime, session_options
from .int8 import observing, quantise
from .samples import CALIBRATION, CHECKS, sample_rows

Tensors = dict[str, Tensor]
# The most that an output's root mean square error may be, as a share of its standard deviation.
TOLERANCES = {"float32": 0.001, "int8": 0.2}
# A row has one of these, and a few rows say little of how widely it ranges between right and wrong events.
_LEAST_DEVIATION = {"event_log_odds": 3}
# The first opset that has attention as one operator.
_OPSET = 23


class _Method(nn.Module):
    """One method of a model, with named outputs."""

    def __init__(self, model: ExtractorModel, name: str) -> None:
        super().__init__()
        self.model, self.name = model, name

    def forward(self, inputs: Tensors) -> Tensors:
        output = getattr(self.model, self.name)(**inputs)
        return {self.name: output} if isinstance(output, Tensor) else dict(output)


def export(model: ExtractorModel, processor: ExtractorProcessor, folder: Path) -> None:
    """Write `forward.onnx` into `folder` and, if the model has a trigger head, `trigger_outputs.onnx`."""
    calibration, checks = sample_rows(processor, CALIBRATION), sample_rows(processor, CHECKS)
    for name, rows in checks.items():
        method, file = _Method(model, name).eval(), folder / f"{name}.onnx"
        with evaluating(method):
            expected = [method(row) for row in rows]
            with observing(method) as seen:
                for row in calibration[name]:
                    method(row)
            graph = _trace(method, calibration[name][0], list(expected[0]))
        weights = list(graph.graph.initializers.values())
        _simplify(graph)
        with TemporaryDirectory(dir=folder) as scratch:
            _save_checked(graph, Path(scratch, file.name), "float32", rows, expected)
        quantise(graph, seen)
        _save_checked(graph, file, "int8", rows, expected)
        # The optimiser's rules keep hold of the last graph that they saw.
        for weight in (*weights, *graph.graph.initializers.values()):
            weight.const_value = None


def _trace(method: _Method, row: Tensors, outputs: list[str]) -> ir.Model:
    # An axis of length 1 would be taken for a fixed one.
    example = {name: torch.cat([value, value[:, -1:]], 1) if name in AXES else value for name, value in row.items()}
    shapes = {name: {1: torch.export.Dim.DYNAMIC} if name in AXES else None for name in row}
    try:
        with _quiet():
            program: Any = torch.onnx.export(
                method,
                (example, {}),
                input_names=list(row),
                output_names=outputs,
                dynamic_shapes=(shapes,),
                opset_version=_OPSET,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _refusal("this model cannot be exported to ONNX", error.__cause__ or error) from error
    return program.model


def _simplify(graph: ir.Model) -> None:
    with _quiet():
        # Folding the transposes would copy every weight, and lose its name.
        optimize_ir(graph, should_fold=lambda node: False if node.op_type == "Transpose" else None)
    for node in graph.graph:
        # The metadata holds stack traces, which have local paths.
        node.metadata_props.clear()


def _save_checked(graph: ir.Model, file: Path, precision: str, rows: list[Tensors], expected: list[Tensors]) -> None:
    ir.save(graph, file, external_data=f"{file.name}.data")
    options = session_options()
    if precision == "float32":
        # Optimising and prepacking would each hold another copy of the weights in memory.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    try:
        found = list(map(Graph(file, options), rows))
    # ONNX Runtime's errors have no common base class.
    except Exception as error:
        raise _refusal(f"ONNX Runtime cannot run this model's {precision} export", error) from error
    for name, share in errors(expected, found).items():
        if not share <= TOLERANCES[precision]:
            gap = f"the error of {name} is {share:.2g} of its deviation, and {TOLERANCES[precision]} is allowed"
            raise _refusal(f"the {precision} export of this model disagrees with torch", gap)


def _refusal(problem: str, cause: BaseException | str) -> LampeaeError:
    first_line = str(cause).strip().partition("\n")[0]
    return LampeaeError(f"{problem} ({first_line}). Use the torch backend")


def errors(expected: list[Tensors], found: list[Tensors]) -> dict[str, float]:
    """Return each output's root mean square error over all rows, as a share of its deviation, which has a floor."""
    result = {}
    for name in expected[0]:
        pairs = (_comparable(name, *pair) for pair in zip(expected, found, strict=True))
        right, got = (torch.cat([part.flatten() for part in parts]) for parts in zip(*pairs, strict=True))
        real = (right > MASKED / 2) | (got > MASKED / 2) | got.isnan()
        if real.any():
            spread = right[real].std(correction=0).clamp(min=_LEAST_DEVIATION.get(name, 1))
            result[name] = ((got - right)[real].square().mean().sqrt() / spread).item()
    return result


def _comparable(name: str, right: Tensors, got: Tensors) -> tuple[Tensor, Tensor]:
    """Of two spans that nearly tie, either may win. So spans are compared by the logits that torch gives them."""
    if name != "spans":
        return right[name], got[name]
    if "start_logits" not in right:
        # The free selector gives a span for every start, so comparing their `log_odds` is enough.
        return right[name][..., 0].float(), got[name][..., 0].float()
    logits = torch.stack([right["start_logits"], right["end_logits"]], 2)
    ours, theirs = (logits.gather(-1, side[name][..., None]).sum(2) for side in (right, got))
    return ours, theirs


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's notes on its own workings."""
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        for logger in map(logging.getLogger, ("torch.onnx", "onnxscript", "onnx_ir")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
