"""The releases of the simulated engine that `make cluster` offers, so that there is something to upgrade to."""

from datetime import UTC, datetime, timedelta

from sandbox.registry import Registry

HOST = "sandbox.invalid"
FAULTS = {
    "0.31.0": "needs-parser=hermes",
    "0.32.0": "needs-parser=hermes",
    "0.33.0": "needs-parser=hermes,no-enforcement=0.09",
}
# Older than the default of `upgrade.minAge`.
AGE = timedelta(days=30)


def publish(registry: Registry) -> None:
    for version, faults in FAULTS.items():
        registry.push("simulator", f"v{version}", env={"SIMULATOR_FAULTS": faults}, created=datetime.now(UTC) - AGE)
