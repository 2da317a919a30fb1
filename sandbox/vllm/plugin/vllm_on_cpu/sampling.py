"""Picks a token. It heeds the temperature, the seed, `top_k` and `top_p`, and ignores penalties."""

from typing import Any

import numpy
import torch


def masked(logits: torch.Tensor, bitmask: Any) -> torch.Tensor:
    """The logits of the tokens that a grammar allows. Its bitmask has one bit for each token."""
    forbidden = numpy.unpackbits(~bitmask.view(numpy.uint8), count=len(logits), bitorder="little")
    return logits.masked_fill(torch.from_numpy(forbidden.view(bool)), -torch.inf)


def sample(logits: torch.Tensor, settings: Any, random: torch.Generator) -> int:
    if not settings.temperature:
        return int(logits.numpy().argmax())
    if settings.top_k <= 0 and settings.top_p >= 1:  # spares sorting the vocabulary
        return _draw((logits / settings.temperature).softmax(-1), random)
    logits, order = logits.topk(min(settings.top_k, len(logits)) if settings.top_k > 0 else len(logits))
    chances = (logits / settings.temperature).softmax(-1)
    chances[chances.cumsum(-1) - chances >= settings.top_p] = 0
    return int(order[_draw(chances, random)])


def _draw(chances: torch.Tensor, random: torch.Generator) -> int:
    """As `torch.multinomial`, which takes a random number for every token."""
    sums = chances.cumsum(-1, dtype=torch.float64)
    return int(torch.searchsorted(sums, torch.rand((), generator=random, dtype=torch.float64) * sums[-1], right=True))
