"""Attention over a cache of blocks. Requests that offer the same tools share most blocks, and read them together."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Chunk:
    """The next tokens of one sequence, with the cache blocks that hold it from its start."""

    tokens: list[int]
    start: int
    blocks: list[int]

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)


class Attention:
    """One step's attention: worked out once, and applied in each layer."""

    def __init__(self, chunks: list[Chunk], block_size: int) -> None:
        groups: list[dict[int, Chunk]] = []
        slots: list[int] = []
        for chunk in chunks:
            group = next((group for group in groups if _decode_alike(chunk, group[min(group)])), {})
            if not group:
                groups.append(group)
            group[len(slots)] = chunk
            slots += (chunk.blocks[at // block_size] * block_size + at % block_size for at in _positions(chunk))
        self.slots = torch.tensor(slots)
        self.groups = [_Group(group, block_size) for group in groups]

    def __call__(self, queries: torch.Tensor, additions: torch.Tensor, cache: torch.Tensor) -> torch.Tensor:
        """Queries, and the keys and values to add, are by token, head and feature. So is the result."""
        # All chunks are written before any is read: one may start with blocks that another fills in this step.
        cache.flatten(1, 2).index_copy_(1, self.slots, additions.transpose(0, 1))
        found = torch.empty_like(queries)
        for group in self.groups:
            found[group.rows] = group.attend(queries[group.rows], cache)
        return found


class _Group:
    def __init__(self, chunks: dict[int, Chunk], block_size: int) -> None:
        """The chunks are keyed by the row of their first token."""
        table = list(dict.fromkeys(block for chunk in chunks.values() for block in chunk.blocks))
        column = {block: index for index, block in enumerate(table)}
        hidden = []
        for chunk in chunks.values():
            positions = torch.full((len(table), block_size), chunk.end)  # of each slot, in this chunk's sequence
            own = torch.arange(len(chunk.blocks) * block_size).view(-1, block_size)
            positions[[column[block] for block in chunk.blocks]] = own
            hidden.append(positions.flatten() > torch.tensor(_positions(chunk))[:, None])
        mask = torch.cat(hidden)
        self.open = int(mask.any(0).byte().argmax())  # how many leading slots every row sees
        self.mask = torch.where(mask[:, None, self.open :], -torch.inf, 0).bfloat16()
        self.table = torch.tensor(table)
        self.rows = torch.tensor([first + at for first, chunk in chunks.items() for at in range(len(chunk.tokens))])

    def attend(self, queries: torch.Tensor, cache: torch.Tensor) -> torch.Tensor:
        keys, values = cache.index_select(1, self.table).flatten(1, 2).chunk(2)
        # Query heads that share a key head are further rows of that head.
        rows = queries.unflatten(1, (len(keys), -1)).transpose(0, 1)
        scores = rows.flatten(1, 2) @ keys.mT
        scores.unflatten(1, rows.shape[1:3])[..., self.open :].add_(self.mask)
        torch.softmax(scores, -1, out=scores)
        return (scores @ values).view(rows.shape).transpose(0, 1).flatten(1, 2)


def _positions(chunk: Chunk) -> range:
    return range(chunk.start, chunk.end)


def _decode_alike(one: Chunk, other: Chunk) -> bool:
    """Whether each adds one token, and they share two thirds of their blocks."""
    at = max(len(one.blocks), len(other.blocks)) * 2 // 3
    return len(one.tokens) == len(other.tokens) == 1 and one.blocks[at : at + 1] == other.blocks[at : at + 1]
