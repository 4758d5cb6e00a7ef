"""The prompt that names an event type's roles, as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.schema import EventType
from ...text.windows import WordTokenizer
from ...text.words import spell_text


@dataclass(frozen=True)
class Prompt:
    """An event type's prompt: its token ids, the slot that each token names (or -1), and each slot's role."""

    ids: list[int]
    slots: list[int]
    roles: list[int]

    def add(self, ids: Sequence[int], slot: int = -1) -> None:
        self.ids.extend(ids)
        self.slots.extend([slot] * len(ids))


def decoder_prompt(event_type: EventType, words: WordTokenizer, start: Sequence[int]) -> Prompt:
    """Return the paper's prompt, behind the tokens that the decoder starts with."""
    prompt = Prompt([], [], [])
    prompt.add(start)
    for text, role in event_type.prompt_parts():
        prompt.add(words.ids(spell_text(text)), -1 if role is None else len(prompt.roles))
        if role is not None:
            prompt.roles.append(role)
    return prompt
