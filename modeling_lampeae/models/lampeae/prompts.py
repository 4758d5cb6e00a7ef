"""The prompt that names an event type's roles, as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.schema import EventType, name_key, name_words
from ...text.words import spell_text
from ..processor import ExtractorProcessor
from .segments import CONTEXT, SCORED


@dataclass(frozen=True)
class Prompt:
    """An event type's prompt: its token ids, the slot that each token names (or -1), and each slot's role."""

    ids: list[int]
    slots: list[int]
    roles: list[int]

    def add(self, ids: Sequence[int], slot: int = -1) -> None:
        self.ids.extend(ids)
        self.slots.extend([slot] * len(ids))


def decoder_prompt(event_type: EventType, processor: ExtractorProcessor) -> Prompt:
    """Return the paper's prompt, behind the tokens that the decoder starts with."""
    prompt = Prompt([], [], [])
    prompt.add(processor.decoder_start)
    for text, role in event_type.prompt_parts():
        prompt.add(processor.words.ids(spell_text(text)), -1 if role is None else len(prompt.roles))
        if role is not None:
            prompt.roles.append(role)
    return prompt


def joint_prompt(event_type: EventType, processor: ExtractorProcessor) -> Prompt:
    """Return what stands before the text, such as `<s> phrase layoff: employer? time? </s></s>`.

    Roles are in alphabetical order, so that their order in a schema changes nothing.
    """
    words, prompt = processor.words, Prompt([], [], [])
    prompt.add(processor.edge_tokens[:1])
    prompt.add(words.ids(spell_text(f"{processor.config.spans} {event_type.topic}{_aside(event_type.description)}:")))
    for role, name in sorted(enumerate(event_type.slots), key=lambda pair: name_key(pair[1])):
        for _ in range(event_type.slots[name]):
            prompt.add(words.ids(spell_text(name_words(name))), len(prompt.roles))
            prompt.add(words.ids(spell_text(_aside(event_type.role_descriptions.get(name)))))
            prompt.add(words.ids(["?"]), len(prompt.roles))
            prompt.roles.append(role)
    prompt.add(words.separator)
    return prompt


def type_prompt(event_type: EventType, processor: ExtractorProcessor) -> dict[str, list[int]]:
    """Return a type's name and description as a segment of their own, in which the name is scored."""
    name, rest = (processor.words.ids(spell_text(part)) for part in (event_type.topic, _aside(event_type.description)))
    opening, closing = processor.edge_tokens
    mask = [CONTEXT, *[SCORED] * len(name), *[CONTEXT] * len(rest), CONTEXT]
    return {"segment_ids": [opening, *name, *rest, closing], "segment_mask": mask}


def _aside(description: str | None) -> str:
    return f" ({description.strip().removesuffix('.')})" if description else ""
