"""Opening a file or standard input, gzipped or not. All of the readers' bytes are decoded here."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from ..data.errors import LampeaeError, at
from ..data.records import MAX_CHARACTERS

STDIN = "-"
BOM = "\ufeff"
_PIECE = 1 << 20
_GZIP = b"\x1f\x8b"
ENCODING_ADVICE = "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
# Records and tables are often saved as .txt, and would be read as one long text.
_DISGUISED = {
    "json": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    "csv": re.compile(r'(?i)\s*(?=.*[,;\t])([\w "]*[,;\t])*"?text"?([,;\t][\w"]*)*\r?\n'),
}

# A line's number, from 1, and its text with its line end.
Line = tuple[int, str]


def shown(path: str) -> str:
    """Name a file in a message."""
    return "<stdin>" if path == STDIN else path


@contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    """Open a file or standard input, and unpack it if it is gzipped."""
    with open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise LampeaeError(f"{shown(path)}: the gzip file is damaged or cut short ({error})") from None


@contextmanager
def open_seekable(path: str) -> Iterator[Any]:
    """Like `open_bytes`, for a format that is read from its end. A pipe or a gzipped file is copied first."""
    with open_bytes(path) as file, ExitStack() as stack:
        if isinstance(file, gzip.GzipFile) or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        yield file


class TextStream:
    """A file's characters, with their line ends unchanged."""

    def __init__(self, file: io.TextIOWrapper, name: str) -> None:
        self.file, self.name, self.encoding = file, name, file.encoding.upper()

    def pieces(self) -> Iterator[Line]:
        """Yield the lines from the first that is not blank. A long line comes in several pieces."""
        number, started = 1, False
        for piece in iter(partial(self.file.readline, _PIECE), ""):
            if not started:
                piece = piece.removeprefix(BOM)
                started = bool(piece.strip())
                if "\0" in piece:
                    raise LampeaeError(f"{self.name}:{number}: the file is not {self.encoding} text; {ENCODING_ADVICE}")
            if started:
                yield number, piece
            number += piece.endswith(("\n", "\r"))
        if not started:
            raise LampeaeError(f"{self.name}: the file is empty")

    def lines(self, pieces: Iterator[Line], limit: int) -> Iterator[Line]:
        """Put `pieces` together as whole lines, and refuse one that is longer than `limit`."""
        for number, line in pieces:
            while not line.endswith(("\n", "\r")) and (more := next(pieces, None)):
                if len(line := line + more[1]) > limit:
                    raise LampeaeError(f"{self.name}:{number}: {too_long('the line', limit)}")
            yield number, line

    def read(self, limit: int = MAX_CHARACTERS) -> str:
        """Return the whole file, with its byte-order mark if it has one."""
        text = self.file.read(limit + 2)
        with at(self.name):
            if len(text.removeprefix(BOM)) > limit:
                raise LampeaeError(too_long("the text", limit))
            return self.check(text)

    def plain_text(self, certain: bool) -> str:
        """Return the whole file as one text. Unless the user is `certain` of that, refuse what starts like records."""
        text = self.read().removeprefix(BOM)
        with at(self.name):
            if not text.strip():
                raise LampeaeError("the file is empty")
            if "\0" in text.partition("\n")[0][:1000]:
                raise LampeaeError(f"the file is not {self.encoding} text; {ENCODING_ADVICE}")
            for kind, start in _DISGUISED.items():
                if not certain and start.match(text[:1000]):
                    raise LampeaeError(f"it starts like {kind.upper()}; pass --format {kind}, or else --format text")
        return text

    def check(self, text: str) -> str:
        """Refuse a part of the file that held bytes which could not be decoded."""
        try:
            text.encode()
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start)
            column = error.start - text.rfind("\n", 0, error.start)
            where = f"column {column}" + (f" of its line {line + 1}" if line else "")
            raise LampeaeError(f"{where} is not {self.encoding}; {ENCODING_ADVICE}") from None
        return text


@contextmanager
def open_text(path: str, encoding: str) -> Iterator[TextStream]:
    """Open a file or standard input as text."""
    with open_bytes(path) as file:
        try:
            # Bad bytes are let through here so that they cost one record, not the rest of the file.
            yield TextStream(io.TextIOWrapper(file, encoding, "surrogateescape", newline=""), shown(path))
        except UnicodeError as error:
            raise LampeaeError(f"{shown(path)}: the file is not {encoding.upper()} text ({error})") from None


def read_text(path: str | os.PathLike[str], encoding: str = "utf-8", limit: int = MAX_CHARACTERS) -> str:
    """Return the whole of a file, with its byte-order mark if it has one."""
    with open_text(os.fspath(path), encoding) as stream:
        return stream.read(limit)


def too_long(what: str, limit: int) -> str:
    """Return the message for something that is over its limit."""
    of_text = "" if limit == MAX_CHARACTERS else f", and that of a record's text is {MAX_CHARACTERS:,}"
    return f"{what} is too long: its limit is {limit:,} characters{of_text}; split it up"
