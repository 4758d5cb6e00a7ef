"""The settings of a new model that follow from its training data."""

import logging
from collections import Counter
from typing import Any

from ..data.corpus import Corpus
from ..data.errors import LampeaeError
from ..data.records import Record, offsets
from ..data.schema import Schema
from ..models.config import ExtractorConfig
from ..models.lampeae.config import MULTILINGUAL_BACKBONE, LampeaeConfig
from ..text.writing_systems import foreign_script

logger = logging.getLogger(__name__)

# Where this share of records has exactly one event, as in RAMS, they cannot show where there is no trigger.
_ONE_EVENT_EACH = 0.99
# Data marks heads if this share of its arguments are one word, and shares spans if this share have another role too.
_HEADS, _SHARED = 0.75, 0.02
# Common words of English, and of other languages in Latin script.
_ENGLISH = {"the", "and", "of", "to", "with", "for", "that", "from", "by", "at", "has", "were", "is", "on", "its"}
_OTHER = {
    *("de", "la", "le", "les", "et", "el", "los", "que", "y", "en", "un", "una", "une", "um", "uma", "da", "di", "il"),
    *(
        "der",
        "das",
        "und",
        "ein",
        "eine",
        "mit",
        "het",
        "een",
        "och",
        "og",
        "na",
        "się",
        "ve",
        "bir",
        "và",
        "của",
        "yang",
    ),
}


def choose_start(settings: dict[str, Any], gold: list[Record]) -> None:
    """Start from the bundled model, or for another language than English from a multilingual backbone."""
    text = " ".join(record["text"] for record in gold)
    words = Counter(text.lower().split())
    if foreign_script(text, ["Latin"]) or sum(map(words.__getitem__, _OTHER)) > sum(map(words.__getitem__, _ENGLISH)):
        logger.warning("The text does not look English, so the backbone is %s", MULTILINGUAL_BACKBONE)
        settings.update(backbone=MULTILINGUAL_BACKBONE, anchors="static")
    else:
        logger.warning("Starting from the bundled model, which reads English. --backbone starts a new model instead")
        settings["model"] = "bundled"


def choose_joint_settings(settings: dict[str, Any], corpora: list[Corpus], start: LampeaeConfig | None = None) -> None:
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


def choose_trigger_types(
    settings: dict[str, Any], config_class: type[ExtractorConfig], gold: list[Record], schema: Schema
) -> None:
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
