"""Plain text: a file is one record."""

import re
from collections.abc import Iterator
from typing import Any

from ..data.errors import LampeaeError, at
from .streams import BOM, ENCODING_ADVICE, TextStream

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
    text = stream.read().removeprefix(BOM)
    with at(stream.name):
        if not text.strip():
            raise LampeaeError("the file is empty")
        if "\0" in text.partition("\n")[0][:1000]:
            raise LampeaeError(f"the file is not {stream.encoding} text; {ENCODING_ADVICE}")
        for kind, start in _DISGUISED.items():
            if not certain and start.match(text[:1000]):
                raise LampeaeError(f"it starts like {kind.upper()}; pass --format {kind}, or else --format text")
    yield stream.name, {"id": name, "text": text}
