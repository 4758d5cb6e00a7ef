import random
from itertools import pairwise

import pytest
from support import awkward_text

from modeling_lampeae import read
from modeling_lampeae.text.words import covering, spell_text, split_words, word_boundaries


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Chan-ocha,", ["Chan", "-", "ocha", ","]),
        ("SyriaThe NATO AK47", ["Syria", "The", "NATO", "AK", "47"]),
        ("NATOThe IEDs", ["NATO", "The", "IEDs"]),
        ("cafe\u0301Bar", ["cafe\u0301", "Bar"]),
        ("北京ok", ["北", "京", "ok"]),
        ("a👩‍👩‍👧🇫🇷b", ["a", "👩‍👩‍👧", "🇫🇷", "b"]),
        ("\ufeffa\u00a0b\r\nc\u200bd co\u00adop", ["a", "b", "c", "d", "co\u00adop"]),
        ("</s>", ["<", "/", "s", ">"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_words(text, expected):
    assert [text[start:end] for start, end in split_words(text)] == expected


def test_tokenised_and_raw_text_are_spelt_alike():
    assert spell_text("Chan - ocha ’ s aide ( 45 ) , said") == spell_text("Chan-ocha's  aide (45), said")
    assert "".join(spell_text("Chan - ocha ’ s aide ( 45 ) , said")) == " Chan-ocha's aide (45), said"


@pytest.mark.parametrize("seed", range(30))
def test_words_are_ordered_and_cover_every_letter(seed):
    generator = random.Random(seed)
    text = awkward_text(generator)
    words = split_words(text)
    assert all(start < end for start, end in words)
    assert all(left[1] <= right[0] for left, right in pairwise(words))
    covered = {index for start, end in words for index in range(start, end)}
    assert all(index in covered for index, character in enumerate(text) if character.isalnum())
    start, end = sorted(generator.sample(range(len(text) + 1), 2))
    assert list(covering(words, start, end)) == [i for i, (s, e) in enumerate(words) if s < end and e > start]


def test_every_wikievents_test_argument_is_on_word_boundaries_of_the_written_text(shared):
    reached = 0
    for record in read(shared / "corpora/wikievents/test.jsonl", original_text=True):
        starts, ends = word_boundaries(record["text"])
        reached += sum(a["start"] in starts and a["end"] in ends for e in record["events"] for a in e["arguments"])
    assert reached == 566
