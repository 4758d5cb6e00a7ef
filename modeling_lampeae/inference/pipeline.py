"""The `event-argument-extraction` pipeline."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import torch
from torch.utils.data import Dataset
from transformers import Pipeline

from ..data.errors import LampeaeError, check_mode
from ..data.mappings import read_mapping
from ..data.records import Record, from_marked_text
from ..data.schema import Schema
from ..hub.push import push
from ..models.model import ExtractorModel
from ..models.precision import default_dtype, parse_dtype
from ..models.processor import ExtractorProcessor
from .call_options import OPTIONS, Search, plan_search
from .dataset_map import from_dataset, map_columns, wants_columns
from .extraction import BATCH_SIZE, extract
from .tables import from_table

# So many sets of options are remembered, each with its prompts and the vectors of its types.
_REMEMBERED = 8


class ArgumentExtractionPipeline(Pipeline):
    """Finds the arguments of events, and in a record without `events` first their triggers.

    Args:
        triggers: another such pipeline, whose model finds the triggers.
        dtype: what to multiply in. By default the fastest precision that is sound on the device.

    Example:
        extractor("A missile killed five civilians.")
        extractor("Spotify laid off 1,500 employees.", schema={"Layoff": ["Employer", "Employees"]})
        extractor("A missile <t>killed</t> five civilians.", event_type="Life.Die")
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    processor: ExtractorProcessor
    # `load` replaces this with a reader that knows the corpora's ontology files too.
    read_schema = staticmethod(read_mapping)

    def __init__(
        self,
        model: ExtractorModel,
        processor: ExtractorProcessor,
        triggers: Pipeline | None = None,
        dtype: str | torch.dtype | None = None,
        **kwargs: Any,
    ) -> None:
        # Settings that were overridden when the model was loaded must reach the processor too.
        if processor.config is not model.config:
            processor = type(processor)(processor.tokenizer, model.config)
        super().__init__(model=model, processor=processor, **kwargs)
        # Weights that were loaded in half precision, or exported to int8, have settled the matter.
        if model.dtype == torch.float32:
            unwrapped = model.get_base_model() if hasattr(model, "get_base_model") else model
            chosen = None if dtype is None or dtype == "auto" else parse_dtype(dtype)
            unwrapped.compute_dtype = chosen or default_dtype(model.config, self.device)
        self.triggers = triggers
        self._searches: dict[str, Search] = {}
        self._search(dict(self._forward_params))

    @property
    def finds_triggers(self) -> bool:
        """Whether it takes plain text."""
        return self.triggers is not None or self.processor.config.finds_triggers

    @property
    def takes_schema(self) -> bool:
        """Whether it can be given event types and roles that it was not trained on."""
        return self.processor.config.takes_schema

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """Return a dict for a string or dict, a list for a list or table, and a lazy iterator for any other iterable.

        A row or batch from `Dataset.map`, or any dict of columns, gives a dict of columns.

        Args:
            inputs: records or texts; or with `event_type`, strings whose trigger stands between `<t>` and `</t>`.
            batch_size: events per forward pass. Results do not depend on it.
            **options: `event_type`; `errors`, "raise" or "mark"; and for this call only `schema`, `types`, `spans`,
                `threshold` and `trigger_threshold`.
        """
        caller = sys._getframe(1).f_globals.get("__name__", "")
        cached = from_dataset(inputs, caller)
        if cached and isinstance(options.get("schema"), str | os.PathLike):
            raise LampeaeError(
                "map caches its results, and would not notice a change to the schema's file. Pass the schema as a "
                "dict, or the file to load(schema=...)"
            )
        given = self._sanitize_parameters(**options)[1]
        # The types that the pipeline was made with are those of its own schema.
        options = {**self._forward_params, **({"types": None} if "schema" in given else {}), **given}
        processor, find_triggers = self._search(options)
        event_type = options.pop("event_type", None)
        size = (self._batch_size or BATCH_SIZE) if batch_size is None else batch_size

        def run(records: Iterable[Any]) -> Iterator[Record]:
            if event_type is not None:
                records = (_from_string(item, event_type, processor.schema) for item in records)
            return extract(self.model, processor, records, batch_size=size, detector=find_triggers, **options)

        if wants_columns(inputs, caller):
            return map_columns(run, inputs, mark=options.get("errors") == "mark", typed=cached)
        inputs = from_table(inputs)
        if isinstance(inputs, str | Mapping):
            return next(run([inputs]))
        if isinstance(inputs, Dataset) and isinstance(inputs, Sized) and not isinstance(inputs, Iterable):
            return run(map(inputs.__getitem__, range(len(inputs))))
        if not isinstance(inputs, Iterable):
            raise LampeaeError(f"expected a string, a record or an iterable of them, not {type(inputs).__name__}")
        return list(run(inputs)) if isinstance(inputs, list) else run(inputs)

    def __getstate__(self) -> dict[str, Any]:
        # `map` finds cached results by a hash of the pickled pipeline, which earlier calls should not change.
        return {**self.__dict__, "_searches": {}}

    def _search(self, options: dict[str, Any]) -> Search:
        """Take the options that say what to look for out of `options`, and return what carries them out."""
        chosen = {name: value for name in OPTIONS if (value := options.pop(name, None)) is not None}
        if self.model.forget_outdated_fits():
            self._searches.clear()
        config = self.processor.config
        key = repr((chosen, [getattr(config, name) for name in (*config.adjustable, "calibration")]))
        search = self._searches.pop(key, None)
        if search is None:
            other = None if self.triggers is None else (self.triggers.model, self.triggers.processor)
            search = plan_search(self.model, self.processor, other, **chosen)
        self._searches = dict([*self._searches.items(), (key, search)][-_REMEMBERED:])
        return search

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        # transformers.pipeline hands its own loading option on.
        options.pop("local_files_only", None)
        unknown = options.keys() - {"event_type", "errors", "progress", *OPTIONS}
        if unknown:
            raise TypeError(f"unexpected argument {min(unknown)!r}")
        check_mode(options.get("errors", "raise"))
        if isinstance(options.get("schema"), str | os.PathLike):
            options["schema"] = self.read_schema(options["schema"])
        elif hasattr(options.get("schema"), "to_dict"):
            options["schema"] = options["schema"].to_dict()
        if isinstance(options.get("types"), str):
            options["types"] = [name.strip() for name in options["types"].split(",")]
        elif options.get("types") is not None:
            options["types"] = list(options["types"])
        return {}, {name: value for name, value in options.items() if value is not None}, {}

    def preprocess(self, input_: Any, **preprocess_parameters: Any) -> dict[str, Any]:
        return {"records": input_, "batch": self.processor(input_)}

    def _forward(self, input_tensors: dict[str, Any], **forward_parameters: Any) -> Any:
        return {"records": input_tensors["records"], "outputs": self.model(**input_tensors["batch"])}

    def postprocess(self, model_outputs: Any, **postprocess_parameters: Any) -> Any:
        return self.processor.decode(model_outputs["outputs"], model_outputs["records"])

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save a complete checkpoint. The stock method leaves the processor out."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Publish a complete checkpoint."""
        return push([self.model, self.processor], repo_id, **options)


def _from_string(item: Any, event_type: str, schema: Schema) -> Any:
    record = {"text": item} if isinstance(item, str) else item
    if not isinstance(record, Mapping) or record.get("events") is not None:
        raise LampeaeError("event_type goes with strings; a record names the type of each of its events")
    if not isinstance(record.get("text"), str):
        return record
    found = schema.find(event_type)
    try:
        return {**record, **from_marked_text(record["text"], found.name if found else event_type)}
    except LampeaeError as error:
        return error
