"""Runs a backbone over a source and a target that follows it, for either architecture and either kind of backbone.

An encoder-only backbone is its own decoder. The target passes through the same layers, and each of its tokens attends
to the source and to the target so far, while the source attends only to itself. So no attention starts from scratch.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from transformers import Cache, DynamicCache, PreTrainedModel

from .backbones import positions


@dataclass(frozen=True)
class Seq2SeqStates:
    """What a backbone has read.

    Attributes:
        mask: (batch, tokens), true for the source's real tokens.
        source: (batch, tokens, size), their last states.
        target: (batch, steps, size), the last states of the target's newest tokens.
        attention: (batch, steps, tokens), the last layer's from those to the source, averaged over heads. Sums to 1.
        cache: the keys and values from which `read_on` continues.
    """

    mask: Tensor
    source: Tensor
    target: Tensor
    attention: Tensor | None = None
    cache: Cache | None = None

    def select(self, rows: Tensor) -> Seq2SeqStates:
        """Keep, repeat or reorder rows. The cache is changed in place."""
        if self.cache is not None:
            self.cache.reorder_cache(rows)
        attention = None if self.attention is None else self.attention[rows]
        return Seq2SeqStates(self.mask[rows], self.source[rows], self.target[rows], attention, self.cache)


def embed(backbone: PreTrainedModel, ids: Tensor) -> Tensor:
    """Return the embeddings that the backbone would make of `ids`."""
    encoder = backbone.get_encoder() if backbone.config.is_encoder_decoder else backbone
    return encoder.get_input_embeddings()(ids) * getattr(encoder, "embed_scale", 1)


def encode(backbone: PreTrainedModel, source: Tensor, mask: Tensor) -> Tensor:
    """Return the last states of the embeddings `source` alone."""
    if backbone.config.is_encoder_decoder:
        return backbone.get_encoder()(inputs_embeds=source, attention_mask=mask).last_hidden_state
    return _read_joined(backbone, source, mask, None, False)[0]


def read(
    backbone: PreTrainedModel,
    source: Tensor,
    mask: Tensor,
    target: Tensor,
    *,
    attention: bool = False,
    cache: bool = False,
) -> Seq2SeqStates:
    """Read the embeddings `source` and `target`, both padded on the right. The target is causal, so needs no mask.

    Args:
        attention: whether to give the attention, which needs the eager implementation.
        cache: whether `read_on` will follow.
    """
    mask = mask.bool()
    if backbone.config.is_encoder_decoder:
        states = encode(backbone, source, mask)
        return decode(backbone, Seq2SeqStates(mask, states, target), target, attention=attention, cache=cache)
    store = DynamicCache() if cache else None
    states, weights = _read_joined(backbone, torch.cat([source, target], 1), mask, store, attention)
    width = mask.size(1)
    return Seq2SeqStates(
        mask, states[:, :width], states[:, width:], None if weights is None else weights[:, width:], store
    )


def read_on(backbone: PreTrainedModel, so_far: Seq2SeqStates, target: Tensor) -> Seq2SeqStates:
    """Continue the target of states that have a cache."""
    attention = so_far.attention is not None
    if backbone.config.is_encoder_decoder:
        return decode(backbone, so_far, target, attention=attention, cache=True)
    states, weights = _read_joined(backbone, target, so_far.mask, so_far.cache, attention)
    return replace(so_far, target=states, attention=weights)


def decode(
    backbone: PreTrainedModel, so_far: Seq2SeqStates, target: Tensor, *, attention: bool = False, cache: bool = False
) -> Seq2SeqStates:
    """Run an encoder-decoder's decoder on `target`, after whatever is in the states' cache."""
    output = backbone.get_decoder()(
        inputs_embeds=target,
        encoder_hidden_states=so_far.source,
        encoder_attention_mask=so_far.mask,
        cache=so_far.cache,
        use_cache=cache,
        output_attentions=attention,
    )
    weights = _to_source(output.cross_attentions[-1], so_far.mask) if attention else None
    return replace(so_far, target=output.last_hidden_state, attention=weights, cache=output.cache)


def standardise(states: Tensor, source: Tensor, mask: Tensor) -> Tensor:
    """Centre and scale each feature of an encoder-only backbone's `states` by its row's real `source` tokens.

    In XLM-R one feature, nearly the same for every token, is over nine tenths of a state's length. Left in, it makes
    all anchors alike, and span selection learns nothing but "empty".
    """
    source, weights = source.float(), (mask / mask.sum(1, keepdim=True)).float()[..., None]
    mean = (weights * source).sum(1, keepdim=True)
    variance = (weights * (source - mean).square()).sum(1, keepdim=True)
    # The floor steadies the estimate from a short text. It is the median, for which ONNX has no operator.
    floor = variance.detach().sort(-1).values[..., (variance.size(-1) - 1) // 2, None] + 1e-8
    return (states.float() - mean) * (variance + floor).rsqrt()


def _read_joined(
    backbone: PreTrainedModel, embeddings: Tensor, mask: Tensor, cache: Cache | None, attention: bool
) -> tuple[Tensor, Tensor | None]:
    """Run an encoder on the part of [source, target] that follows what is in `cache`."""
    done = 0 if cache is None else cache.get_seq_length()
    columns = torch.arange(done + embeddings.size(1), device=mask.device)
    # len() would fix the length in an export.
    real = torch.cat([mask, mask.new_ones(mask.size(0), columns.size(0) - mask.size(1))], 1)
    visible = real[:, None] & ((columns < mask.size(1)) | (columns <= columns[done:, None]))
    blocked = (~visible[:, None]).to(embeddings.dtype) * torch.finfo(embeddings.dtype).min
    # Positions skip the padding. A target that outgrows the table shares its last entry.
    places = real.cumsum(1)[:, done:].clamp(max=positions(backbone.config)) + backbone.config.pad_token_id
    output = backbone(
        inputs_embeds=embeddings, attention_mask=blocked, position_ids=places, cache=cache, output_attentions=attention
    )
    return output.last_hidden_state, _to_source(output.attentions[-1], mask) if attention else None


def _to_source(weights: Tensor, mask: Tensor) -> Tensor:
    """Average (batch, heads, steps, keys) over heads. Dropout, and attention to the target, spoil the sum."""
    # The floor keeps the sum from being zero in float16.
    mean = (weights[..., : mask.size(1)].float().mean(1) + 1e-12) * mask[:, None]
    return mean / mean.sum(-1, keepdim=True)
