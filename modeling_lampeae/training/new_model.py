"""From gold records and a choice of model to a model and processor that are ready to train."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from peft import PeftModel
from transformers import AutoConfig, AutoTokenizer, PreTrainedTokenizerBase

from ..data.corpus import Corpus, as_corpora
from ..data.errors import LampeaeError
from ..data.records import Record
from ..data.schema import Schema, name_key
from ..formats.schema_files import read_schema
from ..hub.download import BACKBONE, load_base
from ..inference.loading import load_parts
from ..inference.registry import ARCHITECTURES, architecture
from ..models.adapters import add_lora
from ..models.config import FORMAT_VERSION, ExtractorConfig
from ..models.lampeae.config import JOINT_BACKBONE
from ..models.model import ExtractorModel
from ..models.processor import ExtractorProcessor
from ..text.writing_systems import scripts_of
from .arguments import ModelArguments
from .defaults import choose_joint_settings, choose_start, choose_trigger_types
from .limits import GoldSurvey

logger = logging.getLogger(__name__)

# These shape the weights or what they were trained on, so a checkpoint decides them.
_FIXED_BY_CHECKPOINT = (
    *("backbone", "backbone_revision", "prior", "prior_revision"),
    *("anchors", "token_states", "hyper_size", "rank", "gate", "step_size", "copy_mechanism"),
    *("instruction", "shuffle_prior", "fusion", "distilled_size", "reader", "selector"),
)
# With none of these, training starts from the bundled model.
_ASK_FOR_A_NEW_MODEL = (*_FIXED_BY_CHECKPOINT, "model", "prior_block", "orthogonality_weight", "magnitude_weight")


def new_model(
    records: Iterable[Record] | Sequence[Corpus],
    arguments: ModelArguments | None = None,
    *,
    schema: str | os.PathLike[str] | dict[str, Any] | None = None,
    **changes: Any,
) -> tuple[ExtractorModel | PeftModel, ExtractorProcessor]:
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
    if (
        settings.keys().isdisjoint(_ASK_FOR_A_NEW_MODEL)
        and name_key(settings.get("architecture", "lampeae")) == "lampeae"
    ):
        choose_start(settings, gold)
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
) -> tuple[ExtractorModel, ExtractorProcessor]:
    classes = architecture(settings.pop("architecture", "lampeae"))
    joint = settings.get("reader") == "joint"
    if joint:
        choose_joint_settings(settings, corpora)
    else:
        choose_trigger_types(settings, classes.config, gold, schema)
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
) -> tuple[ExtractorModel, ExtractorProcessor]:
    fixed = [name for name in _FIXED_BY_CHECKPOINT if name in settings]
    if fixed:
        raise LampeaeError(f"{fixed[0]} cannot be set together with model: the checkpoint decides it")
    name = os.fspath(settings.pop("model"))
    model, processor = load_parts(name)
    config, tokenizer = model.config, processor.tokenizer
    if architecture(settings.pop("architecture", config.model_type)) != ARCHITECTURES[config.model_type]:
        raise LampeaeError(f"architecture must be {config.model_type!r} for this model: the checkpoint decides it")
    if config.takes_schema:
        choose_joint_settings(settings, corpora, config)
    else:
        choose_trigger_types(settings, type(config), gold, schema)
    _refuse_foreign(settings, type(config))
    old_types = getattr(config, "trigger_types", None) or []
    model.set_schema(schema, tokenizer)
    config.forget_fits()
    config.started_from = None if os.path.isdir(os.path.expanduser(name)) else name
    scripts = sorted({*(config.scripts or ()), *_scripts(gold)})
    limits = _limits(gold, tokenizer, config, settings)
    if config.takes_schema:
        settings.setdefault("fit_threshold", True)
        # It can still be given other schemas, whose arguments may be further away or longer.
        limits = {name: max(value, getattr(config, name)) for name, value in limits.items()}
    config.update({**limits, "scripts": scripts, "format_version": FORMAT_VERSION, **settings})
    # Layers take some settings, such as dropout, when they are built.
    rebuilt = type(model)(config, model.backbone)
    rebuilt.load_state_dict(_carried_over(model.state_dict(), old_types, rebuilt))
    return rebuilt.requires_grad_(), type(processor)(tokenizer, config)


def _limits(
    gold: list[Record], tokenizer: PreTrainedTokenizerBase, config: ExtractorConfig, settings: dict[str, Any]
) -> dict[str, int]:
    if settings.keys() >= {"window", "max_span"}:
        return {}
    return GoldSurvey(gold, tokenizer, config.reads_as_written).limits(config.widest_window)


def _carried_over(weights: dict[str, Any], old_types: list[str], model: ExtractorModel) -> dict[str, Any]:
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


def _refuse_foreign(settings: dict[str, Any], config_class: type[ExtractorConfig]) -> None:
    known = {field.name.removesuffix("_name") for field in fields(config_class)}
    foreign = settings.keys() - known
    if foreign:
        raise LampeaeError(f"{min(foreign)} is not a setting of {config_class.title}")


def _scripts(gold: list[Record]) -> list[str]:
    return scripts_of(record["text"] for record in gold if record["events"])
