"""brat: a folder in which each `.txt` has its annotations in a `.ann`. Offsets count code points, end exclusive."""

import json
import logging
import math
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from string import digits
from typing import Any

from ...data.errors import LampeaeError
from ...data.output_files import staged
from ...data.records import Record
from ..jsonl import MAX_VALUE
from ..streams import BOM, read_text
from .brat_reading import Document, lines
from .brat_writing import SHOWN, Collection, Names
from .standoff import NO_EVENT, restore, unshown

logger = logging.getLogger(__name__)

CONF = "annotation.conf"
# Written beside the documents, for what brat has no place for: ids, order, scores, other fields, names as spelt.
KEPT = "lampeae-fields.json"
_ROLE = re.compile(r"[\s,]([^\s,:?*+{]+)[^\s,:]*:")
# PropBank's roles, such as Arg0, in which the digit is part of the name and does not count repeats.
_NUMBERED_ROLE = re.compile(r"(?i)a(rg)?\d")
# BioNLP's shared tasks keep entities in .a1 and events in .a2.
ANNOTATIONS = (".ann", ".a1", ".a2")
SUFFIXES = (".txt", *ANNOTATIONS)

Files = dict[str, Path]


def matches(path: str | os.PathLike[str]) -> bool:
    if os.path.isdir(path):
        return any(file.suffix.lower() in ANNOTATIONS for file in _walk(Path(path)))
    return Path(path).suffix.lower() in ANNOTATIONS


def scan(path: str | os.PathLike[str], encoding: str = "utf-8") -> Iterator[tuple[str, Any]]:
    """Yield the place and record of each document, after the place and error of each of its broken lines."""
    # brat counts a byte-order mark, so the decoder must leave it in.
    encoding = re.sub(r"(?i)[-_]sig$", "", encoding)
    documents = _documents(Path(path))
    settings = cache(lambda folder: _Settings(folder, encoding))
    left_out: Counter[str] = Counter()
    unlabelled = []

    def order(name: str) -> tuple[float, str]:
        file = _main(documents[name])
        return settings(file.parent).positions.get(file.stem, math.inf), name

    for name in sorted(documents, key=order):
        files, file = documents[name], _main(documents[name])
        try:
            if ".txt" not in files:
                raise LampeaeError(f"its text, {file.stem}.txt, is missing")
            parts = [files[suffix] for suffix in ANNOTATIONS if suffix in files]
            if ".ann" in files and len(parts) > 1:
                raise LampeaeError(f"{parts[1].name} annotates the same text; keep either the .ann or the .a1 and .a2")
            annotations = {str(part): read_text(part, encoding, MAX_VALUE) for part in parts}
            rules = settings(file.parent)
            document = Document(read_text(files[".txt"], encoding), annotations, rules.event_types, rules.name)
        except LampeaeError as error:
            yield str(file), LampeaeError(str(error).removeprefix(f"{file}: "))
            continue
        yield from ((f"{part}:{number}", error) for (part, number), error in document.faults)
        left_out += document.left_out
        if "events" not in document.record and not document.faults:
            unlabelled.append(name)
        yield str(file), rules.complete({"id": name, **document.record}, file.stem)
    if left_out:
        counts = ", ".join(f"{kind} ({count})" for kind, count in left_out.items())
        logger.warning("%s: these are no part of an event, and are left out: %s", path, counts)
    if unlabelled:
        logger.warning(
            "%s: %d of %d texts, such as %s, have no annotation, so they are unlabelled. To say that a text has no "
            "event, mark any word of it as %s",
            *(path, len(unlabelled), len(documents), unlabelled[0], NO_EVENT),
        )


