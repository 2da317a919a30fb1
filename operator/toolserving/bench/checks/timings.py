"""How fast a server was. Stored reports hold these for good: add fields, and rename none."""

import msgspec


class Conditions(msgspec.Struct, frozen=True, omit_defaults=True):
    """What two measurements must share to be compared."""

    concurrency: int
    hardware: str = ""
    """Any text will do that changes when the hardware does."""
    under_load: bool = False
    """The server had other work."""


class Timings(msgspec.Struct, frozen=True, omit_defaults=True):
    """One measurement. Each list has a value for each request that gave one."""

    conditions: Conditions
    first_token_ms: list[float] = []
    token_ms: list[float] = []
    silence_ms: list[float] = []
    cached_share: list[float] = []
    lag_ms: float = 0
    """How late we ourselves were to wake, at worst but for one time in twenty."""
    contention: float = 1
    """How many times longer our own work took than it would on a core of its own."""
