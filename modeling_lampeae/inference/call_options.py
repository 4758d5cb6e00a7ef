"""What one call looks for: a schema, some of its types, and the settings that may change from call to call."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from ..data.errors import LampeaeError
from ..data.records import Record
from ..data.schema import Schema
from ..models.config import ExtractorConfig
from ..models.model import ExtractorModel
from ..models.processor import ExtractorProcessor, TriggerFinder

logger = logging.getLogger(__name__)

OPTIONS = ("schema", "types", "spans", "threshold", "trigger_threshold")


class Search(NamedTuple):
    """The processor that finds arguments, and what finds the triggers, if anything does."""

    processor: ExtractorProcessor
    find_triggers: TriggerFinder | None


def check_schema(stored: Any, config: ExtractorConfig) -> Schema:
    """Return the schema that a user gave to a trained model."""
    if not config.takes_schema:
        raise LampeaeError(
            "this model finds only the event types that it was trained on, so it cannot take a schema. The bundled "
            "model can: use load() with no model, or --model bundled"
        )
    schema = Schema.from_dict(stored)
    if not schema.types:
        raise LampeaeError("the schema has no event type")
    return schema


def check_spans(spans: str, config: ExtractorConfig) -> None:
    """Refuse a span convention that a model was never taught."""
    if spans in ("phrase", "head") and spans not in (getattr(config, "learnt_spans", None) or ()):
        raise LampeaeError(
            f"this model marks spans as its training data did, so it cannot be asked for spans={spans!r}. The bundled "
            "model can"
        )


def plan_search(
    model: ExtractorModel,
    processor: ExtractorProcessor,
    other: tuple[ExtractorModel, ExtractorProcessor] | None,
    schema: Any = None,
    types: Iterable[str] | None = None,
    **settings: Any,
) -> Search:
    """Check a call's options, and return what carries them out.

    Args:
        other: the model that finds the triggers, with its processor, if that is not `model`.
    """
    for_triggers = {name: settings.pop(name) for name in ["trigger_threshold"] if other and name in settings}
    if foreign := settings.keys() - set(processor.config.adjustable):
        raise LampeaeError(f"{min(foreign)} is not a setting of {processor.config.title}")
    if "spans" in settings:
        check_spans(settings["spans"], processor.config)
    if schema is not None or settings:
        processor = processor.with_settings(
            None if schema is None else check_schema(schema, processor.config), **settings
        )
    if processor.config.takes_schema:
        processor.check_prompts()
    wanted = processor.schema
    if types is not None:
        wanted = Schema({found.name: found for found in map(wanted.resolve, types)}.values())
        if not wanted.types:
            raise LampeaeError("types is empty; name at least one event type")
    if other is None:
        return Search(processor, processor.trigger_finder(model, wanted) if processor.config.finds_triggers else None)
    finder = other[1].with_settings(processor.schema if other[1].config.takes_schema else None, **for_triggers)
    find = finder.trigger_finder(other[0], wanted)
    finder.check_prompts()
    if lacking := [name for name in finder.config.trigger_types or () if processor.schema.find(name) is None]:
        logger.warning("The model for arguments lacks these types, so they are not sought: %s", ", ".join(lacking))
    return Search(processor, partial(_triggers_alone, find))


def _triggers_alone(find: TriggerFinder, records: Iterable[Record], batch_size: int) -> Iterator[Record]:
    """Drop any arguments that came with the triggers, since another model is to find them."""
    for record in find(records, batch_size):
        for event in () if "error" in record else record.get("events", ()):
            event.pop("arguments", None)
        yield record
