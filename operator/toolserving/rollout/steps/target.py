"""Which revision the spec asks for."""

from toolserving.api import names
from toolserving.api.resource import InvalidSpec, ToolServing
from toolserving.rollout import validation
from toolserving.rollout.gate import gate_for
from toolserving.rollout.observed import Failed
from toolserving.rollout.revision import Pins, Target, settings_for, target_for
from toolserving.rollout.steps import pins
from toolserving.rollout.turn import State, Turn
from toolserving.workloads.configs import MissingConfig


class Undecided(Exception):
    """There is no target yet."""

    def __init__(self, state: State) -> None:
        self.state = state

    @property
    def is_brief(self) -> bool:
        return self.state.reason == "Resolving"


def read_gate(turn: Turn) -> None:
    status = turn.status
    status.builtin_suite = status.builtin_suite or names.NEWEST_SUITE
    try:
        turn.gate = gate_for(turn.spec, status.builtin_suite, turn.config_map)
    except MissingConfig as missing:
        turn.state = _missing(missing)
        return
    if status.upgrade and status.gate_key != turn.gate.key:
        status.upgrade.tried = []
    status.gate_key = turn.gate.key


def resolve(turn: Turn, resource: ToolServing) -> Target:
    """`resource` is the user's, or the user's with a newer vLLM."""
    spec = resource.spec
    try:
        settings = settings_for(spec)
        validation.validate(spec, settings, turn.observed.site, turn.now)
    except InvalidSpec as error:
        raise Undecided(State("Stalled", "InvalidSpec", str(error), "stalled")) from None
    if spec.engine.nodes > 1 and not turn.has_kind("LeaderWorkerSet"):
        message = "engine.nodes above 1 needs LeaderWorkerSet. Install it: https://lws.sigs.k8s.io/docs/installation/"
        raise Undecided(State("Stalled", "MissingCRD", message, "stalled"))

    digest, commit = pins.digest_of(turn, spec), pins.commit_of(turn, spec)
    if isinstance(commit, Failed):
        advice = "It is asked again. Where no hub can be reached, give model.revision as a commit."
        raise Undecided(State("Pending", "HubError", f"Cannot resolve {spec.model.name}. {commit.message} {advice}"))
    if digest is None or commit is None:
        raise Undecided(State("Pending", "Resolving", "Resolving the image's tag and the model's revision."))
    known = Pins(None if isinstance(digest, Failed) else digest or None, commit or None)
    try:
        target = target_for(resource, settings, known, turn.config_map, turn.now)
    except MissingConfig as missing:
        raise Undecided(_missing(missing)) from None
    if isinstance(digest, Failed):
        target.revision.pinning = True
        turn.warn(f"The digest that a pod reports will be pinned, as the registry gave none. {digest.message}")
    elif not digest:
        turn.warn(f"{target.revision.image} has no digest in a registry, so only its tag pins it.")
    return target


def warn(turn: Turn) -> None:
    spec = turn.spec
    for warning in validation.warnings(spec):
        turn.warn(warning)
    if not spec.model.cache:
        return
    name = spec.model.cache.claim_name
    claim = turn.look_up("PersistentVolumeClaim", name)
    if claim is None:
        turn.warn(f"The cache, PersistentVolumeClaim {name}, does not exist.")
    elif "ReadWriteMany" not in claim["spec"]["accessModes"]:
        turn.warn(
            f"Only one node at a time can mount the cache {name}, so a pod on any other node, a candidate too, "
            "will not start. Use a ReadWriteMany volume."
        )


def _missing(missing: MissingConfig) -> State:
    return State("Pending", "MissingConfigMap", str(missing))
