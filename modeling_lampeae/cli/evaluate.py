"""Score predictions, or a model, against gold."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..data.errors import LampeaeError, at
from ..data.output_files import output_bytes
from ..data.records import Record, labels_only_factuality, problems, without_events
from ..evaluation.analysis.plots import draw, plot_format
from ..evaluation.analysis.report import RESAMPLES, Report, analysis, check_has_arguments, check_resampling, comparison
from ..evaluation.analysis.thresholds import above
from ..evaluation.scoring.alignment import align, index_gold, whole_events
from ..evaluation.scoring.protocols import PROTOCOLS
from ..evaluation.scoring.record_counts import Evaluation
from ..formats import read_gold, read_predictions
from .common import add_model_options, load_extractor, progress_bar
from .inputs import add_input_options, source
from .score_tables import analysis_tables, comparison_table, score_table

if TYPE_CHECKING:
    from ..inference.pipeline import ArgumentExtractionPipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="GOLD", help="labelled records, in any supported format")
    system = parser.add_mutually_exclusive_group(required=True)
    system.add_argument("--predictions", metavar="FILE", help="predicted records with the gold's ids")
    system.add_argument("--model", help="a folder, a Hub id, or 'bundled'")
    parser.add_argument(
        "--find-triggers", action="store_true", help="hide the gold triggers from --model, and score the whole job"
    )
    parser.add_argument("--protocol", choices=PROTOCOLS, type=str.lower, default="strict", help="default: strict")
    parser.add_argument("--no-heads", action="store_true", help="leave out Head-C, and the start-up of its parser")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    group = parser.add_argument_group("analysis")
    group.add_argument(
        "--analyze", action="store_true", help="add breakdowns, errors, intervals, a threshold sweep and calibration"
    )
    group.add_argument("--compare", metavar="FILE", help="another system's predictions, for a paired test")
    group.add_argument("--plot", metavar="FILE", help="draw the analysis to a .png, .svg or .pdf; implies --analyze")
    group.add_argument("--resamples", type=int, default=RESAMPLES, metavar="N", help="default: %(default)s")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="of the resampling; default: 0")
    add_input_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    args.find_triggers |= args.triggers is not None
    if args.types is not None and (args.model is None or not args.find_triggers):
        args.parser.error("--types goes with --model and --find-triggers; --analyze gives each type's scores")
    check_resampling(args.resamples, args.seed)
    if args.plot is None:
        _evaluate(args)
        return 0
    args.analyze, format = True, plot_format(args.plot)
    # Opened first, so that a file that cannot be written costs no run of the model.
    with output_bytes(args.plot, args.file, args.predictions, args.compare) as file:
        report = _evaluate(args)
        file.write(draw(report["analysis"], report.get("comparison"), format))
    return 0


def _evaluate(args: argparse.Namespace) -> Report:
    """Print all that was asked for, and return it."""
    golds = index_gold(read_gold(source(args), scoring=True))
    gold = list(golds.values())
    if args.analyze:
        check_has_arguments(gold)
    other = None if args.compare is None else _read(args.compare, golds, "other system's")
    whole_job, threshold, generative = args.find_triggers, args.threshold, False
    if args.predictions is not None:
        candidates = _read(args.predictions, golds)
    else:
        extractor = load_extractor(args)
        config, schema = extractor.model.config, extractor.processor.schema
        generative, threshold = config.model_type == "xgear", config.threshold
        if whole_job:
            if not extractor.finds_triggers:
                raise LampeaeError(f"{args.model} has no trigger head; name a model that has one with --triggers")
            if args.types is not None:
                print("Gold events of types that are not in --types count as missed", file=sys.stderr)
            gold = schema.respell(gold)
            other = other and schema.respell({"events": whole_events(record)} for record in other)
        if args.analyze:
            # One pass serves the whole sweep; `above` then applies the model's own threshold as extraction does.
            config.threshold = 0.0
            if config.uses_prior:
                config.output_gate = True
        candidates = align(_extract(extractor, gold, whole_job), golds)

    with _without_torch():
        own = Evaluation(above(candidates, threshold), gold, args.protocol, not args.no_heads, whole_job or None)
        report, complete = own.scores(), args.predictions is None
        tables = [score_table(report, args.protocol, generative)]
        if args.analyze:
            report["analysis"] = analysis(own, candidates, complete=complete, resamples=args.resamples, seed=args.seed)
            tables += analysis_tables(report["analysis"], complete)
        if other is not None:
            metrics = "head_c" in own.counts, "trig_c" in own.counts
            theirs = Evaluation(above(other, args.threshold), gold, args.protocol, *metrics)
            report["comparison"] = comparison(own, theirs, args.resamples, args.seed)
            tables.append(comparison_table(report["comparison"], args.compare))
    print(json.dumps(report) if args.json else "\n\n".join(tables))
    return report


def _read(path: str, golds: dict[str, Record], side: str = "predicted") -> list[Record]:
    predicted = read_predictions(path)
    with at(path):
        return align(predicted, golds, side)


@contextmanager
def _without_torch() -> Iterator[None]:
    """Hide torch from spaCy, which spends seconds importing it for features that its parser does not use.

    spaCy never looks again, so only a command may do this: in a library it would break its user's other pipelines.
    """
    hidden = "torch" not in sys.modules
    if hidden:
        sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        if hidden:
            del sys.modules["torch"]


def _extract(extractor: ArgumentExtractionPipeline, gold: list[Record], whole_job: bool) -> list[Record]:
    from ..training.limits import GoldSurvey

    processor, config = extractor.processor, extractor.model.config
    if not labels_only_factuality(gold):
        survey = GoldSurvey(gold, processor.tokenizer, config.reads_as_written)
        summary = survey.summary(processor.schema, config.window, config.max_span, config.has_slots)
        print(f"{summary}. They count as missed", file=sys.stderr)
    with progress_bar(None if whole_job else sum(len(record["events"]) for record in gold)) as bar:
        inputs = list(map(without_events, gold)) if whole_job else gold
        predicted = extractor(inputs, errors="mark", progress=bar.update)
    causes = Counter(problem.partition(": ")[2] or problem for record in predicted for problem in problems(record))
    for cause, count in causes.most_common():
        print(f"Not extracted ({count}): {cause}", file=sys.stderr)
    return predicted
