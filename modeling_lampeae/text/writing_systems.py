"""The writing systems of a text."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

# A few quoted words teach a model nothing of their script.
MIN_SHARE = 0.01


def scripts_of(texts: Iterable[str]) -> list[str]:
    """Return the scripts that have a real share of the letters in `texts`."""
    letters = _letters(texts)
    return sorted(script for script, count in letters.items() if count >= MIN_SHARE * letters.total())


def foreign_script(text: str, known: Iterable[str]) -> str | None:
    """Return the commonest of the scripts not among the `known`, if such scripts have a third of the text's letters."""
    letters = _letters([text])
    foreign = Counter({script: letters[script] for script in letters.keys() - set(known)})
    return foreign.most_common(1)[0][0] if foreign and 3 * foreign.total() >= letters.total() else None


def _letters(texts: Iterable[str]) -> Counter[str]:
    letters: Counter[str] = Counter()
    for text in texts:
        for character, count in Counter(text).items():
            if script := _script(character):
                letters[script] += count
    return letters


@lru_cache(maxsize=16384)
def _script(character: str) -> str | None:
    """A letter's Unicode name starts with its script. Full-width and styled letters count as their plain forms."""
    plain = unicodedata.normalize("NFKC", character)[0]
    if unicodedata.category(plain) not in ("Lu", "Ll", "Lt", "Lo"):
        return None
    script = unicodedata.name(plain, "").partition(" ")[0]
    return "Han" if script == "CJK" else script.title()
