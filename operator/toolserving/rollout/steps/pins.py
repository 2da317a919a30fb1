"""Resolves the image's tag and the model's branch, once."""

import re

from toolserving.api import names
from toolserving.api.spec import Spec
from toolserving.api.status import Pin
from toolserving.registry.names import full_name
from toolserving.rollout.fleet import statuses_of
from toolserving.rollout.observed import Access, Commit, Digest, Failed
from toolserving.rollout.turn import LOOK_AGAIN_SOON, Turn
from toolserving.workloads.jobs import is_offline
from toolserving.workloads.meta import label_of
from toolserving.workloads.pod import ENGINE


def digest_of(turn: Turn, spec: Spec) -> str | Failed | None:
    """None while the registry's answer is awaited. Empty for an image that has no digest."""
    engine = spec.engine
    if engine.digest:
        return engine.digest
    name = f"{engine.image}:{engine.image_tag}"
    answer = _pinned(turn, name, Digest(engine.image, engine.image_tag, access_for(spec), _refresh(turn)))
    if isinstance(answer, Failed) and (reported := _reported_by_a_pod(turn, name, engine.image)) is not None:
        return _keep(turn, Pin(name=name, value=reported))
    return answer


def commit_of(turn: Turn, spec: Spec) -> str | Failed | None:
    """None while the hub's answer is awaited. Empty for a model that is not on a hub."""
    model, secret = spec.model, spec.model.token_secret_ref
    if model.is_path:
        return ""
    if is_commit(model.revision) or is_offline(spec):
        return model.revision
    endpoint = next((variable.value for variable in spec.engine.env if variable.name == "HF_ENDPOINT"), None)
    token = (secret.name, secret.key) if secret else None
    question = Commit(model.name, model.revision, token, endpoint, _refresh(turn))
    return _pinned(turn, f"{model.name}@{model.revision}", question)


def is_commit(revision: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", revision))


def access_for(spec: Spec) -> Access:
    pod = spec.pod_template.get("spec") or {}
    secrets = tuple(str(secret["name"]) for secret in pod.get("imagePullSecrets") or [] if "name" in secret)
    return Access(secrets, str(pod.get("serviceAccountName") or "default"))


def _pinned(turn: Turn, name: str, question: Digest | Commit) -> str | Failed | None:
    pin = next((pin for pin in turn.status.pins if pin.name == name), None)
    if pin and not pin.stale:
        return _keep(turn, pin)
    answer: str | Failed | None = turn.ask(question)
    if isinstance(answer, str):
        return _keep(turn, Pin(name=name, value=answer))
    if answer and pin:
        turn.note("Requested", None, f"Could not refresh {name}, so its pin stays. {answer.message}")
        return _keep(turn, Pin(name=name, value=pin.value))
    turn.wake_in(LOOK_AGAIN_SOON)
    return answer


def _keep(turn: Turn, pin: Pin) -> str:
    turn.status.pins = [pin, *(other for other in turn.status.pins if other.name != pin.name)]
    return pin.value


def _refresh(turn: Turn) -> str:
    request = turn.status.requests.get("refresh")
    return request.value if request else ""


def _reported_by_a_pod(turn: Turn, image: str, repository: str) -> str | None:
    candidate = turn.candidate
    if not candidate or candidate.image != image:
        return None
    for pod in turn.fleet.pods:
        for status in statuses_of(pod):
            ours = label_of(pod, names.REVISION) == candidate.revision and status["name"] in (ENGINE, "fetch")
            if ours and status.get("imageID"):
                source, _, digest = status["imageID"].rpartition("://")[2].partition("@")
                # A digest under another name is a node's own, and could not be pulled.
                return str(digest) if full_name(source) == full_name(repository) else ""
    return None
