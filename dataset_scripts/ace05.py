"""ACE05 as a dataset of records: `python dataset_scripts/ace05.py --output DIR --data-dir DIR`."""

from builder import main
from corpus import Corpus

CORPUS = Corpus(
    name="ACE05",
    description="The English events of ACE 2005, as preprocessed for DyGIE++, EEQA, PAIE or OneIE.",
    url=None,
    # EEQA writes its sentences, on which published scores are measured, beside the documents that they come from.
    files={
        split: (f"{stem}_convert.json", f"{stem}.json", f"{stem}.oneie.json", f"{stem}.jsonl")
        for split, stem in (("train", "train"), ("validation", "dev"), ("test", "test"))
    },
    # With DyGIE++'s preprocessing. OneIE's gives other counts.
    published={"train": {"arguments": 4859}, "validation": {"arguments": 605}, "test": {"arguments": 576}},
    license_id="other",
    license="Licensed from the Linguistic Data Consortium as LDC2006T06. Do not publish this folder.",
    citation="Christopher Walker, Stephanie Strassel, Julie Medero and Kazuaki Maeda. 2006. "
    "ACE 2005 Multilingual Training Corpus. Linguistic Data Consortium.",
)

if __name__ == "__main__":
    raise SystemExit(main(CORPUS))
