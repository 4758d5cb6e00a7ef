"""Beam search under a grammar per event. With one beam it is greedy search."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .grammar import FreeText

PADDING = -100


def search(
    log_probs: Tensor, step: Callable[[Tensor, Tensor], Tensor], grammars: Sequence[Any], beams: int, limit: int
) -> tuple[Tensor, Tensor]:
    """Return each event's likeliest output (batch, steps), padded with `PADDING`, and its tokens' log-probabilities.

    Args:
        log_probs: (batch, 1, choices), for the first token.
        step: given each hypothesis's parent and new token, both (batch, beams), returns (batch, beams, choices).
        limit: the most steps.
    """
    batch, device = len(grammars), log_probs.device
    # A hypothesis whose state is None is complete, or impossible.
    states = [[grammar.start] for grammar in grammars]
    totals = log_probs.new_zeros(batch, 1)
    tokens = torch.zeros(batch, 1, 0, dtype=torch.long, device=device)
    scores = log_probs.new_zeros(batch, 1, 0)
    events = torch.arange(batch, device=device)[:, None]
    while True:
        done = torch.tensor([[state is None for state in row] for row in states], device=device)
        log_probs = _restrict(log_probs, grammars, states, done)
        candidates = (totals[..., None] + log_probs).flatten(1)
        totals, best = candidates.topk(min(beams, candidates.size(1)))
        parents, chosen = best // log_probs.size(-1), best % log_probs.size(-1)
        written = chosen.masked_fill(done[events, parents], PADDING)
        tokens = torch.cat([tokens[events, parents], written[..., None]], -1)
        scores = torch.cat([scores[events, parents], log_probs[events, parents, chosen][..., None]], -1)
        moves = torch.stack([parents, written.masked_fill(totals.isinf(), PADDING)], -1).tolist()
        states = [
            [None if token == PADDING else grammar.after(row[parent], token) for parent, token in pairs]
            for grammar, row, pairs in zip(grammars, states, moves, strict=True)
        ]
        # Totals only fall, so a complete hypothesis that leads cannot be overtaken.
        if all(row[0] is None for row in states) or tokens.size(-1) >= limit:
            return tokens[:, 0], scores[:, 0]
        log_probs = step(parents, chosen)


def _restrict(log_probs: Tensor, grammars: Sequence[Any], states: list[list[Any]], done: Tensor) -> Tensor:
    """Share out each distribution over the tokens that are allowed. A complete hypothesis has one, for nothing."""
    if not isinstance(grammars[0], FreeText):
        allowed = torch.zeros(log_probs.shape, dtype=torch.bool)
        for event, (grammar, row) in enumerate(zip(grammars, states, strict=True)):
            for beam, state in enumerate(row):
                allowed[event, beam, [0] if state is None else grammar.allowed(state)] = True
        log_probs = log_probs.masked_fill(~allowed.to(log_probs.device), -torch.inf).log_softmax(-1)
    log_probs[done] = -torch.inf
    log_probs[..., 0][done] = 0
    return log_probs
