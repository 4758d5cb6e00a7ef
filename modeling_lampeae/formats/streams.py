"""Opening a file or standard input, gzipped or not, and reading it in pieces of a bounded size."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import MAX_CHARACTERS

STDIN = "-"
BOM = "\ufeff"
_GZIP = b"\x1f\x8b"


def shown(path: str) -> str:
    """Name a file in a message."""
    return "<stdin>" if path == STDIN else path


@contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    """Open a file or standard input, and unpack it if it is gzipped."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(
            open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN)
        )
        try:
            yield stack.enter_context(gzip.open(file)) if file.peek(2).startswith(_GZIP) else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise LampeaeError(f"{shown(path)}: the gzip file is damaged or cut short ({error})") from None


class TextStream:
    """A file's characters as they stand, line ends included, without a byte-order mark."""

    def __init__(self, file: io.TextIOWrapper, name: str) -> None:
        self.name = name
        self.encoding = file.encoding.upper()
        self._file = file
        self._ahead = file.readline(1024).removeprefix(BOM)
        if "\0" in self._ahead:
            raise LampeaeError(f"{name}:1: the file is not {self.encoding} text; {self._advice}")

    @property
    def _advice(self) -> str:
        return "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"

    def read(self, size: int) -> str:
        """Return about `size` characters, or fewer at the end."""
        ahead, self._ahead = self._ahead, ""
        return ahead + self._file.read(size)

    def skip_blank_lines(self) -> tuple[int, str]:
        """Return the number and the start of the next line that is not blank. That line is still to be read."""
        number = 1
        while self._ahead.isspace():
            number += self._ahead.endswith(("\n", "\r"))
            self._ahead = self._file.readline(1024)
        if not self._ahead:
            raise LampeaeError(f"{self.name}: the file is empty")
        return number, self._ahead

    def lines(self, limit: int, first: int) -> Iterator[tuple[int, str]]:
        """Yield each line, with its end, and its number counting from `first`. One longer than `limit` is refused."""
        line, self._ahead = self._ahead, ""
        if not line.endswith(("\n", "\r")):
            line += self._file.readline(limit)
        while line:
            if len(line) > limit:
                raise LampeaeError(f"{self.name}:{first}: {too_long('the line', limit)}")
            yield first, line
            first, line = first + 1, self._file.readline(limit + 1)

    def check(self, text: str) -> str:
        """Refuse a part of the file that held bytes which could not be decoded."""
        try:
            text.encode()
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start)
            column = error.start - text.rfind("\n", 0, error.start)
            where = f"column {column}" + (f" of its line {line + 1}" if line else "")
            raise LampeaeError(f"{where} is not {self.encoding}; {self._advice}") from None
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


def too_long(what: str, limit: int) -> str:
    """Return the refusal of something that was not read to its end."""
    of_text = "" if limit == MAX_CHARACTERS else f", and that of a record's text is {MAX_CHARACTERS:,}"
    return f"{what} is too long: its limit is {limit:,} characters{of_text}; split it up"
