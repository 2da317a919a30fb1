"""Kubernetes' quantities, and what a pod asks for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Literal

from toolserving.api.base import Json
from toolserving.api.resource import InvalidSpec

Amounts = defaultdict[str, Fraction]

_SUFFIXES = {suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)} | {
    f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)
}
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)([A-Za-z]*)")


def quantity(given: object) -> Fraction:
    found = _QUANTITY.fullmatch(str(given))
    if not found or found[2] not in _SUFFIXES:
        raise InvalidSpec(f"{given!r} is not a quantity, such as 500m, 2 or 16Gi")
    return Fraction(found[1]) * _SUFFIXES[found[2]]


def shown(resource: str, amount: Fraction | int) -> str:
    if resource.endswith(("memory", "storage")):
        return f"{float(amount) / 2**30:.1f}".removesuffix(".0") + "Gi"
    return f"{float(amount):g}"


def total(parts: Iterable[Mapping[str, Fraction]]) -> Amounts:
    added: Amounts = defaultdict(Fraction)
    for part in parts:
        for resource, amount in part.items():
            added[resource] += amount
    return added


def asked(pod: Json, kind: Literal["requests", "limits"] = "requests") -> Amounts:
    """As the scheduler and quotas count: sidecars add up, and other init containers run one at a time."""
    starters = pod["spec"].get("initContainers", [])
    sidecars = [container for container in starters if container.get("restartPolicy") == "Always"]
    amounts = total(_of(container, kind) for container in [*pod["spec"]["containers"], *sidecars])
    for container in starters:
        for resource, amount in _of(container, kind).items():
            amounts[resource] = max(amounts[resource], amount)
    return amounts


def _of(container: Json, kind: str) -> Amounts:
    resources = container.get("resources", {})
    # A limit stands for a request that is left out.
    given = resources.get("limits", {}) | resources.get(kind, {})
    return defaultdict(Fraction, {resource: quantity(amount) for resource, amount in given.items()})
