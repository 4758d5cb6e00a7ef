"""Plain text: a file is one record."""

import re
from collections.abc import Iterator
from typing import Any

from ..data.errors import LampeaeError, at
from ..data.records import MAX_CHARACTERS
from .streams import TextStream, too_long

# Records and tables are often saved as .txt, and would be read as one long text.
_DISGUISED = {
    "json": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    "csv": re.compile(r'(?i)\s*(?=.*[,;\t])([\w "]*[,;\t])*"?text"?([,;\t][\w"]*)*\r?\n'),
}


def text_record(stream: TextStream, name: str | None, certain: bool) -> Iterator[tuple[str, Any]]:
    """Yield the file's place and its record, whose id is `name`.

    Args:
        certain: the user has said that this is plain text.
    """
    text = stream.read(MAX_CHARACTERS + 1)
    with at(stream.name):
        if len(text) > MAX_CHARACTERS:
            raise LampeaeError(too_long("the text", MAX_CHARACTERS))
        if not text.strip():
            raise LampeaeError("the file is empty")
        for kind, start in _DISGUISED.items():
            if not certain and start.match(text[:1000]):
                raise LampeaeError(f"it starts like {kind.upper()}; pass --format {kind}, or else --format text")
        stream.check(text)
    yield stream.name, {"id": name, "text": text}
