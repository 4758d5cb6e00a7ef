"""JSON: a value on each line, which is how every supported corpus is stored, or an array, or indented objects."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ..data.errors import LampeaeError
from ..data.records import MAX_CHARACTERS
from .streams import BOM, TextStream, too_long

# Room for the longest text, written in escapes, with its words and events.
MAX_VALUE = 20 * MAX_CHARACTERS
_CHUNK = 1 << 16
_START = re.compile(r"\s*(\{|\[\s*([{\]]|$))")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def json_values(stream: TextStream) -> Iterator[tuple[str, Any]]:
    """Yield "file:line" and the value of each line or each item of an array, or the error that it gives."""
    first, start = stream.skip_blank_lines()
    if not _START.match(start):
        raise LampeaeError(
            f"{stream.name}:{first}: expected JSON objects, one on each line or in an array, not "
            f"{start.strip()[:20]!r}. For plain text pass --format text, and for a table --format csv"
        )
    if start.lstrip().startswith("["):
        return _Document(stream, first, stream.read).values()
    lines = stream.lines(MAX_VALUE, first)
    head = [next(lines)]
    if isinstance(_parse(stream, head[0][1]), Exception):
        # Either one broken line among others, or an object that goes on.
        for number, line in lines:
            head.append((number, line))
            if line.strip():
                if line.lstrip().startswith("{") and not head[0][1].rstrip().endswith("["):
                    break
                rest = (line for _, line in chain(head, lines))
                return _Document(stream, first, partial(_take, rest)).values()
    return ((f"{stream.name}:{number}", _parse(stream, line)) for number, line in chain(head, lines) if line.strip())


def to_line(value: Any) -> str:
    """Return `value` as one line of JSON, with its line end."""
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"


def _parse(stream: TextStream, line: str) -> Any:
    try:
        # Files that were joined keep their marks.
        return json.loads(stream.check(line).removeprefix(BOM).strip())
    except LampeaeError as error:
        return error
    except json.JSONDecodeError as error:
        return LampeaeError(f"broken JSON at column {error.colno}: {error.msg}")
    except (RecursionError, ValueError) as error:
        return LampeaeError(f"broken JSON: {error}")


def _take(lines: Iterator[str], size: int) -> str:
    taken = []
    while size > 0 and (line := next(lines, "")):
        taken.append(line)
        size -= len(line)
    return "".join(taken)


class _Document:
    """Arrays and objects laid out in any way, decoded an item at a time so that the file's size does not matter."""

    def __init__(self, stream: TextStream, line: int, read: Callable[[int], str]) -> None:
        self.stream, self.line, self.read = stream, line, read
        self.buffer, self.position = "", 0

    def values(self) -> Iterator[tuple[str, Any]]:
        while self._next():
            if not self._skip("["):
                yield self._value(f"{self.stream.name}:{self.line}")
                continue
            item = 0
            while not self._skip("]"):
                if item and not self._skip(","):
                    cause = "expected ',' or ']'" if self._next() else "the file ends inside the array"
                    raise LampeaeError(f"{self.stream.name}:{self.line}: broken JSON: {cause}")
                if self._next() == "]":
                    raise LampeaeError(f"{self.stream.name}:{self.line}: broken JSON: a comma follows the last item")
                item += 1
                # An array is often all on one line.
                yield self._value(f"{self.stream.name}:{self.line}: item {item}")

    def _next(self) -> str:
        """Move to the next character that is not white space, and return it."""
        while True:
            self._move(_SPACE.match(self.buffer, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.buffer) or not self._fill():
                return self.buffer[self.position : self.position + 1]

    def _skip(self, character: str) -> bool:
        found = self._next() == character
        self.position += found
        return found

    def _move(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _fill(self) -> bool:
        """Double what is left to decode, which keeps the attempts at a long value linear. Return whether it grew."""
        left = self.buffer[self.position :]
        more = self.read(max(min(len(left), MAX_VALUE + 1 - len(left)), _CHUNK))
        if more:
            self.buffer, self.position = left + more, 0
        return bool(more)

    def _value(self, place: str) -> tuple[str, Any]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.position)
                break
            except json.JSONDecodeError as error:
                # A number, a keyword or an escape that the buffer cuts off is reported from its start.
                unfinished = error.msg.startswith("Unterminated string") or len(self.buffer) - error.pos < 16
                if unfinished and len(self.buffer) - self.position > MAX_VALUE:
                    raise LampeaeError(f"{place}: {too_long('the record', MAX_VALUE)}") from None
                if not (unfinished and self._fill()):
                    self._move(error.pos)
                    raise LampeaeError(f"{self.stream.name}:{self.line}: broken JSON: {error.msg}") from None
            except (RecursionError, ValueError) as error:
                raise LampeaeError(f"{place}: broken JSON: {error}") from None
        try:
            self.stream.check(self.buffer[self.position : end])
        except LampeaeError as error:
            value = error
        self._move(end)
        return place, value
