"""The order of a run: kind to the server's prefix cache, and a fair sample wherever the run stops."""

import hashlib
import itertools
from collections.abc import Iterable
from typing import Any

SEED = 1
# Larger blocks would save little more prefill, and would let one weak catalogue fill an early stop's whole sample.
BLOCK = 4

Span = tuple[float, float]
"""A part of the run, from 0 at its start to 1 at its end."""
WHOLE_RUN: Span = (0, 1)


def draw(purpose: str, case_id: str) -> int:
    """A fixed random number. Unlike `random.shuffle`, a hash gives the same on every version of Python."""
    return int.from_bytes(hashlib.sha256(f"{SEED}/{purpose}/{case_id}".encode()).digest()[:8])


def run_order(groups: Iterable[list[dict[str, Any]]], spans: Iterable[Span] = ()) -> list[dict[str, Any]]:
    """Deals each group of lines that share a prefix into small blocks, and spreads them evenly over its span."""
    placed = []
    for group, (first, last) in zip(groups, itertools.chain(spans, itertools.repeat(WHOLE_RUN)), strict=False):
        dealt = sorted(group, key=lambda line: draw("case", line["id"]))
        for start in range(0, len(dealt), BLOCK):
            block = dealt[start : start + BLOCK]
            jitter = draw("block", block[0]["id"]) / 2**64 * len(block)
            placed.append((first + (last - first) * (start + jitter) / len(dealt), block))
    placed.sort(key=lambda entry: entry[0])
    return [line for _, block in placed for line in block]