def write(records: Iterable[Record], folder: str | os.PathLike[str]) -> None:
    """Write records that are `showable`, and the settings that brat needs for them, into a new or empty folder."""
    if os.path.exists(folder) and (not os.path.isdir(folder) or any(_walk(Path(folder)))):
        raise LampeaeError(f"{folder} is not an empty folder, and annotations are never overwritten; choose another")
    collection, stems, kept = Collection(), Names("text"), {}
    with staged(folder) as scratch:

        def save(name: str, content: str) -> None:
            (scratch / name).write_bytes(content.encode(errors="backslashreplace"))

        for record in records:
            stem = stems.new(record["id"])
            text, annotations = collection.files(record)
            save(f"{stem}.txt", text)
            save(f"{stem}.ann", annotations)
            fields = {name: value for name, value in record.items() if name not in ("text", "events")}
            kept[stem] = {"checksum": _checksum(record), "fields": fields, "spans": unshown(record, SHOWN)}
        save(CONF, collection.annotation_conf())
        save("visual.conf", collection.visual_conf())
        save(KEPT, json.dumps({"names": collection.renamed(), "documents": kept}, ensure_ascii=False, default=str))


class _Settings:
    """What the nearest `CONF` and `KEPT` say about a folder's documents."""

    def __init__(self, folder: Path, encoding: str) -> None:
        conf, self._kept = _nearest(folder, CONF), _nearest(folder, KEPT)
        sections = re.split(r"(?m)^\W*\[(\w+)\]", read_text(conf, encoding)) if conf else [""]
        events = dict(zip(sections[1::2], sections[2::2], strict=True)).get("events", "")
        declared = [line for _, line in lines(events) if line[0] != "#"]
        self.event_types = {line.split()[0] for line in declared}
        self._roles = {role for line in declared for role in _ROLE.findall(line)}
        with self._reading_kept():
            stored = json.loads(self._kept.read_bytes()) if self._kept else {"names": {}, "documents": {}}
            self._names = {kind: dict(names) for kind, names in stored["names"].items()}
            self._documents = dict(stored["documents"])
        self.positions = {stem: position for position, stem in enumerate(self._documents)}

    def name(self, kind: str, name: str) -> str:
        """Return what a name in brat stands for."""
        if kind == "roles" and name not in self._roles:
            # brat numbers the repeats of a role.
            plain = name.rstrip(digits) or name
            name = plain if plain in self._roles or not _NUMBERED_ROLE.fullmatch(name) else name
        return self._names.get(kind, {}).get(name, name)

    def complete(self, record: Record, stem: str) -> Record:
        """Give a record the fields that it was written with, unless its text has changed."""
        with self._reading_kept():
            kept = self._documents.get(stem, {})
            if kept.get("checksum") != _checksum(record):
                return record
            return restore({**kept["fields"], **record, "id": kept["fields"]["id"]}, kept["spans"])

    @contextmanager
    def _reading_kept(self) -> Iterator[None]:
        try:
            yield
        except ValueError, TypeError, KeyError, AttributeError:
            raise LampeaeError(
                f"{self._kept} is broken; delete it to read the folder without its ids and scores"
            ) from None


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the files under `folder`, without hidden ones such as brat's caches and macOS's `._` files."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _documents(path: Path) -> dict[str, Files]:
    """Return each document's files by suffix, under its name: its path in the folder, without a suffix."""
    root = path if path.is_dir() else path.parent
    path.stat()
    documents: dict[str, Files] = {}
    for file in _walk(path) if path.is_dir() else (file for file in root.iterdir() if file.stem == path.stem):
        if file.suffix.lower() in SUFFIXES:
            documents.setdefault(file.relative_to(root).with_suffix("").as_posix(), {})[file.suffix.lower()] = file
    return documents


def _main(files: Files) -> Path:
    """Return the file that messages name for a document."""
    return next(files[suffix] for suffix in (".ann", ".a2", ".a1", ".txt") if suffix in files)


def _nearest(folder: Path, name: str) -> Path | None:
    """Find a file as brat finds its settings: in the folder, or else the closest one above."""
    folder = folder.resolve()
    return next((parent / name for parent in (folder, *folder.parents) if os.path.isfile(parent / name)), None)


def _checksum(record: Record) -> int:
    return zlib.crc32(record["text"].lstrip(BOM).replace("\r", "").encode())
