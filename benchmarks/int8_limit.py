"""How close the ONNX backend comes to the CPU's int8 matrix multiplication, and where the rest of its time goes.

    LAMPEAE_SHARED=DIR python benchmarks/int8_limit.py

It extracts WikiEvents dev on one thread; the backend's threads are independent of each other. The limit is the best
rate of one large int8 product in ONNX Runtime. Operators' shares come from a second, profiled pass.
"""

import argparse
import json
import math
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

import modeling_lampeae as lampeae
from modeling_lampeae.inference.onnx.graph import Graph, onnxruntime, session_options

PRODUCT = "MatMulIntegerToFloat"


def limit(size: int = 1536) -> float:
    """Return operations per second, a multiplication and an addition being two."""
    generator = np.random.default_rng(0)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "weights"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, [size, size])],
        [helper.make_tensor_value_info("y", TensorProto.INT32, [size, size])],
        [numpy_helper.from_array(generator.integers(-64, 64, (size, size), np.int8), "weights")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 21)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), session_options(), ["CPUExecutionProvider"])
    inputs, seconds = {"x": generator.integers(0, 256, (size, size), np.uint8)}, Counter[int]()
    for trial in range(20):
        timed(session.run, seconds, trial)(None, inputs)
    return 2 * size**3 / min(seconds.values())


def timed(function: Callable[..., Any], seconds: Counter[Any], name: Any) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        start = time.process_time()
        result = function(*args, **kwargs)
        seconds[name] += time.process_time() - start
        return result

    return wrapper


def time_stages(extractor: Any, records: list[Any]) -> Counter[str]:
    seconds, processor = Counter[str](), extractor.processor
    stages = [
        ("ONNX Runtime", extractor.model.graphs["forward"].session, "run"),
        ("Python: words, subwords and windows", processor, "prepare"),
        ("Python: features, with any LLM", processor, "featurize"),
        ("Python: padding", processor, "collate"),
        ("Python: spans to arguments", processor, "results"),
    ]
    for name, owner, method in stages:
        setattr(owner, method, timed(getattr(owner, method), seconds, name))
    timed(extractor, seconds, "Python: the rest")(records)
    seconds["Python: the rest"] -= sum(seconds[name] for name, _, _ in stages)
    return seconds.copy()


def profile(extractor: Any, records: list[Any]) -> tuple[Counter[str], int]:
    """Return each type of operator's time, and the operations in the int8 products."""
    times, operations = Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        options = session_options()
        options.enable_profiling, options.profile_file_prefix = True, str(Path(folder, "profile"))
        graph = extractor.model.graphs["forward"] = Graph(extractor.model.folder / "forward.onnx", options)
        extractor(records)
        entries = json.loads(Path(graph.session.end_profiling()).read_bytes())
    for entry in entries:
        if entry["cat"] == "Node":
            facts = entry["args"]
            times[facts["op_name"]] += entry["dur"]
            if facts["op_name"] == PRODUCT:
                (left,), (output,) = facts["input_type_shape"][0].values(), facts["output_type_shape"][0].values()
                operations += 2 * math.prod(left) * output[-1]
    return times, operations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--every", type=int, default=3, help="take every Nth document")
    args = parser.parse_args()
    if "LAMPEAE_SHARED" not in os.environ:
        print("Skipped: set LAMPEAE_SHARED to a folder that holds corpora/wikievents")
        return
    torch.set_num_threads(1)
    records = list(lampeae.read(Path(os.environ["LAMPEAE_SHARED"], "corpora", "wikievents", "dev.jsonl")))
    records = records[:: args.every]
    events = sum(len(record["events"]) for record in records)
    extractor = lampeae.load(args.model, backend="onnx")
    extractor(next(record for record in records if record["events"]))
    stages = time_stages(extractor, records)
    operators, operations = profile(extractor, records)
    total, per_unit, best = stages.total(), stages["ONNX Runtime"] / operators.total(), limit()

    print(f"{events} events, each {operations / events / 1e9:.1f} billion int8 operations")
    print(f"limit: {best / 1e9:.0f} billion a second, or {operations / best / events * 1e3:.1f} ms an event")
    print(f"the int8 products reach {operations / (operators[PRODUCT] * per_unit) / best:.0%} of it")
    print(f"records in to records out reach {operations / total / best:.0%}: {total / events * 1e3:.1f} ms an event")
    shown = [(f"  {name}", units * per_unit) for name, units in operators.most_common(10)]
    shown.append(("  other operators", stages["ONNX Runtime"] - sum(seconds for _, seconds in shown)))
    for name, seconds in [("ONNX Runtime", stages.pop("ONNX Runtime")), *shown, *stages.most_common()]:
        print(f"{name:40}{seconds / events * 1e3:6.2f} ms{seconds / total:7.1%}")


if __name__ == "__main__":
    main()
