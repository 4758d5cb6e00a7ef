"""WikiEvents as a dataset of records: `python dataset_scripts/wikievents.py --output DIR [--data-dir DIR]`."""

from builder import main
from corpus import Corpus

CORPUS = Corpus(
    name="WikiEvents",
    description="Whole news articles, with events of the KAIROS ontology. Arguments are short, often one head word.",
    url="https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data",
    files={"train": ("train.jsonl",), "validation": ("dev.jsonl",), "test": ("test.jsonl",)},
    published={
        "train": {"events": 3241, "arguments": 4542},
        "validation": {"events": 345, "arguments": 428},
        "test": {"events": 365, "arguments": 566},
    },
    license_id="other",
    license="The MIT licence of the repository raspberryice/gen-arg covers only the authors' software. The text "
    "belongs to its publishers, and is for research use.",
    citation="Sha Li, Heng Ji and Jiawei Han. 2021. "
    "Document-Level Event Argument Extraction by Conditional Generation. NAACL.",
)

if __name__ == "__main__":
    raise SystemExit(main(CORPUS))
