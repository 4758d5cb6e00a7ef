"""JSON: a value on each line, an array, or indented objects."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import ijson

from ..data.errors import LampeaeError, at
from ..data.records import MAX_CHARACTERS
from .streams import BOM, Line, TextStream, too_long

# Room for the longest text, written in escapes, with its words and events.
MAX_VALUE = 20 * MAX_CHARACTERS
_START = re.compile(r"\s*(\{|\[\s*([{\]]|$))")


def json_values(stream: TextStream) -> Iterator[tuple[str, Any]]:
    """Yield the place and value of each line or each item of an array, or the error that a line gives."""
    pieces = stream.pieces()
    number, start = first = next(pieces)
    if re.match(r"(?i)\s*<(!doctype|html)", start):
        raise LampeaeError(f"{stream.name}: this is a web page, not JSON. If it is a download, fetch it again")
    if not _START.match(start):
        raise LampeaeError(
            f"{stream.name}:{number}: expected JSON objects, one on each line or in an array, not "
            f"{start.strip()[:20]!r}. For plain text pass --format text, and for a table --format csv"
        )
    if start.lstrip().startswith("["):
        return _items(stream, chain([first], pieces), "item")
    lines = stream.lines(chain([first], pieces), MAX_VALUE)
    head = [next(lines)]
    if isinstance(_parse(stream, head[0][1]), Exception):
        # This is either a broken line among others, or the start of an indented object.
        head += islice((line for line in lines if line[1].strip()), 1)
        if not head[-1][1].lstrip().startswith("{") or head[0][1].rstrip().endswith("["):
            return _items(stream, chain(head, lines), "")
    return ((f"{stream.name}:{number}", _parse(stream, line)) for number, line in chain(head, lines) if line.strip())


def to_line(value: Any) -> str:
    """Return `value` as one line of JSON, with its line end. NaN and infinity, which JSON lacks, become null."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=str) + "\n"
    except ValueError:
        return to_line(json.loads(json.dumps(value, default=str), parse_constant=lambda name: None))


def _parse(stream: TextStream, line: str) -> Any:
    try:
        # Files that were joined keep their byte-order marks.
        return json.loads(stream.check(line).removeprefix(BOM).strip())
    except LampeaeError as error:
        return error
    except json.JSONDecodeError as error:
        return LampeaeError(f"broken JSON at column {error.colno}: {error.msg}")
    except (RecursionError, ValueError) as error:
        return LampeaeError(f"broken JSON: {error}")


def _items(stream: TextStream, pieces: Iterator[Line], prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield the values at ijson's `prefix` one at a time, so that the file's size does not matter."""
    found, count, size = ijson.sendable_list(), 0, 0
    # The C backend turns half a surrogate pair into "?" and refuses large integers.
    parser = ijson.get_backend("python").items_coro(found, prefix, use_float=True, multiple_values=True)
    try:
        for number, piece in pieces:
            with at(f"{stream.name}:{number}"):
                if (size := size + len(stream.check(piece))) > MAX_VALUE:
                    raise LampeaeError(too_long("the record", MAX_VALUE))
            # The parser frees its buffer only when what it is sent ends between two values.
            for part in filter(None, piece.rpartition("}")):
                parser.send(part.encode())
            for value in found:
                count, size = count + 1, 0
                yield f"{stream.name}: item {count}", value
            found.clear()
        parser.close()
    except (ijson.JSONError, json.JSONDecodeError) as error:
        raise LampeaeError(f"{stream.name}:{number}: broken JSON: {error}") from None
    finally:
        # A parser that is left unfinished would complain when it is collected.
        with suppress(ijson.JSONError):
            parser.close()
