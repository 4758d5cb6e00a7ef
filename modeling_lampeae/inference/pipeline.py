"""The `event-argument-extraction` pipeline."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from transformers import Pipeline

from ..data.errors import LampeaeError, check_mode
from ..data.mappings import read_mapping
from ..data.records import from_marked_text
from ..data.schema import Schema
from ..hub.push import push
from ..models.model import ExtractorModel
from ..models.processor import ExtractorProcessor
from .extraction import BATCH_SIZE, extract
from .search import OPTIONS, Search, plan_search

# So many sets of options are remembered, each with its prompts and the vectors of its types.
_REMEMBERED = 8


class ArgumentExtractionPipeline(Pipeline):
    """Finds the arguments of events, and in a record without `events` first their triggers.

    Args:
        triggers: another such pipeline, whose model finds the triggers.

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
        self, model: ExtractorModel, processor: ExtractorProcessor, triggers: Pipeline | None = None, **kwargs: Any
    ) -> None:
        # Settings that were overridden when the model was loaded must reach the processor too.
        if processor.config is not model.config:
            processor = type(processor)(processor.tokenizer, model.config)
        super().__init__(model=model, processor=processor, **kwargs)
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
        """Return a dict for a string or dict, a list for a list, and a lazy iterator for any other iterable.

        Args:
            inputs: records or texts; or with `event_type`, strings whose trigger stands between `<t>` and `</t>`.
            batch_size: events per forward pass. Results do not depend on it.
            **options: `event_type`; `errors`, "raise" or "mark"; and for this call only `schema`, `types`, `spans`,
                `threshold` and `trigger_threshold`.
        """
        given = self._sanitize_parameters(**options)[1]
        # The types that the pipeline was made with are those of its own schema.
        options = {**self._forward_params, **({"types": None} if "schema" in given else {}), **given}
        processor, find_triggers = self._search(options)
        single = isinstance(inputs, str | Mapping)
        if not single and not isinstance(inputs, Iterable):
            raise LampeaeError(f"expected a string, a record or an iterable of them, not {type(inputs).__name__}")
        records = [inputs] if single else inputs
        event_type = options.pop("event_type", None)
        if event_type is not None:
            records = (_from_string(item, event_type, processor.schema) for item in records)
        if batch_size is None:
            batch_size = self._batch_size or BATCH_SIZE
        results = extract(self.model, processor, records, batch_size=batch_size, detector=find_triggers, **options)
        return next(results) if single else list(results) if isinstance(inputs, list) else results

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
    if not isinstance(item, str):
        raise LampeaeError("event_type goes with strings; a record names the type of each of its events")
    found = schema.find(event_type)
    try:
        return from_marked_text(item, found.name if found else event_type)
    except LampeaeError as error:
        return error
