"""Can a ResourceClaimTemplate give the engine its GPUs, and which devices do the nodes have for it?

Only the scheduler evaluates selectors. Here a device class stands for all the devices of the driver that it names.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

from toolserving.api.base import Json
from toolserving.doctor.amounts import Amounts, total
from toolserving.doctor.diagnosis import Diagnosis, fail, ok, warn
from toolserving.doctor.subject import Subject
from toolserving.workloads import devices
from toolserving.workloads.meta import name_of

_DRIVER = re.compile(r"""device\.driver\s*==\s*["']([^"']+)["']""")


@dataclass(frozen=True)
class Inventory:
    """The cluster's ResourceSlices, which list its devices, and its ResourceClaims, which hold them."""

    slices: Sequence[Json] = ()
    claims: Sequence[Json] = ()

    def published(self) -> defaultdict[str, Amounts]:
        """By node, and then by driver."""
        return _counted(self._places().items())

    def held(self, but_by: Collection[str] = ()) -> defaultdict[str, Amounts]:
        """The same, leaving out what the pods with these UIDs hold."""
        taken = {
            (result["driver"], result["pool"], result["device"])
            for status in (claim.get("status", {}) for claim in self.claims)
            if not any(user["uid"] in but_by for user in status.get("reservedFor", []))
            for result in status.get("allocation", {}).get("devices", {}).get("results", [])
            if not result.get("adminAccess")
        }
        return _counted([(device, node) for device, node in self._places().items() if device in taken])

    def _places(self) -> dict[tuple[str, str, str], str]:
        return {
            (spec["driver"], spec["pool"]["name"], device["name"]): node
            for spec in (one["spec"] for one in self.slices)
            for device in spec.get("devices") or []
            if (node := device.get("nodeName") or spec.get("nodeName"))
        }


def template(subject: Subject, found: Json | None, classes: Sequence[Json] | None) -> Diagnosis:
    """`classes` is None for a user who may not list them."""
    name = f"{devices.TEMPLATE} {subject.spec.engine.resource_claim_template}"
    if found is None:
        return fail(f"{name} does not exist.", "Create it in this namespace, or correct the name.")
    if classes is not None:
        known = set(map(name_of, classes))
        if missing := sorted({option["deviceClassName"] for option in devices.options_of(found)} - known):
            others = f", or name one of: {', '.join(sorted(known))}" if known else ""
            return fail(f"{name} needs DeviceClass {missing[0]}, which does not exist.", f"Install its driver{others}.")
    if miscount := devices.miscount(subject.spec.engine, found):
        return warn(miscount, "Make the two agree. vLLM fails with too few GPUs, and leaves extra ones idle.")
    return ok(f"Found {name}.")


def needs(found: Json | None, classes: Sequence[Json]) -> Amounts:
    """How many devices of each driver a pod takes. Empty where that cannot be told."""
    drivers = {
        name_of(one): named[1]
        for one in classes
        for selector in one["spec"].get("selectors", [])
        if (named := _DRIVER.search(selector.get("cel", {}).get("expression", "")))
    }
    counts = devices.counts(found) if found else None
    if counts is None or counts.keys() - drivers.keys():
        return total([])
    return total({drivers[name]: Fraction(count)} for name, count in counts.items())


def charged(found: Json | None) -> Amounts:
    """What one pod's claim costs, under the names by which a quota counts it."""
    if found is None:
        return total([])
    by_class = {
        f"{name}.deviceclass.resource.k8s.io/devices": Fraction(count)
        for name, count in (devices.counts(found) or {}).items()
    }
    return total([by_class, {"count/resourceclaims.resource.k8s.io": Fraction(1)}])


def _counted(places: Collection[tuple[tuple[str, str, str], str]]) -> defaultdict[str, Amounts]:
    found: defaultdict[str, Amounts] = defaultdict(lambda: total([]))
    for (driver, _, _), node in places:
        found[node][driver] += 1
    return found
