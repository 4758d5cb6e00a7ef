"""From gold records and a choice of model to a model and processor that are ready to train."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from ..data.corpus import Corpus, as_corpora
from ..data.errors import LampeaeError
from ..data.records import Record, offsets
from ..data.schema import Schema, name_key
from ..formats.schema_files import read_schema
from ..hub.download import BACKBONE, load_base
from ..inference.loading import load_parts
from ..inference.registry import ARCHITECTURES, architecture
from ..models.adapters import add_lora
from ..models.config import FORMAT_VERSION, ExtractorConfig
from ..models.lampeae.config import JOINT_BACKBONE, LampeaeConfig
from ..text.writing_systems import scripts_of
from .arguments import ModelArguments
from .limits import GoldSurvey

logger = logging.getLogger(__name__)

# These shape the weights or what they were trained on, so a checkpoint decides them.
_FIXED_BY_CHECKPOINT = (
    *("backbone", "backbone_revision", "prior", "prior_revision"),
    *("anchors", "token_states", "hyper_size", "rank", "gate", "step_size", "copy_mechanism"),
    *("instruction", "shuffle_prior", "fusion", "distilled_size", "reader", "selector"),
)
# Where this share of records has exactly one event, as in RAMS, they cannot show where there is no trigger.
_ONE_EVENT_EACH = 0.99
# Data marks heads if this share of its arguments are one word, and shares spans if this share have another role too.
_HEADS, _SHARED = 0.75, 0.02


def new_model(
    records: Iterable[Record] | Sequence[Corpus],
    arguments: ModelArguments | None = None,
    *,
    schema: str | os.PathLike[str] | dict[str, Any] | None = None,
    **changes: Any,
) -> tuple[Any, Any]:
    """Return a model to train on `records`, with LoRA unless `lora_rank` is 0, and its processor.

    Args:
        records: gold, from which the schema and the limits are derived.
        schema: a schema file, or its content. Types and roles that only the records have are added.
        **changes: fields of `ModelArguments`, such as `architecture`, `backbone`, `model` or `window`.
    """
    settings = {k: v for k, v in asdict(replace(arguments or ModelArguments(), **changes)).items() if v is not None}
    corpora = as_corpora(records)
    gold = [record for corpus in corpora for record in corpus.records]
    if not any(event["arguments"] for record in gold for event in record["events"]):
        raise LampeaeError("the training data has no event with an argument")
    lora_rank, frozen_layers = settings.pop("lora_rank"), settings.pop("frozen_layers")
    if lora_rank < 0:
        raise LampeaeError(f"lora_rank must be 0 or more, not {lora_rank}")
    if "threshold" in settings:
        settings["fit_threshold"] = False
    start = _from_checkpoint if "model" in settings else _from_backbone
    # A corpus with a schema of its own adds nothing to the model's.
    own = [record for corpus in corpora if corpus.schema is None for record in corpus.records]
    if not own and schema is None:
        raise LampeaeError("a mixture of corpora needs a schema for the model itself; give one with --schema")
    model, processor = start(corpora, gold, _schema(schema, own), settings)
    processor.check_prompts()
    return (add_lora(model, lora_rank, frozen_layers=frozen_layers) if lora_rank else model).train(), processor


def _schema(given: str | os.PathLike[str] | dict[str, Any] | None, gold: list[Record]) -> Schema:
    if given is None:
        return Schema.from_records(gold)
    stored = given if isinstance(given, dict) else read_schema(given, gold)
    listed = {(t.name, role) for t in Schema.from_dict(stored).types for role in ("", *t.roles)}
    schema = Schema.from_dict(stored, gold)
    added = [
        f"{t.name} {role}".strip() for t in schema.types for role in ("", *t.roles) if (t.name, role) not in listed
    ]
    if added:
        logger.warning("The schema lacks these types and roles of the data, which are added: %s", ", ".join(added))
    return schema


def _from_backbone(
    corpora: list[Corpus], gold: list[Record], schema: Schema, settings: dict[str, Any]
) -> tuple[Any, Any]:
    classes = architecture(settings.pop("architecture", "lampeae"))
    joint = settings.get("reader") == "joint"
    if joint:
        _choose_joint_settings(settings, corpora)
    else:
        _choose_trigger_types(settings, classes.config, gold, schema)
    name, revision = settings.pop("backbone", None), settings.pop("backbone_revision", None)
    if name is None:
        name = classes.config.backbone_for(record["text"] for record in gold)
        if name != classes.config.default_backbone:
            logger.warning("Much of the text is not in Latin script, so the backbone is %s", name)
        elif joint:
            name = JOINT_BACKBONE
    _refuse_foreign(settings, classes.config)
    if "prior" in settings:
        settings["prior_name"] = settings.pop("prior")
    tokenizer = load_base(AutoTokenizer, BACKBONE, name, revision)
    reader = {"reader": "joint"} if joint else {}
    probe = classes.config(backbone=load_base(AutoConfig, BACKBONE, name, revision), schema=schema, window=1, **reader)
    derived = {**_limits(gold, tokenizer, probe, settings), "scripts": _scripts(gold)}
    model = classes.model.from_backbone(name, revision, schema=schema, **{**derived, **settings})
    return model, classes.processor(tokenizer, model.config)


def _from_checkpoint(
    corpora: list[Corpus], gold: list[Record], schema: Schema, settings: dict[str, Any]
) -> tuple[Any, Any]:
    fixed = [name for name in _FIXED_BY_CHECKPOINT if name in settings]
    if fixed:
        raise LampeaeError(f"{fixed[0]} cannot be set together with model: the checkpoint decides it")
    model, processor = load_parts(settings.pop("model"))
    config, tokenizer = model.config, processor.tokenizer
    if architecture(settings.pop("architecture", config.model_type)) != ARCHITECTURES[config.model_type]:
        raise LampeaeError(f"architecture must be {config.model_type!r} for this model: the checkpoint decides it")
    if config.takes_schema:
        _choose_joint_settings(settings, corpora, config)
    else:
        _choose_trigger_types(settings, type(config), gold, schema)
    _refuse_foreign(settings, type(config))
    old_types = getattr(config, "trigger_types", None) or []
    model.set_schema(schema, tokenizer)
    config.forget_fits()
    scripts = sorted({*(config.scripts or ()), *_scripts(gold)})
    limits = _limits(gold, tokenizer, config, settings)
    if config.takes_schema:
        # It can still be given other schemas, whose arguments may be further away or longer.
        limits = {name: max(value, getattr(config, name)) for name, value in limits.items()}
    config.update({**limits, "scripts": scripts, "format_version": FORMAT_VERSION, **settings})
    # Layers take some settings, such as dropout, when they are built.
    rebuilt = type(model)(config, model.backbone)
    rebuilt.load_state_dict(_carried_over(model.state_dict(), old_types, rebuilt))
    return rebuilt.requires_grad_(), type(processor)(tokenizer, config)


def _limits(gold: list[Record], tokenizer: Any, config: ExtractorConfig, settings: dict[str, Any]) -> dict[str, int]:
    if settings.keys() >= {"window", "max_span"}:
        return {}
    return GoldSurvey(gold, tokenizer, config.reads_as_written).limits(config.widest_window)


def _choose_joint_settings(settings: dict[str, Any], corpora: list[Corpus], start: LampeaeConfig | None = None) -> None:
    """Add the joint reader's settings that follow from the data, and from the checkpoint that training starts from."""
    events = [event for corpus in corpora for record in corpus.records for event in record["events"]]
    arguments = [argument for event in events for argument in event["arguments"]]
    one_word = sum(len(argument["text"].split()) == 1 for argument in arguments)
    settings.setdefault("spans", "head" if one_word >= _HEADS * len(arguments) else "phrase")
    learnt = {corpus.spans or settings["spans"] for corpus in corpora}
    settings["learnt_spans"] = sorted(learnt.union((start and start.learnt_spans) or ()))
    distinct = sum(len({offsets(argument) for argument in event["arguments"]}) for event in events)
    settings.setdefault("shared_spans", distinct < (1 - _SHARED) * len(arguments))
    settings["factuality"] = len({event.get("factuality") for event in events} - {None}) > 1 or bool(
        start and start.factuality
    )
    settings["open_triggers"] = settings.pop("find_triggers", True)


