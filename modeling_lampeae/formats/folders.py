"""Which files of a folder are read, and the message that names the others."""

import logging
import os
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from pathlib import Path

from .annotation.brat import KEPT, SUFFIXES
from .file_names import format_of

logger = logging.getLogger(__name__)

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
# train.jsonl, train/a.jsonl, or a shard such as data/train-00000-of-00002.parquet.
_NAMED = re.compile(r"(?:data/)?([a-z]+)(?:[./]|-\d{5}-of-\d{5})")
_ABOUT = re.compile(r"(readme|licen[cs]e|copying|notice)\b.*|\..*|dataset_(infos?|dict)\.json", re.IGNORECASE)
_SHOWN = 10


def listing(folder: str) -> list[str]:
    """Return the relative name of everything at any depth, in order. Hidden and linked folders are not entered."""

    def walk(prefix: str) -> Iterator[str]:
        with os.scandir(os.path.join(folder, prefix)) as entries:
            for entry in list(entries):
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    yield from walk(f"{prefix}{entry.name}/")
                else:
                    yield prefix + entry.name

    return sorted(walk(""))


def folder_kind(folder: str, names: list[str]) -> str:
    """Return "dataset" for files in splits, "texts" for .txt files, or "data" for other files that are all read."""
    data, splits = members(names, "data"), named_splits(names)
    texts = [name for name in members(names, "texts") if not data or not is_about(name)]
    all_in_splits = bool(splits) and sum(map(len, splits.values())) == sum(not is_about(name) for name in data)
    has_arrow = any(name.endswith(".arrow") for name in names)
    # A card can name files of any kind. With two splits, any further file is reported and left out.
    if (has_card(folder) and (data or not texts)) or has_arrow or all_in_splits or len(splits) > 1:
        return "dataset"
    return "texts" if texts else "data"


def has_card(folder: str) -> bool:
    """Whether a folder has a dataset card: a README.md that starts with YAML metadata."""
    card = Path(folder, "README.md")
    return card.is_file() and card.read_bytes().removeprefix(BOM_UTF8).lstrip().startswith(b"---")


def named_splits(names: list[str]) -> dict[str, list[str]]:
    """Return the files of each split, counting only those that are named exactly as one."""
    splits: dict[str, list[str]] = {split: [] for split in _SPLITS.values()}
    for name in members(names, "data"):
        if (match := _NAMED.match(name.lower())) and match[1] in _SPLITS and not is_about(name):
            splits[_SPLITS[match[1]]].append(name)
    return {split: files for split, files in splits.items() if files}


def members(names: list[str], kind: str) -> list[str]:
    """Return the files that are read in a folder of a kind: "brat", "texts" or "data"."""
    # macOS leaves a binary "._name.txt" beside each file that it copies, and Excel a "~$name.xlsx" beside an open one.
    names = [name for name in names if not os.path.basename(name).startswith((".", "~$"))]
    if kind == "brat":
        return [n for n in names if n.lower().endswith((*SUFFIXES, ".conf")) or os.path.basename(n) == KEPT]
    return [name for name in names if format_of(name) and (format_of(name) == "text") == (kind == "texts")]


def is_about(name: str) -> bool:
    """Whether a dataset's file describes it, and holds none of its records."""
    return bool(_ABOUT.fullmatch(os.path.basename(name)))


def report_unread(folder: str, names: Collection[str], reason: str) -> None:
    """Warn of the files that are left out."""
    if names:
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        logger.warning("%s: not read, %s: %s%s", folder, reason, ", ".join(sorted(names)[:_SHOWN]), more)
