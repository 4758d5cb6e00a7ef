"""One word splitter for all text, so that tokenised and raw text look alike to a model."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

import regex

Span = tuple[int, int]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
# Sentences get glued together: "SyriaThe", or after capitals "NATOThe".
_CASE_CHANGE = r"\p{Lu}(?<=\p{Ll}\p{M}*.)|(?<=\p{Lu}{2})\p{Lu}\p{Ll}{2}"
_WORD = regex.compile(
    rf"{_UNSPACED}\p{{M}}*"
    # Soft hyphens and joiners stay inside a word.
    rf"|{_LETTER}\p{{M}}*(?:(?!{_CASE_CHANGE})[\u00ad\u200c\u200d]?{_LETTER}\p{{M}}*)*"
    r"|(?:\p{N}\p{M}*)+"
    # A flag. \X finds these too, but in a time that grows with the square of a row of them.
    r"|\p{Regional_Indicator}{2}"
    r"|(?![\s\p{Cc}\p{Cf}])\X",
    regex.VERSION1,
)
# With the full-width punctuation that goes with such scripts.
_IS_UNSPACED = regex.compile(rf"{_UNSPACED}|[\u3001-\u303f\u30fb\u30fc\uff01-\uff65]")
_HAS_CLITICS = regex.compile(r"[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Hangul}]")
_PLAIN = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00ad": None})
_NO_SPACE_BEFORE = frozenset(",.;:!?)]%-/")
_NO_SPACE_AFTER = frozenset("([$-/")
_CONTRACTIONS = frozenset(["s", "t", "d", "m", "re", "ve", "ll"])


def split_words(text: str) -> list[Span]:
    """Return the offsets of each run of letters or of digits, each symbol, and each character of an unspaced script."""
    return [match.span() for match in _WORD.finditer(text)]


def word_boundaries(text: str) -> tuple[set[int], set[int]]:
    """Return the offsets at which words start, and those at which they end."""
    words = split_words(text)
    return {start for start, _ in words}, {end for _, end in words}


def has_clitics(word: str) -> bool:
    """Whether `word` is in a script that attaches particles, so that an argument may be a part of it."""
    return _HAS_CLITICS.match(word) is not None


def occurrences(text: str, phrase: str) -> Iterator[Span]:
    """Yield every place where `phrase` stands in `text`, overlapping ones included."""
    start = text.find(phrase)
    while start >= 0:
        yield start, start + len(phrase)
        start = text.find(phrase, start + 1)


def covering(spans: Sequence[Span], start: int, end: int) -> range:
    """Return the indices of the sorted, disjoint `spans` that overlap the characters `start:end`."""
    return range(bisect_right(spans, start, key=lambda s: s[1]), bisect_left(spans, end, key=lambda s: s[0]))


def plain_word(word: str) -> str:
    """Return a word in its composed form, with plain quotes and without soft hyphens."""
    # A word of a clitic script keeps its characters, because offsets inside it must index the text.
    return word if word.isascii() or has_clitics(word) else unicodedata.normalize("NFC", word.translate(_PLAIN))


def spell(words: Iterable[str]) -> list[str]:
    """Return each word as a model reads it: with plain quotes, and the space that running text would put before it.

    Spacing follows from the words alone, never from the text, so `Chan - ocha ,` and `Chan-ocha,` come out the same.
    """
    plain = list(map(plain_word, words))
    spelt = []
    for before, word, after in zip(["", *plain], plain, [*plain[1:], ""], strict=False):
        attached = (
            word in _NO_SPACE_BEFORE
            or before in _NO_SPACE_AFTER
            or (word == "'" and after in _CONTRACTIONS)
            or (before == "'" and word in _CONTRACTIONS)
            or (before and not (word + before).isascii() and (_IS_UNSPACED.match(word) or _IS_UNSPACED.match(before)))
        )
        spelt.append(word if attached else " " + word)
    return spelt


def spell_text(text: str) -> list[str]:
    """Split `text` into words and spell them."""
    return spell(text[start:end] for start, end in split_words(text))
