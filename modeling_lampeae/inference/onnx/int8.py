"""Rewrites an exported graph so that the backbone's linear layers multiply in int8.

Weights have a scale per output channel, and activations one per token. A few channels of a transformer's activations
are far larger than the rest and would use up that scale. So each channel is first centred, and part of its size is
moved into the weights (as in SmoothQuant, Xiao et al. 2023). Inside a feed-forward block a few channels are huge at
the first token alone, which stands for "empty", so an error there would shift every score. Those channels stay in
float32 (as in LLM.int8(), Dettmers et al. 2022), and so do the head, attention and norms.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass
from torch import Tensor, nn

_CONTRIB = "com.microsoft"
# One in this many of a feed-forward block's channels stays in float32.
_OUTLIERS = 96
_TINY = np.float32(1e-12)


@dataclass
class Channels:
    """What each input channel of a linear layer has held."""

    total: Any = 0.0
    count: int = 0
    low: Any = np.inf
    high: Any = -np.inf


@contextmanager
def observing(model: nn.Module) -> Iterator[dict[str, Channels]]:
    """Yield the inputs that the backbone's linear layers see meanwhile, by the name of their weight."""
    seen: dict[str, Channels] = defaultdict(Channels)

    def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens, channels = inputs[0].flatten(0, -2).numpy(), seen[name]
        channels.total, channels.count = channels.total + tokens.sum(0), channels.count + len(tokens)
        channels.low, channels.high = np.minimum(channels.low, tokens.min(0)), np.maximum(channels.high, tokens.max(0))

    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Linear) and "backbone" in name.split("."):
                hooks.enter_context(layer.register_forward_pre_hook(partial(note, f"{name}.weight")))
        yield seen


def quantise(model: ir.Model, seen: dict[str, Channels]) -> None:
    """Change `model` in place: the layers in `seen` to int8, and embedding tables to float16."""
    # Queries, keys and values have one input, which is quantised once.
    readers: dict[Any, list[tuple[ir.Node, Any]]] = defaultdict(list)
    for node in model.graph:
        source: Any = node.inputs[1].producer() if node.op_type == "MatMul" and node.inputs[1] else None
        if source is not None and source.op_type == "Transpose" and source.inputs[0].name in seen:
            readers[node.inputs[0]].append((node, source.inputs[0]))
    builder = _Builder(model.graph)
    for activations, layers in readers.items():
        _replace_layers(builder, activations, layers, seen[layers[0][1].name])
    for table in list(model.graph.initializers.values()):
        if table.dtype == ir.DataType.FLOAT and all(use.node.op_type == "Gather" for use in table.uses()):
            _halve_table(builder, table)
    model.opset_imports[_CONTRIB] = 1
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)


def round_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `weights` (outputs, inputs) in int8, and each output's scale.

    Without VNNI, an x86 CPU adds each two neighbouring products in 16 bits and saturates. Bounding each such pair of
    weights rules that out, at less cost than the usual 7 bits.
    """
    pairs = np.add.reduceat(weights, np.arange(0, weights.shape[1], 2), axis=1)
    scales = np.maximum(np.abs(weights).max(1), np.abs(pairs).max(1)) / 127 + _TINY
    return np.rint(weights / scales[:, None]).astype(np.int8), scales


class _Builder:
    """Adds nodes to a graph, in front of the node `place`. An input that is an array becomes a constant."""

    place: ir.Node

    def __init__(self, graph: ir.Graph) -> None:
        self.graph = graph

    def __call__(self, op_type: str, *inputs: Any, outputs: int = 1, domain: str = "", **attributes: Any) -> Any:
        values = [value if isinstance(value, ir.Value) else self.constant(value) for value in inputs]
        node = ir.node(op_type, values, attributes, domain=domain, num_outputs=outputs)
        self.graph.insert_before(self.place, node)
        return node.outputs[0] if outputs == 1 else node.outputs

    def constant(self, array: Any) -> ir.Value:
        tensor = ir.tensor(np.asarray(array, order="C"), name=f"int8.{len(self.graph.initializers)}")
        value = ir.val(tensor.name, tensor.dtype, np.shape(array), const_value=tensor)
        self.graph.register_initializer(value)
        return value


def _replace_layers(op: _Builder, activations: ir.Value, layers: list[tuple[ir.Node, Any]], seen: Channels) -> None:
    matrices = [weight.const_value.numpy() for _, weight in layers]
    centre = (seen.total / seen.count).astype(np.float32)
    reach = np.maximum(seen.high - centre, centre - seen.low)
    # A channel that was quiet in the few sentences seen may not be in others.
    reach = np.maximum(reach, np.median(reach)) + _TINY
    largest = np.max([np.abs(matrix).max(0) for matrix in matrices], 0)
    smoothing = np.sqrt(reach / (largest + _TINY)).astype(np.float32)
    feed_forward = len(centre) > len(matrices[0])
    outliers = np.argsort(-reach * largest)[: len(centre) // _OUTLIERS if feed_forward else 0].astype(np.int64)
    ordinary = np.isin(np.arange(len(centre)), outliers, invert=True)

    op.place = layers[0][0]
    centred = op("Sub", activations, centre)
    smooth = op("Mul", centred, ordinary / smoothing)
    sizes = op("Add", op("ReduceMax", op("Abs", smooth), np.array([-1], np.int64)), _TINY)
    rounded, scale, zero = op("DynamicQuantizeLinear", op("Div", smooth, sizes), outputs=3)
    for (node, _), matrix in zip(layers, matrices, strict=True):
        op.place = node
        weights, scales = round_weights(matrix * (ordinary * smoothing))
        product = op("MatMulIntegerToFloat", rounded, weights.T, scale, scales, zero, domain=_CONTRIB)
        product = op("Mul", product, sizes)
        if outliers.size:
            product = op("Add", product, op("MatMul", op("Gather", centred, outliers, axis=-1), matrix[:, outliers].T))
        output, bias = _with_bias(node.outputs[0])
        output.replace_all_uses_with(op("Add", product, matrix @ centre + bias))


def _with_bias(product: ir.Value) -> tuple[ir.Value, Any]:
    """Return a layer's output and its bias, given its product."""
    first: Any = product.consumers()[0]
    if len(product.consumers()) == 1 and first.op_type == "Add" and first.inputs[1].is_initializer():
        return first.outputs[0], first.inputs[1].const_value.numpy()
    return product, 0


def _halve_table(op: _Builder, table: Any) -> None:
    half = op.constant(table.const_value.numpy().astype(np.float16))
    for node in table.consumers():
        op.place = node
        rows = op("Gather", half, node.inputs[1], axis=node.attributes.get_int("axis", 0))
        node.outputs[0].replace_all_uses_with(op("Cast", rows, to=ir.DataType.FLOAT))
