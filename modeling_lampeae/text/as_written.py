"""Words with the spacing of their text, for a model that reads a text as it was written."""

from collections.abc import Sequence

import regex

from .words import Span, plain_word

_LINE_BREAK = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")
# Four words in a row in capitals, and the rest of that stretch. A list of acronyms has commas, so it does not count.
_HEADLINE = regex.compile(r"\b\p{Lu}+(?: [\p{Lu}\p{N}]+){3}\b")
_NO_SMALL_LETTER = regex.compile(r"(?<!\p{L})\p{Lu}[^\p{Ll}]*(?!\p{L})")


def spell_as_written(text: str, words: Sequence[Span]) -> tuple[list[str], set[int]]:
    """Return each word with the space before it, if it has one, and the starts of the words that open a line.

    A headline in capitals is read with one capital to a word, since a tokenizer shatters words in capitals.
    """
    shouted: set[int] = set()
    for stretch in _NO_SMALL_LETTER.finditer(text) if _HEADLINE.search(text) else ():
        if _HEADLINE.search(stretch[0]):
            shouted.update(range(*stretch.span()))
    spelt, line_starts, position = [], set(), 0
    for start, end in words:
        gap, word = text[position:start], plain_word(text[start:end])
        if position and gap not in ("", " ") and _LINE_BREAK.search(gap):
            line_starts.add(start)
        word = word.capitalize() if start in shouted else word
        spelt.append(" " + word if gap or not position else word)
        position = end
    return spelt, line_starts
