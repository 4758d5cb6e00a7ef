"""The `datasets` builder that every corpus script shares, and the command line around it."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from corpus import CARD_MARK, Corpus, dataset_card
from sources import download, find_files

from modeling_lampeae import FEATURES, LampeaeError
from modeling_lampeae.data.errors import writing
from modeling_lampeae.data.output_files import staged
from modeling_lampeae.formats import Source, read_gold
from modeling_lampeae.formats.arrow_rows import to_row


class RecordsBuilder(datasets.GeneratorBasedBuilder):
    """Builds a split of records from each file, in any format that lampeae reads."""

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"path": str(files[0])})
            for split, files in self.config.data_files.items()
        ]

    def _generate_examples(self, path: str) -> Iterator[tuple[int, dict[str, Any]]]:
        return enumerate(map(to_row, read_gold(Source(path))))


def build(corpus: Corpus, output: Path, data_dir: Path | None = None, url: str | None = None) -> None:
    """Write `corpus` to `output` as Parquet with a card, from `data_dir` or else from its release."""
    card = output / "README.md"
    ours = card.is_file() and CARD_MARK in card.read_text(encoding="utf-8", errors="replace")
    if not ours and (card.exists() or any(output.glob("*.parquet"))):
        raise LampeaeError(f"{output} holds files that this script did not write; choose another output folder")
    # A new cache for every run: one that is reused can serve rows that the files or the readers no longer give.
    with tempfile.TemporaryDirectory() as scratch, writing(scratch):
        files = find_files(corpus, data_dir or download(corpus, url or corpus.url, Path(scratch, "download")))
        builder = RecordsBuilder(cache_dir=scratch, data_files={split: str(file) for split, file in files.items()})
        try:
            builder.download_and_prepare()
        except datasets.exceptions.DatasetGenerationError as error:
            raise (error.__cause__ or error) from None
        counts = {}
        with staged(output) as folder:
            for split, rows in builder.as_dataset(in_memory=True).items():
                rows.to_parquet(folder / f"{split}.parquet")
                events = [event for listed in rows["events"] for event in listed]
                arguments = sum(len(event["arguments"]) for event in events)
                counts[split] = {"records": len(rows), "events": len(events), "arguments": arguments}
            (folder / "README.md").write_text(dataset_card(corpus, counts), encoding="utf-8")
    for split in corpus.files.keys() - counts.keys():
        (output / f"{split}.parquet").unlink(missing_ok=True)
    for difference in corpus.differences(counts):
        print(f"Warning: {difference}", file=sys.stderr)
    print(f"{corpus.name} is in {output}", file=sys.stderr)


def main(corpus: Corpus, argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=f"Write {corpus.name} as a dataset of lampeae records.")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the dataset's folder")
    source = parser.add_mutually_exclusive_group(required=corpus.url is None)
    source.add_argument("--data-dir", type=Path, metavar="DIR", help="your own copy of the corpus")
    if corpus.url is not None:
        source.add_argument("--url", help=f"a mirror of {corpus.url}")
    args = parser.parse_args(argv)
    try:
        build(corpus, args.output, args.data_dir, getattr(args, "url", None))
    except (LampeaeError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if getattr(error, "filename", None) else error
        print(f"{corpus.name}: {message}", file=sys.stderr)
        return 1
    return 0
