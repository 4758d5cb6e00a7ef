"""The first stage: a state for each token of the text, and an anchor for each slot of the prompt."""

from typing import Any, NamedTuple

from torch import Tensor
from transformers import PreTrainedModel

from ..seq2seq import decode, embed, encode, read, standardise
from .config import LampeaeConfig

# About the deviation of BART's token states, which the slot selector's first weights suit.
TOKEN_SCALE = 0.25


class Encoding(NamedTuple):
    """A batch of events, as the reader hands it to the probes and the selector.

    Attributes:
        tokens: (batch, tokens, size).
        mask: (batch, tokens), false for padding.
        boundaries: (batch, 2, tokens), true where a span may start and where it may end.
        trigger: (batch, 2), the positions of the markers around the trigger.
        anchors: (batch, slots, size).
        slot_roles: (batch, slots), each slot's role within its event, or -1 for padding.
        scored_roles: the same, but also -1 for a role that the loss leaves out.
    """

    tokens: Tensor
    mask: Tensor
    boundaries: Tensor
    trigger: Tensor
    anchors: Tensor
    slot_roles: Tensor
    scored_roles: Tensor


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """Average `states` (batch, n, size) in float32 under each of the masks (batch, masks, n)."""
    weights = mask.float()
    return weights @ states.float() / weights.sum(-1, keepdim=True).clamp(min=1)


def mean_over_events(values: Tensor, mask: Tensor) -> Tensor:
    """Average `values` (batch, n) where `mask` is true within each event, then over events."""
    return (values.masked_fill(~mask, 0).sum(1) / mask.sum(1).clamp(min=1)).mean()


class DecoderReader:
    """The paper's reader: the encoder reads the text, and the decoder reads the prompt."""

    def __init__(self, config: LampeaeConfig) -> None:
        self.text_through_decoder = config.token_states == "decoder"

    def __call__(self, backbone: PreTrainedModel, ids: Tensor, mask: Tensor, prompt_ids: Any) -> tuple[Tensor, Tensor]:
        """Return the states of the text and those of the prompt."""
        states = read(backbone, embed(backbone, ids), mask, embed(backbone, prompt_ids))
        tokens, prompt = states.source, states.target
        if not backbone.config.is_encoder_decoder:
            return TOKEN_SCALE * standardise(tokens, tokens, mask), standardise(prompt, tokens, mask)
        if self.text_through_decoder:
            # The decoder reads its input one step late, behind a start token such as the prompt's first.
            late = ids.roll(1, 1)
            late[:, 0] = prompt_ids[:, 0]
            tokens = decode(backbone, states, embed(backbone, late)).target
        return tokens, prompt

    def text_alone(self, backbone: PreTrainedModel, ids: Tensor, mask: Tensor) -> Tensor:
        """Return the states of a text that has no prompt, in which triggers are sought."""
        tokens = encode(backbone, embed(backbone, ids), mask)
        return tokens if backbone.config.is_encoder_decoder else standardise(tokens, tokens, mask)


class JointReader:
    """One encoder reads the prompt and the text as one sequence, so that each attends to the other."""

    def __init__(self, config: LampeaeConfig) -> None:
        pass

    def __call__(self, backbone: PreTrainedModel, ids: Tensor, mask: Tensor, prompt_ids: Any) -> tuple[Tensor, Tensor]:
        """Return the states of the one sequence twice: as those of the text, and as those of the prompt."""
        states = self.text_alone(backbone, ids, mask)
        states = standardise(states, states, mask)
        return TOKEN_SCALE * states, states

    def text_alone(self, backbone: PreTrainedModel, ids: Tensor, mask: Tensor) -> Tensor:
        return backbone(input_ids=ids, attention_mask=mask).last_hidden_state


READERS: dict[str, type[DecoderReader | JointReader]] = {"decoder": DecoderReader, "joint": JointReader}
