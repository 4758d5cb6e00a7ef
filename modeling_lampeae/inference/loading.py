"""`load`: from a name or a folder to a pipeline."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig

from ..data.errors import LampeaeError, fetching, require_extra
from ..data.schema import Schema
from ..formats.schema_files import read_schema
from ..hub.download import local_folder
from ..hub.remote_code import TASK
from ..models.config import FORMAT_VERSION
from ..models.model import ExtractorModel
from ..models.precision import parse_dtype
from ..models.processor import ExtractorProcessor
from .call_options import check_schema, check_spans
from .extraction import BATCH_SIZE
from .hashing import file_hash
from .registry import ARCHITECTURES, ArgumentExtractionPipeline

logger = logging.getLogger(__name__)

_PRETRAINED = Path(__file__).parents[1] / "pretrained"
BUNDLED = {"bundled": _PRETRAINED / "general", "wikievents": _PRETRAINED / "wikievents"}
ADJUSTABLE = {name for classes in ARCHITECTURES.values() for name in classes.config.adjustable}
BACKENDS = ("torch", "onnx")
_DEFINING = ("config.json", "adapter_config.json", "tokenizer.json", "*model*.safetensors", "pytorch_model*.bin")


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    backend: str = "torch",
    device: str | int | torch.device | None = None,
    dtype: str | torch.dtype | None = None,
    batch_size: int | None = None,
    revision: str | None = None,
    triggers: str | os.PathLike[str] | None = None,
    schema: Mapping[str, Any] | Schema | str | os.PathLike[str] | None = None,
    types: Iterable[str] | None = None,
    **settings: Any,
) -> ArgumentExtractionPipeline:
    """Return the `event-argument-extraction` pipeline for a model. No code from the checkpoint is run.

    Args:
        model: a folder, a Hub id, or "wikievents". By default the bundled model, which "bundled" also names.
        backend: "torch", or "onnx" for int8 on the CPU. X-Gear always runs in torch; its `triggers` model need not.
        device: by default a GPU if there is one.
        dtype: what torch multiplies in. By default half precision on a GPU, and bfloat16 on a CPU that has it.
        batch_size: events per forward pass.
        revision: a branch, tag or commit on the Hub.
        triggers: a model that finds the triggers for this one, which X-Gear needs for plain text.
        schema: the event types and roles to look for in place of the model's own, or a file that holds them.
        types: look only for these types of the schema.
        **settings: `spans`, `window`, `max_span`, `threshold`, `trigger_threshold`, `prior`, `output_gate`, or X-Gear's
            `decoding` or `beams`, in place of the model's own.
    """
    unknown = settings.keys() - ADJUSTABLE
    if unknown:
        raise TypeError(f"load() got an unexpected keyword argument {min(unknown)!r}")
    if backend not in BACKENDS:
        raise LampeaeError(f"backend must be {' or '.join(map(repr, BACKENDS))}, not {backend!r}")
    if isinstance(device, str):
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise LampeaeError(f"cannot use device {device!r}: {str(error).splitlines()[0]}") from None
    precision = None if dtype is None else parse_dtype(dtype)
    if backend == "onnx":
        _check_onnx(device, dtype)
        device = "cpu"
    own = {name: settings.pop(name) for name in ["trigger_threshold"] if triggers is not None and name in settings}
    processor = load_processor(model, revision, **settings)
    if "prior" in settings and processor.config.takes_schema and not processor.config.uses_prior:
        raise LampeaeError(
            'this model has no prior. The paper\'s form has one: load("wikievents"), or --model wikievents'
        )
    if "spans" in settings:
        check_spans(settings["spans"], processor.config)
    if schema is not None:
        stored = read_schema(schema) if isinstance(schema, str | os.PathLike) else schema
        schema = check_schema(stored.to_dict() if isinstance(stored, Schema) else stored, processor.config)
    exported = backend == "onnx" and processor.config.model_type == "lampeae"
    if backend == "onnx" and not exported and triggers is None:
        raise LampeaeError(f"{processor.config.title} has no ONNX backend; use the torch backend")
    finder = None if triggers is None else load(triggers, backend=backend, device=device, dtype=dtype, **own)
    extractor: Any  # An OnnxModel stands in for the torch model without being its subclass.
    if exported:
        from .onnx.model import OnnxModel

        extractor = OnnxModel(fingerprint(model, revision), processor, lambda: _load_model(model, revision, processor))
        if batch_size is None:
            # Threads that have finished wait for a batch's last event.
            batch_size = BATCH_SIZE * torch.get_num_threads()
    else:
        if backend == "onnx":
            logger.warning("%s runs in torch; only its triggers are found in ONNX Runtime", processor.config.title)
        extractor = _load_model(model, revision, processor)
    if isinstance(schema, Schema):
        # Only now, so that one ONNX export serves every schema.
        processor.schema, processor.config.schema = schema, schema.to_dict()
        processor.config.format_version = FORMAT_VERSION
    options = {"task": TASK, "device": device, "batch_size": batch_size, "types": types}
    pipeline = ArgumentExtractionPipeline(extractor, processor, finder, precision, **options)
    pipeline.read_schema = read_schema
    return pipeline


def _check_onnx(device: str | int | torch.device | None, dtype: str | torch.dtype | None) -> None:
    on_cpu = device < 0 if isinstance(device, int) else torch.device(device or "cpu").type == "cpu"
    if not on_cpu:
        raise LampeaeError("the ONNX backend is for CPUs; on a GPU use the torch backend, which is in half precision")
    if dtype is not None:
        raise LampeaeError("dtype is for the torch backend; the ONNX backend is in int8")
    require_extra("onnx", "the ONNX backend", "onnx", "onnxruntime", "onnxscript")


def load_parts(
    model: str | os.PathLike[str] | None, revision: str | None = None, **settings: Any
) -> tuple[ExtractorModel, ExtractorProcessor]:
    """Return a checkpoint's model and processor, with `settings` changed in their config."""
    processor = load_processor(model, revision, **settings)
    return _load_model(model, revision, processor), processor


