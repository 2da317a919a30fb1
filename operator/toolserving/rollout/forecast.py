"""What the operator would do about an edit, told before the edit is applied."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from toolserving.api import names
from toolserving.api.base import Json
from toolserving.api.resource import ToolServing
from toolserving.api.spec import Spec
from toolserving.api.status import Status
from toolserving.rollout import adapters
from toolserving.rollout.gate import gate_for
from toolserving.rollout.observe.pins import is_commit
from toolserving.rollout.revision import Pins, Target, settings_for, tag_of, target_for
from toolserving.rollout.standing import find, is_sound
from toolserving.rollout.wording import title
from toolserving.workloads.jobs import is_offline

UNRESOLVED = "(to be resolved)"


@dataclass(frozen=True)
class Forecast:
    effect: Literal["restart", "verify", "nothing"]
    """For the engines: other pods take the traffic, or those that serve are tested again, or neither."""
    message: str
    target: Target


def forecast(
    resource: ToolServing, status: Status, config_map: Callable[[str], Json | None], now: datetime
) -> Forecast:
    """`resource` is the edited one, and `status` the live one's. Raises for a spec that the operator would refuse."""
    spec, stable = _with_upgrade(resource.spec, status), status.stable
    pins = _pins(spec, status)
    target = target_for(resource.but(spec=spec), settings_for(spec), pins, config_map, now)
    gate = gate_for(spec, status.builtin_suite or names.NEWEST_SUITE, config_map)
    name, candidate = target.revision.revision, status.candidate
    stopped = candidate and not (candidate.hold or candidate.automatic) and candidate.revision != name
    aside = f" The candidate, {title(candidate)}, is stopped." if candidate and stopped else ""

    refused = find(status.quarantine, name)
    if refused and refused.hold and refused.hold.key == gate.hold_key(refused.hold.outcome):
        aside += f" The spec asks for {title(refused)}, which is held until a retry ({refused.hold.reason})."
    elif not stable or stable.revision != name:
        earlier = find(status.previous, name)
        if earlier and is_sound(earlier) and gate.passes(earlier):
            what = f"It brings back {title(earlier)}, which has passed this gate before."
        elif candidate and candidate.revision == name and not candidate.hold:
            what = f"The trial of {title(candidate)} goes on, and it takes the traffic if it passes."
        else:
            is_unresolved = UNRESOLVED in (pins.digest, pins.commit, *pins.adapters.values())
            which = "a new revision" if is_unresolved else f"revision {name}"
            what = f"It starts {which}, which takes the traffic if it passes the gate."
        lost = adapters.losses(stable, target.revision) if stable else []
        return Forecast("restart", " ".join([what, *lost]) + aside, target)
    if stable and gate.key != status.gate_key and not gate.latest(stable):
        return Forecast("verify", f"No engine restarts. The serving {title(stable)} is tested again.{aside}", target)
    return Forecast("nothing", f"No engine restarts, and nothing is tested again.{aside}", target)


def _with_upgrade(spec: Spec, status: Status) -> Spec:
    """An automatic upgrade stands for as long as the spec names the image that it replaced."""
    stable = status.stable
    if spec.upgrade and stable and stable.upgraded_from == spec.engine.reference:
        return spec.but(engine=spec.engine.but(version=stable.version, tag=tag_of(stable), digest=None))
    return spec


def _pins(spec: Spec, status: Status) -> Pins:
    """A tag or a branch that has not been resolved before is taken to lead somewhere new."""
    engine, model = spec.engine, spec.model
    known = {pin.name: pin.value for pin in status.pins}
    digest = engine.digest or known.get(engine.tagged_image, UNRESOLVED) or None

    def commit(name: str, revision: str) -> str:
        return revision if is_commit(revision) or is_offline(spec) else known.get(f"{name}@{revision}", UNRESOLVED)

    of_adapters = {one.name: commit(one.model, one.revision) for one in model.adapters if not one.is_path}
    return Pins(digest, None if model.is_path else commit(model.name, model.revision), of_adapters)
