"""What a model scores on dev, and the settings that are fitted there."""

import logging
from typing import Any

from ..core.calibration import probability, to_log_odds
from ..core.detection import Detector
from ..core.extraction import extract
from ..core.records import NOT_IN_PASSAGE, Record, without_events
from ..scoring import Scores, score
from ..scoring.judging import judged
from .calibrating import fit_scores

logger = logging.getLogger(__name__)

# The most dev Arg-C that the distilled prior may lose and still be the default.
DISTILLED_TOLERANCE = 0.005
# Records round their scores. Under this calibration, they still tell log-odds of up to 40 apart.
_FLAT = [0.2, 0.0]


def dev_scores(model: Any, processor: Any, predicted: list[Record], gold: list[Record], args: Any) -> Scores:
    """Score the arguments that were `predicted` for the gold triggers, and the triggers that the model finds."""
    scores = score(predicted, gold, args.protocol, heads=False, triggers=False)
    if processor.config.finds_triggers:
        # Their arguments are not sought: each epoch would need the LLM again.
        found = Detector(model, processor)(map(without_events, gold), args.eval_batch_size)
        whole = score(found, processor.schema.respell(gold), args.protocol, heads=False, triggers=True)
        scores |= {name: whole[name] for name in ("trig_i", "trig_c")}
    return scores


def fit_on_dev(model: Any, processor: Any, gold: list[Record], args: Any) -> Scores:
    """Set the calibration, threshold and default prior in the config that `model` and `processor` share."""
    config = processor.config
    settings, predicted, f1 = _fit(model, processor, gold, args)
    if config.uses_prior and config.distilled:
        other = _fit(model, processor, gold, args, prior="distilled")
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
    model: Any, processor: Any, gold: list[Record], args: Any, **settings: Any
) -> tuple[dict[str, Any], list[Record], float]:
    """Extract once with `settings`. Return those and the fitted ones, the predictions under them, and their Arg-C."""
    config = processor.config
    trial = {**settings, "threshold": 0.0, "calibration": _FLAT}
    before = {name: getattr(config, name) for name in trial}
    config.update(trial)
    try:
        predicted = list(extract(model, processor, gold, errors="mark"))
    finally:
        config.update(before)
    candidates = [(to_log_odds(flat) / _FLAT[0], right) for flat, right in judged(predicted, gold)]
    wanted = score(predicted, gold, heads=False, triggers=False)["arg_c"]["gold"]
    fitted = fit_scores(candidates, wanted) if args.calibrate else None
    calibration, threshold = fitted or (None, config.threshold)
    threshold = threshold if config.fit_threshold else config.threshold
    for event in (event for record in predicted for event in record.get("events", ())):
        for name in event.keys() & {"arguments", NOT_IN_PASSAGE}:
            scores = (round(probability(to_log_odds(a["score"]) / _FLAT[0], calibration), 4) for a in event[name])
            rescored = [{**argument, "score": value} for argument, value in zip(event[name], scores, strict=True)]
            event[name] = [argument for argument in rescored if argument["score"] > threshold or not threshold]
    f1 = score(predicted, gold, args.protocol, heads=False, triggers=False)["arg_c"]["f1"]
    return {**settings, "calibration": calibration, "threshold": threshold}, predicted, f1