def _choose_trigger_types(settings: dict[str, Any], config_class: Any, gold: list[Record], schema: Schema) -> None:
    """Replace `find_triggers` in the settings by the types that the head will score."""
    wanted = settings.pop("find_triggers", None)
    if not hasattr(config_class, "trigger_types"):
        if wanted:
            raise LampeaeError(f"{config_class.title} has no trigger head; it takes its triggers from a LAMPEAE model")
        return
    if wanted is None:
        wanted = sum(len(record["events"]) == 1 for record in gold) < _ONE_EVENT_EACH * len(gold)
        if not wanted:
            logger.warning(
                "The records have one event each, so others may be unlabelled, and the model will not learn to find "
                "triggers. If every event is labelled, pass --find_triggers true"
            )
    names = {schema.resolve(event["type"]).name for record in gold for event in record["events"]}
    settings["trigger_types"] = sorted(names) if wanted else None


def _carried_over(weights: dict[str, Any], old_types: list[str], model: Any) -> dict[str, Any]:
    """Return a checkpoint's weights for `model`, whose trigger head keeps the rows of the types that both have."""
    rows = {name_key(name): row for row, name in enumerate(old_types)}
    carried = {}
    for name, fresh in model.state_dict().items():
        carried[name] = weights.get(name, fresh)
        if name.startswith("head.triggers.types."):
            carried[name] = fresh.clone()
            for row, event_type in enumerate(model.config.trigger_types):
                if name_key(event_type) in rows:
                    carried[name][row] = weights[name][rows[name_key(event_type)]]
    return carried


def _refuse_foreign(settings: dict[str, Any], config_class: Any) -> None:
    known = {field.name.removesuffix("_name") for field in fields(config_class)}
    foreign = settings.keys() - known
    if foreign:
        raise LampeaeError(f"{min(foreign)} is not a setting of {config_class.title}")


def _scripts(gold: list[Record]) -> list[str]:
    return scripts_of(record["text"] for record in gold if record["events"])
