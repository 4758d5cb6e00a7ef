"""What a spreadsheet needs of a cell: that it is never run as a formula, and that it is not too long."""

import re

# Excel holds 32,767 UTF-16 units in a cell, and a character can take two.
MAX_CELL = 16_000
# A text that already starts with apostrophes is guarded too, so that the guard can be taken off again.
_FORMULA = re.compile(r"'*([\t\r\0]|\s*[-=+@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def guarded(cell: str) -> str:
    """Put a `'` in front of a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
