"""What a model scores on dev, and the settings that are fitted there."""

import logging
from typing import Any

from ...data.records import NOT_IN_PASSAGE, Record, without_events
from ...data.scores import kept_score, to_log_odds
from ...evaluation.scoring import Scores, judged, score
from ...inference.extraction import extract
from ...models.model import ExtractorModel
from ...models.processor import ExtractorProcessor
from ..arguments import LampeaeTrainingArguments
from .platt_scaling import MIN_EXAMPLES, fit_scores

logger = logging.getLogger(__name__)

# The most dev Arg-C that the distilled prior may lose and still be the default.
DISTILLED_TOLERANCE = 0.005
# Records round their scores. Under this calibration, even the surest still differ.
_FLAT = [0.2, 0.0]


def dev_scores(
    model: ExtractorModel,
    processor: ExtractorProcessor,
    predicted: list[Record],
    gold: list[Record],
    args: LampeaeTrainingArguments,
) -> Scores:
    """Score the arguments that were `predicted` for the gold triggers, and the triggers that the model finds."""
    scores = score(predicted, gold, args.protocol, heads=False, triggers=False)
    if processor.config.finds_triggers:
        # Their arguments are not sought: each epoch would need the LLM again.
        found = processor.trigger_finder(model, processor.schema)(map(without_events, gold), args.eval_batch_size)
        whole = score(found, processor.schema.respell(gold), args.protocol, heads=False, triggers=True)
        scores |= {name: whole[name] for name in ("trig_i", "trig_c")}
    return scores


def fit_on_dev(
    model: ExtractorModel, processor: ExtractorProcessor, gold: list[Record], args: LampeaeTrainingArguments
) -> Scores:
    """Set the calibration, threshold and default prior in the config that `model` and `processor` share."""
    config = processor.config
    wanted = score(gold, gold, heads=False, triggers=False)["arg_c"]["gold"]
    settings, predicted, f1 = _fit(model, processor, gold, wanted, args)
    if config.uses_prior and config.distilled:
        other = _fit(model, processor, gold, wanted, args, prior="distilled")
        close = other[2] >= f1 - DISTILLED_TOLERANCE
        logger.warning(
            "Dev Arg-C is %.1f with the LLM and %.1f with the distilled prior, so the default is the %s",
            *(100 * f1, 100 * other[2], "distilled prior" if close else "LLM"),
        )
        if close:
            settings, predicted, _ = other
    config.update(settings)
    if args.calibrate and config.calibration is None:
        logger.warning("Dev has too few right or wrong arguments to fit a calibration or a threshold")
    return dev_scores(model, processor, predicted, gold, args)


def _fit(
    model: ExtractorModel,
    processor: ExtractorProcessor,
    gold: list[Record],
    wanted: int,
    args: LampeaeTrainingArguments,
    **settings: Any,
) -> tuple[dict[str, Any], list[Record], float]:
    """Return `settings` with the fitted ones added, the predictions under them, and their Arg-C.

    Args:
        wanted: the number of gold arguments.
    """
    config, fitted = processor.config, None
    if args.calibrate and wanted >= MIN_EXAMPLES:
        predicted = _extract(model, processor, gold, **settings, threshold=0.0, calibration=_FLAT)
        fitted = fit_scores([(_unflatten(flat), right) for flat, right in judged(predicted, gold)], wanted)
    if fitted is None:
        settings["calibration"] = None
        predicted = _extract(model, processor, gold, **settings)
    else:
        settings.update(calibration=fitted[0], threshold=fitted[1] if config.fit_threshold else config.threshold)
        _rescore(predicted, settings["calibration"], settings["threshold"])
    return settings, predicted, score(predicted, gold, args.protocol, heads=False, triggers=False)["arg_c"]["f1"]


def _extract(model: ExtractorModel, processor: ExtractorProcessor, gold: list[Record], **settings: Any) -> list[Record]:
    config = processor.config
    before = {name: getattr(config, name) for name in settings}
    config.update(settings)
    try:
        return list(extract(model, processor, gold, errors="mark"))
    finally:
        config.update(before)


def _unflatten(flat: float) -> float:
    return to_log_odds(flat) / _FLAT[0]


def _rescore(predicted: list[Record], calibration: list[float], threshold: float) -> None:
    """Turn flat scores into calibrated ones, which spares a second extraction."""
    for event in (event for record in predicted for event in record.get("events", ())):
        for name in event.keys() & {"arguments", NOT_IN_PASSAGE}:
            rescored = ({**a, "score": kept_score(_unflatten(a["score"]), calibration, threshold)} for a in event[name])
            event[name] = [argument for argument in rescored if argument["score"] is not None]
