"""One system's counts on each gold record, from which scores and analyses are made."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import FACTUALITY, NOT_IN_PASSAGE, Event, Record, labels_only_factuality, problems
from .alignment import whole_events
from .factuality import Labels, class_counts, factuality_counts, labels_of
from .heads import HeadFinder, can_parse
from .items import items_of
from .matching import Counts
from .protocols import PROTOCOLS, Matching, check_protocol

Scores = dict[str, dict[str, Any]]
# BCP 47's code for a record that names no language.
_UNDETERMINED = "und"


class Evaluation:
    """Matches checked predictions with the checked gold that they are aligned with. The settings are `score`'s.

    Attributes:
        counts: each metric's counts on each record.
        matchings: each record's matching for Arg-C.
    """

    def __init__(
        self, predictions: list[Record], gold: Iterable[Record], protocol: str, heads: bool, triggers: bool | None
    ) -> None:
        check_protocol(protocol)
        self.gold, self.protocol, self.rules = list(gold), protocol, PROTOCOLS[protocol]
        pairs = list(zip(predictions, self.gold, strict=True))
        events = [(whole_events(prediction), record["events"]) for prediction, record in pairs]
        self.counts: dict[str, list[Counts]] = {}
        self.matchings: list[Matching] = []
        self._not_in_passage: Counter[str] = Counter()
        self._labels: list[Labels] = []
        if not labels_only_factuality(self.gold):
            self._count_arguments(events, heads and self.rules.heads is not None and can_parse(self.gold))
        if any(_were_found(*pair) for pair in pairs) if triggers is None else triggers:
            for name in ("trig_i", "trig_c"):
                self.counts[name] = [self.rules.trigger_counts(*sides, types=name == "trig_c") for sides in events]
        if all(any(event.get("factuality") for sides in events for event in sides[side]) for side in (0, 1)):
            for sides in events:
                labels = labels_of(self.rules.pair_events(*sides))
                self._labels += labels
                for name, counts in factuality_counts(labels).items():
                    self.counts.setdefault(name, []).append(counts)
        if not self.counts:
            raise LampeaeError("nothing can be scored: the gold has no arguments and the predictions no factuality")

    def _count_arguments(self, events: list[tuple[list[Event], list[Event]]], heads: bool) -> None:
        self.counts |= {name: [] for name in ("arg_i", "arg_c", "head_c") if heads or name != "head_c"}
        for (predicted, gold), record in zip(events, self.gold, strict=True):
            sides = items_of(predicted), items_of(gold)
            matchings = {"arg_i": self.rules.match(*sides, roles=False), "arg_c": self.rules.match(*sides)}
            if heads:
                matchings["head_c"] = self.rules.match_heads(*sides, HeadFinder(record))
            self.matchings.append(matchings["arg_c"])
            decoded_freely = any(event.get(NOT_IN_PASSAGE) is not None for event in predicted)
            for name, matching in matchings.items():
                self.counts[name].append(matching.counts)
                if decoded_freely:
                    self._not_in_passage[name] += sum(isinstance(item.place, str) for item in matching.predicted)

    def verdicts(self) -> list[tuple[float, bool]]:
        """Return each predicted argument's score, if any, and whether it is right. The highest duplicate wins."""
        right = {item for matching in self.matchings for item, _ in matching.pairs}
        predicted = (item for matching in self.matchings for item in matching.predicted)
        return [(item.score, item in right) for item in predicted if item.score is not None]

    def scores(self) -> Scores:
        """Return what `score` returns."""
        languages = [record.get("language", "").strip().lower() or _UNDETERMINED for record in self.gold]
        scores: Scores = {}
        for name, counts in self.counts.items():
            totals: dict[str, Counts] = defaultdict(Counts)
            for language, own in zip(languages, counts, strict=True):
                totals[language] += own
            scores[name] = sum(totals.values(), Counts()).to_dict()
            if name in self._not_in_passage:
                scores[name][NOT_IN_PASSAGE] = self._not_in_passage[name]
            if totals.keys() - {_UNDETERMINED}:
                scores[name]["by_language"] = {language: totals[language].to_dict() for language in sorted(totals)}
        if "factuality" in scores:
            scores["factuality"]["by_class"] = {name: class_counts(self._labels, name).to_dict() for name in FACTUALITY}
        return scores


def _were_found(prediction: Record, record: Record) -> bool:
    """Whether a trigger has a score that the gold's lacks, or a whole prediction has other triggers than its gold."""
    sides = whole_events(prediction), record["events"]
    if [any("score" in event["trigger"] for event in side) for side in sides] == [True, False]:
        return True
    if "events" not in prediction or problems(prediction):
        return False
    counts = PROTOCOLS["strict"].trigger_counts(*sides, types=True)
    return counts.gold + counts.predicted > 2 * counts.correct
