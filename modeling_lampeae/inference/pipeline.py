"""The `event-argument-extraction` pipeline."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from transformers import Pipeline

from ..data.errors import LampeaeError, check_mode
from ..data.records import from_marked_text
from ..hub.push import push
from .extraction import BATCH_SIZE, extract

logger = logging.getLogger(__name__)


class ArgumentExtractionPipeline(Pipeline):
    """Finds the arguments of events, and in a record without `events` first their triggers.

    Args:
        triggers: another such pipeline, whose model finds the triggers.

    Example:
        extractor("A missile killed five civilians.")
        extractor("A missile <t>killed</t> five civilians.", event_type="Life.Die")
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    processor: Any

    def __init__(self, model: Any, processor: Any, triggers: Any = None, **kwargs: Any) -> None:
        # Settings that were overridden when the model was loaded must reach the processor too.
        if processor.config is not model.config:
            processor = type(processor)(processor.tokenizer, model.config)
        super().__init__(model=model, processor=processor, **kwargs)
        self.detector = None
        if triggers is not None:
            self.detector = triggers.processor.trigger_finder(triggers.model, processor.schema)
            lacking = [name for name in triggers.processor.config.trigger_types if not processor.schema.find(name)]
            if lacking:
                logger.warning(
                    "The model for arguments lacks these types, so they are not sought: %s", ", ".join(lacking)
                )

    @property
    def finds_triggers(self) -> bool:
        """Whether it takes plain text."""
        return self.detector is not None or self.processor.config.finds_triggers

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """Return a dict for a string or dict, a list for a list, and a lazy iterator for any other iterable.

        Args:
            inputs: records or texts; or with `event_type`, strings whose trigger stands between `<t>` and `</t>`.
            batch_size: events per forward pass. Results do not depend on it.
            **options: `event_type`; and `errors`, "raise" or "mark".
        """
        self.model.forget_outdated_fits()
        options = {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        single = isinstance(inputs, str | Mapping)
        if not single and not isinstance(inputs, Iterable):
            raise LampeaeError(f"expected a string, a record or an iterable of them, not {type(inputs).__name__}")
        records = [inputs] if single else inputs
        event_type = options.pop("event_type", None)
        if event_type is not None:
            records = (self._from_string(item, event_type) for item in records)
        if batch_size is None:
            batch_size = self._batch_size or BATCH_SIZE
        results = extract(self.model, self.processor, records, batch_size=batch_size, detector=self.detector, **options)
        return next(results) if single else list(results) if isinstance(inputs, list) else results

    def _from_string(self, item: Any, event_type: str) -> Any:
        if not isinstance(item, str):
            raise LampeaeError("event_type goes with strings; a record names the type of each of its events")
        found = self.processor.schema.find(event_type)
        try:
            return from_marked_text(item, found.name if found else event_type)
        except LampeaeError as error:
            return error

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        # transformers.pipeline hands its own loading option on.
        options.pop("local_files_only", None)
        unknown = options.keys() - {"event_type", "errors", "progress"}
        if unknown:
            raise TypeError(f"unexpected argument {min(unknown)!r}")
        check_mode(options.get("errors", "raise"))
        return {}, options, {}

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
