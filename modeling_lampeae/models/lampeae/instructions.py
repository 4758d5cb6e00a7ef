"""What the LLM reads for an event (Eq. 4): a block of the text, then an instruction. Neither holds any gold."""

from bisect import bisect_right
from collections.abc import Sequence

from ...data.schema import EventType, name_words
from ...text.words import spell_text

QUOTED_WORDS = 3
GENERIC_INSTRUCTION = ("\n", "What", " happens", " here", "?")
_SENTENCE_ENDS = frozenset(".!?\u3002\uff01\uff1f\u061f\u0964")


def block_starts(words: Sequence[str], size: int) -> list[int]:
    """Cut spelt `words` into blocks of at most `size`, at the last sentence end that fits, and return their starts.

    The cuts depend on the text alone, so an event's block is the same whatever other events there are.
    """
    starts = [0]
    while len(words) - starts[-1] > size:
        limit = starts[-1] + size
        cuts = range(limit, starts[-1] + size // 4, -1)
        starts.append(next((cut for cut in cuts if _ends_sentence(words, cut)), limit))
    return starts


def _ends_sentence(words: Sequence[str], cut: int) -> bool:
    following = words[cut].lstrip()[:1]
    # A full stop after one letter, or before a digit or a small letter, is an abbreviation or a number.
    initial = words[cut - 1] == "." and len(words[cut - 2].lstrip()) == 1 and words[cut - 2].lstrip().isupper()
    return words[cut - 1].lstrip() in _SENTENCE_ENDS and not (initial or following.islower() or following.isdigit())


def block_of(starts: Sequence[int], length: int, word: int) -> range:
    """Return the words of the block that holds `word`, in a text of `length` words."""
    index = bisect_right(starts, word)
    return range(starts[index - 1], starts[index] if index < len(starts) else length)


def instruction(words: Sequence[str], block: range, trigger: range, event_type: EventType) -> list[str]:
    """Return, as spelt words, a question about the roles of the event whose trigger is `words[trigger]`."""
    first = words[trigger.start].lstrip()
    same = [index for index in block if words[index].lstrip() == first]
    # The quotation alone cannot tell the occurrences in a repeated phrase apart.
    which = f", mention {same.index(trigger.start) + 1}" if len(same) > 1 else ""
    roles = ", ".join(map(name_words, event_type.roles))
    return [
        *("\n", "In"),
        *words[max(trigger.start - QUOTED_WORDS, 0) : trigger.start],
        *(" [", first, *words[trigger.start + 1 : trigger.stop], "]"),
        *words[trigger.stop : trigger.stop + QUOTED_WORDS],
        *spell_text(f"({event_type.words} event{which}), what kind of {roles}?"),
    ]