def _load_model(
    model: str | os.PathLike[str] | None, revision: str | None, processor: ExtractorProcessor
) -> ExtractorModel:
    name, config = _name(model), processor.config
    with fetching("the model", name):
        folder = local_folder(name, revision)
        if _is_adapter(folder):
            # Only an adapter needs peft.
            from ..models.adapters import load_adapter

            loaded = load_adapter(Path(folder), ARCHITECTURES[config.model_type].model.on_backbone(config))
        else:
            loaded = ARCHITECTURES[config.model_type].model.from_pretrained(folder, config=config, dtype=torch.float32)
    # from_pretrained copies the config that it is given.
    processor.config = loaded.config
    return loaded


def load_processor(
    model: str | os.PathLike[str] | None, revision: str | None = None, **settings: Any
) -> ExtractorProcessor:
    """Return a checkpoint's processor alone, without reading any weights."""
    name = _name(model)
    with fetching("the model", name):
        folder = local_folder(name, revision, weights=False)
        stored, _ = PreTrainedConfig.get_config_dict(folder)
        classes = ARCHITECTURES.get(stored.get("model_type"))
        if classes is None:
            kinds = " or ".join(map(repr, ARCHITECTURES))
            raise LampeaeError(f"{name!r} is not a lampeae model: it has no config.json of model_type {kinds}")
        foreign = settings.keys() & ADJUSTABLE - set(classes.config.adjustable)
        if foreign:
            raise LampeaeError(f"{min(foreign)} is not a setting of {classes.config.title}")
        config = classes.config.from_dict({**stored, **settings, "name_or_path": folder})
        if _is_adapter(folder) and stored.get("fine_tuned"):
            raise LampeaeError(f"{name} is an adapter on another checkpoint; load the finished run's folder instead")
        if _is_adapter(folder):
            return classes.processor.from_config(config)
        return classes.processor.from_pretrained(folder, config=config)


def fingerprint(model: str | os.PathLike[str] | None, revision: str | None = None) -> str:
    """Return a hash of the content of a checkpoint's config, tokenizer and weights, wherever they lie."""
    name, digest = _name(model), hashlib.sha256()
    with fetching("the model", name):
        folders = [local_folder(name, revision)]
        if _is_adapter(folders[0]):
            # The config pins a backbone on the Hub, but not one in a folder.
            backbone = PreTrainedConfig.get_config_dict(folders[0])[0].get("backbone_name")
            folders += [backbone] if backbone and os.path.isdir(backbone) else []
        for file in (file for folder in folders for kind in _DEFINING for file in sorted(Path(folder).glob(kind))):
            digest.update(f"{file.name} {file_hash(file)}".encode())
    return digest.hexdigest()


def own_card(model: str | os.PathLike[str] | None) -> str | None:
    """Return the README in a merged model's folder, which its owner may have added to."""
    card = Path(_name(model), "README.md")
    return card.read_text(encoding="utf-8") if card.is_file() and not _is_adapter(_name(model)) else None


def _name(model: str | os.PathLike[str] | None) -> str:
    if model is None:
        return str(BUNDLED["bundled"])
    # A user's own model in a folder called wikievents comes first.
    own = model != "bundled" and Path(model, "config.json").is_file()
    return os.path.expanduser(model if own else BUNDLED.get(model if isinstance(model, str) else "", model))


def _is_adapter(name: str) -> bool:
    return Path(name, "adapter_config.json").is_file()
