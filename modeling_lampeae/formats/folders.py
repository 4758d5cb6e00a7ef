"""What a folder holds, and saying which of its files are not read."""

import logging
import os
import re
from collections.abc import Collection, Iterator

from .annotation.brat import KEPT
from .file_names import format_of

logger = logging.getLogger(__name__)

_SPLIT = re.compile(r"(?<![a-z])(train|training|validation|valid|val|dev|test|testing|eval|evaluation)(?![a-z])")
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


def folder_kind(names: list[str]) -> str:
    """Return "texts", "data" for other files that are all to be read, or "dataset" for files in splits."""
    data = members(names, "data")
    in_splits = any(_SPLIT.search(name.lower()) for name in data)
    # Results may stand beside texts, and notes beside a dataset's files.
    texts = [name for name in members(names, "texts") if not data or not is_about(name)]
    if len(texts) > (len(data) if in_splits else 0):
        return "texts"
    # A dataset's card can name splits, and files of any kind.
    is_dataset = in_splits or "README.md" in names or any(name.endswith(".arrow") for name in names)
    return "dataset" if is_dataset else "data"


def members(names: list[str], kind: str) -> list[str]:
    """Return the files that are read in a folder of a kind: "brat", "texts" or "data"."""
    # macOS leaves a binary "._name.txt" beside each file that it copies.
    names = [name for name in names if not os.path.basename(name).startswith(".")]
    if kind == "brat":
        return [n for n in names if n.lower().endswith((".txt", ".ann", ".conf")) or os.path.basename(n) == KEPT]
    return [name for name in names if format_of(name) and (format_of(name) == "text") == (kind == "texts")]


def is_about(name: str) -> bool:
    """Whether a dataset's file describes it, and holds none of its records."""
    return bool(_ABOUT.fullmatch(os.path.basename(name)))


def report_unread(folder: str, names: Collection[str], reason: str) -> None:
    """Warn of the files that are left out."""
    if names:
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        logger.warning("%s: not read, %s: %s%s", folder, reason, ", ".join(sorted(names)[:_SHOWN]), more)
