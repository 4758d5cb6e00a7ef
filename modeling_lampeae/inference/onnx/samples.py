"""The made-up sentences on which an export is traced, calibrated and checked."""

import copy
from collections.abc import Sequence
from typing import Any

from ...data.errors import LampeaeError
from ...data.records import check_records, from_marked_text
from ...models.lampeae.segments import segments
from ...models.processor import ExtractorProcessor

_WINDOW = 32
CALIBRATION = (
    "A missile <t>killed</t> five civilians.",
    "The council met late on Tuesday, after a week of protests outside the town hall. Police <t>arrested</t> two men, "
    "aged 24 and 31, who are accused of setting fire to a bus. Neither has been named, a spokeswoman said.",
    '"We heard a bang and ran," said Maria Okafor, 52, whose shop faces the square. The bomb <t>exploded</t> shortly '
    "before 9 a.m. near a crowded market, wounding at least 17 people and shattering windows across the street.",
    "Shares rose 4.2% in early trading. Norvik Ltd <t>sold</t> its shipping arm to a Dutch rival for $310 million.",
    "A 67-year-old woman with a history of asthma <t>developed</t> a severe rash three days after she began taking the "
    "drug (200 mg twice daily). It cleared when treatment was stopped.",
    "Thousands of families have <t>fled</t> across the border since March, according to the United Nations.",
    "The trial lasted six weeks, and the jury heard from more than forty witnesses. On Friday a federal judge in Ohio "
    "<t>sentenced</t> the former banker to twelve years in prison for fraud. His lawyers say that he will appeal, and "
    "that the evidence against him was never properly tested.",
    "Why did the minister <t>resign</t>? She didn't say, but her party had just lost the election.",
    "Rebels <t>attacked</t> an army convoy with rockets and rifles on the road north of the capital, officials said. "
    "No group has claimed responsibility.",
    "Les deux présidents se sont <t>rencontrés</t> à Genève. 昨天，两国总统在日内瓦会面。",  # noqa: RUF001
    "Investigators spent the night searching the flat, where they found maps, cash and a laptop. The suspect's brother "
    "<t>told</t> reporters that the family had not heard from him since 2019.",
    "He was born in a fishing village and left school at fourteen to work on the boats. The poet <t>died</t> at his "
    "home in Lisbon on Sunday, his publisher announced.",
)
CHECKS = (
    "Gunmen <t>shot</t> a guard.",
    "Firefighters worked through the night as strong winds drove the flames towards the coast. The blaze "
    "<t>destroyed</t> thirty houses and a school in the hills above the city, and the mayor has asked the army for "
    "help. More hot weather is forecast for the weekend.",
    "Prosecutors in Madrid <t>charged</t> the driver with murder on Monday.",
    "The charity <t>sent</t> food, tents and medicine to the island by boat, but said that much more was needed.",
)


def sample_rows(processor: ExtractorProcessor, sentences: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """Return, for each method that is exported, its inputs for the marked `sentences`, as batches of one row."""
    processor = copy.copy(processor)
    config = processor.config = copy.copy(processor.config)
    # The window is fixed, since one graph serves all windows. Without `scripts`, the samples cause no warning.
    config.window, config.scripts = min(_WINDOW, config.widest_window), None
    types = processor.schema.types
    if not types:
        raise LampeaeError("a model without event types cannot be exported")
    # Types from all through the schema, so that the prompts vary.
    named = ((text, types[index * len(types) // len(sentences)].name) for index, text in enumerate(sentences))
    records = check_records([from_marked_text(*pair) for pair in named])
    rows = {"forward": [dict(processor.collate([row])) for row in processor.encode(records, labels=False)]}
    if config.finds_triggers:
        parts = (part for record in records for part in segments(processor.passage(record), *processor.edge_tokens))
        rows["trigger_outputs"] = [processor.pad([part.features()], part.features()) for part in parts]
    return rows
