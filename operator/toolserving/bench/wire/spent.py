"""What a run asked of its server."""

import operator

import msgspec


class Spent(msgspec.Struct, frozen=True):
    """Probes and cases that were sent again count too."""

    requests: int = 0
    uncached_tokens: int = 0
    """Prompt tokens that the server did not say were cached."""
    completion_tokens: int = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(*map(operator.add, msgspec.structs.astuple(self), msgspec.structs.astuple(other)))
