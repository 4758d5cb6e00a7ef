"""X-Gear's next-token distribution: the backbone's output layer, the tags' embeddings, and the copy mechanism."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..model import MASKED
from .templates import Tags

# Tag embeddings are stored at this deviation whatever the backbone's is, so that one learning rate suits all.
_STORED_DEVIATION = 0.1


class OutputLayer(nn.Module):
    """The parts of the backbone's language-model head that its base model lacks."""

    def __init__(self, config: Any, backbone: Any) -> None:
        super().__init__()
        size, words = backbone.hidden_size, backbone.vocab_size
        self.scale = size**-0.5 if getattr(backbone, "scale_decoder_outputs", False) else 1.0
        self.words = nn.Embedding(words, size) if config.separate_output else None
        self.bias = nn.Parameter(torch.empty(words)) if config.output_transform else None
        self.transform = nn.Sequential()
        if config.output_transform:
            self.transform.extend([nn.Linear(size, size), nn.GELU(), nn.LayerNorm(size, backbone.layer_norm_eps)])

    @torch.no_grad()
    def copy_from(self, language_model: Any) -> None:
        """Take the weights of the backbone as it was pretrained."""
        if self.words is not None:
            self.words.weight.copy_(language_model.get_output_embeddings().weight)
        if self.bias is not None:
            self.bias.copy_(language_model.lm_head.bias)
            self.transform[0].load_state_dict(language_model.lm_head.dense.state_dict())
            self.transform[2].load_state_dict(language_model.lm_head.layer_norm.state_dict())

    def forward(self, states: Tensor) -> Tensor:
        return self.transform(states) * self.scale


class TagEmbeddings(nn.Module):
    """A vector per tag. All opening tags share a part of theirs, as do all closing ones, which helps rare roles."""

    scale: Tensor

    def __init__(self, tags: Tags, size: int) -> None:
        super().__init__()
        self.kinds = tags.kinds
        self.own = nn.Parameter(torch.empty(len(self.kinds), size))
        self.shared = nn.Parameter(torch.empty(3, size))
        self.register_buffer("scale", torch.ones(()))

    @torch.no_grad()
    def start(self, vectors: Tensor) -> None:
        """Make the embeddings equal `vectors` (tags, size)."""
        self.scale.fill_(vectors.std().item() / _STORED_DEVIATION)
        self.own.copy_(vectors / self.scale)
        self.shared.zero_()

    def forward(self) -> Tensor:
        return (self.own + self.shared[self.kinds]) * self.scale


class Choices(NamedTuple):
    """The tokens that the softmax is over: the whole vocabulary, or for each event those of its input and [and].

    Attributes:
        columns: (batch, tokens), where each token of the input stands among the choices.
        weights: output embeddings that together give all choices, each (choices, size) or (batch, choices, size).
        bias: (choices,) or (batch, 1, choices).
        ids: (batch, choices), the token that each choice is; None if that is its own number.
    """

    columns: Tensor
    weights: tuple[Tensor, ...]
    bias: Tensor
    ids: Tensor | None = None

    @classmethod
    def of_input(cls, input_ids: Tensor, mask: Tensor, joiner: int, words: Tensor, tags: Tensor, bias: Tensor) -> Any:
        """Make a choice of each position. Padding, and a token that stood earlier, get no probability."""
        ids = nn.functional.pad(input_ids, (0, 1), value=joiner)
        real = nn.functional.pad(mask.bool(), (0, 1), value=True)
        columns = (ids[:, :, None] == ids[:, None]).byte().argmax(-1)
        first = real & (columns == torch.arange(ids.size(1), device=ids.device))
        weights = look_up(ids, len(words), lambda known: nn.functional.embedding(known, words), tags)
        return cls(columns[:, :-1], (weights.float(),), bias[ids].masked_fill(~first, MASKED)[:, None], ids)

    def column_of(self, tokens: Tensor) -> Tensor:
        """Return the choice that each of `tokens` (batch, steps) is."""
        return tokens if self.ids is None else (tokens[:, :, None] == self.ids[:, None]).byte().argmax(-1)

    def token_of(self, columns: Tensor) -> Tensor:
        """The reverse of `column_of`."""
        return columns if self.ids is None else self.ids.gather(1, columns)

    def log_probs(self, queries: Tensor, gate: Tensor | None, attention: Tensor | None) -> Tensor:
        """Return (batch, steps, choices): the log of (1 - g) softmax + g attention, or without a gate of the softmax.

        Args:
            queries: (batch, steps, size).
            gate: (batch, steps, 1), the logit of g.
            attention: (batch, steps, tokens).
        """
        logits = torch.cat([queries.to(part.dtype) @ part.mT for part in self.weights], -1).float() + self.bias
        if gate is None or attention is None:
            return logits.log_softmax(-1)
        generated = (-gate).sigmoid() * logits.softmax(-1)
        mixed = generated.scatter_add(-1, self.columns[:, None].expand_as(attention), gate.sigmoid() * attention)
        return mixed.clamp(min=1e-30).log()


def look_up(ids: Tensor, first_tag: int, words: Any, tags: Tensor) -> Tensor:
    """Return the vectors of `ids`: from the function `words` below `first_tag`, and from the table `tags` above."""
    is_tag = ids >= first_tag
    known = words(ids.masked_fill(is_tag, 0))
    return torch.where(is_tag[..., None], tags[(ids - first_tag).clamp(min=0)].to(known.dtype), known)
