"""One system's counts on each gold record, from which scores and analyses are made."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ...data.records import NOT_IN_PASSAGE, Record, problems
from .alignment import whole_events
from .counts import Counts
from .heads import HeadFinder, can_parse
from .items import items_of
from .protocols import PROTOCOLS, Matching, check_protocol

Scores = dict[str, dict[str, Any]]
# BCP 47's code for a record that names no language.
_UNDETERMINED = "und"


class Evaluation:
    """Matches checked predictions with the checked gold that they are aligned with. The settings are `score`'s.

    Attributes:
        counts: for each metric, those of each record.
        matchings: Arg-C's, of each record.
    """

    def __init__(
        self, predictions: list[Record], gold: Iterable[Record], protocol: str, heads: bool, triggers: bool | None
    ) -> None:
        check_protocol(protocol)
        self.gold, self.protocol = list(gold), protocol
        rules, pairs = PROTOCOLS[protocol], list(zip(predictions, self.gold, strict=True))
        heads = heads and rules.heads is not None and can_parse(self.gold)
        triggers = any(_were_found(*pair) for pair in pairs) if triggers is None else triggers
        names = ("arg_i", "arg_c", *(("head_c",) if heads else ()), *(("trig_i", "trig_c") if triggers else ()))
        self.counts: dict[str, list[Counts]] = {name: [] for name in names}
        self.matchings: list[Matching] = []
        self._invented: Counter[str] = Counter()
        for prediction, record in pairs:
            events = whole_events(prediction)
            sides = items_of(events), items_of(record["events"])
            matchings = {"arg_i": rules.match(*sides, roles=False), "arg_c": rules.match(*sides)}
            if heads:
                matchings["head_c"] = rules.match_heads(*sides, HeadFinder(record))
            self.matchings.append(matchings["arg_c"])
            generated = any(event.get(NOT_IN_PASSAGE) is not None for event in events)
            for name, matching in matchings.items():
                self.counts[name].append(matching.counts)
                if generated:
                    self._invented[name] += sum(isinstance(item.place, str) for item in matching.predicted)
            for name in ("trig_i", "trig_c") if triggers else ():
                self.counts[name].append(rules.trigger_counts(events, record["events"], types=name == "trig_c"))

    def scores(self) -> Scores:
        """Return what `score` returns."""
        languages = [record.get("language", "").strip().lower() or _UNDETERMINED for record in self.gold]
        scores: Scores = {}
        for name, counts in self.counts.items():
            totals: dict[str, Counts] = defaultdict(Counts)
            for language, own in zip(languages, counts, strict=True):
                totals[language] += own
            scores[name] = sum(totals.values(), Counts()).to_dict()
            if name in self._invented:
                scores[name][NOT_IN_PASSAGE] = self._invented[name]
            if totals.keys() - {_UNDETERMINED}:
                scores[name]["by_language"] = {language: totals[language].to_dict() for language in sorted(totals)}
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
