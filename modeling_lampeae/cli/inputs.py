"""The options that say how to read a command's input."""

import argparse
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ..data.errors import LampeaeError
from ..formats import Entry, Source
from ..formats.file_names import FILE_FORMATS

INPUT_HELP = "a file in any supported format, a folder, or - for standard input"


def add_file_options(parser: argparse.ArgumentParser) -> None:
    """Add all that `source_for` reads. A command with splits of its own adds only these."""
    parser.add_argument(
        "--format", choices=FILE_FORMATS, type=str.lower, help="of the input; by default its extension's, or else json"
    )
    parser.add_argument("--text-column", metavar="NAME", help="the column or field of the text; by default text")
    parser.add_argument("--id-column", metavar="NAME", help="the column or field of the id; by default id")
    parser.add_argument(
        "--encoding", metavar="NAME", default="utf-8", help="of the input, such as cp1252; by default UTF-8"
    )
    parser.add_argument(
        "--original-text", action="store_true", help="read a corpus's text as it was written, not its joined tokens"
    )


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", help="of a dataset's folder or Hub id; by default test, or the only one")
    add_file_options(parser)


def source_for(args: argparse.Namespace, path: str, split: str | None = None, **settings: Any) -> Source:
    """Return `path` as an input that is read as the options say. `settings` are further fields of `Source`."""
    names = ("original_text", "format", "text_column", "id_column", "encoding")
    return Source(path, split, **{name: getattr(args, name) for name in names} | settings)


def source(args: argparse.Namespace) -> Source:
    """Return the input that the options name."""
    return source_for(args, args.file or "-", args.split)


class Inputs:
    """The inputs of extraction, which are read as one, in the order given.

    Attributes:
        files: the local files that reading may open.
        live: whether one of them is a pipe or the like, which may pause and can be read only once.
    """

    def __init__(self, args: argparse.Namespace, paths: Sequence[str]) -> None:
        if paths.count("-") > 1:
            raise LampeaeError("standard input can be read only once")
        self.sources = [source_for(args, path, args.split, gold=False) for path in paths]
        self.files = [file for source in self.sources for file in source.files()]
        # This refuses a missing file now, and not after hours of work on those before it.
        local = (path for path, source in zip(paths, self.sources, strict=True) if not source.is_dataset)
        modes = {os.stat(sys.stdin.fileno() if path == "-" else path).st_mode for path in local}
        self.live = not all(stat.S_ISREG(mode) or stat.S_ISDIR(mode) for mode in modes)

    def scan(self) -> Iterator[Entry]:
        return chain.from_iterable(source.scan() for source in self.sources)
